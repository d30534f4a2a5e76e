"""Tells launches apart, so that each distinct one is decided and recorded once."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import torch

from kcheck import _triton
from kcheck._contents.case import Case
from kcheck._errors import Inexpressible, InputError
from kcheck._no_gpu.memory import is_known, on_host
from kcheck._session import Record, only_reads_beside_views, refutations
from kcheck._tensors import Span, overlapping_starts

if TYPE_CHECKING:
    from kcheck.torch import checking


class Judge:
    def __init__(self, session: "checking") -> None:
        self._session = session
        self._for_any_contents: dict[object, Record] = {}
        self._records: dict[object, Record] = {}

    def record_for(
        self, kernel: _triton.Kernel, grid: Sequence[int], args: Sequence[Any]
    ) -> Record:
        try:
            case = Case(self._session, kernel, grid, args, _known)
            layout = (kernel.digest, tuple(grid), _layouts(args), case.knows_integers)
            if layout not in self._for_any_contents:
                self._for_any_contents[layout] = case.for_any_contents()
        except (Inexpressible, InputError) as error:
            return self._session._skip(kernel.name, str(error))
        record = self._for_any_contents[layout]
        is_settled = record.status in ("proved", "unchecked") or any(
            not finding.depends_on for finding in refutations(record)
        )
        key = (layout[:-1], None if is_settled else case.key())
        if key not in self._records:
            record = record if is_settled else case.decided(record)
            if only_reads_beside_views(record, self._session._checks):
                record = case.reading_whole_storages(record)
            if record.status == "refuted":
                self._session._attribute(record)
            self._records[key] = self._session._add(record)
        return self._records[key]


def _known(tensor: Any) -> Any:
    return on_host(tensor) if is_known(tensor) else None


def _layouts(args: Sequence[Any]) -> tuple[Any, ...]:
    storages: dict[int, int] = {}
    spans: list[Span] = []

    def layout(value: Any) -> Any:
        if not isinstance(value, torch.Tensor | _triton.TensorMap):
            return _triton.signature_of(value)
        storage = value.untyped_storage()
        spans.append((storage.data_ptr(), storage.data_ptr() + storage.nbytes()))
        alias = storages.setdefault(storage.data_ptr(), len(storages))
        return alias, storage.nbytes(), value.storage_offset(), value.shape, value.stride()

    return *map(layout, args), overlapping_starts(spans)
