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


def generate(workload: str, folder: Path) -> dict[str, float]:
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
        getattr(tinygrad_kernels, workload)(export=folder)
    return seconds


def compare(kcheck: Path, workload: str, repeats: int) -> list[float]:
    """The kernels' count, then median seconds: kcheck's, tinygrad's, and of those Z3's queries."""
    rounds = []
    for _ in range(repeats):
        # tinygrad remembers its kernels, so each round needs a new process.
        with tempfile.TemporaryDirectory() as name:
            with multiprocessing.Pool(1) as pool:
                theirs = pool.apply(generate, [workload, Path(name)])
            ours = run([kcheck, name, "-j", "1"])
            count = len(manifests(Path(name)))
        if ours.status != 0:
            raise SystemExit(ours.output.decode())
        rounds.append((count, ours.seconds, theirs["loading"] + theirs["whole"], theirs["z3"]))
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kcheck", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    os.environ["KCHECK_EXECUTABLE"] = str(options.kcheck.resolve())
    print(machine())
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    rows = {
        label: compare(options.kcheck, workload, options.repeats)
        for label, workload in (("small models", "generate"), ("resnet18", "resnet18"))
    }
    rows["both"] = [sum(column) for column in zip(*rows.values(), strict=True)]
    print(f"{'one core':14}{'kernels':>8}{'kcheck':>10}{'tinygrad':>10}{'its Z3':>10}")
    for label, (count, *seconds) in rows.items():
        print(f"{label:14}{count:8.0f}" + "".join(f"{each:8.2f} s" for each in seconds))


if __name__ == "__main__":
    main()
