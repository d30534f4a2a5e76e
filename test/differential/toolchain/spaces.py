"""Instructions on pointers into memory spaces that they take, or do not."""

from .case import Buffer, Case, Record
from .placement import fill, variable

GLOBAL = {"buffer", "device"}
SHARED = {"shared"}
WRITABLE = GLOBAL | SHARED | {"local"}
SPACES = WRITABLE | {"constant", "parameter"}


def ptx(instruction: str, operands: str) -> str:
    return f'asm volatile("{instruction};" {operands} : "memory");'


def load(space: str, address: str) -> str:
    return ptx(f"ld.{space}.s32 %0, [%1]", f': "=r"(v) : "l"({address})')


def store(instruction: str, address: str = "p") -> str:
    return ptx(f"{instruction} [%0], %1", f':: "l"({address}), "r"(1)')


def copy_async(to: str, source: str) -> str:
    operands = f':: "l"(__cvta_generic_to_shared({to})), "l"({source})'
    return ptx("cp.async.ca.shared.global [%0], [%1], 4; cp.async.wait_all", operands)


# Each works on `int *p`, which is aligned to 16 bytes, and may set `int v`.
OPERATIONS = [
    ("*p = 1;", WRITABLE),
    ("*(volatile int *)p = 1;", WRITABLE),
    ("*(int4 *)p = make_int4(1, 2, 3, 4);", WRITABLE),
    ("v = atomicAdd(p, 1);", GLOBAL | SHARED),
    ("atomicMax(p, 3);", GLOBAL | SHARED),
    ("v = atomicCAS(p, 0, 1);", GLOBAL | SHARED),
    ("v = atomicExch_block(p, 1);", GLOBAL | SHARED),
    ("v = atomicAdd((float *)p, 1.0f);", GLOBAL | SHARED),
    ("v = atomicOr((unsigned long long *)p, 1ull);", GLOBAL | SHARED),
    ("v = __ldg(p);", GLOBAL),
    ("v = __ldg((const int4 *)p).w;", GLOBAL),
    *((f"v = __ld{cache}(p);", GLOBAL) for cache in ("cg", "cs", "cv")),
    *((f"__st{cache}(p, 1);", GLOBAL) for cache in ("cs", "wt")),
    (load("global", "p"), GLOBAL),
    (load("global", "__cvta_generic_to_global(p)"), GLOBAL),
    (load("shared", "__cvta_generic_to_shared(p)"), SHARED),
    (load("local", "__cvta_generic_to_local(p)"), {"local"}),
    (load("const", "__cvta_generic_to_constant(p)"), {"constant"}),
    (load("acquire.gpu", "p"), GLOBAL | SHARED),
    (store("st.global.s32"), GLOBAL),
    (store("st.shared.s32", "__cvta_generic_to_shared(p)"), SHARED),
    (store("st.release.cta.s32"), GLOBAL | SHARED),
    (store("red.add.s32"), GLOBAL | SHARED),
    (store("red.global.add.s32"), GLOBAL),
    (store("red.shared.add.s32", "__cvta_generic_to_shared(p)"), SHARED),
    (store("mbarrier.init.b64"), SHARED),
    (copy_async("p", "out"), SHARED),
    (f"__shared__ int landed[64]; {copy_async('landed + threadIdx.x', 'p')}", GLOBAL),
    (ptx("ldmatrix.sync.aligned.m8n8.x1.b16 {%0}, [%1]", ': "=r"(v) : "l"(p)'), SHARED),
]
# These need sm_90.
NEWER_OPERATIONS = [
    ("v = atomicAdd((float2 *)p, make_float2(1, 1)).x;", GLOBAL),
    (ptx("red.v4.f32.add [%0], {%1, %1, %1, %1}", ':: "l"(p), "f"(1.0f)'), GLOBAL),
    (ptx("stmatrix.sync.aligned.m8n8.x1.b16 [%0], {%1}", ':: "l"(p), "r"(1)'), SHARED),
]


def pointer_into(case: Case, space: str) -> tuple[str, str]:
    """Returns a thread's own pointer, and a read that keeps what is stored through it alive."""
    slots = 2 if space in ("local", "parameter") else case.threads
    if space == "buffer":
        name = case.parameter(Buffer("int", 4 * slots))
    elif space == "parameter":
        record = case.fresh("Record")
        case.declare(f"struct __align__(16) {record} {{ int items[8]; }};")
        name = case.parameter(Record(f"const __grid_constant__ {record}", 32)) + ".items"
    else:
        name = case.fresh("words")
        variable(case, space, f"__align__(16) int {name}[{4 * slots}];")
        fill(case, space, name, 4 * slots)
    return f"(int *){name} + 4 * (t % {slots})", f"sum += {name}[t % {4 * slots}];"


def write(case: Case, broken: bool) -> None:
    newer = NEWER_OPERATIONS if case.arch_key else []
    statement, allowed = case.pick(*OPERATIONS, *newer)
    space = case.pick(*sorted(SPACES - allowed if broken else allowed))
    if broken:
        case.latent.add("space")
    pointer, read = pointer_into(case, space)
    reads = [read]
    match case.random.randrange(6):
        case 0 | 1:
            # The launch never takes the other pointer, whose space may be wrong.
            other, read = pointer_into(case, case.pick(*sorted(SPACES)))
            reads.append(read)
            pointer = f"{case.scalar('int', 1)} ? {pointer} : {other}"
        case 2:
            other, read = pointer_into(case, case.pick(*sorted(allowed)))
            reads.append(read)
            # All lanes of a matrix instruction go the same way.
            pointer = f"t / 32 == {case.scalar('int', 0)} ? {pointer} : {other}"
        case 3:
            pointer = f"(int *)((size_t)({pointer}) + {case.scalar('int', 0)})"
    if case.chance(0.4):
        operate = case.function("int", "int *p, float *out", f"int v = 0; {statement} return v;")
        case.write(f"sum += {operate}({pointer}, out);")
    else:
        case.write(f"int *p = {pointer}, v = 0;", statement, "sum += v;")
    if "mbarrier" not in statement:
        case.write("__syncthreads();", *reads)
