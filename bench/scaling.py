"""Shows how time and memory grow with a kernel's accesses, and with the size of its launch."""

import argparse
import tempfile
from pathlib import Path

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


def check(kcheck: Path, source: Path, rows: int, width: int, repeats: int) -> Run:
    command = f"--shape {rows},{width} " * 2 + f"--arg rows={rows} --arg width={width} "
    command += f"--grid {-(-width // 256)} --block 256"
    result = median_run([run([kcheck, source, *command.split()]) for _ in range(repeats)])
    if result.status != 0:
        raise SystemExit(f"the stencil was not proved:\n{result.output.decode()}")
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
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.cu"), Path(folder, "large.cu")
        small.write_text(stencil(500))
        large.write_text(stencil(5000))
        base = check(options.kcheck, small, 8, 8000, options.repeats)
        show("500 accesses", base, base)
        show("5,000 accesses", check(options.kcheck, large, 8, 8000, options.repeats), base)
        huge = check(options.kcheck, small, 80_000, 800_000_000, options.repeats)
        show("500 accesses, 10^9 times the work and memory", huge, base)
        compiled = run([find_nvcc(), "-cubin", "-o", "/dev/null", small])
        show("nvcc -cubin, 500 accesses", compiled, base)


if __name__ == "__main__":
    main()
