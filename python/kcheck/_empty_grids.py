"""For frameworks that fail to launch an empty grid. In a manifest it runs nothing, and is safe."""

import dataclasses
from collections.abc import Sequence

from kcheck._check import check_one
from kcheck._launch import Launch
from kcheck._result import result_of
from kcheck._session import Record
from kcheck._worker import Worker


def doubt_if_empty(record: Record, worker: Worker | None, hint: str) -> None:
    """Withdraws a proof that covers sizes with an empty grid. They may never occur."""
    if record.status == "proved" and record.launch and (why := _why_empty(record.launch, worker)):
        record.status, record.note, record._hint = "unknown", why, hint


def _why_empty(launch: Launch, worker: Worker | None) -> str:
    """A block must not be empty, so kcheck is asked about one that is empty when the grid is."""
    grid = launch.manifest()["launches"][0]["grid"]
    if all(isinstance(size, int) and size != 0 for size in grid):
        return ""
    block = " && ".join(f"({size}) != 0" for size in grid)
    source = "__global__ void nothing() {}"
    probe = Launch(source, grid=1, block=block, dims=launch.dims, assume=launch.assume)
    result = check_one(probe, worker)
    if result:
        return ""
    if result.verdict != "refuted":
        return "its grid may be empty, and then the launch fails"
    dims = (result.findings[0].witness or {}).get("dims", {})
    sizes = ", ".join(f"{name} = {value}" for name, value in dims.items())
    return f"its grid is empty{f' for {sizes}' if sizes else ''}, and then the launch fails"


def refuted_as_empty(record: Record, grid: Sequence[int], dims: dict[str, int]) -> Record:
    """For a checked launch that is really made with this grid, which has a 0 in it."""
    assert record.result is not None
    sizes = ", ".join(f"{name} = {value}" for name, value in dims.items())
    message = f"gridDim.{'xyz'[grid.index(0)]} is 0, so the launch of {record.kernel} fails"
    message += f" for {sizes}" * bool(sizes)
    (outcome,) = record.result.launches
    finding: dict[str, object] = {
        "check": "launch-config",
        "status": "refuted",
        "message": message,
        "buffer": None,
        "location": {"file": outcome.json["source"], "line": 0, "column": 0},
        "witness": None,
        "confirmed": "launch",
        "causes": [],
    }
    report = {**outcome.json, "verdict": "refuted", "findings": [finding]}
    result = result_of({"launches": [report]}, f"error: {message} [launch-config]")
    return dataclasses.replace(record, status="refuted", note=message, result=result)
