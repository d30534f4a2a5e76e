import json
import pickle
import subprocess
import sys

import kcheck
import numpy as np
import pytest
from kcheck import Buffer, Launch

COPY = """__global__ void copy(float *to, const float *from, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) to[i] = from[i];
}"""
GATHER = """__global__ void gather(float *out, const float *table, const int *ids) {
  out[threadIdx.x] = table[ids[threadIdx.x]];
}"""


def copy(to, source, n, **options):
    return kcheck.check(COPY, grid=1, block=128, args=[to, source, n], **options)


def test_shapes_prove():
    result = copy((10, 10), [100], 100)
    assert result and result.verdict == "proved" and not result.findings


def test_a_fault_has_a_witness():
    result = copy((100,), (99,), 100)
    (finding,) = result.findings
    assert not result and result.verdict == "refuted"
    assert (finding.check, finding.line, finding.confirmed) == ("out-of-bounds", 3, "cpu")
    assert finding.witness["thread"] == [99, 0, 0]
    assert result.report["launches"][0]["kernel"] == "copy"


def test_the_sites_of_one_bug_are_joined():
    result = copy((100,), (100,), 101)
    (bug,) = result.bugs
    assert [site.buffer for site in (bug, *bug.other_sites)] == ["0", "1"]
    assert [finding.buffer for finding in result.findings] == ["0", "1"]
    assert result.text.count("error:") == 1
    assert len(copy((100,), (50,), 101).bugs) == 2


def test_a_fault_prints_the_report_and_crosses_processes():
    with pytest.raises(kcheck.KernelFault, match="from") as caught:
        copy((100,), (99,), 100, raise_on_fault=True)
    assert str(pickle.loads(pickle.dumps(caught.value))) == caught.value.result.text


def test_symbolic_sizes():
    args = {"to": ["N"], "from": [1000], "n": "N"}
    launch = dict(grid="ceildiv(N, 128)", block=128, args=args)
    assert kcheck.check(COPY, dims={"N": range(1, 1001)}, **launch)
    assert kcheck.check(COPY, dims={"N": (1, 5000)}, assume="N <= 1000", **launch)
    result = kcheck.check(COPY, dims={"N": (1, 5000)}, max_safe="N", **launch)
    assert result.launches[0].json["max_safe"] == {"N": 1000}


def test_a_view_is_checked_against_its_elements_and_its_storage():
    storage = np.zeros(100, np.float32)
    assert copy((100,), storage[40:50], np.int32(10))
    assert copy((100,), storage[40:50], 11).findings[0].check == "outside-view"
    assert copy((100,), storage[40:50], 60, checks=["-outside-view"])
    witness = copy((100,), storage[40:50], 61, checks=["-outside-view"]).findings[0].witness
    assert (witness["byte_offset"], witness["buffer_bytes"]) == (400, 400)


def test_views_of_one_storage_alias():
    storage = np.zeros((4, 6), np.int16)
    launch = Launch(COPY, args=[storage[1:, ::2], storage[::-1], storage.copy()])
    first, second, third = launch.manifest()["launches"][0]["args"].values()
    assert first == {"shape": [3, 3], "strides": [6, 2], "dtype": "int16", "offset": 6, "bytes": 48}
    assert (second["alias"], second["offset"], second["strides"]) == ("0", 18, [-6, 1])
    assert "alias" not in third


def test_storages_that_overlap_alias():
    memory = bytearray(1024)

    def floats(first):
        return np.frombuffer(memory, np.float32, count=100, offset=first)

    assert copy(floats(4), floats(0), 100).findings[0].check == "data-race"
    assert copy(floats(400), floats(0), 100)
    assert copy(floats(0), floats(400), 101).findings[0].check == "out-of-bounds"
    with pytest.raises(kcheck.InputError, match="'0'.*no whole number"):
        copy(floats(1), floats(0), 100)


@pytest.mark.parametrize(("address", "verdict"), [(4096 + 16, "proved"), (4096 + 4, "refuted")])
def test_foreign_memory_of_a_gpu_keeps_its_alignment(address, verdict):
    class Foreign:
        dtype = np.dtype(np.float32)

        @property
        def __cuda_array_interface__(self):
            return {"shape": (4,), "data": (address, False)}

    source = "__global__ void clear(float *x) { *(float4 *)x = {}; }"
    result = kcheck.check(source, grid=1, block=1, args=[Foreign()])
    assert result.verdict == verdict and all(f.check == "misaligned" for f in result.findings)


def test_values():
    def gather(values):
        ids = Buffer(np.zeros(32, np.int32), values=values)
        return kcheck.check(GATHER, grid=1, block=32, args=[[32], [10], ids]).verdict

    assert [gather(v) for v in (range(10), (0, 10), None)] == ["proved", "refuted", "refuted"]
    with pytest.raises(kcheck.InputError, match="ambiguous"):
        gather([0, 9])


def test_null_and_open_arguments():
    assert copy((100,), None, 0)
    assert copy((100,), None, 1).verdict == "refuted"
    assert copy((100,), (100,), ...).verdict == "refuted"


@pytest.mark.parametrize(
    "change, message",
    [
        ({"source": "__global__ void f() { oops; }"}, "oops"),
        ({"source": "absent.cu"}, "absent.cu"),
        ({"args": {"too": [1]}}, "too"),
        ({"args": {"to": object()}}, "argument 'to'"),
        ({"grid": 1.5}, "1.5"),
        ({"flags": ["-fplugin=x.so"]}, "not allowed"),
    ],
)
def test_bad_input_names_its_cause(change, message):
    with pytest.raises(kcheck.InputError, match=message):
        kcheck.check(**{"source": COPY, "grid": 1, "block": 1, **change})


def test_paths_follow_the_working_directory(tmp_path, monkeypatch):
    assert copy([1], [1], 1)
    (tmp_path / "größe.cu").write_text(COPY)
    monkeypatch.chdir(tmp_path)
    assert kcheck.check("größe.cu", grid=1, block=32, args=[[32], [32], 32])


def test_exported_manifests_serve_the_command(tmp_path):
    launches = [Launch(COPY, "copy", 1, 32, [[32], [size], 32]) for size in (32, 31)]
    safe, faulty = kcheck.export(launches, tmp_path / "out")
    assert kcheck.check_manifest(safe) and not kcheck.check_manifest(faulty)
    command = [sys.executable, "-m", "kcheck", tmp_path / "out", "--format", "json"]
    done = subprocess.run(command, capture_output=True)
    verdicts = sorted(launch["verdict"] for launch in json.loads(done.stdout)["launches"])
    assert (done.returncode, verdicts) == (1, ["proved", "refuted"])


def test_no_launch_is_no_proof():
    assert kcheck.check_launches([]).verdict == "unknown"


def test_importing_loads_no_framework():
    code = "import kcheck, sys; print({'torch', 'tvm', 'tinygrad', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_sorted_and_pointers():
    source = """__global__ void k(float **rows, const int *at) {
      if (rows[threadIdx.x]) rows[threadIdx.x][at[1] - at[0]] = 0;
    }"""

    def verdict(length, is_sorted):
        rows = kcheck.Buffer(pointers=[[4], None, kcheck.Buffer([length])])
        at = kcheck.Buffer([2], values=(0, 3), sorted=is_sorted)
        return kcheck.check(source, grid=1, block=3, args={"rows": rows, "at": at}).verdict

    assert verdict(4, True) == "proved"
    assert verdict(3, True) == "refuted"
    assert verdict(4, False) == "refuted"


def test_contents_and_variables():
    source = """__constant__ int shift;
    __global__ void k(float *y, const int *at) { y[at[threadIdx.x] + shift] = 0; }"""

    def verdict(contents, shift):
        args = {"y": [4], "at": kcheck.Buffer([2], contents=contents)}
        return kcheck.check(source, grid=1, block=2, args=args, variables={"shift": shift}).verdict

    assert verdict([0, 2], 1) == "proved"
    assert verdict(range(2), kcheck.Buffer(values=(0, 2))) == "proved"
    assert verdict([0, 3], 1) == "refuted"
    assert verdict([0, 0], ...) == "refuted"
