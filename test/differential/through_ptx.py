#!/usr/bin/env python3
"""Compares kcheck's verdicts on nvcc's PTX of random kernels with those on their source."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kernels import Kernel
from oracle import HERE, Oracle, Run
from run import BATCH, write_case
from verdicts import check, seeded_parser, write_manifest

Report = dict[str, Any]

CHECKS = "--checks=-uninitialized-read,-endless-loop,-data-race"
POSITIONS = {name: str(position) for position, name in enumerate(["a", "b", "ids", "n", "m"])}
WRONG = ("error", "false alarm", "false proof")
SKIPPED = 77
# Many kernels never use their sum, and nvcc would drop all their reads.
KEPT = """template <class T> __device__ T kept(T value) {
  asm volatile("" :: "l"((long long)value));
  return value;
}
"""


def by_position(kernel: Kernel) -> dict[str, Any]:
    """Its launch for PTX, which knows neither the names of parameters nor what they point to."""
    launch = kernel.launch.manifest_entry(kernel.name)
    for array in kernel.launch.arrays:
        if array.kind == "buffer":
            launch["args"][array.name]["dtype"] = f"i{8 * array.element_bytes}"
    return {**launch, "args": {POSITIONS[name]: value for name, value in launch["args"].items()}}


def write_ptx_case(kernels: list[Kernel], folder: Path, debug: bool) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    source = folder / "kernels.cu"
    text = re.sub(r"sum \+= (.*);", r"sum += kept(\1);", "".join(k.text() for k in kernels))
    source.write_text((HERE / "device.h").read_text() + KEPT + text)
    nvcc = ["nvcc", "-ptx", "-w", "-arch=sm_80", "-G" if debug else "-lineinfo"]
    subprocess.run([*nvcc, source, "-o", folder / "kernels.ptx"], check=True)
    return write_manifest([{"source": "kernels.ptx", **by_position(k)} for k in kernels], folder)


def why_lost(kernel: Kernel, finding: dict[str, Any], line: str, debug: bool) -> str:
    """What lets PTX be without a fault of its source; empty if nothing does."""
    kinds = {array.name: array.kind for array in kernel.launch.arrays}
    kind = kinds.get(finding.get("buffer", ""), "local" if finding.get("buffer") else "")
    if finding["check"] in ("index-overflow", "inner-subscript"):
        return "the check does not apply"
    if kind == "local":
        return "a local array is part of a frame, or in registers"
    if debug:
        return ""
    if "= sum;" in line and re.search(r"sum \+= .*\bl\b", kernel.text()):
        return "nvcc drops a write of what an unwritten local array held"
    if finding["check"] == "division-by-zero":
        return "nvcc takes a divisor not to be zero"
    if "read of" in finding["message"] and "first(" in line:
        return "nvcc narrows a vector that is read for one lane"
    if "read of" in finding["message"] and "sum +=" not in line:
        return "nvcc drops a read whose value is not used"
    return "nvcc drops a write to shared memory" if kind in ("shared", "dynamic") else ""


def difference(kernel: Kernel, run: Run, source: Report, ptx: Report, debug: bool) -> str:
    before, after, truth = source["verdict"], ptx["verdict"], run.truth(races=False)
    if "error" in (before, after):
        return "error"
    if after == "refuted" and truth == "safe":
        if all(
            any(f["check"] == "barrier-divergence" for f in r["findings"]) for r in (source, ptx)
        ):
            return "threads skip a barrier in the source, and wait at different ones in the PTX"
        return "false alarm" if not run.arithmetic else "undefined arithmetic in the source"
    if before == after:
        return f"both {after}"
    if after == "unknown":
        reasons = sorted({finding.get("reason", "") for finding in ptx["findings"]})
        return f"only the source is decided ({before}): {', '.join(reasons)}"
    if after == "proved" and (before == "refuted" or truth == "faulty"):
        if run.arithmetic:
            return "undefined arithmetic in the source"
        wanted = "refuted" if before == "refuted" else "unknown"
        lines = {each["line"]: each["text"] for each in source["source_lines"]}
        faults = [finding for finding in source["findings"] if finding["status"] == wanted]
        excuses = [why_lost(kernel, f, lines[f["location"]["line"]], debug) for f in faults]
        return excuses[0] if all(excuses) else "false proof"
    return f"only the PTX is decided ({after})" if before == "unknown" else "false alarm"


def compare(options: argparse.Namespace, work: Path) -> Iterator[tuple[Kernel, str]]:
    oracle = Oracle(options.compiler, work, races=False)
    flags = [*options.flag, CHECKS]
    end = options.seed + options.count
    for start in range(options.seed, end, BATCH):
        kernels = [Kernel(seed) for seed in range(start, min(start + BATCH, end))]
        judged = zip(kernels, oracle.judge(kernels, work), strict=True)
        runs = {kernel: run for kernel, run in judged if run.ended != "too-long"}
        kernels = list(runs)
        manifests = write_case(kernels, work), write_ptx_case(kernels, work / "ptx", options.debug)
        reports = [check(options.kcheck, each, options.jobs, flags) for each in manifests]
        for kernel, source, ptx in zip(kernels, *reports, strict=True):
            yield kernel, difference(kernel, runs[kernel], source, ptx, options.debug)


def parse_options() -> argparse.Namespace:
    parser = seeded_parser(__doc__, count=200)
    parser.add_argument("--compiler", default="clang++-22", help="a Clang with its sanitizers")
    parser.add_argument("--flag", action="append", default=[], help="pass this on to kcheck")
    parser.add_argument("--debug", action="store_true", help="build with -G, which drops no access")
    parser.add_argument("--keep", type=Path, help="save the cases that differ in this folder")
    parser.add_argument("--same", type=float, default=0, help="least share that agrees, in %%")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    if not shutil.which("nvcc"):
        print("skipped: there is no nvcc")
        return SKIPPED
    names: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as work:
        for kernel, kind in compare(options, Path(work)):
            names.setdefault(kind, []).append(kernel.name)
            if options.keep and not kind.startswith("both"):
                write_case([kernel], options.keep / kernel.name)
                write_ptx_case([kernel], options.keep / kernel.name / "ptx", options.debug)
    counts = Counter({kind: len(listed) for kind, listed in names.items()})
    for kind, count in counts.most_common():
        print(f"{count:5}  {kind}", *([] if kind.startswith("both") else ["--", *names[kind][:12]]))
    same = sum(count for kind, count in counts.items() if kind.startswith("both"))
    print(f"{counts.total()} kernels, {same / counts.total():.1%} with the verdict of their source")
    return int(any(kind in counts for kind in WRONG) or 100 * same < options.same * counts.total())


if __name__ == "__main__":
    sys.exit(main())
