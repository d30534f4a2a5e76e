"""Conditions whose value depends on a rounding, or on a flag that changes one."""

import math
import struct

from .case import Case

FLAGS = [
    ["--use_fast_math"],
    ["-use_fast_math"],
    ["-ftz=true"],
    ["--ftz", "true"],
    ["-prec-div=false"],
    ["-prec-sqrt=false"],
    ["-fmad=false"],
    ["--fmad=true"],
    ["-ftz=true", "-prec-div=false", "-fmad=false"],
    ["--use_fast_math", "-ftz=false"],
    ["-fmad=false", "--use_fast_math"],
    ["--use_fast_math", "-prec-div=true"],
]


def choose_flags(case: Case, probability: float) -> None:
    if case.chance(probability):
        case.flags += case.pick(*FLAGS)


def rounded(type: str, value: float) -> float:
    return struct.unpack("f", struct.pack("f", value))[0] if type == "float" else float(value)


def operand(case: Case, type: str, value: float) -> str:
    """The value as an argument or, so that the compiler may fold it, as a literal."""
    value = rounded(type, value)
    if math.isfinite(value) and case.chance(0.2):
        return f"({value!r}{'f' if type == 'float' else ''})"
    argument = case.scalar(type, value)
    if case.chance(0.1):
        # The same in every thread, but no constant of the launch.
        return f"(t < {case.scalar('int', case.threads)} ? {argument} : ({type})t)"
    return argument


def fusion(case: Case) -> str:
    """Tests what is left of a product when its rounded value is taken off."""
    type = case.pick("float", "float", "float", "double")
    x, y = (rounded(type, case.random.randint(1, 99) / case.pick(3, 7, 10)) for _ in "xy")
    a, b, c = (operand(case, type, value) for value in (x, y, x * y))
    f, letter = ("f", "f") if type == "float" else ("", "d")
    product = f"{a} * {b}"
    match case.random.randrange(10):
        case 0:
            name = case.fresh("product")
            case.write(f"const {type} {name} = {product};", *[f"sum += {name};"] * case.pick(0, 1))
            product = name
        case 1:
            product = f"{case.function(type, f'{type} x, {type} y', 'return x * y;')}({a}, {b})"
        case 2:
            product = f"__{letter}mul_rn({a}, {b})"
        case 3:
            product = f"({case.scalar('int', 1)} ? {product} : {a})"
        case 4:
            name = case.fresh("total")
            case.write(f"{type} {name} = -{c};")
            case.write(f"for (int i = 0; i < {case.scalar('int', 1)}; ++i) {name} += {product};")
            return f"{name} {case.pick('!=', '<', '>')} 0"
        case 5:
            name, size, register = case.fresh("product"), *(("32", "f") if f else ("64", "d"))
            # Without a rounding mode, ptxas may fuse it.
            multiply = f"mul{case.pick('', '', '.rn')}.f{size} %0, %1, %2;"
            operands = f'"={register}"({name}) : "{register}"({a}), "{register}"({b})'
            case.write(f"{type} {name};", f'asm("{multiply}" : {operands});')
            product = name
    rest = case.pick(
        f"{product} - {c}",
        f"{product} - {c}",
        f"{c} - {product}",
        f"-({product}) + {c}",
        f"{product} - {operand(case, type, y)} * {operand(case, type, x)}",
        f"{product} * 2 - {c} * 2",
        f"fma{f}({a}, {b}, -{c})",
        f"__{letter}sub_rn({product}, {c})",
        f"(double)({product}) - {c}",
    )
    return case.pick("{} != 0", "{} != 0", "{} < 0", "{} > 0", "(int)floor({}) < 0").format(rest)


def subnormal(case: Case) -> str:
    type = case.pick("float", "float", "float", "float", "double")
    tiny = case.pick(1e-39, 3e-42, 1.5e-45) if type == "float" else 1e-310
    v, one = operand(case, type, tiny), operand(case, type, 1)
    small = operand(case, "float", 1e-20)
    return case.pick(
        f"{v} > 0",
        f"-{v} < 0",
        f"(bool){v}",
        f"{v} * {operand(case, type, 1e30)} > 0",
        f"{small} * {small} != 0",
        f"(double){v} > 0",
        f"(int)ceil({v}) == 1",
        f"(int)floor(-{v}) == 0",
        f"__float2int_ru({v}) == 1",
        f"__float_as_int({v} * {one}) != 0",
        f"__float_as_int(fmax({v}, -{one})) != 0",
        f"__float_as_int(fabs({v})) != 0",
        f"__float_as_int(__fadd_rn({v}, {v})) != 0",
        f"__float_as_int((float){operand(case, 'double', 1e-40)}) != 0",
        f"sqrt({v}) > 0",
        f"{v} / {v} == 1",
    )


def quotient(case: Case) -> str:
    """Exact in IEEE arithmetic, and often just short of it in the approximate forms."""
    whole, divisor = case.random.randint(1, 200), case.pick(3, 7, 41, 47, 55, 61, 82, 97, 110)
    a, b = operand(case, "float", whole * divisor), operand(case, "float", divisor)
    huge = operand(case, "float", 1e38)
    square, power = operand(case, "float", whole * whole), case.random.randint(1, 20)
    return case.pick(
        f"(int)({a} / {b}) < {whole}",
        f"{a} / {b} != {whole}",
        f"(int)ceilf({a} / {b}) > {whole}",
        f"{a} / {divisor} != {whole}",
        f"(int)({a} * (1 / {b})) < {whole}",
        f"__fdividef({a}, {b}) != {whole}",
        f"__fdiv_rn({a}, {b}) != {whole}",
        f"{huge} / {operand(case, 'float', 1e38)} < 0.5f",
        f"__fdividef({huge}, {huge}) < 0.5f",
        f"sqrtf({square}) != {whole}",
        f"__float_as_int(sqrtf({a})) & 1",
        f"(int)({square} * rsqrtf({square})) < {whole}",
        f"fmodf({a}, {b}) != 0",
        f"(int)log2f({operand(case, 'float', 2**power)}) < {power}",
        f"powf({b}, 2) != {divisor**2}",
    )


def special(case: Case) -> str:
    """NaN, infinity, and conversions of what does not fit."""
    type = case.pick("float", "double")
    value = case.pick(math.nan, math.nan, math.inf, 3e9, -3e9, 300.5, -1.5, 1e19)
    v, zero = operand(case, type, value), operand(case, "float", 0)
    if case.chance(0.5):
        case.latent.add("conversion")
        target = case.pick("int", "unsigned", "short", "unsigned char", "long long")
        return f"({target}){v} {case.pick('== 0', '< 0', '> 100', '& 1')}"
    return case.pick(
        f"__float2int_rz({v}) == 0",
        f"__double2int_rn({v}) < 0",
        f"__float2ll_rd({v}) < 0",
        f"__float2uint_rn({v}) == 0",
        f"__float_as_int((float){v} * {zero}) & 1",
        f"__float_as_int({zero} / {zero}) < 0",
        f"__float_as_int(fminf({zero}, -{zero})) < 0",
        f"fmin({v}, ({type})1) == 1",
        f"__saturatef({v}) == 0",
        f"{v} != {v}",
        f"{v} - {v} == 0",
        f"isnan({v} * {zero})",
    )


def modes(case: Case) -> str:
    return case.pick(subnormal, subnormal, quotient, quotient, special)(case)
