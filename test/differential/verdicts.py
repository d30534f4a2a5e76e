"""Gets kcheck's verdicts on generated kernels, and counts them against an oracle's."""

import argparse
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

VERDICTS = ["proved", "refuted", "unknown", "error"]
WRONG = {("faulty", "proved"): "false proof", ("safe", "refuted"): "false alarm"}

# Preparing a kernel takes longer the more others share its file.
KERNELS_IN_A_FILE = 25


def seeded_parser(description: str | None, count: int) -> argparse.ArgumentParser:
    """Has the arguments of every comparison on random kernels."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("kcheck", help="the executable under test")
    parser.add_argument("--seed", type=int, default=0, help="of the first kernel")
    parser.add_argument("--count", type=int, default=count, help="how many seeds")
    parser.add_argument("--jobs", type=int, default=1, help="kcheck's workers")
    return parser


def write_manifest(launches: list[dict[str, Any]], folder: Path) -> Path:
    manifest = folder / "launch.kcheck.json"
    manifest.write_text(json.dumps({"version": 1, "launches": launches}, indent=1))
    return manifest


def write_kernels(
    kernels: list[tuple[str, str, dict[str, Any]]], folder: Path, opening: str = ""
) -> Path:
    """Each is a name, a source text and a launch. Returns their manifest."""
    folder.mkdir(parents=True, exist_ok=True)
    launches = []
    for start in range(0, len(kernels), KERNELS_IN_A_FILE):
        group = kernels[start : start + KERNELS_IN_A_FILE]
        source = f"{group[0][0]}.cu"
        (folder / source).write_text(opening + "".join(text for _, text, _ in group))
        launches += [{"source": source, **launch} for _, _, launch in group]
    return write_manifest(launches, folder)


def check(kcheck: str, manifest: Path, jobs: int, flags: list[str]) -> list[dict[str, Any]]:
    """Returns the report of each launch."""
    command = [kcheck, manifest, "--format", "json", "-j", str(jobs), *flags]
    result = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    reports = json.loads(result.stdout)["launches"]
    if len(reports) != len(json.loads(manifest.read_text())["launches"]):
        sys.exit("kcheck refused the whole batch")
    return reports


def problem_with(truth: str, verdict: str) -> str:
    return "error" if verdict == "error" else WRONG.get((truth, verdict), "")


class Tally:
    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()
        self._problems: Counter[str] = Counter()
        self._faults: Counter[str] = Counter()

    def add(self, name: str, truth: str, fault: str, verdict: str, problem: str) -> None:
        self._counts[truth, verdict] += 1
        self._faults[fault] += 1
        if problem:
            self._problems[problem] += 1
            print(f"{name}: {problem}", flush=True)

    def decided(self) -> float:
        decided = sum(n for (_, verdict), n in self._counts.items() if verdict in VERDICTS[:2])
        return decided / self._counts.total()

    def passes(self, least_percent_decided: float) -> bool:
        return not self._problems and 100 * self.decided() >= least_percent_decided

    def summary(self) -> str:
        faults = ", ".join(f"{n} {kind}" for kind, n in self._faults.most_common() if kind)
        rows = [f"faults: {faults}", f"{'oracle':8}" + "".join(f"{v:>9}" for v in VERDICTS)]
        for truth in ("safe", "faulty", "unclear"):
            rows.append(f"{truth:8}" + "".join(f"{self._counts[truth, v]:9}" for v in VERDICTS))
        rows.append(
            f"{self._counts.total()} kernels, {self.decided():.1%} decided, "
            f"{self._problems['false proof']} false proofs, "
            f"{self._problems['false alarm']} false alarms"
        )
        return "\n".join(rows)
