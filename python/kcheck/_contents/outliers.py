"""Finds a fault that one bad element among many causes.

The prover knows only the range of a long, irregular list. It can place a fault in a plainer list
that has the same extremes in the same places, and a replay with the real list then confirms it.
"""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import torch

from kcheck._launch import Launch
from kcheck._result import Finding, Result
from kcheck._worker import executable

_KEPT_OF_EACH = 64
_REFUTED = 1
"""The exit status."""

Ranges = list[tuple[int, int]]


def ranges_of(tensor: Any) -> Ranges:
    """Negative values get a range of their own, being markers such as an ignored label."""
    elements = tensor.long()
    parts = (elements[elements < 0], elements[elements >= 0])
    return [(int(part.min()), int(part.max())) for part in parts if part.numel()]


def only_extremes(tensor: Any) -> Any:
    elements = tensor.flatten().long()
    plain = torch.full_like(elements, int(elements.median()))
    for end in {end for part in ranges_of(elements) for end in part}:
        plain[(elements == end).nonzero().flatten()[:_KEPT_OF_EACH]] = end
    return plain


def recurs(fault: Finding, found_in: Result, launch: Launch) -> bool:
    """Whether the witness's block meets the fault with the contents that `launch` states."""
    finding = {**fault.json, "witness": {**(fault.witness or {}), "contents": []}}
    outcome = {**found_in.launches[0].json, "findings": [finding]}
    outcome["launch_manifest"] = launch.manifest()
    with tempfile.TemporaryDirectory(prefix="kcheck-") as folder:
        report = Path(folder, "report.json")
        report.write_text(json.dumps({**found_in.report, "launches": [outcome]}))
        replay = subprocess.run([executable(), "replay", report], capture_output=True)
    return replay.returncode == _REFUTED
