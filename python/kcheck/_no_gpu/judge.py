"""Decides a launch from what is really known of its tensors, and never from anything else."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import torch

from kcheck import _triton
from kcheck._errors import Inexpressible, InputError
from kcheck._no_gpu.memory import is_known, on_host
from kcheck._result import Finding
from kcheck._session import Record, Session, refutations

if TYPE_CHECKING:
    from kcheck.torch import checking

_LISTED_AT_ONCE = 1024
_MOST_LISTED = 1 << 20
_SAFE_RANGE = re.compile(r"safe if '(.*)' holds (-?\d+)\.\.(-?\d+)")

Ranges = list[tuple[int, int]]


@dataclass(frozen=True)
class _Facts:
    """What a launch states of its tensors, by position."""

    contents: dict[int, Any] = field(default_factory=dict)
    ranges: dict[int, Ranges] = field(default_factory=dict)
    assumed: dict[int, Ranges] = field(default_factory=dict)
    """Of unknown tensors: the launch's precondition."""


class Judge:
    """Gives each distinct launch one record."""

    def __init__(self, session: "checking") -> None:
        self._session = session
        self._for_any_contents: dict[object, Record] = {}
        self._records: dict[object, Record] = {}

    def record_for(
        self, kernel: _triton.Kernel, grid: Sequence[int], args: Sequence[Any]
    ) -> Record:
        layout = (kernel.digest, tuple(grid), _layouts(args))
        if layout not in self._for_any_contents:
            try:
                self._for_any_contents[layout] = self._session._decide(kernel.launch(grid, args))
            except (Inexpressible, InputError) as error:
                return self._session._skip(kernel.name, str(error))
        record = self._for_any_contents[layout]
        is_settled = record.status in ("proved", "unchecked") or any(
            not finding.depends_on for finding in refutations(record)
        )
        case = None if is_settled else _Case(self._session, kernel, grid, args)
        key = (layout, case and case.key())
        if key not in self._records:
            record = case.decided(record) if case else record
            if record.status == "refuted":
                self._session._attribute(record)
            self._records[key] = self._session._add(record)
        return self._records[key]


def _layouts(args: Sequence[Any]) -> tuple[Any, ...]:
    storages: dict[int, int] = {}

    def layout(value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return _triton.signature_of(value)
        storage = value.untyped_storage()
        alias = storages.setdefault(storage.data_ptr(), len(storages))
        return alias, storage.nbytes(), value.storage_offset(), value.shape, value.stride()

    return tuple(map(layout, args))


def _ranges(tensor: Any) -> Ranges:
    """Negative values get a range of their own, being markers such as an ignored label."""
    elements = tensor.long()
    parts = (elements[elements < 0], elements[elements >= 0])
    return [(int(part.min()), int(part.max())) for part in parts if part.numel()]


class _Case:
    """A launch that is not proved for all contents."""

    def __init__(
        self, session: Session, kernel: _triton.Kernel, grid: Sequence[int], args: Sequence[Any]
    ) -> None:
        self._session, self._kernel, self._grid, self._args = session, kernel, grid, args
        self._floats = [value for value in args if isinstance(value, float)]
        self._integers = {
            position: on_host(value)
            for position, value in enumerate(args)
            if position in kernel.pointers and isinstance(value, torch.Tensor)
            if value.is_cuda and value.numel() and is_known(value)
            if not (value.is_floating_point() or value.is_complex())
        }

    def key(self) -> object:
        digest = hashlib.sha256(repr((self._floats, list(self._integers))).encode())
        for tensor in self._integers.values():
            digest.update(tensor.contiguous().numpy())
        return digest.digest()

    def decided(self, for_any_contents: Record) -> Record:
        small = {i: held for i, held in self._integers.items() if held.numel() <= _LISTED_AT_ONCE}
        large = {i: _ranges(held) for i, held in self._integers.items() if i not in small}
        facts = _Facts(small, large)
        has_facts = self._integers or self._floats
        record = self._decide(facts) if has_facts else replace(for_any_contents)
        while record.status == "refuted":
            if real := [fault for fault in refutations(record) if self._is_real(fault, facts)]:
                return replace(record, note=real[0].message)
            more = self._listing_more(record, facts) or self._assuming_more(record, facts)
            if more is None:
                return replace(record, status="unknown", note=self._doubt(record))
            facts, record = more, self._decide(more)
        if record.status == "proved":
            record.note = self._conditions(facts)
        return record

    def _decide(self, facts: _Facts) -> Record:
        values = {**facts.ranges, **facts.assumed}
        contents = {i: held.flatten().tolist() for i, held in facts.contents.items()}
        launch = self._kernel.launch(self._grid, self._args, values, True, contents=contents)
        return self._session._decide(launch)

    def _is_real(self, fault: Finding, facts: _Facts) -> bool:
        """Whether all that it needs is stated exactly. Bytes beside a view never are."""
        if not set(fault.depends_on) <= set(map(str, facts.contents)):
            return False
        return all(
            self._is_in_view(int(element["buffer"]), element["byte_offset"])
            for element in (fault.witness or {}).get("contents", [])
            if element["buffer"] in fault.depends_on
        )

    def _is_in_view(self, position: int, byte: int) -> bool:
        tensor = self._args[position]
        rest = byte // tensor.element_size() - tensor.storage_offset()
        for stride, size in sorted(zip(tensor.stride(), tensor.shape, strict=True), reverse=True):
            if stride and rest > 0:
                rest -= min(rest // stride, size - 1) * stride
        return rest == 0

    def _listing_more(self, record: Record, facts: _Facts) -> _Facts | None:
        """A range allows faults that the elements may not have."""
        needed = {name for fault in refutations(record) for name in fault.depends_on}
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
        for fault in refutations(record):
            for cause in fault.json.get("causes", []):
                safe = _SAFE_RANGE.fullmatch(cause["message"])
                if safe and safe[1] in self._kernel.names:
                    position = self._kernel.names.index(safe[1])
                    if position not in self._integers:
                        least, greatest = int(safe[2]), int(safe[3])
                        ((low, high),) = assumed.get(position, [(least, greatest)])
                        assumed[position] = [(max(low, least), min(high, greatest))]
        is_possible = all(low <= high for ((low, high),) in assumed.values())
        return replace(facts, assumed=assumed) if is_possible and assumed != facts.assumed else None

    def _doubt(self, record: Record) -> str:
        keys = {key for fault in refutations(record) for key in fault.depends_on}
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
