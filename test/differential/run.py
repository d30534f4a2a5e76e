#!/usr/bin/env python3
"""Compares kcheck's verdicts on random kernels with what running them exhaustively shows."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kernels import Kernel
from oracle import HERE, Oracle, Run

BATCH = 200
# Preparing a kernel takes longer the more others share its file.
KERNELS_IN_A_FILE = 25
VERDICTS = ["proved", "refuted", "unknown", "error"]
WRONG = {("faulty", "proved"): "false proof", ("safe", "refuted"): "false alarm"}


def write_case(kernels: list[Kernel], folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    launches = []
    for start in range(0, len(kernels), KERNELS_IN_A_FILE):
        group = kernels[start : start + KERNELS_IN_A_FILE]
        source = f"{group[0].name}.cu"
        text = (HERE / "device.h").read_text() + "".join(kernel.text() for kernel in group)
        (folder / source).write_text(text)
        launches += [{"source": source, **k.launch.manifest_entry(k.name)} for k in group]
    manifest = folder / "launch.kcheck.json"
    manifest.write_text(json.dumps({"version": 1, "launches": launches}, indent=1))
    return manifest


def check(options: argparse.Namespace, manifest: Path, jobs: int) -> list[dict[str, Any]]:
    command = [options.kcheck, manifest, "--format", "json", "-j", str(jobs), *options.flag]
    command += ["--checks", "data-race"] * options.races
    result = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    return json.loads(result.stdout)["launches"]


def compare(options: argparse.Namespace, work: Path) -> Iterator[tuple[Kernel, Run, str, str]]:
    """Yields each kernel with the oracle's run, kcheck's verdict and what is wrong, if any."""
    oracle = Oracle(options.compiler, work, options.races)
    end = options.seed + options.count
    for start in range(options.seed, end, BATCH):
        kernels = [Kernel(seed) for seed in range(start, min(start + BATCH, end))]
        judged = zip(kernels, oracle.judge(kernels, work), strict=True)
        # An endless loop leaves nothing to compare, and costs a replay its whole budget.
        runs = {kernel: run for kernel, run in judged if run.ended != "too-long"}
        kernels = list(runs)
        manifest = write_case(kernels, work)
        reports = check(options, manifest, options.jobs)
        again = check(options, manifest, options.jobs + 1) if options.twice else reports
        if len(reports) != len(kernels):
            sys.exit("kcheck refused the whole batch")
        for (kernel, run), report, repeat in zip(runs.items(), reports, again, strict=True):
            truth, verdict = run.truth(options.races), report["verdict"]
            problem = "error" if verdict == "error" else WRONG.get((truth, verdict), "")
            if (verdict, report["findings"]) != (repeat["verdict"], repeat["findings"]):
                problem = "differs between runs"
            yield kernel, run, verdict, problem


def summary(counts: Counter[tuple[str, str]], problems: Counter[str]) -> str:
    rows = [f"{'oracle':8}" + "".join(f"{verdict:>9}" for verdict in VERDICTS)]
    for truth in ("safe", "faulty", "unclear"):
        rows.append(f"{truth:8}" + "".join(f"{counts[truth, v]:9}" for v in VERDICTS))
    total = counts.total()
    decided = sum(n for (_, verdict), n in counts.items() if verdict in ("proved", "refuted"))
    rows.append(
        f"{total} kernels, {decided / total:.1%} decided, {problems['false proof']} false proofs, "
        f"{problems['false alarm']} false alarms"
    )
    return "\n".join(rows)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kcheck", help="the executable under test")
    parser.add_argument("--seed", type=int, default=0, help="of the first kernel")
    parser.add_argument("--count", type=int, default=300, help="how many seeds")
    parser.add_argument("--jobs", type=int, default=1, help="kcheck's workers")
    parser.add_argument("--compiler", default="clang++-22", help="a Clang with its sanitizers")
    parser.add_argument("--flag", action="append", default=[], help="pass this on to kcheck")
    parser.add_argument("--races", action="store_true", help="check for data races too")
    parser.add_argument("--twice", action="store_true", help="require a second run to agree")
    parser.add_argument("--keep", type=Path, help="save wrong and unknown cases in this folder")
    parser.add_argument("--decided", type=float, default=0, help="least share to decide, in %%")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    counts: Counter[tuple[str, str]] = Counter()
    problems: Counter[str] = Counter()
    faults: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as work:
        for kernel, run, verdict, problem in compare(options, Path(work)):
            truth = run.truth(options.races)
            faults[run.fault(options.races)] += 1
            counts[truth, verdict] += 1
            if problem:
                problems[problem] += 1
                print(f"{kernel.name}: {problem}", flush=True)
            if options.keep and (problem or verdict == "unknown"):
                write_case([kernel], options.keep / f"{truth}-{verdict}" / kernel.name)
    print("faults:", ", ".join(f"{n} {kind}" for kind, n in faults.most_common() if kind))
    print(summary(counts, problems))
    unknown = sum(n for (_, verdict), n in counts.items() if verdict == "unknown")
    return int(bool(problems) or 100 * (1 - unknown / counts.total()) < options.decided)


if __name__ == "__main__":
    sys.exit(main())
