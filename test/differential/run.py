#!/usr/bin/env python3
"""Compares kcheck's verdicts on random kernels with what running them exhaustively shows."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from kernels import Kernel
from loops import LoopKernel
from oracle import HERE, Oracle, Run
from verdicts import Tally, check, problem_with, seeded_parser, write_kernels

BATCH = 200


def write_case(kernels: list[Kernel], folder: Path) -> Path:
    entries = [(k.name, k.text(), k.launch.manifest_entry(k.name)) for k in kernels]
    return write_kernels(entries, folder, (HERE / "device.h").read_text())


def compare(options: argparse.Namespace, work: Path) -> Iterator[tuple[Kernel, Run, str, str]]:
    """Yields each kernel with the oracle's run, kcheck's verdict and what is wrong, if any."""
    oracle = Oracle(options.compiler, work, options.races)
    # This oracle knows nothing of the searched checks, which run_silent.py covers.
    searched = "-uninitialized-read,-endless-loop," + (
        "data-race" if options.races else "-data-race"
    )
    flags = [*options.flag, f"--checks={searched}"]
    end = options.seed + options.count
    for start in range(options.seed, end, BATCH):
        generator = LoopKernel if options.loops else Kernel
        kernels = [generator(seed) for seed in range(start, min(start + BATCH, end))]
        judged = zip(kernels, oracle.judge(kernels, work), strict=True)
        # An endless loop leaves nothing to compare, and costs a replay its whole budget.
        runs = {kernel: run for kernel, run in judged if run.ended != "too-long"}
        kernels = list(runs)
        manifest = write_case(kernels, work)
        reports = check(options.kcheck, manifest, options.jobs, flags)
        again = reports
        if options.twice:
            again = check(options.kcheck, manifest, options.jobs + 1, flags)
        for (kernel, run), report, repeat in zip(runs.items(), reports, again, strict=True):
            truth, verdict = run.truth(options.races), report["verdict"]
            problem = problem_with(truth, verdict)
            if (verdict, report["findings"]) != (repeat["verdict"], repeat["findings"]):
                problem = "differs between runs"
            yield kernel, run, verdict, problem


def parse_options() -> argparse.Namespace:
    parser = seeded_parser(__doc__, count=300)
    parser.add_argument("--compiler", default="clang++-22", help="a Clang with its sanitizers")
    parser.add_argument("--flag", action="append", default=[], help="pass this on to kcheck")
    parser.add_argument("--races", action="store_true", help="check for data races too")
    parser.add_argument("--loops", action="store_true", help="loops without a fixed step")
    parser.add_argument("--twice", action="store_true", help="require a second run to agree")
    parser.add_argument("--keep", type=Path, help="save wrong and unknown cases in this folder")
    parser.add_argument("--decided", type=float, default=0, help="least share to decide, in %%")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    tally = Tally()
    with tempfile.TemporaryDirectory() as work:
        for kernel, run, verdict, problem in compare(options, Path(work)):
            truth = run.truth(options.races)
            tally.add(kernel.name, truth, run.fault(options.races), verdict, problem)
            if options.keep and (problem or verdict == "unknown"):
                write_case([kernel], options.keep / f"{truth}-{verdict}" / kernel.name)
    print(tally.summary())
    return int(not tally.passes(options.decided))


if __name__ == "__main__":
    sys.exit(main())
