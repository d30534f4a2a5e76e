"""Wide accesses to variables that lie between others, with and without a declared alignment."""

from .case import Case, size_of

WIDE = {
    2: ["short", "uchar2"],
    4: ["int", "float", "char4", "short2"],
    8: ["float2", "int2", "double", "long long", "short4"],
    16: ["float4", "int4", "uint4", "double2", "longlong2"],
}
STORAGE = {
    "shared": "__shared__ ",
    "local": "",
    "device": "__device__ ",
    "constant": "__constant__ ",
}


def variable(case: Case, space: str, declaration: str) -> None:
    (case.write if space in ("shared", "local") else case.declare)(STORAGE[space] + declaration)


def fill(case: Case, space: str, name: str, count: int) -> None:
    if space == "local":
        case.write(f"for (int i = 0; i < {count}; ++i) {name}[i] = i + t;")
    elif space != "constant":
        case.write(f"for (int i = t; i < {count}; i += {case.threads}) {name}[i] = i;")
        case.write("__syncthreads();")


def neighbours(case: Case, space: str, most: int) -> list[tuple[str, int]]:
    arrays = []
    for _ in range(case.random.randint(most // 2, most)):
        name, count = case.fresh("near"), case.pick(3, 3, 5, 7, 9, 33)
        variable(case, space, f"{case.pick('char', 'short', 'float', 'float')} {name}[{count}];")
        arrays.append((name, count))
    return arrays


def write(case: Case, broken: bool) -> None:
    space = case.pick("shared", "shared", "shared", "local", "local", "device", "constant")
    width = case.pick(2, 4, 8, 8, 16, 16, 16)
    element = case.pick(*(e for e in ("char", "short", "float", "double") if size_of(e) < width))
    step = width // size_of(element)
    slots = 4 if space == "local" else case.threads
    count = step * (slots + 1)
    # Either the declaration or the offset is wrong.
    undeclared = broken and case.chance(0.6)
    offset = case.random.randrange(1, step) if broken and not undeclared else case.pick(0, 0, step)
    alignment = case.pick(0, 0, width // 2) if undeclared else width * case.pick(1, 1, 2)
    spelling = case.pick("__align__({}) ", "__attribute__((aligned({}))) ")
    aligned = spelling.format(alignment) if alignment >= size_of(element) else ""
    if broken:
        case.latent.add("placement")

    others = neighbours(case, space, 2)
    name = case.fresh("array")
    shape = case.pick("plain", "plain", "plain", "member", "rows", "dynamic")
    if shape == "member":
        holder = case.fresh("Holder")
        member = f"{aligned}{element} items[{count}];"
        case.declare(f"struct {holder} {{ {element} head[{case.pick(1, 3, step)}]; {member} }};")
        variable(case, space, f"{holder} {name};")
        name += ".items"
    elif shape == "rows":
        # The second row is aligned only if the first is a whole number of vectors.
        variable(case, space, f"{aligned}{element} {name}[2][{count + offset}];")
        name, offset = f"{name}[1]", 0
    elif shape == "dynamic" and space == "shared" and not case.dynamic_bytes:
        case.declare(f"extern __shared__ {aligned}{element} {name}[];")
        case.dynamic_bytes = count * size_of(element)
    else:
        variable(case, space, f"{aligned}{element} {name}[{count}];")
    others += neighbours(case, space, 1)
    for array in [*others, (name, count)]:
        fill(case, space, *array)

    # An index that the compiler does not know keeps a local array in memory.
    turn = f"(t + {case.scalar('unsigned', case.random.randrange(9))})"
    wide = case.pick(*WIDE[width])
    pointer = f"({wide} *)({name} + {offset}) + {turn} % {slots}"
    if space != "constant" and case.chance(0.5):
        value = f"*(const {wide} *)out"
        if case.chance(0.3):
            case.write(f"{case.function('void', f'{wide} *p, {wide} v', '*p = v;')}(")
            case.write(f"    {pointer}, {value});")
        else:
            case.write(f"*({pointer}) = {value};")
        case.write("__syncthreads();")
    else:
        case.write(f"const {wide} whole = *({pointer});")
        lanes = "xyzw"[: int(wide[-1])] if wide[-1].isdigit() else ""
        case.write(f"sum += {' + '.join(f'(float)whole.{c}' for c in lanes) or 'whole'};")
    case.write(*(f"sum += {array}[{turn} % {size}];" for array, size in [*others, (name, count)]))
