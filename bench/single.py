"""Times kcheck, one process a manifest, beside `nvcc -cubin` on the same source."""

import argparse
import json
import shutil
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import Command, Run, machine, manifests, median_run, run


@dataclass
class Case:
    name: str
    report: dict[str, Any]
    kcheck: Run
    #: None for LLVM IR, and for a source that nvcc rejects.
    nvcc: Run | None


def find_nvcc() -> str:
    unpacked = Path(__file__).resolve().parent.parent / ".deps/nvcc/nvidia/cu13/bin"
    nvcc = shutil.which("nvcc") or shutil.which("nvcc", path=unpacked)
    if not nvcc:
        raise SystemExit("nvcc is missing; `make bench` installs it")
    return nvcc


def compile_command(nvcc: str, report: dict[str, Any]) -> Command | None:
    launch = report["launches"][0].get("launch_manifest")
    if not launch or not launch["source"].endswith((".cu", ".cuh")):
        return None
    options = ["-cubin", "-x", "cu", f"-arch={launch['arch']}", "-o", "/dev/null"]
    return [nvcc, *options, *launch.get("flags", []), launch["source"]]


def measure(kcheck: Path, nvcc: str, manifest: Path, name: str, repeats: int) -> Case:
    # This first run also leaves the precompiled headers and the file cache warm.
    report = json.loads(run([kcheck, manifest, "--format", "json", "--verbose"]).output)
    peer = compile_command(nvcc, report)
    ours, theirs = [], []
    for _ in range(repeats):
        ours.append(run([kcheck, manifest, "-j", "1"]))
        if peer:
            theirs.append(run(peer))
    compiled = theirs and all(attempt.status == 0 for attempt in theirs)
    return Case(name, report, median_run(ours), median_run(theirs) if compiled else None)


def print_case(case: Case) -> None:
    ours = case.kcheck
    line = f"{case.report['verdict']:8}{ours.seconds * 1000:8.0f} ms{ours.megabytes:6.0f} MB"
    if case.nvcc:
        line += f"{case.nvcc.seconds * 1000:8.0f} ms{case.nvcc.seconds / ours.seconds:7.1f}x"
    print(f"{line:47}  {case.name}", flush=True)


def print_summary(cases: list[Case]) -> None:
    verdicts = Counter(case.report["verdict"] for case in cases)
    print(f"\n{len(cases)} manifests:", ", ".join(f"{n} {v}" for v, n in verdicts.most_common()))
    slowest = max(cases, key=lambda case: case.kcheck.seconds)
    largest = max(cases, key=lambda case: case.kcheck.megabytes)
    print(f"median time   {statistics.median(c.kcheck.seconds for c in cases) * 1000:.0f} ms")
    print(f"worst time    {slowest.kcheck.seconds * 1000:.0f} ms ({slowest.name})")
    print(f"peak memory   {largest.kcheck.megabytes:.0f} MB ({largest.name})")
    ratios = [(c.nvcc.seconds / c.kcheck.seconds, c.name) for c in cases if c.nvcc]
    if ratios:
        peer = statistics.median(c.nvcc.seconds for c in cases if c.nvcc)
        print(f"nvcc median   {peer * 1000:.0f} ms ({len(ratios)} sources)")
        print(f"median ratio  {statistics.median(r for r, _ in ratios):.1f} times faster than nvcc")
        print("worst ratio   {:.1f} ({})".format(*min(ratios)))


def print_stages(cases: list[Case]) -> None:
    seconds: dict[str, float] = defaultdict(float)
    decided: Counter[str] = Counter()
    for case in cases:
        for launch in case.report["launches"]:
            for stage in launch.get("stages", []):
                seconds[stage["name"]] += stage["seconds"]
                decided[stage["name"]] += stage["decided"]
    print(f"\n{'stage':20}{'time':>8}{'obligations decided':>22}")
    for name, time in seconds.items():
        share = f"{decided[name] / decided.total():.1%}" if decided[name] else ""
        print(f"{name:20}{time / sum(seconds.values()):8.1%}{share:>22}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kcheck", type=Path)
    parser.add_argument("cases", type=Path, help="a folder of manifests")
    parser.add_argument("--repeats", type=int, default=3, help="the median run counts")
    options = parser.parse_args()
    nvcc = find_nvcc()
    print(f"{machine()}\n{'verdict':8}{'kcheck':>11}{'memory':>9}{'nvcc':>11}{'ratio':>8}")
    cases = []
    for manifest in manifests(options.cases):
        name = str(manifest.relative_to(options.cases))
        cases.append(measure(options.kcheck, nvcc, manifest, name, options.repeats))
        print_case(cases[-1])
    print_summary(cases)
    print_stages(cases)


if __name__ == "__main__":
    main()
