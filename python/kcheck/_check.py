"""Checking launches that are already described."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from kcheck._errors import InputError, KcheckError
from kcheck._launch import Expr, Launch, PathLike, Range
from kcheck._result import Result, combined, result_of
from kcheck._worker import Worker, shared_worker


def check(
    source: PathLike,
    *,
    grid: Expr | Sequence[Expr] | None = None,
    block: Expr | Sequence[Expr] | None = None,
    cluster: Expr | Sequence[Expr] | None = None,
    args: Mapping[Any, Any] | Sequence[Any] = (),
    kernel: str | None = None,
    call: str | None = None,
    shared_mem: Expr = 0,
    dims: Mapping[str, Range] | None = None,
    assume: Sequence[str] = (),
    checks: Sequence[str] = (),
    arch: str | Sequence[str] | None = None,
    flags: Sequence[str] = (),
    variables: Mapping[str, Any] | None = None,
    max_safe: str | None = None,
    timeout: float | None = None,
    raise_on_fault: bool = False,
    worker: Worker | None = None,
) -> Result:
    """Checks one launch of `source`: CUDA or LLVM IR as text, or the path of a file.

    `args` go by name or position. Each is a number or expression, a shape, a `Buffer`, a NumPy,
    PyTorch or CuPy tensor, None for a null pointer, or `...` for any value. With `call` they are
    that host function's, and each launch that it makes is checked. Bad input raises `InputError`.
    """
    if isinstance(source, str) and source.endswith(_SUFFIXES) and "\n" not in source:
        source = Path(source)
    launch = Launch(
        source,
        kernel,
        grid,
        block,
        args,
        shared_mem,
        dims or {},
        assume,
        checks,
        arch,
        flags,
        variables=variables or {},
        cluster=cluster,
        call=call,
    )
    result = check_one(launch, worker, timeout=timeout, max_safe=max_safe)
    (outcome,) = result.launches
    if outcome.verdict == "error":
        raise (KcheckError if outcome.json.get("internal_error") else InputError)(outcome.error)
    return result.raise_if_refuted() if raise_on_fault else result


def check_launches(
    launches: Iterable[Launch], *, timeout: float | None = None, worker: Worker | None = None
) -> Result:
    """Checks each launch. One that cannot be checked gets the verdict `error`."""
    return combined(check_one(launch, worker, timeout=timeout) for launch in launches)


def check_manifest(
    manifest: PathLike | Mapping[str, Any],
    *,
    timeout: float | None = None,
    worker: Worker | None = None,
) -> Result:
    """Checks a manifest file, or a manifest whose paths start from the working directory."""
    stated = dict(manifest) if isinstance(manifest, Mapping) else os.fspath(manifest)
    return _ask({"manifest": stated}, worker, timeout=timeout)


def check_one(launch: Launch, worker: Worker | None, **options: Any) -> Result:
    request: dict[str, Any] = {"manifest": launch.manifest()}
    if isinstance(launch.source, str):
        request["source_text"] = launch.source
    return _ask(request, worker, infer_launch=True, **options)


_SUFFIXES = (
    ".cu",
    ".cuh",
    ".ll",
    ".llir",
    ".bc",
    ".ptx",
    ".cubin",
    ".py",
    ".json",
    ".ttir",
    ".ttgir",
)


def _ask(request: dict[str, Any], worker: Worker | None, **options: Any) -> Result:
    stated = {name: value for name, value in options.items() if value is not None}
    request = {**request, "base": os.getcwd(), "options": stated}
    response = (worker or shared_worker()).request(request)
    return result_of(response["report"], response["text"])
