#!/usr/bin/env python3
"""Compares each check for faults that do not crash with an interpreter, on random kernels."""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from silent.interpreter import faults_of
from silent.programs import OPENING, Program
from verdicts import Tally, check, problem_with, seeded_parser, write_kernels

SEARCHED = ["data-race", "uninitialized-read", "unwritten-output", "endless-loop"]


def write_case(programs: list[Program], folder: Path) -> Path:
    kernels = [(each.name, each.text(), each.launch()) for each in programs]
    return write_kernels(kernels, folder, OPENING)


def verdict_on(name: str, report: dict[str, Any]) -> str:
    if report["verdict"] == "error":
        return "error"
    statuses = {finding["status"] for finding in report["findings"] if finding["check"] == name}
    if "refuted" in statuses:
        return "refuted"
    # After a fault, the checks that run together leave their open sites unlisted.
    cut_short = name not in SEARCHED and any(
        finding["status"] == "refuted" and finding["check"] not in SEARCHED
        for finding in report["findings"]
    )
    return "unknown" if statuses or cut_short or name not in report["checks"] else "proved"


def main() -> int:
    parser = seeded_parser(__doc__, count=100)
    parser.add_argument("--named", action="store_true", help="demand the searched checks' proofs")
    parser.add_argument("--timeout", metavar="SECONDS", help="for each kernel; a few take long")
    parser.add_argument("--keep", type=Path, help="save wrong and unknown cases in this folder")
    parser.add_argument("--decided", type=float, default=0, help="least share to decide, in %%")
    options = parser.parse_args()

    programs = [Program(seed) for seed in range(options.seed, options.seed + options.count)]
    flags = ["--checks", ",".join(SEARCHED)] if options.named else []
    flags += ["--timeout", options.timeout] if options.timeout else []
    with tempfile.TemporaryDirectory() as work:
        reports = check(options.kcheck, write_case(programs, Path(work)), options.jobs, flags)
    tallies: dict[str, Tally] = defaultdict(Tally)
    for program, report in zip(programs, reports, strict=True):
        faults = faults_of(program)
        # The other checks take for granted that the kernel ends.
        others = (
            [] if "endless-loop" in faults else ["out-of-bounds", "outside-view", *SEARCHED[:3]]
        )
        for name in ["endless-loop", *others]:
            truth, verdict = "faulty" if name in faults else "safe", verdict_on(name, report)
            problem = problem_with(truth, verdict)
            tallies[name].add(f"{program.name}, {name}", truth, "", verdict, problem)
            if options.keep and (problem or verdict == "unknown"):
                write_case([program], options.keep / f"{name}-{truth}-{verdict}" / program.name)
    for name, tally in tallies.items():
        print(name, tally.summary().partition("\n")[2], sep="\n")
    return int(not all(tally.passes(options.decided) for tally in tallies.values()))


if __name__ == "__main__":
    sys.exit(main())
