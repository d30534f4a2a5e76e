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
MEMCHECK = ["compute-sanitizer", "--tool", "memcheck"]


class Timing(NamedTuple):
    microseconds: float
    checksum: float


Timings = dict[str, Timing]


def measure(command: list[str]) -> Timings:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    print(done.stderr, end="", file=sys.stderr)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} exited with {done.returncode}\n{done.stdout}")
    rows = (line.split() for line in done.stdout.splitlines() if line.startswith("result "))
    return {name: Timing(float(time), float(total)) for _, name, time, total in rows}


def print_table(native: Timings, others: dict[str, Timings]) -> None:
    kernels = [name for name in native if name != "launch"]
    ratios = {
        tool: [timings[name].microseconds / native[name].microseconds for name in kernels]
        for tool, timings in others.items()
    }
    rows = [["kernel", "native", *others], ["---"] * (2 + len(others))]
    for index, name in enumerate(kernels):
        slowdowns = (f"{column[index]:.2f}" for column in ratios.values())
        rows.append([name, f"{native[name].microseconds:.0f} µs", *slowdowns])
    if "launch" in native:
        medians = (f"{statistics.median(column):.2f}" for column in ratios.values())
        tiny = (f"{each['launch'].microseconds:.2f} µs" for each in (native, *others.values()))
        rows += [["median", "", *medians], ["one tiny launch", *tiny]]
    for row in rows:
        print("| " + " | ".join(row) + " |")


def time_kernels(kcheck: str) -> tuple[Timings, dict[str, Timings]]:
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/kernels"
        query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader", "--id=0"]
        # With -arch=native, nvcc embeds no PTX.
        arch = subprocess.check_output(query, text=True).strip().replace(".", "")
        build = ["nvcc", "-O3", f"-arch=sm_{arch}", str(HERE / "main.cu"), "-o", program]
        subprocess.run(build, check=True)
        check_all = [kcheck, "run", "--mode", "guard-all"]
        source = ["--source", str(HERE / "kernels.cu")]
        return measure([program]), {
            "default": measure([kcheck, "run", "--", program]),
            "guard-all": measure([*check_all, "--", program]),
            "guard-all --source": measure([*check_all, *source, "--", program]),
            "guard-all, any sizes": measure([*check_all, "--", program, "5", "10", "3"]),
            "memcheck": measure([*MEMCHECK, program, "1", "2"]),
        }


def time_transformer(kcheck: str) -> tuple[Timings, dict[str, Timings]]:
    """A step is short and its time varies between processes, so they take turns."""
    program = [sys.executable, str(HERE / "transformer.py")]
    rounds = [(measure(program), measure([kcheck, "run", "--", *program])) for _ in range(3)]
    native, checked = (
        {"transformer": sorted(timings["transformer"] for timings in column)[1]}
        for column in zip(*rounds, strict=True)
    )
    return native, {"default": checked, "memcheck": measure([*MEMCHECK, *program, "3"])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kcheck", help="the kcheck program")
    parser.add_argument("--transformer", action="store_true", help="time that, with PyTorch")
    options = parser.parse_args()
    for tool in ("nvcc", "nvidia-smi", "compute-sanitizer"):
        if not shutil.which(tool):
            sys.exit(f"this benchmark needs a GPU and {tool}")
    subprocess.run(["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv"], check=True)

    native, others = (time_transformer if options.transformer else time_kernels)(options.kcheck)
    print_table(native, others)
    for tool, timings in others.items():
        for name, timing in timings.items():
            if not math.isclose(timing.checksum, native[name].checksum, rel_tol=1e-4):
                sys.exit(f"{name} computes something else under {tool}")


if __name__ == "__main__":
    main()
