"""Checks each Triton launch of a PyTorch program, compiled or hand-written."""

import contextlib
import functools
import json
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from kcheck._audit import Audit
from kcheck._check import check_launches
from kcheck._extensions import Extensions
from kcheck._gpu import Gpu
from kcheck._inductor.candidates import Candidates
from kcheck._inductor.dynamic import DynamicShapes
from kcheck._inductor.graphs import RunningGraph
from kcheck._inductor.provenance import Origin, origin_of
from kcheck._launch import Launch
from kcheck._result import Result
from kcheck._session import Options, Record, Session, refutations
from kcheck._worker import Worker

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["checking"]


class checking(Session):
    """Checks each distinct Triton launch inside the `with` block, autotuning included.

    On a GPU, a launch that is certain to fault raises `KernelFault` instead of running, and one
    that is not proved runs with checks. Given an `arch` such as "sm_90", it needs no GPU and no
    kernel runs.
    """

    def __init__(self, arch: str | None = None, **options: "Unpack[Options]") -> None:
        super().__init__(**options)
        self.dynamic_launches: list[Launch] = []
        """Launches of graphs with dynamic shapes, for all the sizes that their guards allow."""
        self._arch = arch
        self._audit = Audit(self)
        self._running = RunningGraph()
        self._dynamic = DynamicShapes(self)
        self._quick_verdicts: dict[str, Record] = {}

    def check_dynamic(self) -> Result:
        """Checks `dynamic_launches`. A fault here may lie at sizes that never ran."""
        return check_launches(self.dynamic_launches, timeout=self._timeout, worker=self._worker)

    @functools.cached_property
    def _candidates(self) -> Candidates:
        return Candidates()

    @functools.cached_property
    def _device(self) -> Any:
        if self._arch is None:
            return Gpu(self)
        from kcheck._no_gpu import NoGpu

        return NoGpu(self, self._arch)

    def _hooks(self) -> Iterator[contextlib.AbstractContextManager[Any]]:
        self._note("not checked: the kernels of libraries, such as ATen's, cuBLAS and cuDNN")
        # Each part's hooks wrap those of the parts before it.
        parts = [self._device, self._audit, self._candidates, self._running, self._dynamic]
        for part in [*parts, self._device.repeats] if self._arch is None else parts:
            yield from part.hooks()
        yield from Extensions(self, self._arch).hooks()

    def _decide_quickly(self, launch: Launch, worker: Worker | None = None) -> Record:
        """Leaves unknown what depends on data, and what a proof would take long for."""
        key = json.dumps(launch.manifest())
        if key not in self._quick_verdicts:
            self._quick_verdicts[key] = self._decide(launch, worker, quick=True)
        return self._quick_verdicts[key]

    def _origin(self) -> Origin:
        return origin_of(self._running.graph)

    def _attribute(self, record: Record, origin: Origin | None = None) -> None:
        """Puts the program's own line before the report on a refuted launch."""
        origin = origin or self._origin()
        if record.result is None or not (findings := refutations(record)):
            return
        parts = [record.result.text]
        clearest = max(findings, key=lambda finding: finding.check == "assertion")
        if headline := origin.headline(record.kernel, clearest):
            parts.insert(0, f"{headline}\nIn the kernel that was generated for it:")
            record.note = headline.partition("\n")[0]
        if origin.caller:
            parts.append(f"It was first launched from {origin.caller}.")
        record.result = Result(record.result.launches, "\n".join(parts))

    def _enforce(self, records: Iterable[Record]) -> None:
        if not self._candidates.active:
            super()._enforce(records)
        elif any(record.status == "refuted" for record in records):
            self._candidates.discard()
            self._note(
                "a refuted candidate of Inductor's autotuning is discarded, and does not run"
            )
