"""Launches that are not safe for every input: they are judged by what the tensors really hold."""

import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from kcheck._launch import Launch
from kcheck._result import Finding, result_of
from kcheck._session import Record, Session, refutations
from kcheck._triton import Kernel, unwrapped
from kcheck._worker import executable

Ranges = list[tuple[int, int]]
Precondition = dict[int, Ranges]
"""The integers that tensors may hold, by position."""

_WINDOW = 4096


class Contents:
    """One distinct launch that is not proved for arbitrary contents."""

    def __init__(
        self,
        session: Session,
        kernel: Kernel,
        grid: Sequence[int],
        unconditional: Record,
        latest: dict[str, Precondition],
    ) -> None:
        self.session, self.kernel, self.grid, self.latest = session, kernel, grid, latest
        self.unconditional = unconditional
        self.proofs: list[tuple[Precondition, Record]] = []
        self.relevant: list[int] | None = None
        self.floats: list[float] | None = None
        """Those of the proofs, if they need any."""
        self.settled: Record | None = None
        """The verdict for all later launches, where contents cannot change it."""

    def record_for(self, args: Sequence[Any]) -> Record:
        if self.settled:
            return self.settled
        if any(not finding.depends_on for finding in refutations(self.unconditional)):
            self.settled = self.session._add(self.unconditional)
            return self.settled
        torch = sys.modules["torch"]
        if torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing():
            reason = "it is not safe for all contents, which cannot be read during graph capture"
            return self.session._skip(self.kernel.name, reason)

        args = [unwrapped(value) for value in args]
        if self.floats is not None and self.floats != _floats(args):
            self.proofs.clear()
        if self.relevant is None:
            positions = [i for i, value in enumerate(args) if _holds_integers(value)]
        else:
            positions = self.relevant
        held = {position: _ranges(args[position]) for position in positions}
        for precondition, record in self.proofs:
            if all(_within(held[i], allowed) for i, allowed in precondition.items()):
                return record
        return self.session._add(self.judge(args, held))

    def decide(self, args: Sequence[Any], values: Precondition) -> Record:
        launch = self.kernel.launch(self.grid, args, values, with_floats=self.floats is not None)
        return self.session._decide(launch)

    def judge(self, args: Sequence[Any], held: Precondition) -> Record:
        record = self.decide(args, held) if held else self.unconditional
        if record.status != "proved" and _floats(args):
            self.floats = _floats(args)
            record = self.decide(args, held)
        if record.status == "proved":
            self.floats = None if self.floats is None else _floats(args)
            return self.generalized(args, held, record)
        if record.status == "refuted":
            if real := _confirmed(record, args, held, self.grid):
                return real
            record.status = "unknown"
            record.note = f"a fault needs contents that were not seen to occur: {record.note}"
        if not self.proofs:
            self.settled = record
        return record

    def generalized(self, args: Sequence[Any], held: Precondition, record: Record) -> Record:
        """Weakens the precondition, so that later batches meet it without a new proof."""

        def attempt(values: Precondition) -> bool:
            nonlocal held, record
            trial = self.decide(args, values)
            if trial.status == "proved":
                held, record = values, trial
            return trial.status == "proved"

        if self.relevant is None and len(held) > 1:
            for position in list(held):
                attempt({i: ranges for i, ranges in held.items() if i != position})
        self.relevant = list(held)
        for position, ranges in list(held.items()):
            negative = [part for part in ranges if part[0] < 0]
            for limit in _likely_limits(args, position, ranges[-1][1]):
                if not attempt({**held, position: [*negative, (0, limit - 1)]}):
                    break
        facts = [
            f"{self.kernel.names[i]} holds {' or '.join(map(_shown, ranges))}"
            for i, ranges in held.items()
        ]
        if self.floats is not None:
            facts.append(f"its floats are {self.floats}")
        if facts:
            record.note = f"if {' and '.join(facts)}, which is tested before each launch"
        self.proofs.append((held, record))
        self.latest[self.kernel.digest] = held
        return record


def _shown(ends: tuple[int, int]) -> str:
    return "..".join(map(str, dict.fromkeys(ends)))


def _floats(args: Sequence[Any]) -> list[float]:
    return [value for value in args if isinstance(value, float)]


def _holds_integers(value: Any) -> bool:
    if not hasattr(value, "untyped_storage") or not value.untyped_storage().nbytes():
        return False
    name = str(value.dtype)
    return name.startswith("torch.int") or name in ("torch.uint8", "torch.bool")


def _storage(tensor: Any) -> Any:
    """All the elements of its storage: a kernel may read those outside the view."""
    count = tensor.untyped_storage().nbytes() // tensor.element_size()
    return tensor.detach().as_strided((count,), (1,), 0)


def _ranges(tensor: Any) -> Ranges:
    """Negative values get a range of their own, being markers such as an ignored label."""
    elements = _storage(tensor)
    least, greatest = (int(end) for end in sys.modules["torch"].stack(elements.aminmax()).tolist())
    if least >= 0 or greatest < 0:
        return [(least, greatest)]
    return [(least, int(elements[elements < 0].max())), (0, greatest)]


def _within(ranges: Ranges, allowed: Ranges) -> bool:
    return all(any(low <= a and b <= high for low, high in allowed) for a, b in ranges)


def _likely_limits(args: Sequence[Any], position: int, greatest: int) -> list[int]:
    """Indices are mostly bounded by a size of another argument."""
    sizes = {value for value in args if type(value) is int}
    for i, value in enumerate(args):
        if i != position and hasattr(value, "untyped_storage"):
            sizes.update(value.shape)
    top = 2 if str(args[position].dtype) == "torch.bool" else 256 ** args[position].itemsize // 2
    return sorted(size for size in sizes if max(greatest, 0) < size <= top)[:4]


def _is_real(args: Sequence[Any], element: dict[str, Any]) -> bool:
    """Whether an element of a witness is what the tensor holds there."""
    if not element["buffer"].isdigit() or not hasattr(args[int(element["buffer"])], "view"):
        return False
    start, size = element["byte_offset"], element["bytes"]
    raw = _storage(args[int(element["buffer"])]).view(sys.modules["torch"].uint8)
    held = int.from_bytes(bytes(raw[start : start + size].tolist()), "little")
    return held == element["value"] % 256**size


def _confirmed(
    record: Record, args: Sequence[Any], held: Precondition, grid: Sequence[int]
) -> Record | None:
    """The ranges allow a fault. Returns it only if the real contents lead to one."""
    assert record.result is not None and record.launch is not None
    moved: list[dict[str, Any]] = []
    for finding in refutations(record):
        witness = finding.witness or {}
        contents = witness.get("contents", [])
        if witness.get("scalars"):
            continue
        if not finding.depends_on or (contents and all(_is_real(args, e) for e in contents)):
            return record
        if len(contents) == 1 and contents[0]["buffer"] in map(str, held):
            moved += _relocated(finding, args, held, grid)
    return _replayed(record, moved) if moved else None


def _relocated(
    finding: Finding, args: Sequence[Any], held: Precondition, grid: Sequence[int]
) -> Iterator[dict[str, Any]]:
    """Witnesses around the places where the tensor has its extremes, with its real contents."""
    assert finding.witness is not None
    (element,) = finding.witness["contents"]
    tensor = args[int(element["buffer"])]
    elements, size = _storage(tensor), tensor.element_size()
    ends = {end for part in held[int(element["buffer"])] for end in part}
    nearest = min(ends, key=lambda end: abs(end - element["value"]))
    for end in {nearest, min(ends) if nearest < 0 else max(ends)}:
        for place in (elements == end).nonzero().flatten()[:1].tolist():
            first = max(place - _WINDOW, 0)
            contents = [
                {**element, "byte_offset": (first + i) * size, "bytes": size, "value": int(value)}
                for i, value in enumerate(elements[first : place + _WINDOW].tolist())
            ]
            share = (place - tensor.storage_offset()) / max(tensor.numel(), 1)
            for block in _likely_blocks(share, grid):
                witness = {**finding.witness, "block": block, "contents": contents}
                yield {**finding.json, "witness": witness, "at": (place, end)}


def _likely_blocks(share: float, grid: Sequence[int]) -> list[list[int]]:
    """Blocks mostly sweep a tensor in order, along one of the grid's axes."""
    blocks = {(0, 0, 0)}
    for axis, count in enumerate(grid):
        middle = math.floor(share * count)
        for index in range(max(middle - 1, 0), min(middle + 2, count)):
            blocks.add((index * (axis == 0), index * (axis == 1), index * (axis == 2)))
    return [list(block) for block in sorted(blocks)]


def _replayed(record: Record, findings: list[dict[str, Any]]) -> Record | None:
    assert record.result is not None and isinstance(record.launch, Launch)
    places = [finding.pop("at") for finding in findings]
    launch = {**record.result.launches[0].json, "findings": findings}
    launch["launch_manifest"] = record.launch.manifest()
    with tempfile.TemporaryDirectory(prefix="kcheck-") as folder:
        question, answer = Path(folder, "witnesses.json"), Path(folder, "answer.json")
        question.write_text(json.dumps({**record.result.report, "launches": [launch]}))
        command = [str(executable()), "replay", str(question), f"--format=json={answer}"]
        if subprocess.run(command, capture_output=True).returncode != 1:
            return None
        recurred = json.loads(answer.read_text())["launches"][0]["findings"][0]
    witness = recurred["witness"]
    position, (place, value) = next(
        (finding["witness"]["contents"][0]["buffer"], at)
        for finding, at in zip(findings, places, strict=True)
        if all(finding["witness"][key] == witness[key] for key in ("block", "contents"))
    )
    name = record.launch.manifest()["launches"][0]["args"][position]["name"]
    record.note = f"'{name}' holds {value} at element {place} of its storage: {record.note}"
    text = (
        f"{record.result.text}\nThe real contents lead to this fault in block "
        f"{tuple(witness['block'])}: '{name}' holds {value} at element {place} of its storage."
    )
    record.result = result_of(record.result.report, text)
    return record
