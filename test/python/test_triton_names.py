"""The names of real Triton's parameters, in each form of its output."""

import shutil
from pathlib import Path

import kcheck
import pytest

triton = pytest.importorskip("triton")
tl = pytest.importorskip("triton.language")


@triton.jit
def scale(bias, source, step, target, n, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    row = tl.load(source + at * step, at < n)
    if bias is not None:
        row += tl.load(bias + at, at < n)
    tl.store(target + at, row, at < n)


def compiled_ir(folder, monkeypatch, **constants):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(folder))
    types = {"bias": "*fp32", "source": "*fp32", "step": "i32", "target": "*fp32", "n": "i32"}
    constants["BLOCK"] = 128
    compiled = triton.compile(
        triton.compiler.ASTSource(scale, types | dict.fromkeys(constants, "constexpr"), constants),
        target=triton.backends.compiler.GPUTarget("cuda", 80, 32),
    )
    return Path(compiled.metadata_group["scale.llir"])


def fault(path, **args):
    floats = {"source": kcheck.Buffer("n", "*fp32"), "target": kcheck.Buffer("n - 1", tl.float32)}
    args = {**floats, "n": 100, **args}
    (finding,) = kcheck.check(path, grid="(1,)", block="dim3(128)", args=args).findings
    return finding


@pytest.mark.parametrize("suffix", [".llir", ".ptx", ".cubin"])
def test_dropped_parameters(suffix, tmp_path, monkeypatch):
    path = compiled_ir(tmp_path, monkeypatch, bias=None, step=1).with_suffix(suffix)
    assert "write to 'target' at index 99" in fault(path).message
    # Alone, nothing says which two are gone.
    with pytest.raises(kcheck.InputError, match="no parameter 'source'"):
        fault(Path(shutil.copy(path, tmp_path)))


@pytest.mark.parametrize("suffix", [".llir", ".ptx"])
def test_from_the_python_source(suffix, tmp_path, monkeypatch):
    path = shutil.copy(compiled_ir(tmp_path, monkeypatch).with_suffix(suffix), tmp_path)
    finding = fault(Path(path), bias=kcheck.Buffer(128, "f32"), step=1)
    assert finding.buffer == "target"
    line = Path(finding.file).read_text().splitlines()[finding.line - 1]
    # Triton 3.6 has the last argument's place.
    assert line[finding.column - 1 :] in (line.strip(), "n)", "row, at < n)", "at < n)")
