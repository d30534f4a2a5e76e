#!/usr/bin/env python3
"""Builds random kernels with nvcc, runs them under compute-sanitizer, and writes what was seen."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from toolchain import generate
from toolchain.case import Case

LAUNCHER = Path(__file__).resolve().with_name("launcher.py")
# Starting a process under the sanitizer costs far more than a kernel does.
CASES_IN_A_PROCESS = 25
SANITIZER = ["compute-sanitizer", "--destroy-on-device-error", "kernel", "--padding", "4096"]
SANITIZER += ["--print-limit", "0", "--show-backtrace", "device", "--report-api-errors", "no"]


def build(case: Case, folder: Path) -> bool:
    """Each case is a file of its own, as kcheck gets it: neighbours would move its variables."""
    source = folder / f"{case.name}.cu"
    source.write_text(case.text())
    command = ["nvcc", "-fatbin", "-w", *case.nvcc_flags(), source.name]
    return subprocess.run(command, cwd=folder, stdout=sys.stderr).returncode == 0


def reported_faults(log: str) -> dict[int, str]:
    """The first fault of each kernel in the sanitizer's log."""
    faults: dict[int, str] = {}
    for report in re.split(r"^=+ *\n", log, flags=re.MULTILINE):
        if kernel := re.search(r"(?:at|Frame:) \W?k(\d+)", report):
            kind = re.search("misaligned|out of bounds", report, re.IGNORECASE)
            name = kind[0].lower().replace(" ", "-") if kind else "exception"
            faults.setdefault(int(kernel[1]), name)
    return faults


def run(seeds: list[int], folder: Path, deadline: float) -> Iterator[tuple[int, str]]:
    while seeds and time.monotonic() < deadline:
        log = folder / f"{seeds[0]}.log"
        command = [*SANITIZER, "--log-file", log, sys.executable, "-B", LAUNCHER, folder]
        ended = subprocess.run([*command, *map(str, seeds)], stdout=subprocess.PIPE, text=True)
        statuses = re.findall(r"^(\d+) (\d+)$", ended.stdout, re.MULTILINE)
        faults = reported_faults(log.read_text())
        for seed, status in statuses:
            yield int(seed), faults.get(int(seed), "clean" if status == "0" else f"error-{status}")
        if not statuses:
            yield seeds[0], "not-run"
        seeds = seeds[len(statuses) or 1 :]


def observe(seeds: range, folder: Path, deadline: float) -> str:
    cases = {seed: generate(seed) for seed in seeds if time.monotonic() < deadline}
    seen = {seed: "not-built" for seed, case in cases.items() if not build(case, folder)}
    seen.update(run([seed for seed in cases if seed not in seen], folder, deadline))
    return "".join(f"{seed} {cases[seed].digest()} {seen[seed]}\n" for seed in sorted(seen))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("observations", type=Path, help="the file to write")
    parser.add_argument("--seed", type=int, default=0, help="of the first kernel")
    parser.add_argument("--count", type=int, default=300, help="how many seeds")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes at a time")
    parser.add_argument("--seconds", type=float, default=3600, help="start nothing after this")
    parser.add_argument("--keep", type=Path, help="leave the builds and the logs in this folder")
    options = parser.parse_args()
    deadline = time.monotonic() + options.seconds
    seeds = range(options.seed, options.seed + options.count)
    groups = [seeds[i : i + CASES_IN_A_PROCESS] for i in range(0, len(seeds), CASES_IN_A_PROCESS)]
    with (
        tempfile.TemporaryDirectory() as temporary,
        options.observations.open("w") as file,
        ThreadPoolExecutor(options.jobs) as pool,
    ):
        folder = options.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        for lines in pool.map(lambda group: observe(group, folder, deadline), groups):
            print(lines, end="", file=file, flush=True)


if __name__ == "__main__":
    main()
