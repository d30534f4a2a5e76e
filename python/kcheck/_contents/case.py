"""Decides a launch from what is really known of its tensors, and never from anything else."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import torch

from kcheck import _triton
from kcheck._contents.outliers import Ranges, only_extremes, ranges_of, recurs
from kcheck._launch import Launch
from kcheck._result import Finding
from kcheck._session import Record, Session, perhaps_meant, refutations

_LISTED_AT_ONCE = 1024
_MOST_LISTED = 1 << 20
_ON_A_GPU = "on a GPU, kcheck.torch.checking() checks it with its real contents as it runs"
_SAFE_RANGE = re.compile(r"(?:^safe if|and) '(.*?)' holds (-?\d+)\.\.(-?\d+)(?= and |$)")


@dataclass(frozen=True)
class _Facts:
    """What a launch states of its tensors, by position."""

    contents: dict[int, Any] = field(default_factory=dict)
    ranges: dict[int, Ranges] = field(default_factory=dict)
    assumed: dict[int, Ranges] = field(default_factory=dict)
    """Of unknown tensors: the launch's precondition."""


def _findings(record: Record) -> list[Finding]:
    return record.result.findings if record.result is not None else []


def _needs(record: Record) -> set[str]:
    return {key for fault in refutations(record) for key in fault.depends_on}


def _holds_integers(value: Any) -> bool:
    if not isinstance(value, torch.Tensor) or not value.is_cuda or not value.numel():
        return False
    return not (value.is_floating_point() or value.is_complex())


def _holds(tensor: Any, element: dict[str, Any]) -> bool:
    """Whether an element of a witness is one of the tensor's."""
    first, size = element["byte_offset"] // tensor.element_size(), element["bytes"]
    rest = first - tensor.storage_offset()
    for stride, count in sorted(zip(tensor.stride(), tensor.shape, strict=True), reverse=True):
        if stride and rest > 0:
            rest -= min(rest // stride, count - 1) * stride
    if rest or size != tensor.element_size():
        return False
    return (int(tensor.as_strided([], [], first)) - element["value"]) % 256**size == 0


class Case:
    def __init__(
        self,
        session: Session,
        kernel: _triton.Kernel,
        grid: Sequence[int],
        args: Sequence[Any],
        known: Callable[[Any], Any],
    ) -> None:
        """`known` gives a tensor's contents on the host, or None."""
        self._session, self._kernel, self._grid, self._args = session, kernel, grid, args
        self._checks: list[str] = []
        self._floats = [value for value in args if isinstance(value, float)]
        self._integers = {
            position: held
            for position, value in enumerate(args)
            if position in kernel.pointers - kernel.outputs and _holds_integers(value)
            if (held := known(value)) is not None
        }

        self.knows_integers = bool(self._integers)

    def for_any_contents(self) -> Record:
        """Little effort is spent on it where the real contents are at hand."""
        launch = self._kernel.launch(self._grid, self._args)
        return self._check(launch, quick=self.knows_integers)

    def reading_whole_storages(self, refuted: Record) -> Record:
        self._checks = ["-outside-view"]
        record = self.decided(self.for_any_contents())
        if record.status != "proved":
            return record
        return perhaps_meant(refuted, refuted)

    def _check(self, launch: Launch, **options: Any) -> Record:
        checks = list(dict.fromkeys([*launch.checks, *self._checks]))
        return self._session._decide(replace(launch, checks=checks), **options)

    def key(self) -> object:
        digest = hashlib.sha256(repr((self._floats, list(self._integers))).encode())
        for tensor in self._integers.values():
            digest.update(tensor.contiguous().numpy())
        return digest.digest()

    def decided(self, for_any_contents: Record) -> Record:
        small = {i: held for i, held in self._integers.items() if held.numel() <= _LISTED_AT_ONCE}
        large = {i: ranges_of(held) for i, held in self._integers.items() if i not in small}
        facts = _Facts(small, large)
        timed_out = any(each.reason == "timeout" for each in _findings(for_any_contents))
        has_facts = self._integers or (self._floats and not timed_out)
        record = self._decide(facts) if has_facts else replace(for_any_contents)
        while record.status == "refuted":
            if real := [fault for fault in refutations(record) if self._is_real(fault, facts)]:
                return replace(record, note=real[0].message)
            more = (
                self._listing_more(record, facts)
                or self._assuming_more(record, facts)
                or self._assuming_jointly(record, facts)
            )
            if more is None:
                return record._doubted(self._doubt(record), _ON_A_GPU)
            facts, record = more, self._decide(more)
        if record.status == "proved":
            record.note = self._conditions(facts)
        elif record.status == "unknown" and facts.contents.keys() & large.keys():
            return self._refuted_by_an_outlier(record, facts) or record
        return record

    def _refuted_by_an_outlier(self, undecided: Record, facts: _Facts) -> Record | None:
        plainer = {
            position: held if held.numel() <= _LISTED_AT_ONCE else only_extremes(held)
            for position, held in facts.contents.items()
        }
        record = self._decide(replace(facts, contents=plainer))
        for fault in refutations(record):
            assert record.result is not None and undecided.launch is not None
            if self._is_real(fault, facts) and recurs(fault, record.result, undecided.launch):
                return replace(record, note=fault.message, launch=undecided.launch)
        return None

    def _decide(self, facts: _Facts) -> Record:
        values = {**facts.ranges, **facts.assumed}
        contents = {i: held.flatten().tolist() for i, held in facts.contents.items()}
        launch = self._kernel.launch(self._grid, self._args, values, True, contents=contents)
        return self._check(launch)

    def _is_real(self, fault: Finding, facts: _Facts) -> bool:
        """Whether all that it needs is stated exactly. Bytes beside a view never are."""
        if not set(fault.depends_on) <= set(map(str, facts.contents)):
            return False
        return all(
            _holds(facts.contents[int(element["buffer"])], element)
            for element in (fault.witness or {}).get("contents", [])
            if element["buffer"] in fault.depends_on
        )

    def _listing_more(self, record: Record, facts: _Facts) -> _Facts | None:
        """A range allows faults that the elements may not have."""
        needed = _needs(record)
        listed = {
            position: self._integers[position]
            for position in facts.ranges
            if str(position) in needed and self._integers[position].numel() <= _MOST_LISTED
        }
        ranges = {i: held for i, held in facts.ranges.items() if i not in listed}
        return _Facts({**facts.contents, **listed}, ranges, facts.assumed) if listed else None

    def _assuming_more(self, record: Record, facts: _Facts) -> _Facts | None:
        """Takes the ranges for which the prover finds the faults gone as a precondition."""
        assumed = dict(facts.assumed)
        causes = [cause for fault in refutations(record) for cause in fault.json.get("causes", [])]
        for cause in causes:
            for name, least, greatest in _SAFE_RANGE.findall(cause["message"]):
                if name in self._kernel.names:
                    position = self._kernel.names.index(name)
                    if position not in self._integers:
                        ((low, high),) = assumed.get(position, [(int(least), int(greatest))])
                        assumed[position] = [(max(low, int(least)), min(high, int(greatest)))]
        is_possible = all(low <= high for ((low, high),) in assumed.values())
        return replace(facts, assumed=assumed) if is_possible and assumed != facts.assumed else None

    def _assuming_jointly(self, record: Record, facts: _Facts) -> _Facts | None:
        """For indices that are only safe together. Each is mostly bounded by some other size."""
        unknown = [
            position
            for position, value in enumerate(self._args)
            if str(position) in _needs(record) and position not in self._integers
            if _holds_integers(value)
        ]
        sizes = {value for value in self._args if type(value) is int}
        sizes.update(size for value in self._args for size in getattr(value, "shape", ()))
        assumed = {**facts.assumed, **{position: [(0, 0)] for position in unknown}}
        growing = unknown if len(unknown) > 1 else []
        for size in sorted(size for size in sizes if size > 1):
            for position in list(growing):
                wider = {**assumed, position: [(0, size - 1)]}
                if self._decide(replace(facts, assumed=wider)).status == "proved":
                    assumed = wider
                else:
                    growing = [other for other in growing if other != position]
        # That an index is always 0 would be no useful condition.
        is_useful = unknown and all(assumed[position] != [(0, 0)] for position in unknown)
        return replace(facts, assumed=assumed) if is_useful else None

    def _doubt(self, record: Record) -> str:
        keys = _needs(record)
        names = sorted(self._kernel.names[int(key)] if key.isdigit() else key for key in keys)
        return f"safety depends on the contents of {', '.join(names)}: {record.note}"

    def _conditions(self, facts: _Facts) -> str:
        names = self._kernel.names
        assumed = [
            f"'{names[i]}' holds {low}..{high}" for i, ((low, high),) in facts.assumed.items()
        ]
        given = [f"'{names[i]}'" for i in self._integers] or ["its floats"] * bool(self._floats)
        parts = [f"if {' and '.join(assumed)}"] * bool(assumed)
        if given and (self._integers or not assumed):
            parts.append(f"for the values that {', '.join(given)} had")
        return ", ".join(parts)
