"""The session of a compiler built on TVM's IR, which checks kernels as they are generated."""

import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from kcheck._errors import UncheckedWarning
from kcheck._hooks import Framework
from kcheck._launch import Launch, Range, Values
from kcheck._session import Options, Session
from kcheck._tir import Code, Facts, Found, launches_in

if TYPE_CHECKING:
    from typing_extensions import Unpack


def arch_of(target: Any) -> str:
    return str(target.attrs.get("arch") or "sm_80")


#: The generated code chooses its instructions by macros that only nvcc and NVRTC define.
NVCC_MACROS = ("-U__CUDACC_RTC__", "-D__CUDACC_VER_MAJOR__=13", "-D__CUDACC_VER_MINOR__=0")


class BuildSession(Session):
    _framework: ClassVar[Framework]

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
        self._lowered = threading.local()
        self._receive: Callable[[Found], None] = self._check

    def __exit__(self, *exception: object) -> None:
        super().__exit__(*exception)
        if self._names and not any(exception) and (unused := self._facts.names() - self._names):
            warnings.warn(
                f"no kernel has a size or buffer called {', '.join(sorted(unused))}; "
                f"there are {', '.join(sorted(self._names)[:20])}",
                stacklevel=2,
            )

    def _watching(self, make_pass: Callable[..., Any]) -> Callable[..., Any]:
        """Wraps the maker of a pass, to keep the module that the pass is given."""
        transform = self._framework.find("tvm.ir.transform")

        def keep(module: Any, context: Any) -> Any:
            self._lowered.module = module
            return module

        def make(*args: Any, **kwargs: Any) -> Any:
            keeper = transform.module_pass(keep, opt_level=0, name="kcheck")
            return transform.Sequential([keeper, make_pass(*args, **kwargs)])

        return make

    def _generated(self, code: Code) -> None:
        module = getattr(self._lowered, "module", None)
        if module is None:
            raise self._framework.incompatible("it generated CUDA without running MakePackedAPI")
        with self._framework.reading("its IR"):
            found = launches_in(module, code, self._facts)
        self._names |= found.names
        for note in found.notes:
            self._note(note)
        self._receive(found)

    def _check(self, found: Found) -> None:
        for kernel, reason in found.skipped:
            self._skip(kernel, reason)
        self._enforce([self._verify(launch) for launch in found.launches])

    def _collect(self, build: Callable[[], Any]) -> list[Launch]:
        """The launches of a build, unchecked."""
        finds: list[Found] = []
        self._receive = finds.append
        with self:
            build()
        for kernel, reason in (skipped for found in finds for skipped in found.skipped):
            warnings.warn(f"{kernel} is left out: {reason}", UncheckedWarning, stacklevel=3)
        return [launch for found in finds for launch in found.launches]
