"""The wheel does its job among glibc 2.28, GCC 8's libraries and Python 3.10, and nothing else."""

import json
import os
import subprocess
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DEPS = ROOT / ".deps"

NEEDS_Z3 = """
__global__ void never_both(float *y) {
  int i = blockIdx.x * 1000 + threadIdx.x;
  if (i % 6 == 1 && i % 10 == 4) y[i + 1000000] = 0;
}"""
NEEDS_LIBM = """
__global__ void bucket(float *y) {
  float x = threadIdx.x;
  y[(int)floorf(fmaf(x, 1.5f, 0.25f)) + (int)roundf(x / 64)] = expf(x);
}"""
NEEDS_HEADERS = """
#include <cuda_bf16.h>
#include <cuda_fp16.h>
__global__ void convert(__nv_bfloat16 *y, const half *x) {
  y[threadIdx.x] = __float2bfloat16(__half2float(x[threadIdx.x]));
}"""
PTX = """
.version 8.0
.target sm_80
.address_size 64
.visible .entry clear(.param .u64 y) {
  .reg .b32 %r<2>;
  .reg .b64 %rd<4>;
  ld.param.u64 %rd1, [y];
  mov.u32 %r1, %tid.x;
  mul.wide.u32 %rd2, %r1, 4;
  add.s64 %rd3, %rd1, %rd2;
  st.global.u32 [%rd3], %r1;
  ret;
}"""


class Userland:
    """A namespace with no network, and none of this machine's libraries, headers or programs."""

    def __init__(self, home, wheel):
        self.home = home
        mounts = {
            "/lib64": DEPS / "glibc-2.28/x86_64-conda-linux-gnu/sysroot/lib64",
            "/opt/gcc-8": DEPS / "gcc-8",
            "/opt/old-programs": DEPS / "old-programs",
            "/opt/cuda-wheels": DEPS / "cuda-wheels",
            "/opt/doubles": Path(os.environ["KCHECK_BUILD_DIR"]).resolve() / "test/doubles",
            f"/opt/{wheel.name}": wheel,
            "/examples": ROOT / "examples",
        }
        self.prefix = (
            "bwrap --unshare-all --unshare-user --uid 1000 --gid 1000 --die-with-parent "
            "--proc /proc --dev /dev --tmpfs /tmp --symlink /opt/gcc-8/lib /usr/lib64 --clearenv "
            "--setenv HOME /home --setenv PATH /home/venv/bin:/opt/old-programs/bin --chdir /home"
        ).split() + ["--bind", home, "/home"]
        for inside, outside in mounts.items():
            self.prefix += ["--ro-bind", outside, inside]

    def run(self, command, *arguments, status=0):
        done = subprocess.run(
            [*self.prefix, *command.split(), *arguments], capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def check(self, name, source, flags, status=0):
        (self.home / name).write_text(source)
        return self.run(f"kcheck {name} {flags}", status=status)


@pytest.fixture(scope="module")
def old(wheel, tmp_path_factory):
    probe = "bwrap --unshare-all --unshare-user --ro-bind / / --proc /proc true".split()
    if refusal := subprocess.run(probe, capture_output=True, text=True).stderr:
        pytest.skip(f"this machine allows no namespaces: {refusal}")
    userland = Userland(tmp_path_factory.mktemp("home"), wheel)
    userland.run("python -m venv --without-pip venv")
    userland.run(
        "/opt/old-programs/bin/python -m pip --python venv install --no-compile --no-index",
        "--find-links=/opt/cuda-wheels",
        f"/opt/{wheel.name}[cuda]",
    )
    return userland


def test_pypi_would_take_it(wheel):
    assert wheel.name.endswith("-py3-none-manylinux_2_28_x86_64.whl")
    assert wheel.stat().st_size < 100e6
    names = zipfile.ZipFile(wheel).namelist()
    assert {"llvm.txt", "z3.txt"} <= {Path(name).name for name in names if "/licences/" in name}


def test_the_userland_is_old(old):
    version = "import os; print(os.confstr('CS_GNU_LIBC_VERSION'))"
    assert old.run("python -c", version) == "glibc 2.28\n"
    assert old.run("readlink /usr/lib64/libstdc++.so.6").endswith(".6.0.25\n")


def test_a_proof(old):
    assert "proved: transpose" in old.run("kcheck /examples/transpose/transpose.kcheck.json")


def test_a_replay_that_calls_libm(old):
    output = old.check("libm.cu", NEEDS_LIBM, "--shape 95 --grid 1 --block 64", status=1)
    assert "at index 95" in output and "confirmed: by a replay on the CPU" in output


def test_z3(old):
    flags = "--shape 1000000 --grid 1000 --block 1000 -v"
    assert "proved (z3)" in old.check("z3.cu", NEEDS_Z3, flags)


def test_ptx(old):
    flags = "--shape y=32 --dtype y=f32 --grid 1 --block"
    assert "proved: clear" in old.check("clear.ptx", PTX, f"{flags} 32")
    assert "at index 32" in old.check("clear.ptx", PTX, f"{flags} 33", status=1)


def test_an_exception_is_caught(old):
    assert "'z'" in old.check("z3.cu", NEEDS_Z3, "--shape z=4 --grid 1 --block 1", status=2)


def test_a_batch_with_workers_and_its_page(old):
    old.run("kcheck /examples/downsample /examples/transpose -j 2 -o r.json -o r.html", status=1)
    launches = json.loads((old.home / "r.json").read_text())["launches"]
    assert [launch["verdict"] for launch in launches] == ["refuted", "proved", "proved"]
    assert "faulty.cu" in (old.home / "r.html").read_text()


def test_the_python_module(old):
    program = """
import kcheck
for size in 32, 31:
    source = "__global__ void clear(float *y) { y[threadIdx.x] = 0; }"
    print(kcheck.check(source, grid=1, block=32, args=[[size]]).verdict)
"""
    assert old.run("python -c", program).split() == ["proved", "refuted"]


def test_the_cuda_extra(old):
    flags = "--shape y=32 --shape x=32 --grid 1 --block 32"
    assert "proved: convert" in old.check("half.cu", NEEDS_HEADERS, flags)


def test_missing_system_headers_are_named(old):
    source = "#include <cub/cub.cuh>" + NEEDS_Z3
    assert "installing g++" in old.check("cub.cu", source, "--shape 1 --grid 1", status=2)


def test_the_shim_leaves_programs_alone(old):
    old.run("kcheck run -- true")
    program = "import ctypes; print(ctypes.CDLL(None).abs(-7), open('/proc/self/maps').read())"
    output = old.run("kcheck run -- python -c", program)
    assert output.startswith("7 ") and "libkcheck_preload.so" in output


def test_the_shim_stops_a_bad_launch(old):
    command = "env LD_LIBRARY_PATH=/opt/doubles kcheck run -- /opt/doubles/linked-launcher"
    output = old.run(command, status=1)
    assert "launch of 1000: 0\nlaunch of 1001: 1\n" in output
    assert "next is relative to the caller" in output
