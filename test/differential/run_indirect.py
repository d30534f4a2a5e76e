#!/usr/bin/env python3
"""Compares kcheck with an interpreter, on random kernels that pass indices through memory.

A kernel is faulty if one of the interpreter's runs fails: on a few inputs of its own, or on the
inputs that kcheck reports. A refutation that it cannot repeat is a false alarm.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from indirect.interpreter import Interpreter
from indirect.programs import Program
from verdicts import Tally, check, problem_with, seeded_parser, write_kernels

BATCH = 200
DEVICE = Path(__file__).parent / "indirect" / "device.h"
# Some kernels race or add up garbage on purpose. The other comparisons cover these checks.
FLAGS = ["--checks=-data-race,-uninitialized-read,-endless-loop,-index-overflow"]


def write_case(programs: list[Program], folder: Path) -> Path:
    entries = [(each.name, each.cuda(), each.launch()) for each in programs]
    return write_kernels(entries, folder, DEVICE.read_text())


def compare(options: argparse.Namespace, seeds: range) -> Iterator[tuple[Program, str, str]]:
    """Yields each kernel with the oracle's judgement and kcheck's verdict."""
    programs = [Program(seed) for seed in seeds]
    oracles = [Interpreter(program) for program in programs]
    faulty = []
    for program, oracle in zip(programs, oracles, strict=True):
        runs = oracle.sample()
        program.fit([(run.n, min(run.indices), max(run.indices)) for run in runs if run.indices])
        faulty.append(any(run.is_faulty(program) for run in runs))
    with tempfile.TemporaryDirectory() as work:
        manifest = write_case(programs, Path(work))
        reports = check(options.kcheck, manifest, options.jobs, FLAGS + options.flag)
    for program, oracle, failed, report in zip(programs, oracles, faulty, reports, strict=True):
        witnesses = [f["witness"] for f in report["findings"] if f["status"] == "refuted"]
        is_faulty = failed or any(map(oracle.confirms, witnesses))
        yield program, "faulty" if is_faulty else "safe", report["verdict"]


def main() -> int:
    parser = seeded_parser(__doc__, count=100)
    parser.add_argument("--flag", action="append", default=[], help="pass this on to kcheck")
    parser.add_argument("--keep", type=Path, help="save wrong and unknown cases in this folder")
    parser.add_argument("--decided", type=float, default=0, help="least share to decide, in %%")
    options = parser.parse_args()

    tally = Tally()
    seeds = range(options.seed, options.seed + options.count)
    for start in range(0, len(seeds), BATCH):
        for program, truth, verdict in compare(options, seeds[start : start + BATCH]):
            problem = problem_with(truth, verdict)
            tally.add(program.name, truth, "", verdict, problem)
            if options.keep and (problem or verdict == "unknown"):
                write_case([program], options.keep / f"{truth}-{verdict}" / program.name)
    print(tally.summary().partition("\n")[2])
    return int(not tally.passes(options.decided))


if __name__ == "__main__":
    sys.exit(main())
