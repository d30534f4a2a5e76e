#!/usr/bin/env python3
"""Compares kcheck's verdicts on random kernels with what observe.py saw them do on a GPU."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from toolchain import KINDS, generate
from toolchain.case import Case
from verdicts import Tally, check, problem_with, write_manifest

RECORDED = Path(__file__).resolve().with_name("observed.txt")


def read_observations(file: Path) -> Iterator[tuple[Case, str]]:
    for line in file.read_text().splitlines():
        seed, digest, seen = line.split()
        case = generate(int(seed))
        if case.digest() != digest:
            sys.exit(f"{file}: seed {seed} now gives another kernel; run observe.py again")
        if seen not in ("not-built", "not-run"):
            yield case, seen


def write_cases(cases: list[Case], folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for case in cases:
        (folder / f"{case.name}.cu").write_text(case.text())
    return write_manifest([case.manifest_entry() for case in cases], folder)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kcheck", help="the executable under test")
    parser.add_argument("observations", nargs="?", type=Path, default=RECORDED)
    parser.add_argument("--count", type=int, help="only so many kernels")
    parser.add_argument("--kind", action="append", choices=KINDS, help="only this kind")
    parser.add_argument("--jobs", type=int, default=1, help="kcheck's workers")
    parser.add_argument("--flag", action="append", default=[], help="pass this on to kcheck")
    parser.add_argument("--keep", type=Path, help="save wrong and unknown cases in this folder")
    parser.add_argument("--decided", type=float, default=0, help="least share to decide, in %%")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    observed = [
        (case, seen)
        for case, seen in read_observations(options.observations)
        if case.kind in (options.kind or KINDS)
    ][: options.count]
    if not observed:
        sys.exit(f"{options.observations}: no kernel to compare")
    with tempfile.TemporaryDirectory() as work:
        manifest = write_cases([case for case, _ in observed], Path(work))
        reports = check(options.kcheck, manifest, options.jobs, options.flag)
    tally = Tally()
    for (case, seen), report in zip(observed, reports, strict=True):
        fault = "" if seen == "clean" else seen
        truth = "faulty" if fault else "unclear" if case.latent else "safe"
        verdict = report["verdict"]
        problem = problem_with(truth, verdict)
        tally.add(f"{case.name} ({case.kind}, {seen})", truth, fault, verdict, problem)
        if options.keep and (problem or verdict == "unknown"):
            write_cases([case], options.keep / f"{truth}-{verdict}" / case.name)
    print(tally.summary())
    return int(not tally.passes(options.decided))


if __name__ == "__main__":
    sys.exit(main())
