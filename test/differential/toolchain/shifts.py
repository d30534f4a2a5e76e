"""Conditions on shifts: those that C++ defines, those that it does not, and PTX's own."""

from .case import Buffer, Case, size_of

TYPES = ["int", "int", "unsigned", "unsigned", "long long", "unsigned long long", "unsigned char"]


def operand(case: Case, type: str, value: int) -> str:
    match case.random.randrange(6):
        case 0:
            return f"({type}){value}{'ll' if value < 0 else 'ull'}"
        case 1 if abs(value) < 2**31:
            return f"{case.parameter(Buffer(type, 1, 0, value))}[0]"
    return case.scalar(type, value)


def condition(case: Case) -> str:
    type = case.pick(*TYPES)
    bits = 8 * size_of(type)
    width, signed = max(bits, 32), not type.startswith("unsigned")
    value = case.pick(1, 1, 3, 0x81, 0xFF, case.random.getrandbits(bits - 1))
    if signed and case.chance(0.3):
        value = -value
    inside = case.pick(0, 1, width - 8, width - 1, width - 1, case.random.randrange(width))
    amount = case.pick(width, width, width + 1, width + 8, 256, -1) if case.chance(0.4) else inside
    x, s = operand(case, type, value), operand(case, "int", amount)

    beyond = not 0 <= amount < width
    overflows = (signed or bits < width) and "-std=c++20" not in case.flags
    overflows &= not 0 <= value << amount % width < 2**width
    rotate = case.pick("l", "r", "lc", "rc")
    # Each expression, and whether C++ leaves it undefined.
    result, undefined = case.pick(
        (f"{x} << {s}", beyond or overflows),
        (f"{x} << {s}", beyond or overflows),
        (f"{x} >> {s}", beyond),
        (f"{x} >> {s}", beyond),
        (f"({x} << {s}) >> {s}", beyond or overflows),
        (f"{x} << ({s} & {width - 1})", overflows),
        (f"(1u << {s}) - 1", not 0 <= amount < 32),
        (f"~0u >> (32 - {s})", not 0 < amount <= 32),
        (f"(unsigned){x} << {s} | (unsigned){x} >> (32 - {s})", not 0 < amount < 32),
        (f"{s} >= 0 && {s} < {width} ? {x} >> {s} : 0", False),
        (f"__funnelshift_{rotate}({x}, ~{x}, {s})", False),
        (f"__byte_perm({x}, 0x80402010, {s})", False),
        ("", False),
        ("", False),
    )
    if undefined:
        case.latent.add("shift")
    if not result:
        result = case.fresh("shifted")
        instruction = case.pick(
            "shl.b32 %0, %1, %2",
            "shr.u32 %0, %1, %2",
            "shr.s32 %0, %1, %2",
            "bfe.u32 %0, %1, %2, 8",
            "bfe.s32 %0, %1, 4, %2",
        )
        case.write(f"int {result};")
        case.write(f'asm("{instruction};" : "=r"({result}) : "r"((int){x}), "r"({s}));')
    test = case.pick("== 0", "== 0", "& 1", f"& {1 << case.random.randrange(31)}", "> 0")
    return f"(({result}) {test}) != 0"
