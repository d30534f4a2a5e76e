"""Shows how time and memory grow with accesses, a launch's size, kernels in a file, and dims."""

import argparse
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from measure import Run, machine, median_run, run
from single import find_nvcc


def stencil(accesses: int) -> str:
    """A padded, unrolled convolution: each tap has a guard and an index of its own."""
    taps = "".join(
        f"    {{ int at = x + {tap - accesses // 2}; "
        f"if (at >= 0 && at < width) sum += in[(long long)row * width + at] * {tap}.5f; }}\n"
        for tap in range(accesses - 1)
    )
    return (
        "__global__ void stencil(float *out, const float *in, int rows, int width) {\n"
        "  int x = blockIdx.x * 256 + threadIdx.x;\n"
        "  for (int row = 0; row < rows; ++row) {\n"
        f"    float sum = 0;\n{taps}"
        "    if (x < width) out[(long long)row * width + x] = sum;\n"
        "  }\n"
        "}\n"
    )


Launch = dict[str, Any]
#: A source's name and text, and its launches.
Case = tuple[str, str, list[Launch]]


def stencil_case(accesses: int, rows: int = 8, width: int = 8000) -> Case:
    buffers = {"out": {"shape": [rows, width]}, "in": {"shape": [rows, width]}}
    launch = {"grid": [-(-width // 256)], "block": [256]}
    return "k.cu", stencil(accesses), [launch | {"args": buffers | {"rows": rows, "width": width}}]


def window(accesses: int, missing: int) -> Case:
    """A long sum, of which only the last term can leave a buffer that is too short."""
    terms = "".join(f"  sum += in[i + {tap}];\n" for tap in range(accesses))
    text = (
        "__global__ void window(float *out, const float *in) {\n"
        f"  int i = blockIdx.x * 128 + threadIdx.x;\n  float sum = 0;\n{terms}  out[i] = sum;\n}}\n"
    )
    buffers = {"out": {"shape": [1024]}, "in": {"shape": [1023 + accesses - missing]}}
    return "k.cu", text, [{"grid": [8], "block": [128], "args": buffers}]


def fills(file: str, start: str, each: str, name: str) -> Callable[[int], Case]:
    """Kernels that store their own number, for which `each` and `name` have a `$`."""
    launch = {"grid": [1], "block": [64], "args": {"0": {"shape": [64], "dtype": "i32"}}}
    return lambda count: (
        file,
        start + "".join(each.replace("$", str(number)) for number in range(count)),
        [launch | {"kernel": name.replace("$", str(number))} for number in range(count)],
    )


MANY_KERNELS = {
    "CUDA": fills("k.cu", "", "__global__ void k$(int *out) { out[threadIdx.x] = $; }\n", "k$"),
    "templates": fills(
        "k.cu", "template <int N> __global__ void k(int *out) { out[threadIdx.x] = N; }", "", "k<$>"
    ),
    "IR": fills(
        "k.ll",
        'target triple = "nvptx64-nvidia-cuda"\n',
        "define ptx_kernel void @k$(ptr %out) {\n  store i32 $, ptr %out\n  ret void\n}\n",
        "k$",
    ),
    "PTX": fills(
        "k.ptx",
        ".version 8.0\n.target sm_80\n.address_size 64\n",
        ".visible .entry k$(.param .u64 out$) {\n  .reg .b64 %a;\n  ld.param.u64 %a, [out$];\n"
        "  st.global.u32 [%a], $;\n  ret;\n}\n",
        "k$",
    ),
}


def transpose(rank: int) -> Case:
    """Reverses the axes of a tensor whose every size is symbolic."""
    axes, dims = range(rank), [f"D{axis}" for axis in range(rank)]
    total = "*".join(dims)
    steps = "".join(f"  at = at * d{j} + rest % d{j}, rest /= d{j};\n" for j in reversed(axes))
    sizes = "".join(f", long d{axis}" for axis in axes)
    text = (
        f"__global__ void transpose(float *out, const float *in, long total{sizes}) {{\n"
        "  long i = blockIdx.x * 128L + threadIdx.x, rest = i, at = 0;\n"
        f"  if (i >= total) return;\n{steps}  out[i] = in[at];\n}}\n"
    )
    launch = {
        "dims": dict.fromkeys(dims, "1..64"),
        "assume": [f"{total} <= 2**30"],
        "grid": [f"ceildiv({total}, 128)"],
        "block": [128],
        "args": {"out": {"shape": dims}, "in": {"shape": dims[::-1]}, "total": total}
        | {f"d{axis}": dims[axis] for axis in axes},
    }
    return "k.cu", text, [launch]


def check(options: argparse.Namespace, case: Case, status: int = 0, jobs: int = 1) -> Run:
    name, text, launches = case
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_text(text)
        manifest = Path(folder, "k.kcheck.json")
        manifest.write_text(json.dumps({"version": 1, "source": name, "launches": launches}))
        command = [options.kcheck, manifest, "-j", str(jobs)]
        result = median_run([run(command) for _ in range(options.repeats)])
    if result.status != status:
        raise SystemExit(f"the exit status is not {status}:\n{result.output.decode()}")
    return result


def show(label: str, result: Run, base: Run) -> None:
    print(
        f"{label:44}{result.seconds * 1000:7.0f} ms {result.seconds / base.seconds:5.1f}x"
        f"{result.megabytes:7.0f} MB {result.megabytes / base.megabytes:5.1f}x",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kcheck", type=Path)
    parser.add_argument("--repeats", type=int, default=5, help="the median run counts")
    options = parser.parse_args()
    print(machine())
    base = check(options, stencil_case(500))
    show("500 accesses", base, base)
    show("5,000 accesses", check(options, stencil_case(5000)), base)
    huge = check(options, stencil_case(500, 80_000, 800_000_000))
    show("500 accesses, 10^9 times the work and memory", huge, base)
    with tempfile.NamedTemporaryFile("w", suffix=".cu") as source:
        print(stencil(500), file=source, flush=True)
        compiled = run([find_nvcc(), "-cubin", "-o", "/dev/null", source.name])
    show("nvcc -cubin, 500 accesses", compiled, base)

    base = check(options, window(10_000, 0))
    print()
    show("10,000 accesses, proved", base, base)
    show("10,000 accesses, one refuted", check(options, window(10_000, 1), status=1), base)

    for form, make in MANY_KERNELS.items():
        base = check(options, make(200))
        print()
        show(f"200 kernels in one file, {form}", base, base)
        show("2,000 kernels", check(options, make(2000)), base)
        show("2,000 kernels, -j 2", check(options, make(2000), jobs=2), base)

    base = check(options, transpose(8))
    print()
    show("8 symbolic sizes", base, base)
    for rank in (14, 20, 32):
        show(f"{rank} symbolic sizes", check(options, transpose(rank)), base)


if __name__ == "__main__":
    main()
