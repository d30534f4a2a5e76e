"""Checks each Triton launch of a PyTorch program before it runs, compiled or hand-written."""

import contextlib
import dataclasses
import functools
import gc
import re
import sys
import tempfile
import weakref
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kcheck import _triton
from kcheck._check import check_launches
from kcheck._contents import Contents, Precondition
from kcheck._errors import Inexpressible, InputError
from kcheck._graphs import Repeats, has_dynamic_sizes
from kcheck._hooks import Framework
from kcheck._launch import Launch, export
from kcheck._result import Result
from kcheck._session import Options, Record, Session
from kcheck._wrapper import Wrapper

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["checking"]

_TORCH = Framework("torch", "torch", tried="2.11")
_TRITON = Framework("triton", "triton", tried="3.6")
_RUNTIME = "torch._inductor.runtime"
_CALL_SITE = (f"{_RUNTIME}.triton_heuristics", "CachingAutotuner.run")
_SIZE = re.compile(r"[su]\d+")


class checking(Session):
    """Checks each distinct Triton launch inside the `with` block, autotuning included.

    A refuted launch raises `KernelFault` instead of running. With `raise_on_fault=False` it is
    recorded, and runs.
    """

    def __init__(self, **options: "Unpack[Options]") -> None:
        super().__init__(**options)
        self.dynamic_launches: list[Launch] = []
        """Launches of graphs with dynamic shapes, for all the sizes that their guards allow."""
        self._kernels: weakref.WeakKeyDictionary[Any, _triton.Kernel] = weakref.WeakKeyDictionary()
        self._states: dict[object, Record | Contents] = {}
        self._wrappers: dict[str, Wrapper] = {}
        self._sees_call_sites = False
        self._call_sites: set[object] = set()
        self._preconditions: dict[str, Precondition] = {}
        self._loaded_ir: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()

    def check_dynamic(self) -> Result:
        """Checks `dynamic_launches`. A fault here may lie at sizes that never ran."""
        return check_launches(self.dynamic_launches, timeout=self._timeout, worker=self._worker)

    @functools.cached_property
    def _repeats(self) -> Repeats:
        return Repeats(_TORCH.find("torch"), self._before_graph)

    def _before_graph(self, source: str) -> None:
        """Only dynamic shapes need the hook at call sites, which every launch pays for."""
        if self._entered and not self._sees_call_sites and has_dynamic_sizes(source):
            hooks, _ = self._entered[-1]
            hooks.enter_context(_TORCH.replacing(*_CALL_SITE, self._call_site_hook))
            hooks.callback(setattr, self, "_sees_call_sites", False)
            self._sees_call_sites = True

    @functools.cached_property
    def _spare_folder(self) -> "tempfile.TemporaryDirectory[str]":
        return tempfile.TemporaryDirectory(prefix="kcheck-")

    def _hooks(self) -> Iterator[contextlib.AbstractContextManager[Any]]:
        self._torch = _TORCH.find("torch")
        self._tensor = self._torch.Tensor
        self._compiled_kernel = _TRITON.find("triton.compiler", "CompiledKernel")
        self._note("not checked: kernels that are not Triton's, such as ATen's, cuBLAS and cuDNN")
        yield _TRITON.replacing(
            "triton.backends.nvidia.driver",
            "CudaLauncher.__call__",
            self._triton_hook,
            ["self", "gridX", "gridY", "gridZ", "stream", "function", "args"],
        )
        # Launchers keep `run` as a bound method, but it looks up `C_impl` at every launch.
        static = f"{_RUNTIME}.static_triton_launcher"
        used = _TORCH.find(static, "StaticallyLaunchedCudaKernel.run").__code__.co_names
        if not {"C_impl", "_launch_kernel"} <= set(used):
            raise _TORCH.incompatible("the static launcher does not call C_impl._launch_kernel")
        yield _TORCH.replacing(static, "StaticallyLaunchedCudaKernel.C_impl", self._static_hook)
        _TORCH.find(*_CALL_SITE)
        yield _TORCH.replacing(
            "torch._inductor.output_code",
            "CompiledFxGraph.post_compile",
            self._graph_hook,
            ["self", "example_inputs"],
        )
        yield _TORCH.replacing(
            "torch._inductor.output_code",
            "CompiledFxGraph.__call__",
            lambda original: lambda graph, inputs: self._repeats.call(original, graph, inputs),
            ["self", "inputs"],
        )
        yield _TORCH.replacing("torch.cuda", "CUDAGraph.replay", self._replay_hook)

    def _triton_hook(self, original: Callable[..., Any]) -> Callable[..., Any]:
        progress = self._repeats.progress

        def launch(launcher: Any, x: int, y: int, z: int, *rest: Any) -> Any:
            if not progress.is_repeat:
                kernel = self._kernels.get(launcher) or self._find_kernel(launcher)
                # The stream, the function, two kinds of metadata and two hooks come first.
                self._before(kernel, (x, y, z), kernel.arguments(rest[6:]))
            return original(launcher, x, y, z, *rest)

        # Dynamo would otherwise compile these frames after a graph break.
        return self._torch.compiler.disable(launch)

    def _find_kernel(self, launcher: Any) -> _triton.Kernel:
        """A launcher does not know its kernel, which may have been loaded before the session."""
        with _TRITON.reading("a compiled kernel"):
            for found in gc.get_objects():
                if issubclass(type(found), self._compiled_kernel):
                    owned = getattr(found, "_run", None)
                    if type(owned) is type(launcher) and owned not in self._kernels:
                        kernel = _triton.compiled_kernel(found)
                        self._kernels[owned] = self._with_ir(kernel, found.asm.get("llir"))
        if launcher not in self._kernels:
            raise _TRITON.incompatible("a launcher belongs to no CompiledKernel")
        return self._kernels[launcher]

    def _static_kernel(self, static: Any) -> _triton.Kernel:
        if static not in self._kernels:
            device = self._torch.cuda.current_device()
            cache = _TORCH.find(f"{_RUNTIME}.cache_dir_utils", "triton_cache_dir")(device)
            key = _TORCH.find(f"{_RUNTIME}.runtime_utils", "triton_hash_to_path_key")
            major, minor = self._torch.cuda.get_device_capability(device)
            with _TORCH.reading("a statically launched kernel"):
                folder = Path(cache, key(static.hash))
                kernel = _triton.static_kernel(static, folder, major * 10 + minor)
            self._kernels[static] = self._with_ir(kernel, self._loaded_ir.pop(static, None))
        return self._kernels[static]

    def _with_ir(self, kernel: _triton.Kernel, text: str | None) -> _triton.Kernel:
        """With caches turned off, Triton's files are gone by the time that a kernel runs."""
        if text is None or kernel.ir.is_file():
            return kernel
        path = Path(self._spare_folder.name, f"{kernel.digest}.llir")
        path.write_text(text)
        return dataclasses.replace(kernel, ir=path)

    def _static_hook(self, original: Any) -> Any:
        session, kernels, real = self, self._kernels, original.func(None)

        class Launcher:
            def __init__(self, static: Any) -> None:
                self.static = static

            def __getattr__(self, name: str) -> Any:
                return getattr(real, name)

            def _load_kernel(self, binary: str, *rest: Any) -> Any:
                with contextlib.suppress(OSError):
                    session._loaded_ir[self.static] = Path(binary).with_suffix(".llir").read_text()
                return real._load_kernel(binary, *rest)

            def _launch_kernel(self, *call: Any) -> Any:
                kernel = kernels.get(self.static) or session._static_kernel(self.static)
                session._before(kernel, call[1:4], call[7])
                return real._launch_kernel(*call)

        # Unlike the original, a property takes precedence over what an instance has cached.
        class Property(property):
            pass

        progress = self._repeats.progress
        return Property(lambda static: real if progress.is_repeat else Launcher(static))

    def _before(self, kernel: _triton.Kernel, grid: Sequence[int], args: Sequence[Any]) -> None:
        """A launch that was seen before costs only its key."""
        key: list[Any] = [kernel.digest, grid]
        storages: dict[int, int] = {}
        for value in args:
            if isinstance(value, self._tensor):
                storage = value.untyped_storage()
                address = storage.data_ptr()
                key += (
                    storage.nbytes(),
                    storages.setdefault(address, len(storages)),
                    address & 255,
                    value.storage_offset(),
                    value.shape,
                    value.stride(),
                )
            else:
                key.append(_triton.signature_of(value))
        state = self._states.get(signature := tuple(key))
        if state is None:
            state = self._states[signature] = self._first_launch(kernel, grid, args)
        progress = self._repeats.progress
        progress.launches += 1
        if isinstance(state, Contents):
            contents, state = state, state.record_for(args)
            progress.doubts += contents.settled is None
        if state.status == "refuted":
            progress.doubts += 1
            self._enforce([state])

    def _first_launch(
        self, kernel: _triton.Kernel, grid: Sequence[int], args: Sequence[Any]
    ) -> Record | Contents:
        try:
            record = self._decide(kernel.launch(grid, args))
        except (Inexpressible, InputError) as error:
            return self._skip(kernel.name, str(error))
        if record.status in ("proved", "unchecked"):
            return self._add(record)
        return Contents(self, kernel, grid, record, self._preconditions)

    def _replay_hook(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def replay(graph: Any) -> Any:
            self._note("not checked: replays of CUDA graphs; a capture in the session is checked")
            return original(graph)

        return replay

    def _graph_hook(self, original: Callable[..., Any]) -> Callable[..., Any]:
        def post_compile(graph: Any, example_inputs: Any, *rest: Any, **options: Any) -> Any:
            with _TORCH.reading("a compiled graph"):
                source, key = graph.source_code, graph.cache_key
            if "CppWrapperCodeCache" in source:
                self._skip(f"graph {key}", "with cpp_wrapper, its kernels are launched from C++")
            find_sizes = _TORCH.find("torch._inductor.utils", "shape_env_from_inputs")
            if (shape_env := find_sizes(example_inputs)) is not None:
                self._wrappers[key] = Wrapper(source, shape_env)
            return original(graph, example_inputs, *rest, **options)

        return post_compile

    def _call_site_hook(self, original: Callable[..., Any]) -> Callable[..., Any]:
        progress = self._repeats.progress

        def run(*args: Any, **options: Any) -> Any:
            result = original(*args, **options)
            if progress.is_repeat:
                return result
            frame = sys._getframe(1)
            site = (frame.f_code.co_filename, frame.f_lasti)
            if site not in self._call_sites:
                self._call_sites.add(site)
                self._generalize(args[0], frame, args[1:])
            return result

        return run

    def _generalize(self, tuner: Any, frame: Any, args: Sequence[Any]) -> None:
        """Restates the launch that a graph's wrapper just made in terms of its dynamic sizes."""
        local = frame.f_locals
        sizes = {n: v for n, v in local.items() if _SIZE.fullmatch(n) and type(v) is int}
        if not sizes or not tuner.launchers:
            return
        with _TORCH.reading("an autotuner"):
            name, launcher = tuner.fn.__name__, tuner.launchers[0]
            runner = launcher.__globals__["runner"]
            static = getattr(runner, "__self__", None)
        kernel = self._kernels.get(static or runner)
        wrapper = self._wrappers.get(Path(frame.f_code.co_filename).stem)
        try:
            if wrapper is None or kernel is None:
                raise Inexpressible("its graph was compiled outside the session")
            call = wrapper.call_at(frame.f_lineno, sizes, args)
            grid, passed = _triton.trace_launcher(launcher, call.arguments)
            passed = passed[1:] if static else kernel.arguments(passed[6:])
            launch = call.launch(kernel, grid, passed, self._preconditions.get(kernel.digest, {}))
        except (Inexpressible, InputError) as error:
            self._note(f"checked only at the sizes that ran: {name}: {error}")
            return
        if launch.dims and launch not in self.dynamic_launches:
            self.dynamic_launches.append(launch)
            if self._export is not None:
                export([launch], Path(self._export, "dynamic"))
