"""What the adapters share: a context in which each distinct launch is checked once."""

import collections
import contextlib
import dataclasses
import json
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, TypeVar

from kcheck._check import check_one
from kcheck._errors import KcheckError, UncheckedWarning
from kcheck._hooks import installing
from kcheck._launch import Launch, PathLike, export
from kcheck._result import Finding, KernelFault, Result, combined
from kcheck._worker import Worker

Status = Literal["proved", "guarded", "refuted", "unknown", "unchecked"]
Self = TypeVar("Self", bound="Session")


@dataclass
class Record:
    """One distinct launch that a session saw."""

    kernel: str
    status: Status
    note: str = ""
    """Why it is not proved, or the contents for which it is proved."""
    launch: Launch | None = None
    result: Result | None = None
    _hint: str = ""

    @property
    def hint(self) -> str:
        """For an unknown: what to do next."""
        if self.status != "unknown" or self._hint:
            return self._hint if self.status == "unknown" else ""
        finding = next(iter(self.result.findings if self.result is not None else ()), None)
        if finding and finding.reason == "timeout":
            return "pass a larger timeout="
        hint = finding.hint if finding else ""
        return hint + " (flags apply to the manifests that export= writes)" * ("--" in hint)

    def _doubted(self, note: str, hint: str) -> "Record":
        """As an unknown, for a reason that only the adapter knows."""
        return dataclasses.replace(self, status="unknown", note=note, _hint=hint)


class Options(TypedDict, total=False):
    """The keywords of `Session`, which every adapter passes on."""

    raise_on_fault: bool
    export: PathLike | None
    checks: Sequence[str]
    timeout: float | None
    worker: Worker | None


class Session:
    """A context manager that checks the kernels of a framework. It may be entered again."""

    _how_to_state_contents = 'state them as "values" in the manifests that export= writes'

    def __init__(
        self,
        *,
        raise_on_fault: bool = True,
        export: PathLike | None = None,
        checks: Sequence[str] = (),
        timeout: float | None = None,
        worker: Worker | None = None,
    ) -> None:
        self.records: list[Record] = []
        self.notes: list[str] = []
        self._raise_on_fault = raise_on_fault
        self._export = export
        self._checks = [checks] if isinstance(checks, str) else list(checks)
        self._timeout = timeout
        self._worker = worker
        self._seen: dict[object, Record] = {}
        self._entered: list[tuple[contextlib.ExitStack, int]] = []
        self._faults_met: list[Record] = []

    def __enter__(self: Self) -> Self:
        with contextlib.ExitStack() as hooks, installing():
            for hook in self._hooks():
                hooks.enter_context(hook)
            self._entered.append((hooks.pop_all(), len(self.records)))
        return self

    def __exit__(self, *exception: Any) -> None:
        hooks, start = self._entered.pop()
        hooks.__exit__(*exception)
        if missed := [record for record in self.records[start:] if record.status == "unchecked"]:
            warnings.warn(
                f"kcheck could not check {len(missed)} of the launches; the first is "
                f"{missed[0].kernel}: {missed[0].note}",
                UncheckedWarning,
                stacklevel=2,
            )

    @property
    def launches(self) -> list[Launch]:
        return [record.launch for record in self.records if record.launch]

    @property
    def faults(self) -> list[Record]:
        return [record for record in self.records if record.status == "refuted"]

    def counts(self) -> dict[str, int]:
        """How many distinct launches have each status."""
        counted = collections.Counter[str](proved=0, refuted=0, unknown=0, unchecked=0)
        counted.update(record.status for record in self.records)
        return counted

    def summary(self) -> str:
        """The counts, and a line for whatever is not simply proved."""
        counts = ", ".join(f"{count} {name}" for name, count in self.counts().items() if count)
        total = len(self.records)
        head = f"{total} distinct launch{'es' * (total != 1)}: {counts}"
        details = [
            f"{r.status}: {r.kernel}: {r.note}" + f"\n    hint: {r.hint}" * bool(r.hint)
            for r in self.records
            if r.note
        ]
        lines = [head if total else "no kernel was seen", *dict.fromkeys(details + self.notes)]
        return "kcheck: " + "\n  ".join(lines)

    def _hooks(self) -> Iterable[contextlib.AbstractContextManager[Any]]:
        raise KcheckError("use the `checking` of an adapter, such as kcheck.torch.checking()")

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _decide(self, launch: Launch, worker: Worker | None = None, **options: Any) -> Record:
        launch = dataclasses.replace(launch, checks=[*self._checks, *launch.checks])
        result = check_one(launch, worker or self._worker, timeout=self._timeout, **options)
        (outcome,) = result.launches
        kernel = launch.kernel or outcome.kernel
        if outcome.verdict == "error":
            return Record(kernel, "unchecked", (outcome.error or "").strip(), launch, result)
        if outcome.json.get("vacuous"):
            self._note(f"no thread of {kernel} reaches any memory access, so its proof is empty")
        gravest = sorted(outcome.findings, key=lambda finding: finding.status != "refuted")
        note = gravest[0].message if gravest else ""
        return Record(kernel, outcome.verdict, note, launch, result)

    def _add(self, record: Record, exported: Launch | None = None) -> Record:
        self.records.append(record)
        if self._export is not None and record.launch:
            export([exported or record.launch], self._export)
        return record

    def _skip(self, kernel: str, reason: str) -> Record:
        if (kernel, reason) not in self._seen:
            self._seen[kernel, reason] = self._add(Record(kernel, "unchecked", reason))
        return self._seen[kernel, reason]

    def _enforce(self, records: Iterable[Record]) -> None:
        faults = [record for record in records if record.status == "refuted"]
        self._faults_met += [
            fault for fault in faults if not any(fault is met for met in self._faults_met)
        ]
        if faults and self._raise_on_fault:
            raise KernelFault(combined(r.result for r in faults if r.result is not None))

    def _decide_for_any_contents(self, launch: Launch) -> Record:
        """For a launch whose buffers' contents are not at hand."""
        record = self._decide(launch)
        if record.status == "refuted":
            needs = [unstated_inputs(finding, launch) for finding in refutations(record)]
            if all(needs):
                names = ", ".join(sorted(set().union(*needs)))
                note = f"safety depends on the values of {names}: {record.note}"
                return record._doubted(note, self._how_to_state_contents)
        return record

    def _verify(self, launch: Launch) -> Record:
        key = json.dumps(launch.manifest())
        if key not in self._seen:
            self._seen[key] = self._add(self._decide_for_any_contents(launch))
        return self._seen[key]


def refutations(record: Record) -> list[Finding]:
    findings = record.result.findings if record.result is not None else []
    return [finding for finding in findings if finding.status == "refuted"]


def only_reads_beside_views(record: Record, named: Sequence[str]) -> bool:
    """Libraries do hand a kernel `state[:-1]` and read on, so that is no certain fault."""
    return (
        record.status == "refuted"
        and "outside-view" not in named
        and all(
            fault.check == "outside-view" and fault.message.startswith("read")
            for fault in refutations(record)
        )
    )


def perhaps_meant(record: Record, refuted: Record) -> Record:
    """For a launch whose only fault is one of those."""
    hint = 'if it is, pass checks=["-outside-view"]; checks=["outside-view"] makes it a fault'
    return record._doubted(f"it may be meant: {refuted.note}", hint)


def unstated_inputs(finding: Finding, launch: Launch) -> set[str]:
    """The names of those inputs that a fault depends on for which the launch gives no values."""
    args = launch.manifest()["launches"][0].get("args", {})
    stated = {key: args.get(key) or {} for key in finding.depends_on}
    unstated = {
        key: facts for key, facts in stated.items() if not {"values", "contents"} & {*facts}
    }
    return {facts.get("name", key) for key, facts in unstated.items()}
