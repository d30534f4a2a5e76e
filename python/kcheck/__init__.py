"""Proves or refutes that a GPU kernel's indices stay in range.

The adapters `kcheck.torch`, `kcheck.tvm`, `kcheck.tilelang` and `kcheck.tinygrad` take launches
from a generator. None of them imports its framework before it is used.
"""

from kcheck import tilelang, tinygrad, torch, tvm
from kcheck._check import check, check_launches, check_manifest
from kcheck._errors import (
    IncompatibleFramework,
    InputError,
    KcheckError,
    UncheckedWarning,
    UnknownContents,
)
from kcheck._launch import Buffer, Launch, export
from kcheck._result import Finding, KernelFault, LaunchResult, Result
from kcheck._session import Record, Session
from kcheck._worker import Worker, executable

__all__ = [
    "Buffer",
    "Finding",
    "IncompatibleFramework",
    "InputError",
    "KcheckError",
    "KernelFault",
    "Launch",
    "LaunchResult",
    "Record",
    "Result",
    "Session",
    "UncheckedWarning",
    "UnknownContents",
    "Worker",
    "check",
    "check_launches",
    "check_manifest",
    "executable",
    "export",
    "tilelang",
    "tinygrad",
    "torch",
    "tvm",
]
