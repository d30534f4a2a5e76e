"""Times kcheck on one core beside tinygrad's own CHECK_OOB validation, on the same kernels."""

import argparse
import multiprocessing
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any
from unittest import mock

from measure import machine, manifests, run


def generate(folder: Path) -> dict[str, float]:
    """Exports the kernels. Returns the seconds of tinygrad's validation, and of its use of Z3."""
    os.environ["CHECK_OOB"] = "1"
    import tinygrad_kernels
    from tinygrad.uop import spec

    # Only the validation needs Z3, and kcheck's time includes loading it too.
    start = time.perf_counter()
    from tinygrad.uop import validate

    seconds = {"loading": time.perf_counter() - start, "whole": 0.0, "z3": 0.0}

    def timed(name: str, function: Callable[..., bool]) -> Callable[..., bool]:
        def call(*arguments: Any) -> bool:
            start = time.perf_counter()
            function(*arguments)
            seconds[name] += time.perf_counter() - start
            # Go on also where tinygrad cannot prove its own kernel.
            return True

        return call

    def forward(uidx: Any, gate: Any = None) -> bool:
        return bool(__import__("tinygrad.uop.spec").uop.spec.timed_validation(uidx, gate))

    # tinygrad's pattern tables hold the function itself, so it is its code that must be replaced.
    entry = spec.validate_index
    whole = timed("whole", FunctionType(entry.__code__, vars(spec)))
    with (
        mock.patch.object(spec, "timed_validation", whole, create=True),
        mock.patch.object(
            validate, "validate_index_with_z3", timed("z3", validate.validate_index_with_z3)
        ),
    ):
        entry.__code__ = forward.__code__
        tinygrad_kernels.generate(export=folder)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kcheck", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    os.environ["KCHECK_EXECUTABLE"] = str(options.kcheck.resolve())
    print(machine())
    theirs, ours = [], []
    for _ in range(options.repeats):
        # tinygrad remembers its kernels, so each round needs a new process.
        with tempfile.TemporaryDirectory() as name, multiprocessing.Pool(1) as pool:
            theirs.append(pool.apply(generate, [Path(name)]))
            count = len(manifests(Path(name)))
            ours.append(run([options.kcheck, name, "-j", "1"]))
        if ours[-1].status != 0:
            raise SystemExit(ours[-1].output.decode())
    print(f"{count} tinygrad kernels, median of {options.repeats} rounds")
    for label, times in (
        ("kcheck -j 1, whole process", [each.seconds for each in ours]),
        ("tinygrad's validation", [each["loading"] + each["whole"] for each in theirs]),
        ("  of which loading Z3", [each["loading"] for each in theirs]),
        ("  of which Z3's queries", [each["z3"] for each in theirs]),
    ):
        print(f"{label:30}{statistics.median(times):.2f} s")


if __name__ == "__main__":
    main()
