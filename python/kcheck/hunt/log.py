"""What a hunt prints, and the files that it leaves."""

import collections
import re
import sys
import textwrap
from pathlib import Path

from kcheck.hunt.campaign import Trial

_EXAMPLES = 3
"""How many programs are kept for each kind of unknown, rejection or crash."""


class Log:
    def __init__(self, folder: Path, release: str, seed: int, total: int | None) -> None:
        self._folder, self._release, self._seed, self._total = folder, release, seed, total
        self._chains = collections.Counter[str]()
        self._kinds = collections.Counter[tuple[str, str]]()
        self._kernels = self._hits = 0
        self._erase = "\r\x1b[K" if sys.stderr.isatty() else ""

    def add(self, trial: Trial) -> None:
        outcome = trial.outcome
        self._chains[outcome.verdict] += 1
        self._kernels += sum(outcome.kernels.values())
        origin = f"{self._release}, seed {self._seed}, chain {trial.number}"
        if (hit := trial.hit) and len(hit.numbers) == 1:
            self._hits += 1
            name = f"{hit.form}-{self._seed}-{trial.number}.py"
            path = _write(self._folder / name, origin, hit.program, hit.outcome.report)
            self._print(f"{path}: {hit.outcome.reason}")
        elif outcome.verdict not in ("proved", "refuted"):
            kind = (outcome.verdict, re.sub(r"'[^']*'|-?\d+", "", outcome.reason)[:60])
            self._kinds[kind] += 1
            if self._kinds[kind] <= _EXAMPLES:
                path = self._folder / outcome.verdict / f"{self._seed}-{trial.number}.py"
                _write(path, f"{origin}: {outcome.reason}", trial.program, outcome.report)
        if self._erase:
            done = f"{self._chains.total()}" + f"/{self._total}" * (self._total is not None)
            progress = f"{done} chains, {self._kernels} kernels, {self._hits} hits"
            print(self._erase + progress, end="", file=sys.stderr, flush=True)

    def summarize(self) -> None:
        names = ("proved", "refuted", "unknown", "rejected", "crashed", "failed")
        counts = ", ".join(f"{self._chains[name]} {name}" for name in names)
        chains, hits = _counted(self._chains.total(), "chain"), _counted(self._hits, "distinct hit")
        self._print(f"{chains}, {_counted(self._kernels, 'kernel')}: {counts}; {hits}")

    def exit_status(self) -> int:
        if self._chains["failed"]:
            return 4
        if not self._kernels:
            return 2
        return 1 if self._hits else 3 if self._chains["unknown"] else 0

    def _print(self, line: str) -> None:
        print(self._erase, end="", file=sys.stderr, flush=True)
        print(line, flush=True)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _write(path: Path, title: str, program: str, report: str) -> Path:
    """The comment comes last, so that the report's line numbers hold."""
    comment = textwrap.indent("\n".join([title, *report.splitlines()]), "# ")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{program}\n{comment}\n")
    return path
