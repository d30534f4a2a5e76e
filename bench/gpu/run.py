"""Times kernels on a GPU as they are, under `kcheck run` and under compute-sanitizer's memcheck."""

import argparse
import math
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent


class Timing(NamedTuple):
    microseconds: float
    checksum: float


def measure(command: list[str]) -> dict[str, Timing]:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    print(done.stderr, end="", file=sys.stderr)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} exited with {done.returncode}\n{done.stdout}")
    rows = (line.split() for line in done.stdout.splitlines() if line.startswith("result "))
    return {name: Timing(float(time), float(total)) for _, name, time, total in rows}


def print_table(native: dict[str, Timing], others: dict[str, dict[str, Timing]]) -> None:
    kernels = [name for name in native if name != "launch"]
    ratios = {
        tool: [timings[name].microseconds / native[name].microseconds for name in kernels]
        for tool, timings in others.items()
    }
    rows = [["kernel", "native", *others], ["---"] * (2 + len(others))]
    for index, name in enumerate(kernels):
        slowdowns = (f"{column[index]:.2f}" for column in ratios.values())
        rows.append([name, f"{native[name].microseconds:.0f} µs", *slowdowns])
    rows.append(["median", "", *(f"{statistics.median(column):.2f}" for column in ratios.values())])
    tiny = (f"{timings['launch'].microseconds:.2f} µs" for timings in (native, *others.values()))
    rows.append(["one tiny launch", *tiny])
    for row in rows:
        print("| " + " | ".join(row) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kcheck", help="the kcheck program")
    kcheck = parser.parse_args().kcheck
    for tool in ("nvcc", "nvidia-smi", "compute-sanitizer"):
        if not shutil.which(tool):
            sys.exit(f"this benchmark needs a GPU and {tool}")
    subprocess.run(["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv"], check=True)

    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/kernels"
        build = ["nvcc", "-O3", "-arch=native", str(HERE / "main.cu"), "-o", program]
        subprocess.run(build, check=True)
        native = measure([program])
        run = [kcheck, "run", "--source", str(HERE / "kernels.cu"), "--mode"]
        others = {mode: measure([*run, mode, "--", program]) for mode in ("guard", "guard-all")}
        others["memcheck"] = measure(["compute-sanitizer", "--tool", "memcheck", program, "1", "2"])

    print_table(native, others)
    for tool, timings in others.items():
        for name, timing in timings.items():
            if not math.isclose(timing.checksum, native[name].checksum, rel_tol=1e-4):
                sys.exit(f"{name} computes something else under {tool}")


if __name__ == "__main__":
    main()
