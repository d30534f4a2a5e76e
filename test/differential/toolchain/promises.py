"""Promises to the compiler that the launch keeps, or breaks. Taken as plain code, most are safe."""

from .case import Buffer, Case


def promise(case: Case, condition: str) -> None:
    case.write(
        case.pick(
            f"__builtin_assume({condition});",
            f"__builtin_assume({condition});",
            f"if (!({condition})) __builtin_unreachable();",
        )
    )


def guard(case: Case, broken: bool) -> None:
    count = case.threads - case.pick(1, 3, 16) * broken
    n, data = case.scalar("int", count), case.parameter(Buffer("float", count))
    promise(case, case.pick(f"t < {n}", f"t < {n}", f"{n} >= {case.threads}", f"{n} > t"))
    case.write(case.pick(f"if (t < {n}) {data}[t] = 1;", f"sum += {data}[t < {n} ? t : 0];"))


def clamp(case: Case, broken: bool) -> None:
    value = case.pick(-1, -3, -8) if broken else case.pick(0, 1, 5)
    n, data = case.scalar("int", value), case.parameter(Buffer("float", 8))
    if case.chance(0.4):
        n = case.fresh("loaded")
        case.write(f"const int {n} = {case.parameter(Buffer('int', case.threads, 0, value))}[t];")
    promise(case, f"{n} >= 0")
    index = case.pick(f"{n} < 0 ? 0 : {n}", f"{n} < 0 ? -{n} - 1 : {n}", f"{n} / 16")
    case.write(f"sum += {data}[{index}];")


def multiple(case: Case, broken: bool) -> None:
    unit = case.pick(2, 4, 8)
    count = unit * case.pick(1, 2, 3) + broken * case.random.randrange(1, unit)
    n, data = case.scalar("unsigned", count), case.parameter(Buffer("float", count))
    promise(case, case.pick(f"{n} % {unit} == 0", f"({n} & {unit - 1}) == 0"))
    case.write(f"if ({n} % {unit} == 0) {{")
    case.write(f"  for (unsigned i = 0; i < {n}; i += {unit}) sum += {data}[i + {unit - 1}];")
    case.write("} else {", f"  sum += {data}[{n} - 1];", "}")


def alignment(case: Case, broken: bool) -> None:
    element, size = case.pick(("float", 4), ("float", 4), ("short", 2), ("unsigned char", 1))
    lanes = case.pick(2, 4)
    offset = case.random.randrange(1, lanes) if broken else lanes * case.pick(0, 1, 3)
    data = case.parameter(Buffer(element, lanes * case.threads, offset, None, "__restrict__"))
    match case.random.randrange(4):
        case 0:
            case.write(f"{element} *p = {data};")
            promise(case, f"(size_t)p % {lanes * size} == 0")
        case 1:
            group = case.fresh("Group")
            case.declare(f"struct alignas({lanes * size}) {group} {{ {element} at[{lanes}]; }};")
            case.write(f"{element} *p = (({group} *){data})->at;")
        case 2 | 3:
            promised = f"__builtin_assume_aligned({data}, {lanes * size})"
            case.write(f"{element} *p = ({element} *){promised};")
    access = case.pick("sum += p[{}];", "p[{}] = t;")
    case.write(*(access.format(f"{lanes} * t + {lane}") for lane in range(lanes)))


def space(case: Case, broken: bool) -> None:
    data = case.parameter(Buffer("float", case.threads))
    shared = case.chance(0.5)
    case.write(f"__shared__ float tile[{case.threads}];", "tile[t] = t;", "__syncthreads();")
    case.write(f"float *p = {case.scalar('int', int(shared))} ? tile : {data};")
    case.write(f"__builtin_assume({'__isShared' if shared != broken else '__isGlobal'}(p));")
    case.write(f"sum += p[{case.threads - 1} - t];")


def cases(case: Case, broken: bool) -> None:
    """The launch's mode is in no arm, and the buffer is too short for every arm."""
    arms = case.pick(2, 3)
    mode = case.scalar("int", arms if broken else case.random.randrange(arms))
    data = case.parameter(Buffer("float", case.threads + (0 if broken else arms)))
    body = " ".join(f"case {arm}: return i + {arm + 1};" for arm in range(arms))
    ending = case.pick("__builtin_unreachable(); return i;", "__builtin_assume(false); return i;")
    index = case.function("int", "int mode, int i", f"switch (mode) {{ {body} }} {ending}")
    case.write(f"{data}[{index}({mode}, t)] = 1;")


def boolean(case: Case, broken: bool) -> None:
    mask = Buffer("bool", case.threads, 0, case.pick(2, 3, 255) if broken else case.pick(0, 1))
    flag, two = f"{case.parameter(mask)}[t]", case.parameter(Buffer("float", 2))
    case.write(f"sum += {two}[{case.pick(flag, flag, f'1 - {flag}', f'{flag} ? 1 : 0')}];")


def launch_bounds(case: Case, broken: bool) -> None:
    most = case.threads // 2 if broken else case.threads * case.pick(1, 2)
    case.attributes = f"__launch_bounds__({most}{case.pick('', ', 2')}) "


def write(case: Case, broken: bool) -> None:
    if broken:
        case.latent.add("promise")
    common = [guard, clamp, multiple, alignment, alignment, space, cases, boolean]
    case.pick(*common, *common, launch_bounds)(case, broken)
