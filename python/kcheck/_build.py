"""The session of a compiler built on TVM's IR, which checks kernels as they are generated."""

import contextlib
import importlib
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from kcheck._errors import UncheckedWarning
from kcheck._hooks import Framework
from kcheck._launch import Launch, Range, Values
from kcheck._relax import CallSite
from kcheck._session import Options, Record, Session
from kcheck._tir import Code, Facts, Found, HostLaunch, functions_of, is_kernel, launches_in

if TYPE_CHECKING:
    from typing_extensions import Unpack


NVRTC, NVCC = "-D__CUDACC_RTC__", "-U__CUDACC_RTC__"


def _nvrtc_version() -> Sequence[int]:
    return importlib.import_module("cuda.bindings.nvrtc").nvrtcVersion()[1:]


class _Compilation(threading.local):
    """What a thread has been seen to compile."""

    def __init__(self) -> None:
        self.modules: list[Any] = []
        """Those lowered since code was last generated for them, the newest last."""
        self.builds_relax = False
        self.call_sites: Mapping[str, Sequence[CallSite]] = {}


class BuildSession(Session):
    _framework: ClassVar[Framework]
    _how_to_state_contents = "state what a buffer holds with values=, and a scalar with dims="

    def __init__(
        self,
        *,
        dims: Mapping[str, Range] | None = None,
        assume: Sequence[str] = (),
        values: Mapping[str, Values] | None = None,
        **options: "Unpack[Options]",
    ) -> None:
        super().__init__(**options)
        self._facts = Facts(
            dims or {}, [assume] if isinstance(assume, str) else assume, values or {}
        )
        self._names: set[str] = set()
        self._compilation = _Compilation()
        self._receive: Callable[[Found], None] = self._check

    def __exit__(self, *exception: object) -> None:
        super().__exit__(*exception)
        if self._names and not any(exception) and (unused := self._facts.names() - self._names):
            warnings.warn(
                f"no kernel has a size or buffer called {', '.join(sorted(unused))}; "
                f"there are {', '.join(sorted(self._names)[:20])}",
                stacklevel=2,
            )

    def _watching(self, keep: Callable[[Any], None]) -> Callable[[Any], Callable[..., Any]]:
        """Wraps the maker of a pass, to show `keep` the module that the pass is given."""
        transform = self._framework.find("tvm.ir.transform")

        def show(module: Any, context: Any) -> Any:
            keep(module)
            return module

        def wrap(make_pass: Callable[..., Any]) -> Callable[..., Any]:
            def make(*args: Any, **kwargs: Any) -> Any:
                watcher = transform.module_pass(show, opt_level=0, name="kcheck")
                return transform.Sequential([watcher, make_pass(*args, **kwargs)])

            return make

        return wrap

    def _compiler_flags(self, is_nvrtc: bool, nvcc_version: Callable[[], Any]) -> list[str]:
        """States the compiler and its version. Without NVRTC's bindings, nvcc tells that."""
        for ask in [_nvrtc_version] * is_nvrtc + [nvcc_version]:
            with contextlib.suppress(ImportError, OSError, RuntimeError, ValueError):
                major, minor, *_ = ask()
                break
        else:
            major, minor = 13, 0
            self._note("assumed: the kernels are built with CUDA 13.0, as no compiler is installed")
        version = [f"-D__CUDACC_VER_MAJOR__={major}", f"-D__CUDACC_VER_MINOR__={minor}"]
        return [NVRTC if is_nvrtc else NVCC, *version]

    def _keep_lowered(self, module: Any) -> None:
        self._compilation.modules.append(module)

    def _generated(self, code: Code) -> None:
        """Checks the code's kernels, which may come from several modules."""
        missing = {name for name, function in code.functions.items() if is_kernel(function)}
        finds = []
        for module in reversed(self._compilation.modules):
            if names := missing & functions_of(module).keys():
                missing -= names
                finds.append(self._launches_in(module, code))
        unseen = [(name, "it was not lowered inside this session") for name in sorted(missing)]
        self._receive(
            Found(
                [launch for found in reversed(finds) for launch in found.launches],
                skipped=unseen + [skipped for found in finds for skipped in found.skipped],
            )
        )

    def _launches_in(self, module: Any, code: Code) -> Found:
        with self._framework.reading("its IR"):
            found = launches_in(module, code, self._facts, self._compilation.call_sites)
        self._names |= found.names
        for note in found.notes:
            self._note(note)
        return found

    def _check(self, found: Found) -> None:
        for kernel, reason in found.skipped:
            self._skip(kernel, reason)
        self._enforce([self._judge(launch) for launch in found.launches])

    def _judge(self, found: HostLaunch) -> Record:
        """A fault of a launch that is wider than the real ones may be in none of them."""
        record = self._verify(found.launch)
        if record.status == "refuted" and (found.doubt or found.scalars):
            cause = found.doubt or f"the values of {', '.join(sorted(found.scalars))}"
            record.status = "unknown"
            record.note = f"safety depends on {cause}: {record.note}"
            record._hint = "state what the program guarantees with dims= or assume="
        return record

    def _collect(self, build: Callable[[], Any]) -> list[Launch]:
        """The launches of a build, unchecked."""
        finds: list[Found] = []
        self._receive = finds.append
        with self:
            build()
        for kernel, reason in (skipped for found in finds for skipped in found.skipped):
            warnings.warn(f"{kernel} is left out: {reason}", UncheckedWarning, stacklevel=3)
        return [host.launch for found in finds for host in found.launches]
