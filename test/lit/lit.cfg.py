# ruff: noqa: F821 (lit defines `config`)
import ctypes
import os
import shutil
import subprocess
from pathlib import Path

import lit.formats

config.name = "kcheck"
config.test_format = lit.formats.ShTest()
config.pipefail = True
config.suffixes = [".cu", ".ll", ".cpp", ".test"]
config.excludes = ["Inputs"]

tests = Path(__file__).resolve().parent
root = tests.parent.parent
config.test_source_root = str(tests)

# `%exits N COMMAND` fails unless COMMAND exits with N. `%scratch` enters an empty folder with
# copy.cu in it. The scripts in Inputs/ say what they do.
config.substitutions += [
    ("%exits", str(tests / "Inputs" / "exits")),
    # For kernels that test something else, and race or read garbage on their way.
    ("%no-searches", "--checks=-data-race,-uninitialized-read"),
    ("%together", str(tests / "Inputs" / "together")),
    ("%scratch", f"rm -rf %t && mkdir -p %t && cd %t && cp {tests}/Inputs/copy.cu ."),
    ("%copy-manifest", str(tests / "Inputs" / "copy-manifest")),
    ("%query", f"{config.python} {tests}/Inputs/query.py"),
    ("%python", config.python),
    ("%root", str(root)),
    ("%build", config.build_dir),
]

config.environment["PATH"] = os.pathsep.join(
    [f"{config.build_dir}/bin", config.llvm_tools_dir, os.environ["PATH"]]
)
config.environment["XDG_CACHE_HOME"] = f"{config.test_exec_root}/cache"
config.environment["KCHECK_CACHE_DIR"] = f"{config.test_exec_root}/cache/kcheck"
for name in ("KCHECK_CUDA_HOME", "CUDA_HOME", "CUDA_PATH", "CUDA_VISIBLE_DEVICES"):
    if name in os.environ:
        config.environment[name] = os.environ[name]


def has_toolkit():
    nvcc = shutil.which("nvcc")
    places = [os.environ.get(name) for name in ("KCHECK_CUDA_HOME", "CUDA_HOME", "CUDA_PATH")]
    places += [nvcc and Path(nvcc).resolve().parent.parent, "/usr/local/cuda", "/opt/cuda"]
    places.append(root / ".deps/cuda/nvidia/cu13")
    return any(place and Path(place, "include/cuda_runtime.h").exists() for place in places)


def has_gpu():
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    count = ctypes.c_int()
    driver.cuInit(0)
    return driver.cuDeviceGetCount(ctypes.byref(count)) == 0 and count.value > 0


def has_module(name):
    probe = f"import importlib.util as u; raise SystemExit(not u.find_spec('{name}'))"
    return subprocess.run([config.python, "-c", probe]).returncode == 0


# scripts/install-deps unpacks NVIDIA's wheel there.
tools = os.pathsep.join([os.environ["PATH"], f"{root}/.deps/cuobjdump/nvidia/cu13/bin"])
if cuobjdump := shutil.which("cuobjdump", path=tools):
    config.environment["KCHECK_CUOBJDUMP"] = cuobjdump

features = {
    "cuobjdump": cuobjdump,
    "cuda-toolkit": has_toolkit(),
    "nvcc": shutil.which("nvcc"),
    "gpu": has_gpu(),
    "chromium": shutil.which("chromium"),
    "jsonschema": has_module("jsonschema"),
}
config.available_features.update(name for name, present in features.items() if present)
