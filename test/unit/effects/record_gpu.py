"""Prints recorded.tsv: what a GPU computes for each PTX form, and which bytes wgmma reads.

Needs an sm_90 GPU and its driver. RecordedTest.cpp holds the effects table to the result.
"""

import ctypes
import itertools
import random
import struct
import zlib

SAMPLES = 160
FLOATS = {"f16": 16, "bf16": 16, "f16x2": 32, "bf16x2": 32, "f32": 32, "f64": 64}
INFINITY = {"f16": 0x7C00, "bf16": 0x7F80, "f32": 0x7F80 << 16, "f64": 0x7FF << 52}
ORDERED = ["eq", "ne", "lt", "le", "gt", "ge"]
TO_INTEGER = ["rni", "rzi", "rmi", "rpi"]


def sample(rng, bits):
    """Mostly values at which shifts, conversions and floats change behaviour."""
    power = (1 << rng.randrange(bits)) + rng.randrange(-1, 2)
    number = rng.randrange(-40, 41) / 4 * rng.choice([1, 1, 2.0 ** rng.randrange(66)])
    as_float = int.from_bytes(struct.pack(">d" if bits == 64 else ">f", number)[: bits // 8], "big")
    infinity = INFINITY[rng.choice(["f16", "bf16"]) if bits == 16 else f"f{bits}"]
    special = (
        rng.choice([0, 1, infinity - 1, infinity, infinity + 1]) | rng.getrandbits(1) << bits - 1
    )
    choices = [rng.randrange(70), power, -power, as_float, special, rng.getrandbits(bits)]
    return rng.choice(choices) % (1 << bits)


def form(text, result, *sources):
    """The result is a PTX type, the sources are widths."""
    if ";" not in text:
        text += " " + ", ".join(f"${i}" for i in range(len(sources) + 1)) + ";"
    return text.strip(), result, sources


def field_limits(bits):
    """Positions and lengths above 255 are modelled on 32 bits only."""
    return "and.b32 $2, $2, 255; and.b32 $3, $3, 255;" if bits == 64 else ""


def integer_forms():
    for bits, sign in itertools.product([16, 32, 64], "su"):
        t = f"{sign}{bits}"
        for name in ["mul.hi", "min", "max"]:
            yield form(f"{name}.{t}", t, bits, bits)
        for name in ["mad.lo", "mad.hi", "sad"]:
            yield form(f"{name}.{t}", t, bits, bits, bits)
        if bits < 64:
            yield form(f"mad.wide.{t}", f"b{2 * bits}", bits, bits, 2 * bits)
        if bits > 16:
            yield form(f"{field_limits(bits)} bfe.{t} $0, $1, $2, $3;", t, bits, 32, 32)
            yield form(f"bfind.{t}", "b32", bits)
            yield form(f"bfind.shiftamt.{t}", "b32", bits)
        yield form(f"shr.{t}", t, bits, 32)
        for to_bits, to_sign in itertools.product([8, 32, 64], "su"):
            to, register = f"{to_sign}{to_bits}", f"b{max(to_bits, 32)}"
            yield form(f"cvt.{to}.{t}", register, bits)
            if to_bits < bits or (sign != to_sign and (sign == "s" or to_bits == bits)):
                yield form(f"cvt.sat.{to}.{t}", register, bits)
    for bits in [32, 64]:
        t = f"b{bits}"
        for name in [f"cnot.{t}", f"brev.{t}", f"abs.s{bits}", f"neg.s{bits}"]:
            yield form(name, t, bits)
        for name in ["popc", "clz"]:
            yield form(f"{name}.{t}", "b32", bits)
        yield form(f"shl.{t}", t, bits, 32)
        text = f"{field_limits(bits)} not.{t} $0, $1; bfi.{t} $0, $1, $0, $2, $3;"
        yield form(text, t, bits, 32, 32)


def word_forms():
    two = ["add.sat.s32", "sub.sat.s32", "min.relu.s32", "max.relu.s32"]
    two += [f"set.{test}.u32.s32" for test in ORDERED]
    two += [f"set.{test}.u32.u32" for test in ["lt", "lo", "ls", "hi", "hs"]]
    three = ["slct.u32.s32", "slct.u32.f32"]
    three += [f"prmt.b32{mode}" for mode in ["", ".f4e", ".b4e", ".rc8", ".ecl", ".ecr", ".rc16"]]
    three += [f"lop3.b32 $0, $1, $2, $3, {table};" for table in [0x1A, 0x6A, 0xE8, 0xEA]]
    for t, part in itertools.product(["s32", "u32"], ["lo", "hi"]):
        two += [f"mul24.{part}.{t}"]
        three += [f"mad24.{part}.{t}", f"dp2a.{part}.{t}.s32"]
    three += [f"dp4a.{a}.{b}" for a, b in itertools.product(["s32", "u32"], repeat=2)]
    for mode in ["clamp", "wrap"]:
        two += [f"szext.{mode}.s32", f"szext.{mode}.u32", f"bmsk.{mode}.b32"]
        three += [f"shf.l.{mode}.b32", f"shf.r.{mode}.b32"]
    for name in ["add", "sub"]:
        three += [f"{name}.cc.u32 $0, $1, $2; {name}c.cc.u32 $0, $2, $3; {name}c.u32 $0, $0, $1;"]
    three += [
        "mad.lo.cc.u32 $0, $1, $2, $3; madc.hi.cc.u32 $0, $1, $2, $3; addc.u32 $0, $0, 0;",
        ".reg .pred p, q, c; setp.lt.s32 c, $3, 0; setp.gt.xor.s32 p|q, $1, $2, !c;"
        " selp.u32 $0, 1, 0, p; @q add.u32 $0, $0, 2;",
    ]
    for test in ["finite", "infinite", "number", "notanumber"]:
        two += [f".reg .pred p; testp.{test}.f32 p, $1; selp.u32 $0, 1, 0, p;"]
    yield from (form(text, "b32", 32, 32) for text in two)
    yield from (form(text, "b32", 32, 32, 32) for text in three)


def float_forms():
    for t, bits in FLOATS.items():
        for flush in ["", ".ftz"] if t in ("f16", "f32") else [""]:
            for name in ["add.rn", "sub.rn", "mul.rn", "min", "max"]:
                yield form(f"{name}{flush}.{t}", t, bits, bits)
            yield form(f"fma.rn{flush}.{t}", t, bits, bits, bits)
            yield form(f"abs{flush}.{t}", t, bits)
            yield form(f"neg{flush}.{t}", t, bits)
            yield form(f"set.lt{flush}.u32.{t}", "b32", bits, bits)
            if t in ("f32", "f64"):
                yield form(f"div.rn{flush}.{t}", t, bits, bits)
                yield form(f"rcp.rn{flush}.{t}", t, bits)
                yield form(f"sqrt.rn{flush}.{t}", t, bits)
        if "16" in t:
            yield form(f"fma.rn.relu.{t}", t, bits, bits, bits)
            yield form(f"set.lt.{t}.{t}", t, bits, bits)
    for test in [*ORDERED, *(f"{test}u" for test in ORDERED), "num", "nan"]:
        yield form(f"set.{test}.s32.f32", "b32", 32, 32)
    for name in ["min.NaN", "max.NaN", "add.rn.sat", "copysign"]:
        yield form(f"{name}.f32", "f32", 32, 32)
    for constant, sources in [("0x3f80", "c, $2"), ("0xbf80", "c, $2"), ("0x8000", "$2, c")]:
        text = f".reg .b16 c; mov.b16 c, {constant}; fma.rn.bf16 $0, $1, {sources};"
        yield form(text, "bf16", 16, 16)


def conversion_forms():
    for t in INFINITY:
        bits = FLOATS[t]
        for integer in ["s16", "s32", "u32", "s64", "u64"]:
            yield form(f"cvt.rn.{t}.{integer}", t, int(integer[1:]))
            for mode in TO_INTEGER if t == "f32" else ["rzi"]:
                yield form(f"cvt.{mode}.{integer}.{t}", integer, bits)
        for mode in TO_INTEGER:
            yield form(f"cvt.{mode}.{t}.{t}", t, bits)
        for to in INFINITY:
            if to != t:
                yield form(f"cvt{'' if FLOATS[to] > bits else '.rn'}.{to}.{t}", to, bits)
    for mode in TO_INTEGER:
        yield form(f"cvt.{mode}.ftz.f32.f32", "f32", 32)
        yield form(f"cvt.{mode}.ftz.s32.f32", "s32", 32)
    for mode in ["rz", "rm", "rp"]:
        for to, source in [("f32", "s32"), ("f32", "u32"), ("f32", "f64"), ("f16", "f32")]:
            yield form(f"cvt.{mode}.{to}.{source}", to, int(source[1:]))
        yield form(f"cvt.{mode}.bf16.f32", "bf16", 32)
    yield form("cvt.sat.f32.f32", "f32", 32)
    for t in ["f16x2", "bf16x2"]:
        yield form(f"cvt.rn.{t}.f32", t, 32, 32)
        yield form(f"cvt.rn.relu.{t}.f32", t, 32, 32)


class Gpu:
    def __init__(self):
        self.driver = ctypes.CDLL("libcuda.so.1")
        context, self.memory = ctypes.c_void_p(), ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxSetCurrent", context)
        self.call("cuMemAlloc_v2", ctypes.byref(self.memory), ctypes.c_size_t(1 << 20))

    def call(self, name, *arguments):
        if status := getattr(self.driver, name)(*arguments):
            raise RuntimeError(f"{name} failed with status {status}")

    def compile(self, bodies):
        """In each body, `row` points to the block's own four 64-bit words."""
        text = ".version 8.3\n.target sm_90a\n.address_size 64\n"
        text += ".extern .shared .align 1024 .b8 tile[];\n"
        for index, body in enumerate(bodies):
            text += f""".entry k{index}(.param .u64 rows) {{
                .reg .b64 row; .reg .b32 block; ld.param.u64 row, [rows];
                mov.u32 block, %ctaid.x; mad.wide.u32 row, block, 32, row; {body} }}\n"""
        module = ctypes.c_void_p()
        self.call("cuModuleLoadData", ctypes.byref(module), text.encode())
        kernels = [ctypes.c_void_p() for _ in bodies]
        for index, kernel in enumerate(kernels):
            self.call("cuModuleGetFunction", ctypes.byref(kernel), module, f"k{index}".encode())
        return kernels

    def run(self, kernel, rows, threads=1):
        """Runs a block for each row of three words, and returns the word that each writes."""
        words = (ctypes.c_uint64 * (4 * len(rows)))(*(word for row in rows for word in (0, *row)))
        size = ctypes.c_size_t(ctypes.sizeof(words))
        self.call("cuMemcpyHtoD_v2", self.memory, words, size)
        parameters = (ctypes.c_void_p * 1)(ctypes.addressof(self.memory))
        self.call(
            "cuLaunchKernel", kernel, len(rows), 1, 1, threads, 1, 1, 32768, None, parameters, None
        )
        self.call("cuMemcpyDtoH_v2", words, self.memory, size)
        return words[::4]


def form_body(text, result, sources):
    bits = FLOATS.get(result) or int(result[1:])
    body = f".reg .b{bits} r0;"
    for i, width in enumerate(sources, 1):
        body += f".reg .b{width} r{i}; ld.global.b{width} r{i}, [row + {8 * i}];"
    return body + f"{{ {text.replace('$', 'r')} }} st.global.b{bits} [row], r0;"


def canonical(value, result):
    """Sets all bits of a NaN, and clears the sign of a zero."""
    lane = result.removesuffix("x2")
    if lane not in INFINITY:
        return value
    ones = (1 << FLOATS[lane]) - 1
    for shift in range(0, FLOATS[result], FLOATS[lane]):
        size = value >> shift & ones >> 1
        if size > INFINITY[lane]:
            value |= ones << shift
        elif size == 0:
            value &= ~(ones << shift)
    return value


def computed(gpu, inputs):
    """Yields each form with its results. Source i of sample n is inputs[width][3 * n + i]."""
    forms = [*integer_forms(), *word_forms(), *float_forms(), *conversion_forms()]
    kernels = gpu.compile([form_body(*each) for each in forms])
    for (text, result, sources), kernel in zip(forms, kernels, strict=True):
        columns = [inputs[width][i::3] for i, width in enumerate([*sources, 16, 16][:3])]
        values = gpu.run(kernel, list(zip(*columns, strict=True)))
        yield text, result, sources, [canonical(value, result) for value in values]


def wgmma_body(columns, transposed):
    """Block n puts NaN in the n-th 16 bytes of shared memory, and reports whether it is read."""
    sums = [f"s{i}" for i in range(columns // 2)]
    return f"""
        .reg .b32 at, end, base, word, one, s<{len(sums)}>; .reg .b64 d, wide; .reg .pred p;
        mov.u32 base, tile; mov.u32 at, %tid.x; mov.u32 one, 0x3c003c00;
        fill: setp.eq.u32 p, at, block; selp.b32 word, 0x7fff7fff, 0, p;
        mad.lo.u32 end, at, 16, base; st.shared.v4.b32 [end], {{word, word, word, word}};
        add.u32 at, at, 128; setp.lt.u32 p, at, 2048; @p bra fill;
        fence.proxy.async; bar.sync 0;
        ld.global.u64 d, [row + 8]; shr.u32 base, base, 4;
        cvt.u64.u32 wide, base; add.u64 d, d, wide;
        {"".join(f"mov.b32 {s}, 0;" for s in sums)}
        wgmma.fence.sync.aligned;
        wgmma.mma_async.sync.aligned.m64n{columns}k16.f32.f16.f16
            {{{", ".join(sums)}}}, {{one, one, one, one}}, d, 1, 1, 1, {transposed};
        wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;
        {"".join(f"setp.nan.f32 p, {s}, {s}; @p st.global.u32 [row], 1;" for s in sums)}"""


def wgmma_footprints(gpu, placements):
    shapes = list(itertools.product([8, 64, 72], [0, 1]))
    kernels = gpu.compile([wgmma_body(*shape) for shape in shapes])
    for shape, kernel in zip(shapes, kernels, strict=True):
        for swizzle, (start, leading, stride, phase) in itertools.product(range(4), placements):
            descriptor = swizzle << 62 | phase << 49 | stride << 28 | leading << 12 | start >> 4
            marks = gpu.run(kernel, [(descriptor, 0, 0)] * 2048, threads=128)
            read = [16 * n for n, mark in enumerate(marks) if mark]
            yield *shape, f"{descriptor:x}", read[0], read[-1] + 16


def make_inputs(samples):
    rng = random.Random(1)
    return {bits: [sample(rng, bits) for _ in range(3 * samples)] for bits in (16, 32, 64)}


def main():
    gpu, inputs = Gpu(), make_inputs(SAMPLES)
    for bits, values in inputs.items():
        print("inputs", bits, " ".join(f"{value:x}" for value in values), sep="\t")
    for text, result, sources, values in computed(gpu, inputs):
        checksum = zlib.crc32(struct.pack(f"<{len(values)}Q", *values))
        print("form", text, result, " ".join(map(str, sources)), f"{checksum:x}", sep="\t")
    placements = [(1024, 2048, 1024, 0), (1120, 128, 2048, 0), (1136, 1040, 272, 3)]
    for footprint in wgmma_footprints(gpu, placements):
        print("wgmma", *footprint, sep="\t")


if __name__ == "__main__":
    main()
