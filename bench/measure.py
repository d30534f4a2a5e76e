"""Runs a command and measures its whole process tree."""

import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


@dataclass
class Run:
    seconds: float
    #: The peak resident memory of the largest process.
    megabytes: float
    status: int
    output: bytes


def run(command: Command, folder: Path | None = None) -> Run:
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        return Run(seconds, usage.ru_maxrss / 1024, process.returncode, output.read())


def median_run(runs: Sequence[Run]) -> Run:
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def manifests(folder: Path) -> list[Path]:
    found = sorted(folder.rglob("*.kcheck.json"))
    if not found:
        raise SystemExit(f"there is no *.kcheck.json below {folder}")
    return found


def machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.split(":")[1] for line in lines if line.startswith("model name")), "CPU")
    return f"{model.strip()}, {len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}"
