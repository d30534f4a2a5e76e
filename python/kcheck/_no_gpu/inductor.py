"""`torch.compile` with no GPU, kept apart from what it compiles for a real one."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

import torch

from kcheck._errors import KcheckError
from kcheck._frameworks import TORCH
from kcheck._hooks import attribute_set
from kcheck._no_gpu.autotuning import run_once
from kcheck._no_gpu.gpus import Gpu
from kcheck._no_gpu.memory import Memory
from kcheck._no_gpu.swaps import Hook, constant, environment, standing_in

_SETTINGS = {
    # Other processes would look for a GPU.
    "compile_threads": 1,
    "autotune_in_subproc": False,
    "use_static_cuda_launcher": False,
    # A remembered winner would hide the other configs.
    "autotune_local_cache": False,
    "autotune_remote_cache": False,
    "bundled_autotune_remote_cache": False,
    "fx_graph_remote_cache": False,
    # They would print the made-up timings.
    "autotune_num_choices_displayed": 0,
    "max_autotune_report_choices_stats": False,
}

# Functions that remember something of the GPU, by module. Versions differ in which they have.
_REMEMBERING = {
    "torch.utils._triton": None,
    "torch._inductor.codegen.cuda.cuda_env": None,
    "torch._inductor.utils": (
        "is_big_gpu",
        "get_gpu_type",
        "get_max_num_sms",
        "using_b200",
        "get_device_tflops",
        "get_gpu_dram_gbps",
    ),
    "torch._inductor.runtime.hints": ("DeviceProperties.create",),
    "torch._inductor.codecache": ("CacheBase.get_system",),
    "torch._subclasses.fake_tensor": ("init_gpu_context",),
    "torch.cuda": ("_check_bf16_tensor_supported",),
    "triton.compiler.compiler": ("max_shared_mem",),
}


def _forget_the_gpu() -> None:
    torch.compiler.reset()
    TORCH.find("torch._inductor.utils", "clear_caches")()
    TORCH.find("torch._dynamo.device_interface", "caching_worker_device_properties").clear()
    for name, paths in _REMEMBERING.items():
        if module := sys.modules.get(name):
            for path in paths or list(vars(module)):
                found: Any = module
                for part in path.split("."):
                    found = getattr(found, part, None)
                if hasattr(found, "cache_clear"):
                    found.cache_clear()


@contextlib.contextmanager
def forgetting_the_gpu() -> Iterator[None]:
    """No guard tells code for one GPU from code for another."""
    _forget_the_gpu()
    try:
        yield
    finally:
        _forget_the_gpu()


def _own_cache_folder(gpu: Gpu) -> Hook:
    default = TORCH.find("torch._inductor.runtime.cache_dir_utils", "default_cache_dir")()
    usual = os.getenv("TORCHINDUCTOR_CACHE_DIR", default)
    return environment(
        TORCHINDUCTOR_CACHE_DIR=os.path.join(usual, f"kcheck-sm_{gpu.capability}"),
        # Inductor sets it if it is missing.
        TRITON_CACHE_DIR=os.getenv("TRITON_CACHE_DIR"),
    )


def _timing() -> Iterator[Hook]:
    """A graph that came from the cache would not launch the candidates that it was chosen from."""
    state = TORCH.find("torch._inductor.virtualized", "V")
    lowering = TORCH.find("torch._inductor.graph", "GraphLowering")
    saving = ("torch._inductor.codecache", "FxGraphCache._save_graph")
    save = TORCH.find(*saving)
    had_candidates = False

    def benchmark(*args: Any, **options: Any) -> Any:
        nonlocal had_candidates
        had_candidates |= isinstance(state.graph, lowering)
        return run_once(*args, **options)

    def save_if_untimed(*args: Any, **options: Any) -> None:
        nonlocal had_candidates
        if not had_candidates:
            save(*args, **options)
        had_candidates = False

    yield standing_in(TORCH, *saving, save_if_untimed)
    benchmarker = TORCH.find("torch._inductor.runtime.benchmarking", "benchmarker")
    for name in ("benchmark_gpu", "benchmark_gpu_with_cuda_graph"):
        yield attribute_set(benchmarker, name, benchmark)
    # It would save memory by keeping outputs on the CPU.
    offload = "CachingAutotuner.copy_args_to_cpu_if_needed"
    yield standing_in(TORCH, "torch._inductor.runtime.triton_heuristics", offload, constant({}))


def _refuse_cpp_wrapper(*args: Any, **kwargs: Any) -> None:
    raise KcheckError("cpp_wrapper launches kernels from C++, which needs a GPU; turn it off")


def hooks(gpu: Gpu, memory: Memory, note: Callable[[str], None]) -> Iterator[Hook]:
    def without_graph(model: Any, *args: Any, **kwargs: Any) -> Any:
        note("CUDA graphs were left out; their launches are checked one by one")
        return model

    yield _own_cache_folder(gpu)
    with TORCH.reading("Inductor's configuration"):
        settings = TORCH.find("torch._inductor.config").patch(_SETTINGS)
    yield settings
    yield TORCH.find("torch._functorch.config").patch(enable_remote_autograd_cache=False)
    yield standing_in(TORCH, "torch._C", "_dynamo.guards._empty_strided_cuda", memory.empty)
    yield standing_in(TORCH, "torch._inductor.compile_fx", "cudagraphify", without_graph)
    wrapper = "torch._inductor.codegen.cpp_wrapper_gpu"
    yield standing_in(TORCH, wrapper, "CppWrapperGpu.__init__", _refuse_cpp_wrapper)
    yield from _timing()
