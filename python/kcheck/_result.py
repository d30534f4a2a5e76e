"""Typed views of the JSON report."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from kcheck._errors import KcheckError

Verdict = Literal["proved", "refuted", "unknown", "error"]


@dataclass(frozen=True)
class Finding:
    """A site that is faulty, or could not be proved. `json` has all the report's fields."""

    check: str
    status: Literal["refuted", "unknown"]
    message: str
    buffer: str | None
    file: str
    line: int
    column: int
    witness: dict[str, Any] | None
    confirmed: str | None
    json: dict[str, Any] = field(repr=False)
    other_sites: list["Finding"] = field(default_factory=list, repr=False)
    """Of one of `bugs`: where else it shows."""

    @property
    def reason(self) -> str | None:
        """For an unknown: a stable code for why."""
        return self.json.get("reason")

    @property
    def hint(self) -> str:
        """What to do next. Every unknown has one."""
        return self.json.get("hint", "")

    @property
    def depends_on(self) -> list[str]:
        """For a fault: the buffers, variables and scalars whose open values it may need."""
        return self.json.get("depends_on", [])


@dataclass(frozen=True)
class LaunchResult:
    kernel: str
    verdict: Verdict
    findings: list[Finding]
    assumptions: list[str]
    error: str | None
    seconds: float
    json: dict[str, Any] = field(repr=False)

    @property
    def bugs(self) -> list[Finding]:
        """The findings as the text shows them: one for each bug, with its `other_sites`."""
        sites: dict[object, list[Finding]] = {}
        for index, finding in enumerate(self.findings):
            key = (finding.json.get("bug", index), finding.status, finding.json.get("accepted"))
            sites.setdefault(key, []).append(finding)
        return [replace(first, other_sites=others) for first, *others in sites.values()]


@dataclass(frozen=True)
class Result:
    """The outcome for any number of launches. It is true if all are proved."""

    launches: list[LaunchResult]
    text: str = field(repr=False)

    @property
    def verdict(self) -> Verdict:
        """The first that applies of error, refuted, unknown and proved."""
        seen = {launch.verdict for launch in self.launches}
        by_gravity: tuple[Verdict, ...] = ("error", "refuted", "unknown", "proved")
        return next((verdict for verdict in by_gravity if verdict in seen), "unknown")

    @property
    def findings(self) -> list[Finding]:
        return [finding for launch in self.launches for finding in launch.findings]

    @property
    def bugs(self) -> list[Finding]:
        return [bug for launch in self.launches for bug in launch.bugs]

    @property
    def report(self) -> dict[str, Any]:
        """As `kcheck --format json` writes it."""
        launches = [launch.json for launch in self.launches]
        return {"version": 1, "verdict": self.verdict, "launches": launches}

    def raise_if_refuted(self) -> "Result":
        if any(launch.verdict == "refuted" for launch in self.launches):
            raise KernelFault(self)
        return self

    def __bool__(self) -> bool:
        return self.verdict == "proved"

    def __str__(self) -> str:
        return self.text


class KernelFault(KcheckError):
    """A launch is refuted. The message is the report."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result


def result_of(report: dict[str, Any], text: str) -> Result:
    return Result([_launch(launch) for launch in report["launches"]], text.rstrip("\n"))


def combined(results: Iterable[Result]) -> Result:
    parts = list(results)
    launches = [launch for part in parts for launch in part.launches]
    return Result(launches, "\n".join(part.text for part in parts))


def _launch(launch: dict[str, Any]) -> LaunchResult:
    return LaunchResult(
        kernel=launch["kernel"],
        verdict=launch["verdict"],
        findings=[_finding(finding) for finding in launch["findings"]],
        assumptions=launch["assumptions"],
        error=launch.get("error"),
        seconds=launch["seconds"],
        json=launch,
    )


def _finding(finding: dict[str, Any]) -> Finding:
    keys = ("check", "status", "message", "buffer", "witness", "confirmed")
    place = {key: finding["location"][key] for key in ("file", "line", "column")}
    return Finding(**{key: finding[key] for key in keys}, **place, json=finding)
