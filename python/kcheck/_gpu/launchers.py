"""Stands between a Triton kernel and each of the launchers that start it on a GPU."""

import contextlib
import gc
import weakref
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from kcheck import _triton
from kcheck._frameworks import TORCH, TRITON
from kcheck._hooks import HookProperty, attribute_set
from kcheck._inductor.graphs import AUTOTUNER_RUN
from kcheck._inductor.repeats import Progress

_RUNTIME = "torch._inductor.runtime"
_STATIC = f"{_RUNTIME}.static_triton_launcher"

Meet = Callable[[Any, Sequence[int], Sequence[Any], int], bool]
"""Takes a launcher, the grid, the arguments and the stream. Says whether it is still to run."""


class Launchers:
    """A launcher is Triton's own, or a kernel that Inductor launches by itself."""

    def __init__(self, meet: Meet, progress: Progress) -> None:
        self._meet, self._progress = meet, progress
        self._kernels: weakref.WeakKeyDictionary[Any, _triton.Kernel] = weakref.WeakKeyDictionary()
        self._loaded_ir: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
        self._owners: weakref.WeakKeyDictionary[Any, weakref.ref[Any]] = weakref.WeakKeyDictionary()

    def hooks(self) -> Iterator[contextlib.AbstractContextManager[Any]]:
        yield TRITON.replacing(
            "triton.backends.nvidia.driver",
            "CudaLauncher.__call__",
            self._triton_hook,
            ["self", "gridX", "gridY", "gridZ", "stream", "function"],
        )
        yield TRITON.replacing(
            "triton.compiler", "CompiledKernel._init_handles", self._loading_hook
        )
        # Launchers keep `run` as a bound method, but it looks up `C_impl` at every launch.
        used = TORCH.find(_STATIC, "StaticallyLaunchedCudaKernel.run").__code__.co_names
        if not {"C_impl", "_launch_kernel"} <= set(used):
            raise TORCH.incompatible("the static launcher does not call C_impl._launch_kernel")
        yield TORCH.replacing(_STATIC, "StaticallyLaunchedCudaKernel.C_impl", self._static_hook)
        autotuner = TORCH.find(AUTOTUNER_RUN[0], "CachingAutotuner")
        yield attribute_set(autotuner, "_cached_launcher", self._shortcut_hook())

    def kernel_of(self, launcher: Any) -> _triton.Kernel:
        if launcher not in self._kernels:
            read = self._static_kernel if hasattr(launcher, "arg_tys") else self._triton_kernel
            self._kernels[launcher] = read(launcher)
        return self._kernels[launcher]

    def _triton_kernel(self, launcher: Any) -> _triton.Kernel:
        """A launcher does not know its kernel, which may have been loaded before the session."""
        if launcher not in self._owners:
            compiled_kernel = TRITON.find("triton.compiler", "CompiledKernel")
            for found in gc.get_objects():
                if issubclass(type(found), compiled_kernel):
                    self._note_owner(found)
        if launcher not in self._owners or (owner := self._owners[launcher]()) is None:
            raise TRITON.incompatible("a launcher belongs to no CompiledKernel")
        with TRITON.reading("a compiled kernel"):
            return _triton.with_ir(_triton.compiled_kernel(owner), owner.asm.get("llir"))

    def _note_owner(self, compiled: Any) -> None:
        if (launcher := getattr(compiled, "_run", None)) is not None:
            self._owners[launcher] = weakref.ref(compiled)

    def _loading_hook(self, original: Callable[[Any], None]) -> Callable[[Any], None]:
        def load(compiled: Any) -> None:
            original(compiled)
            self._note_owner(compiled)

        return load

    def _static_kernel(self, static: Any) -> _triton.Kernel:
        cuda = TORCH.find("torch.cuda")
        device = cuda.current_device()
        cache = TORCH.find(f"{_RUNTIME}.cache_dir_utils", "triton_cache_dir")(device)
        key = TORCH.find(f"{_RUNTIME}.runtime_utils", "triton_hash_to_path_key")
        major, minor = cuda.get_device_capability(device)
        with TORCH.reading("a statically launched kernel"):
            folder = Path(cache, key(static.hash))
            kernel = _triton.static_kernel(static, folder, major * 10 + minor)
        return _triton.with_ir(kernel, self._loaded_ir.pop(static, None))

    def _triton_hook(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def launch(launcher: Any, x: int, y: int, z: int, *rest: Any) -> Any:
            if not self._progress.is_settled(launcher):
                # The stream, the function, two kinds of metadata and two hooks come first.
                args = self.kernel_of(launcher).arguments(rest[6:])
                if not self._meet(launcher, (x, y, z), args, rest[0]):
                    return None
            return original(launcher, x, y, z, *rest)

        # Dynamo would otherwise compile these frames after a graph break.
        return TORCH.find("torch.compiler").disable(launch)

    def _static_hook(self, original: Any) -> Any:
        meet, loaded_ir, real = self._meet, self._loaded_ir, original.func(None)
        progress, current_device = self._progress, TORCH.find("torch._C", "_cuda_getDevice")

        class Launcher:
            def __init__(self, static: Any) -> None:
                self.static = static

            def __getattr__(self, name: str) -> Any:
                return getattr(real, name)

            def _load_kernel(self, binary: str, *rest: Any) -> Any:
                with contextlib.suppress(OSError):
                    loaded_ir[self.static] = Path(binary).with_suffix(".llir").read_text()
                return real._load_kernel(binary, *rest)

            def _launch_kernel(self, *call: Any) -> None:
                static, (types, args, stream) = self.static, call[6:9]
                if (plan := progress.plan) and (guarded := plan.guards.get(static)):
                    device = current_device()
                    key = static, device
                    if key not in plan.repeaters:
                        plan.repeaters[key] = guarded.repeater(
                            real._launch_kernel, types, args, device
                        )
                    progress.guarded += 1
                    plan.repeaters[key](args, stream)
                elif meet(static, call[1:4], args, stream):
                    real._launch_kernel(*call)

        return HookProperty(
            lambda static: real if progress.is_settled(static) else Launcher(static)
        )

    def _shortcut_hook(self) -> property:
        """From a kernel's second launch on, Inductor would go straight to a launcher in C."""
        is_settled = self._progress.is_settled

        def get(tuner: Any) -> Any:
            shortcut = vars(tuner).get("_cached_launcher")
            static = getattr(shortcut, "_static_kernel_owner", None)
            return shortcut if shortcut is None or is_settled(static) else tuner.launchers[0]

        return property(get, lambda tuner, value: vars(tuner).update(_cached_launcher=value))
