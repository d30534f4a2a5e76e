import os
import subprocess
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "differential"
sys.path.insert(0, str(FOLDER))

from observe import reported_faults  # noqa: E402
from toolchain import generate  # noqa: E402


def test_each_report_goes_to_its_kernel():
    log = """========= COMPUTE-SANITIZER
========= Invalid __shared__ read of size 16 bytes
=========     at k2+0x130
=========     Access to 0xc is misaligned
=========\x20
========= Invalid __global__ write of size 4 bytes
=========     at $k31$_Z7helper1Pi+0x40
=========     Access to 0x7f0080 is out of bounds
=========\x20
========= Illegal instruction
=========     at atomicAdd(float *, float)+0x90 in sm_20_atomic_functions.hpp:80
=========         Device Frame: k4+0x200 in k4.cu:9
=========\x20
========= ERROR SUMMARY: 3 errors
"""
    assert reported_faults(log) == {2: "misaligned", 31: "out-of-bounds", 4: "exception"}


@pytest.mark.parametrize(
    "digest, seen, status, text",
    [
        (generate(5).digest(), "clean", 0, "0 false proofs"),
        (generate(5).digest(), "misaligned", 1, "k5 (spaces, misaligned): false proof"),
        ("0", "clean", 1, "seed 5 now gives another kernel"),
        (generate(5).digest(), "not-built", 1, "no kernel to compare"),
    ],
)
def test_comparing_a_safe_kernel(tmp_path, digest, seen, status, text):
    (tmp_path / "seen").write_text(f"5 {digest} {seen}\n")
    command = [sys.executable, "-B", FOLDER / "compare.py", os.environ["KCHECK_EXECUTABLE"]]
    result = subprocess.run([*command, tmp_path / "seen"], capture_output=True, text=True)
    assert result.returncode == status
    assert text in result.stdout + result.stderr
