"""One generated file with its flags and its launch, which both nvcc and kcheck get."""

import hashlib
import json
import math
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random
from typing import Any, TypeVar

T = TypeVar("T")

# The letters are those of Python's struct.
FORMATS = {
    "bool": "B",
    "char": "b",
    "unsigned char": "B",
    "short": "h",
    "int": "i",
    "unsigned": "I",
    "long long": "q",
    "unsigned long long": "Q",
    "float": "f",
    "double": "d",
}


def size_of(type: str) -> int:
    return struct.calcsize(FORMATS[type])


@dataclass
class Scalar:
    type: str
    value: float

    def declaration(self, name: str) -> str:
        return f"{self.type} {name}"

    def stated(self) -> Any:
        return self.value if math.isfinite(self.value) else str(self.value)

    def bytes(self) -> bytes:
        return struct.pack(FORMATS[self.type], self.value)


@dataclass
class Buffer:
    type: str
    count: int
    # The elements before the pointer.
    offset: int = 0
    # What every element holds, if the launch says so. On the GPU the others are 0.
    fill: int | None = None
    qualifier: str = ""

    def declaration(self, name: str) -> str:
        return f"{self.type} *{self.qualifier} {name}"

    def stated(self) -> Any:
        view: dict[str, Any] = {"shape": [self.count], "offset": self.offset}
        if self.fill is not None:
            view["values"] = {"min": self.fill, "max": self.fill}
        return view | {"dtype": "u8"} if self.type == "bool" else view

    def bytes(self) -> bytes:
        return struct.pack(FORMATS[self.type], self.fill or 0) * (self.offset + self.count)


@dataclass
class Record:
    """A struct that is passed by value, and whose contents decide nothing."""

    type: str
    size: int

    def declaration(self, name: str) -> str:
        return f"{self.type} {name}"

    def stated(self) -> Any:
        return None

    def bytes(self) -> bytes:
        return bytes(self.size)


class Case:
    """The kernel has one block. `t` is the thread, and what is added to `sum` is not dead code."""

    def __init__(self, seed: int, kind: str) -> None:
        self.seed, self.kind, self.name = seed, kind, f"k{seed}"
        self.random = Random(seed)
        self.threads = self.pick(32, 32, 64)
        self.flags: list[str] = []
        # The architecture is sm_90. The manifest says so by its key or in the flags, or not at all.
        self.arch_key = True
        self.attributes = ""
        self.dynamic_bytes = 0
        self._parameters: dict[str, Scalar | Buffer | Record] = {}
        # Why kcheck may refute it even if the GPU shows nothing.
        self.latent: set[str] = set()
        self._top: list[str] = []
        self._body: list[str] = []
        self._depth = 1
        self._names = 0
        self._parameters["out"] = Buffer("float", self.threads)

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def fresh(self, stem: str) -> str:
        self._names += 1
        return f"{stem}{self._names}"

    def parameter(self, value: Scalar | Buffer | Record) -> str:
        name = self.fresh("p" if isinstance(value, Buffer) else "a")
        self._parameters[name] = value
        return name

    def scalar(self, type: str, value: float) -> str:
        return self.parameter(Scalar(type, value))

    def declare(self, *lines: str) -> None:
        self._top += lines

    def write(self, *lines: str) -> None:
        self._body += ["  " * self._depth + line for line in lines]

    @contextmanager
    def scope(self) -> Iterator[None]:
        self.write("{")
        self._depth += 1
        yield
        self._depth -= 1
        self.write("}")

    def function(self, result: str, parameters: str, body: str) -> str:
        name = self.fresh("helper")
        inlining = self.pick("", "__forceinline__ ", "__noinline__ ")
        self.declare(f"__device__ {inlining}{result} {name}({parameters}) {{ {body} }}")
        return name

    def used(self) -> dict[str, Scalar | Buffer | Record]:
        """The parameters, without those that were made for a form that was not picked."""
        words = {"out", *re.findall(r"\w+", "\n".join(self._body))}
        return {name: value for name, value in self._parameters.items() if name in words}

    def text(self) -> str:
        parameters = ", ".join(value.declaration(name) for name, value in self.used().items())
        head = f'extern "C" __global__ void {self.attributes}{self.name}({parameters}) {{'
        start = ["  const int t = threadIdx.x;", "  float sum = 0;"]
        return "\n".join([*self._top, head, *start, *self._body, "  out[t] = sum;", "}", ""])

    def names_arch(self) -> bool:
        return any("arch" in flag for flag in self.flags)

    def nvcc_flags(self) -> list[str]:
        return self.flags if self.names_arch() else [*self.flags, "-arch=sm_90"]

    def manifest_entry(self) -> dict[str, Any]:
        stated = {name: value.stated() for name, value in self.used().items()}
        return {
            "source": f"{self.name}.cu",
            "kernel": self.name,
            "flags": self.flags,
            **({"arch": "sm_90"} if self.arch_key else {}),
            "grid": [1],
            "block": [self.threads],
            "shared_mem": self.dynamic_bytes,
            "args": {name: value for name, value in stated.items() if value is not None},
        }

    def digest(self) -> str:
        whole = self.text() + json.dumps(self.manifest_entry())
        return hashlib.sha256(whole.encode()).hexdigest()[:8]
