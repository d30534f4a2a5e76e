"""C++ extensions of PyTorch, whose calls are checked by following their host code."""

import contextlib
import dataclasses
import inspect
import json
import os
import shlex
import types
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kcheck._errors import InputError, KcheckError, UnknownContents
from kcheck._frameworks import TORCH
from kcheck._launch import Buffer, Launch
from kcheck._session import Record, Session

_MODULE = "torch.utils.cpp_extension"
_IMPLICIT_HEADERS = ("torch/extension.h", "cuda.h", "cuda_runtime.h")
_MOST_LISTED = 1 << 12
_DTYPES = {"f": "float", "bf": "bfloat", "i": "int", "u": "uint"}


@dataclass(frozen=True)
class _Code:
    """All of an extension's sources as one."""

    text: str
    flags: Sequence[str]
    functions: Sequence[str] | None
    """None if the code binds its functions by itself."""


class Extensions:
    """With an `arch`, nothing is compiled and a call's results only have their shapes."""

    def __init__(self, session: Session, arch: str | None) -> None:
        self._session, self._arch = session, arch
        self._verdicts: dict[str, Record] = {}
        self._records: dict[object, Record] = {}

    def hooks(self) -> Iterator[contextlib.AbstractContextManager[Any]]:
        for name, read in (("load_inline", _inline_text), ("load", _files_text)):
            yield TORCH.replacing(_MODULE, name, self._hook(read), ["name"])

    def _hook(self, read: Callable[[Mapping[str, Any]], str | None]) -> Callable[[Any], Any]:
        def replace(original: Callable[..., Any]) -> Callable[..., Any]:
            def load(*args: Any, **keywords: Any) -> Any:
                given = inspect.signature(original).bind(*args, **keywords).arguments
                text = read(given)
                if text is not None and given.get("is_python_module", True):
                    real = None if self._arch else original(*args, **keywords)
                    code = _Code(text, _flags(given), _listed(given.get("functions")) or None)
                    return self._module(given["name"], code, real)
                if text is not None:
                    why = "an extension that only registers operators is not followed"
                    if self._arch:
                        raise KcheckError(f"{given['name']}: {why}; check it with kcheck.check")
                    self._session._skip(given["name"], why)
                return original(*args, **keywords)

            return load

        return replace

    def _module(self, name: str, code: _Code, real: Any) -> types.ModuleType:
        def attribute(function: str) -> Any:
            if real is not None and not inspect.isbuiltin(found := getattr(real, function)):
                return found
            if function.startswith("__") or function not in (code.functions or [function]):
                raise AttributeError(f"module '{name}' has no attribute '{function}'")

            def call(*args: Any, **keywords: Any) -> Any:
                if real is None:
                    return self._pretend(code, function, _leaves(args, keywords))
                if self._session._entered:
                    self._session._enforce([self._check(code, function, _leaves(args, keywords))])
                return getattr(real, function)(*args, **keywords)

            return TORCH.find("torch").compiler.disable(call)

        module = types.ModuleType(name)
        vars(module)["__getattr__"] = attribute
        return module

    def _check(self, code: _Code, function: str, leaves: Mapping[str, Any]) -> Record:
        torch = TORCH.find("torch")
        arch = self._arch or "sm_{}{}".format(*torch.cuda.get_device_capability())
        tensors = {key: value for key, value in leaves.items() if isinstance(value, torch.Tensor)}
        launch = Launch(code.text, call=function, args=leaves, arch=arch, flags=code.flags)
        try:
            record = self._decide(launch)
            if record.status == "unknown" and (facts := _with_contents(tensors)):
                record = self._decide(dataclasses.replace(launch, args={**leaves, **facts}))
        except InputError as error:
            return self._session._skip(function, str(error))
        on_host = next((key for key, tensor in tensors.items() if not tensor.is_cuda), None)
        key = (id(record), on_host)
        if key not in self._records:
            if on_host is not None and record.status == "proved":
                note = f"argument {on_host} is not on the GPU"
                record = record._doubted(
                    note, "move it there, unless the function reads it on the host"
                )
            self._records[key] = self._session._add(record)
        return self._records[key]

    def _decide(self, launch: Launch) -> Record:
        manifest = launch.manifest()
        key = json.dumps(manifest)
        if key not in self._verdicts:
            # Plain data, so that the record keeps no tensor alive.
            stated = dataclasses.replace(launch, args=manifest["launches"][0].get("args", {}))
            self._verdicts[key] = self._session._decide_for_any_contents(stated)
        return self._verdicts[key]

    def _pretend(self, code: _Code, function: str, leaves: Mapping[str, Any]) -> Any:
        if not self._session._entered:
            raise KcheckError(f"{function} was never compiled, so it works only inside the block")
        from kcheck._no_gpu.memory import allocation_of

        record = self._check(code, function, leaves)
        self._session._enforce([record])
        report = {} if record.result is None else record.result.launches[0].json
        returned = report.get("returned")
        if returned is None:
            why = "; ".join(filter(None, [record.note, *report.get("warnings", [])]))
            raise KcheckError(f"kcheck cannot tell what {function} returns: {why}")
        for key in returned["written"]:
            if leaves[key].is_cuda and leaves[key].numel():
                allocation_of(leaves[key]).forget()
        return _rebuilt(returned["value"], leaves, {})


def _listed(items: Any) -> list[Any]:
    return [items] if isinstance(items, str | os.PathLike) else list(items or [])


def _inline_text(given: Mapping[str, Any]) -> str | None:
    """None if there is no CUDA in it."""
    cuda = _listed(given.get("cuda_sources"))
    headers = () if given.get("no_implicit_headers") else _IMPLICIT_HEADERS
    lines = [*(f"#include <{name}>" for name in headers), *cuda, *_listed(given["cpp_sources"])]
    return "\n".join(lines) + "\n" if cuda else None


def _files_text(given: Mapping[str, Any]) -> str | None:
    paths = [os.path.abspath(path) for path in _listed(given["sources"])]
    cuda = [path for path in paths if path.endswith((".cu", ".cuh"))]
    if any(character in path for path in paths for character in '"\n'):
        raise InputError("the path of an extension's source has a quotation mark or a newline")
    ordered = [*cuda, *(path for path in paths if path not in cuda)]
    return "".join(f'#include "{path}"\n' for path in ordered) if cuda else None


def _flags(given: Mapping[str, Any]) -> list[str]:
    """A shell reads PyTorch's command, so one flag may be several words."""
    words = [*TORCH.find(_MODULE, "COMMON_NVCC_FLAGS"), *_listed(given.get("extra_cuda_cflags"))]
    flags = shlex.split(" ".join(words))
    if not any(flag.startswith(("-std", "--std")) for flag in flags):
        flags.append("-std=c++17" if TORCH.find("torch").__version__ < "2.12" else "-std=c++20")
    return flags + [f"-I{os.path.abspath(p)}" for p in _listed(given.get("extra_include_paths"))]


def _leaves(args: Sequence[Any], keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments by their keys in a launch, where each item of a list has its own."""
    leaves: dict[str, Any] = {}
    for key, value in [*enumerate(args), *keywords.items()]:
        if isinstance(value, tuple | list):
            items = {f"{key}[{index}]": item for index, item in enumerate(value)}
            leaves.update(items or {str(key): "[]"})
        else:
            leaves[str(key)] = value
    return leaves


def _with_contents(tensors: Mapping[str, Any]) -> dict[str, Buffer]:
    facts = {}
    for key, tensor in tensors.items():
        if tensor.is_floating_point() or tensor.is_complex() or not tensor.numel():
            continue
        with contextlib.suppress(UnknownContents):
            held = tensor.cpu().long()
            facts[key] = (
                Buffer(tensor, contents=held.flatten())
                if held.numel() <= _MOST_LISTED
                else Buffer(tensor, values=(int(held.min()), int(held.max())))
            )
    return facts


def _rebuilt(value: Mapping[str, Any], leaves: Mapping[str, Any], storages: dict[int, Any]) -> Any:
    ((kind, held),) = value.items()
    if kind == "tensor":
        return _tensor(held, leaves, storages)
    if kind in ("list", "tuple"):
        items = [_rebuilt(item, leaves, storages) for item in held]
        return items if kind == "list" else tuple(items)
    if kind == "unknown":
        raise UnknownContents("the extension returns a value that was never computed")
    readers: dict[str, Callable[[Any], Any]] = {
        "none": lambda _: None,
        "int": int,
        "float": float,
        "bool": lambda text: text != "0",
    }
    return readers[kind](held)


def _tensor(view: Mapping[str, Any], leaves: Mapping[str, Any], storages: dict[int, Any]) -> Any:
    torch = TORCH.find("torch")
    if not all(isinstance(size, int) for size in (*view["shape"], *view["strides"], view["bytes"])):
        raise UnknownContents("the extension returns a tensor whose shape depends on the GPU")
    letters = view["dtype"].rstrip("0123456789")
    dtype = getattr(torch, _DTYPES.get(letters, letters) + view["dtype"][len(letters) :])
    layout = (view["offset"], tuple(view["shape"]), tuple(view["strides"]))
    if (base := leaves.get(view.get("alias", ""))) is not None:
        if (base.storage_offset(), base.shape, base.stride()) == layout and base.dtype == dtype:
            return base
    elif (base := storages.get(view["storage"])) is None:
        base = torch.empty(view["bytes"], dtype=torch.uint8, device=view["device"])
        storages[view["storage"]] = base
    return torch.empty(0, dtype=dtype, device=base.device).set_(base.untyped_storage(), *layout)
