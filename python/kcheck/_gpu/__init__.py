"""What becomes of a Triton launch on a GPU: it runs as it is, runs with checks, or is refused."""

import contextlib
import dataclasses
import json
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from kcheck import _triton
from kcheck._errors import Inexpressible, InputError
from kcheck._frameworks import TORCH
from kcheck._gpu.driver import DriverError
from kcheck._gpu.guard import Guard, GuardedLaunch, Suspect, compile_guard, load
from kcheck._gpu.launchers import Launchers
from kcheck._gpu.watch import shared_watch
from kcheck._inductor.forecast import forecast
from kcheck._inductor.repeats import Repeats
from kcheck._launch import Launch
from kcheck._result import KernelFault, Result
from kcheck._session import Record, only_reads_beside_views, perhaps_meant, refutations
from kcheck._tensors import Span, overlapping_starts
from kcheck._worker import Worker, shared_worker

if TYPE_CHECKING:
    from kcheck.torch import checking


@dataclass(frozen=True)
class Ruling:
    record: Record
    guarded: GuardedLaunch | None = None


class Gpu:
    def __init__(self, session: "checking") -> None:
        self._session, self._watch = session, shared_watch()
        self._torch = TORCH.find("torch")
        self.repeats = Repeats(session, self.raise_faults, self._prepare)
        self._progress = self.repeats.progress
        self._launchers = Launchers(self._meet, self._progress)
        self.kernel_of = self._launchers.kernel_of
        self._rulings: dict[object, Ruling] = {}
        self._guards: dict[object, Guard | str] = {}
        """A text says why there is none."""
        self._capturing: weakref.WeakSet[Any] = weakref.WeakSet()

    def hooks(self) -> Iterator[contextlib.AbstractContextManager[Any]]:
        yield self._watch.watching()
        yield self._collecting_at_the_end()
        yield from self._launchers.hooks()
        yield TORCH.replacing("torch.cuda", "CUDAGraph.capture_begin", self._begin_hook)
        yield TORCH.replacing("torch.cuda", "CUDAGraph.capture_end", self._end_hook)
        yield TORCH.replacing("torch.cuda", "CUDAGraph.replay", self._replay_hook)

    def _meet(self, launcher: Any, grid: Sequence[int], args: Sequence[Any], stream: int) -> bool:
        session, progress = self._session, self._progress
        session._audit.saw()
        if progress.plan is not None and (guarded := progress.plan.guards.get(launcher)):
            progress.guarded += 1
            guarded.run(args, self._torch._C._cuda_getDevice(), stream, False)
            return False

        is_candidate = session._candidates.active
        self.raise_faults()
        kernel = self.kernel_of(launcher)
        key = self._key(kernel, grid, args)
        if (ruling := self._rulings.get(key)) is None:
            ruling = self._rulings[key] = self._rule(launcher, grid, args)
        if not is_candidate:
            progress.note(launcher, ruling.guarded, ruling.record.status == "refuted")
        if ruling.record.status == "refuted":
            session._enforce([ruling.record])
            return not is_candidate
        if ruling.guarded:
            ruling.guarded.run(args, self._torch._C._cuda_getDevice(), stream, is_candidate)
        return not ruling.guarded

    def _key(self, kernel: _triton.Kernel, grid: Sequence[int], args: Sequence[Any]) -> object:
        """A launch that was seen before costs only this."""
        key: list[Any] = [kernel.digest, grid]
        storages: dict[int, int] = {}
        spans: list[Span] = []
        for value in args:
            if isinstance(value, self._torch.Tensor):
                storage = value.untyped_storage()
                address, size = storage.data_ptr(), storage.nbytes()
                spans.append((address, address + size))
                key += (
                    size,
                    storages.setdefault(address, len(storages)),
                    address & 255,
                    value.storage_offset(),
                    value.shape,
                    value.stride(),
                    value.is_cuda,
                )
            else:
                key.append(_triton.signature_of(value))
        return *key, overlapping_starts(spans)

    def _prepare(self, graph: Any, inputs: Sequence[Any]) -> None:
        """Does the slow parts of the rulings that a graph will need, side by side."""
        foreseen = {
            json.dumps(launch.manifest()): (kernel, launch)
            for kernel, launch in forecast(graph, inputs, self.kernel_of)
        }
        if not foreseen:
            return
        context = self._context()

        def prepare(item: tuple[_triton.Kernel, Launch], worker: Worker) -> None:
            kernel, launch = item
            if (record := self._session._decide_quickly(launch, worker)).status == "unknown":
                with contextlib.suppress(Inexpressible, DriverError):
                    load(self._guard_for(kernel, record, worker), kernel, context)

        longest_first = sorted(foreseen.values(), key=lambda item: -item[0].ir.stat().st_size)
        (self._session._worker or shared_worker())._share_out(prepare, longest_first)

    def _context(self) -> int:
        return self._watch.driver.context(self._torch.cuda.current_device())

    def _rule(self, launcher: Any, grid: Sequence[int], args: Sequence[Any]) -> Ruling:
        session, kernel = self._session, self.kernel_of(launcher)

        def rule_on(launch: Launch) -> tuple[Record, GuardedLaunch | None]:
            record = dataclasses.replace(session._decide_quickly(launch))
            if record.status != "unknown":
                return record, None
            return self._rule_on_open(launcher, grid, args, launch, record)

        try:
            launch = kernel.launch(grid, args)
            record, guarded = rule_on(launch)
            if only_reads_beside_views(record, session._checks):
                refuted, checks = record, [*launch.checks, "-outside-view"]
                record, guarded = rule_on(dataclasses.replace(launch, checks=checks))
                if record.status in ("proved", "guarded"):
                    record = perhaps_meant(record, refuted)
        except (Inexpressible, InputError) as error:
            return Ruling(session._skip(kernel.name, str(error)))
        if record.status == "refuted":
            session._attribute(record)
        needs_conditions = record.status == "guarded" and session._export is not None
        exported = self._with_preconditions(kernel, grid, args) if needs_conditions else None
        return Ruling(session._add(record, exported), guarded)

    def _with_preconditions(
        self, kernel: _triton.Kernel, grid: Sequence[int], args: Sequence[Any]
    ) -> Launch | None:
        """A manifest has no checks at run time, so it states the contents for which it is safe."""
        from kcheck._contents.case import Case

        case = Case(self._session, kernel, grid, args, lambda tensor: None)
        record = case.decided(case.for_any_contents())
        return record.launch if record.status == "proved" else None

    def _rule_on_open(
        self, launcher: Any, grid: Sequence[int], args: Sequence[Any], launch: Launch, quick: Record
    ) -> tuple[Record, GuardedLaunch | None]:
        session, kernel, guarded = self._session, self.kernel_of(launcher), None
        assert quick.result is not None
        try:
            self._require_plain_launch(launcher, args)
            guard = self._guard_for(kernel, quick, session._worker)
            load(guard, kernel, self._context())
            guarded = GuardedLaunch(guard, kernel, grid, launch, session._origin())
        except (Inexpressible, DriverError) as error:
            guarded, limit = None, f"it runs without checks, since {error}"
        else:
            left = [f.message for f in quick.result.findings if not guard.decides(f)]
            if not guard.gap and not left:
                return dataclasses.replace(quick, status="guarded"), guarded
            limit = f"its checks at run time leave this open: {guard.gap or left[0]}"

        # Only a proof can vouch for it, so that gets all the time that it needs.
        record = session._decide_for_any_contents(launch)
        if record.status != "unknown":
            return record, None
        record.note += f"; {limit}"
        return record, guarded

    def _require_plain_launch(self, launcher: Any, args: Sequence[Any]) -> None:
        if getattr(launcher, "launch_cooperative_grid", False):
            raise Inexpressible("its grid is cooperative")
        if self.kernel_of(launcher).blocks != 1:
            raise Inexpressible("its programs are clusters of blocks")
        for value in args:
            if value is ... or isinstance(value, _triton.Scratch | _triton.TensorMap):
                raise Inexpressible("its launcher makes some of its arguments")
            if isinstance(value, self._torch.Tensor) and not (value.is_cuda or value.is_pinned()):
                raise Inexpressible("one of its tensors is not on the GPU")

    def _guard_for(self, kernel: _triton.Kernel, quick: Record, worker: Worker | None) -> Guard:
        assert quick.launch is not None and quick.result is not None
        sites = tuple(quick.result.launches[0].json.get("unproved_sites", ()))
        if (key := (kernel.digest, sites)) not in self._guards:
            try:
                self._guards[key] = compile_guard(quick.launch, sites, worker)
            except Inexpressible as error:
                self._guards[key] = str(error)
        if isinstance(guard := self._guards[key], str):
            raise Inexpressible(guard)
        return guard

    def raise_faults(self) -> None:
        """For the faults that guarded kernels have met so far. Costs nothing if there are none."""
        if self._watch.signal[0] and not self._session._candidates.active:
            self._session._enforce(self._take_faults()[:1])

    def _take_faults(self) -> list[Record]:
        if self._is_capturing():
            return []
        records: list[Record] = []
        for suspect, table in self._watch.take():
            if not suspect.is_candidate:
                records.append(self._session._add(self._explained(suspect, table)))
        for later in records[1:]:
            later.note += f" (after the fault in {records[0].kernel}, from which it may follow)"
        return records

    def _explained(self, suspect: Suspect, table: bytes) -> Record:
        launch = suspect.launch
        result = suspect.explain(table, self._session._worker) if table else Result([], "")
        record = Record(launch.kernel or "", "refuted", "it met a fault", launch, result)
        closing = f"{record.kernel} ran with its faults suppressed, so its results are incomplete."
        if findings := refutations(record):
            record.note = findings[0].message
        else:
            closing = f"{record.kernel} met a fault, of which no record could be read."
        record.result = Result(result.launches, f"{result.text}\n{closing}".lstrip())
        self._session._attribute(record, suspect.origin)
        return record

    def _is_capturing(self) -> bool:
        try:
            return self._torch.cuda.is_current_stream_capturing()
        except RuntimeError:
            return False

    @contextlib.contextmanager
    def _collecting_at_the_end(self) -> Iterator[None]:
        is_interrupted = False
        try:
            yield
        except BaseException as error:
            # Any other error may be the effect of a fault, which is then the better news.
            is_interrupted = isinstance(error, KernelFault) or not isinstance(error, Exception)
            raise
        finally:
            if self._watch.modules and not self._is_capturing():
                self._watch.wait()
                faults = self._take_faults()
                if not is_interrupted:
                    self._session._enforce(faults[:1])

    def _begin_hook(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def capture_begin(graph: Any, *args: Any, **options: Any) -> Any:
            # It is captured with copies of the inputs, whose storages may differ.
            self.repeats.abandon()
            self._capturing.add(graph)
            return original(graph, *args, **options)

        return capture_begin

    def _end_hook(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def capture_end(graph: Any, *args: Any, **options: Any) -> Any:
            graph._kcheck_saw_capture = graph in self._capturing
            return original(graph, *args, **options)

        return capture_end

    def _replay_hook(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def replay(graph: Any, *args: Any, **options: Any) -> Any:
            self._session._audit.saw()
            self.repeats.abandon()
            self.raise_faults()
            if not getattr(graph, "_kcheck_saw_capture", False):
                self._session._skip("a CUDA graph", "it was captured outside any session")
            return original(graph, *args, **options)

        return replay
