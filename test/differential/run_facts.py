#!/usr/bin/env python3
"""Compares kcheck with exhaustive oracles, on random kernels with sorted buffers or pointers."""

import sys
import tempfile
from pathlib import Path

from facts.cases import Case
from facts.ordered import sorted_case
from facts.tables import table_case
from verdicts import Tally, check, problem_with, seeded_parser, write_kernels

KINDS = {"sorted": sorted_case, "pointers": table_case}


def write_case(cases: list[Case], folder: Path) -> Path:
    return write_kernels([(case.name, case.text, case.launch) for case in cases], folder)


def main() -> int:
    parser = seeded_parser(__doc__, count=100)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("--keep", type=Path, help="save wrong and unknown cases in this folder")
    parser.add_argument("--decided", type=float, default=0, help="least share to decide, in %%")
    options = parser.parse_args()

    cases = [KINDS[options.kind](options.seed + number) for number in range(options.count)]
    with tempfile.TemporaryDirectory() as work:
        manifest = write_case(cases, Path(work))
        reports = check(options.kcheck, manifest, options.jobs, ["--checks=-data-race"])
    tally = Tally()
    for case, report in zip(cases, reports, strict=True):
        truth, verdict = "faulty" if case.faulty else "safe", report["verdict"]
        problem = problem_with(truth, verdict)
        refuted = [finding for finding in report["findings"] if finding["status"] == "refuted"]
        if not all(case.obeyed_by(finding["witness"]) for finding in refuted):
            problem = "its witness breaks the launch's facts"
        tally.add(case.name, truth, "", verdict, problem)
        if options.keep and (problem or verdict == "unknown"):
            write_case([case], options.keep / f"{truth}-{verdict}" / case.name)
    print(tally.summary().partition("\n")[2])
    return int(not tally.passes(options.decided))


if __name__ == "__main__":
    sys.exit(main())
