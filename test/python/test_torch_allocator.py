"""What `kcheck run` relies on in PyTorch's C++, which only a GPU would exercise."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from kcheck._worker import executable

torch = pytest.importorskip("torch")
ROOT = Path(torch.__file__).parent


def test_allocate_is_the_first_virtual_function():
    header = (ROOT / "include/c10/core/Allocator.h").read_text()
    functions = re.findall(r"^  virtual ([^(]*)\(", header.split("C10_API Allocator {")[1], re.M)
    assert functions[:2] == ["~Allocator", "DataPtr allocate"]


@pytest.mark.skipif(not torch.version.cuda, reason="needs a build of PyTorch for CUDA")
def test_the_allocator_calls_the_hooks():
    library = (ROOT / "lib/libc10_cuda.so").read_bytes()
    report = "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"
    assert f"{report}\0".encode() in library
    probe = f"""
import ctypes
assert hasattr(ctypes.CDLL(None), "{report}")
cuda = ctypes.CDLL("{ROOT}/lib/libc10_cuda.so")
word = lambda address: ctypes.c_uint64.from_address(address).value
allocator = ctypes.c_uint64.in_dll(cuda, "_ZN3c104cuda20CUDACachingAllocator9allocatorE").value
allocate = word(word(allocator) + 16)
for line in open("/proc/self/maps"):
    start, end = (int(each, 16) for each in line.split()[0].split("-"))
    if start <= allocate < end:
        print(line.split()[-1])
"""
    command = [executable(), "run", "--", sys.executable, "-c", probe]
    holder = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert holder.strip().endswith("libkcheck_preload.so")
