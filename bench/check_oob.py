"""Times kcheck on one core beside tinygrad's own CHECK_OOB validation, on the same kernels."""

import argparse
import os
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest import mock

from measure import machine, manifests, median_run, run


def generate(folder: Path) -> float:
    """Exports the kernels, and returns the seconds that tinygrad spent in its Z3 validation."""
    os.environ["CHECK_OOB"] = "1"
    import tinygrad_kernels
    from tinygrad.uop import validate

    original = validate.validate_index_with_z3
    seconds = 0.0

    def timed(*arguments: Any) -> bool:
        nonlocal seconds
        start = time.perf_counter()
        original(*arguments)
        seconds += time.perf_counter() - start
        # Go on also where tinygrad cannot prove its own kernel.
        return True

    with mock.patch.object(validate, "validate_index_with_z3", timed):
        tinygrad_kernels.generate(export=folder)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kcheck", type=Path)
    options = parser.parse_args()
    os.environ["KCHECK_EXECUTABLE"] = str(options.kcheck.resolve())
    print(machine())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        theirs = generate(folder)
        ours = median_run([run([options.kcheck, folder, "-j", "1"]) for _ in range(3)])
        if ours.status != 0:
            raise SystemExit(ours.output.decode())
        print(f"{len(manifests(folder))} tinygrad kernels")
        print(f"kcheck -j 1, parsing included   {ours.seconds:.2f} s")
        print(f"tinygrad's validation with Z3   {theirs:.2f} s")


if __name__ == "__main__":
    main()
