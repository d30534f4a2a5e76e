"""A kernel with checks at the sites that were not proved, and a launch of it."""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from kcheck._check import check_one
from kcheck._errors import Inexpressible
from kcheck._gpu.driver import Module
from kcheck._gpu.watch import shared_watch
from kcheck._inductor.provenance import Origin
from kcheck._launch import Launch
from kcheck._result import Finding, Result
from kcheck._triton import Kernel, unwrapped
from kcheck._worker import Worker

_FORMATS = {
    "pointer": "Q",
    "i1": "?",
    "i8": "B",
    "i16": "H",
    "i32": "I",
    "i64": "Q",
    "f32": "f",
    "f64": "d",
}
_BEYOND_CHECKS = ("unknown-size", "untraced-pointer", "unmodelled-instruction")
_ANY_BYTES = 2**64 - 1


@dataclass(frozen=True)
class Guard:
    sites: tuple[int, ...]
    ptx: str
    entry: str
    parameters: Sequence[str]
    checks: Sequence[str]
    """Those that it can make at run time."""
    gap: str
    """Why some site has no check."""

    def decides(self, finding: Finding) -> bool:
        return finding.check in self.checks and finding.reason not in _BEYOND_CHECKS


def _ask(launch: Launch, sites: Sequence[int], worker: Worker | None, faults: bytes) -> Result:
    request = {"sites": sites, "driver": shared_watch().driver.version(), "faults": faults.hex()}
    return check_one(launch, worker, guard=request)


def compile_guard(launch: Launch, sites: tuple[int, ...], worker: Worker | None) -> Guard:
    """Raises Inexpressible if the kernel cannot run with checks."""
    (outcome,) = _ask(launch, sites, worker, b"").launches
    if not (code := outcome.json.get("guard")):
        raise Inexpressible((outcome.error or outcome.findings[0].message).strip())
    if odd := set(code["parameters"]) - _FORMATS.keys():
        raise Inexpressible(f"it has a parameter of type {min(odd)}")
    facts = code["ptx"], code["entry"], code["parameters"], code["checks"], code.get("gap", "")
    return Guard(sites, *facts)


def load(guard: Guard, kernel: Kernel, context: int) -> Module:
    watch, key = shared_watch(), (guard.ptx, context)
    if key not in watch.modules:
        module = watch.driver.load(context, guard.ptx, guard.entry, kernel.shared_bytes)
        return watch.modules.setdefault(key, module)
    return watch.modules[key]


@dataclass(frozen=True)
class Suspect:
    """What it takes to explain a fault, long after the launch was made."""

    launch: Launch
    sites: tuple[int, ...]
    origin: Origin
    is_candidate: bool

    def explain(self, table: bytes, worker: Worker | None) -> Result:
        return _ask(self.launch, self.sites, worker, table)


class GuardedLaunch:
    def __init__(
        self, guard: Guard, kernel: Kernel, grid: Sequence[int], launch: Launch, origin: Origin
    ) -> None:
        watch = shared_watch()
        self._guard, self._kernel, self._driver = guard, kernel, watch.driver
        self._sizes = (*map(int, grid), kernel.threads, 1, 1, kernel.shared_bytes)
        kinds = list(enumerate(guard.parameters))
        self._pointers = [i for i, kind in kinds if kind == "pointer"]
        self._masks = [(i, 2 ** int(kind[1:]) - 1) for i, kind in kinds if kind.startswith("i")]
        own = "".join(_FORMATS[kind] for kind in guard.parameters)
        self._pack = struct.Struct(own + "QQ" * (len(self._pointers) + 1)).pack
        self._signals = [
            watch.enrol(Suspect(launch, guard.sites, origin, is_candidate))
            for is_candidate in (False, True)
        ]
        self._modules: dict[int, Module] = {}

    def _module(self, device: int) -> Module:
        context = self._driver.context(device)
        if context not in self._modules:
            self._modules[context] = load(self._guard, self._kernel, context)
        return self._modules[context]

    def run(self, args: Sequence[Any], device: int, stream: int, is_candidate: bool) -> None:
        values = list(args)
        for position, mask in self._masks:
            values[position] = int(values[position]) & mask
        for position in self._pointers:
            value = unwrapped(values[position])
            if hasattr(value, "untyped_storage"):
                storage = value.untyped_storage()
                values[position] = value.data_ptr()
                values += (storage.data_ptr(), storage.nbytes())
            else:
                values[position] = value.data_ptr() if hasattr(value, "data_ptr") else value or 0
                values += (0, _ANY_BYTES if values[position] else 0)
        packed = self._pack(*values, *self._signals[is_candidate])
        self._driver.launch(self._module(device), self._sizes, stream, packed)

    def repeater(
        self, launch_kernel: Callable[..., None], types: str, args: Sequence[Any], device: int
    ) -> Callable[[Sequence[Any], int], None]:
        """A cheaper `run` through Inductor's static launcher, which takes parameters of `types`.

        It is for tensors that lie in their storages as `args` do.
        """
        extents = [(position, *_extent(args[position])) for position in self._pointers]
        x, y, z, threads, _, _, shared_bytes = self._sizes
        fixed = self._module(device).function, x, y, z, threads // 32, shared_bytes
        types += "KK" * (len(extents) + 1)
        signal = self._signals[False]

        def run(args: Sequence[Any], stream: int) -> None:
            bounds: list[int] = []
            for position, offset, size in extents:
                bounds += (args[position].data_ptr() - offset if size else 0, size)
            launch_kernel(*fixed, types, (*args, *bounds, *signal), stream)

        return run


def _extent(tensor: Any) -> tuple[int, int]:
    """How far into its storage it starts, and the size of that, in bytes."""
    if tensor is None:
        return 0, 0
    storage = tensor.untyped_storage()
    return tensor.data_ptr() - storage.data_ptr(), storage.nbytes()
