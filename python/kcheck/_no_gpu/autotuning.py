"""Has Triton's autotuner launch each of its configs once, at every call."""

import collections
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from kcheck._frameworks import TRITON
from kcheck._hooks import attribute_set
from kcheck._no_gpu.runtime import MILLISECONDS
from kcheck._no_gpu.swaps import Hook, constant, environment, shadowing, standing_in


def run_once(call: Callable[[], Any], *args: Any, quantiles: Any = None, **options: Any) -> Any:
    """A benchmark."""
    call()
    return [MILLISECONDS] * len(quantiles) if quantiles and len(quantiles) > 1 else MILLISECONDS


class _Forgetful(dict[Any, Any]):
    """Holds an autotuner's winner for the launch that follows, but never admits to having one."""

    def __contains__(self, key: object) -> bool:
        return False


def _compiling_ahead(prune: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Compiles the configs side by side. An error shows when the autotuner comes to its config."""

    def pruned(tuner: Any, kwargs: dict[str, Any]) -> Any:
        configs = list(prune(tuner, kwargs))
        args = tuner.nargs.values()
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
            for config in configs:
                # A hook may change the arguments, and with them the kernel.
                if config.pre_hook is None:
                    options = {**kwargs, **config.all_kwargs(), "warmup": True}
                    threads.submit(tuner.fn.run, *args, **options)
        return configs

    return pruned


def hooks() -> Iterator[Hook]:
    """A remembered winner would hide the other configs, and was never really timed."""
    module = "triton.runtime.autotuner"
    tuner = TRITON.find(module, "Autotuner")
    winners: dict[Any, _Forgetful] = collections.defaultdict(_Forgetful)
    yield attribute_set(tuner, "cache", shadowing("cache", winners.__getitem__))
    # FlagGems looks for nvidia-smi, and its tuner times only what its own database lacks.
    yield environment(GEMS_VENDOR="nvidia", FLAGGEMS_DB_URL="sqlite:///:memory:")
    yield attribute_set(tuner, "do_bench", shadowing("do_bench", constant(run_once)))
    yield TRITON.replacing(module, "Autotuner.prune_configs", _compiling_ahead)
    yield standing_in(
        TRITON, module, "Autotuner.check_disk_cache", lambda tuner, key, configs, tune: tune()
    )
    for name in ("do_bench", "do_bench_cudagraph"):
        yield standing_in(TRITON, "triton.testing", name, run_once)
