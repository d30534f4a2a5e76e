"""Which arguments a kernel may write through, from its LLVM IR."""

import collections
import re
from dataclasses import dataclass

_VALUE = re.compile(r'%(?:[\w.$-]+|"[^"]*")')
_ASSEMBLY = re.compile(r'\basm\b[^"]*"([^"]*)", "[^"]*"')
_OPCODE = re.compile(r"(?:^|[;{}]|\\0A)(?:\\09|\\0A|\s)*(?:@!?\S+\s+)?([a-z][\w.:]*)")
_LOAD = re.compile(r"mov\.|ld\.|prefetch|createpolicy|cp\.async\.c[ag]\.shared\.global")
_PURE_CALL = re.compile(r"@llvm\.(assume|ptrmask|masked\.load|nvvm\.ldg|[su]m(in|ax))\b")
_EFFECT = re.compile(r"(tail |musttail |notail )?call|store|atomicrmw|cmpxchg|ret")
_POINTER_FROM_ELSEWHERE = re.compile(
    r"inttoptr .* to (<\d+ x )?ptr addrspace\(1\)|load (<\d+ x )?ptr addrspace\(1\)|"
    r"call [^@\n]*ptr addrspace\(1\)[^@\n]* asm"
)


@dataclass(frozen=True)
class Writes:
    parameters: frozenset[int]
    anywhere: bool
    """It may write through a pointer that it loads, or makes from an integer."""


def writes_of(ir: str) -> Writes:
    """A pointer is only read if all that derives from it ends as the address of a load."""
    kernel = re.search(r"^define [^\n]*ptx_kernel [^@]*@([^\n]*)\n(.*?)^}", ir, re.M | re.S)
    if kernel is None:
        return Writes(frozenset(), anywhere=True)
    sources: dict[str, list[str]] = collections.defaultdict(list)
    escaping, made = [], set()
    for line in kernel[2].splitlines():
        assigned = re.match(r"\s*(?:(%\S+) = )?(.*)", line)
        assert assigned
        result, instruction = assigned.groups()
        operands = _VALUE.findall(_ASSEMBLY.sub("", instruction))
        if _POINTER_FROM_ELSEWHERE.search(instruction):
            made.add(result)
        if _is_load(instruction):
            continue
        if _EFFECT.match(instruction) and not _PURE_CALL.search(instruction):
            escaping += operands
        if not instruction.startswith("icmp"):
            sources[result] += operands
    reached = set(escaping)
    while escaping:
        fresh = set(sources[escaping.pop()]) - reached
        reached |= fresh
        escaping += fresh
    parameters = _VALUE.findall(kernel[1])
    elsewhere = ir[: kernel.start()] + ir[kernel.end() :]
    return Writes(
        frozenset(position for position, name in enumerate(parameters) if name in reached),
        anywhere=bool(made & reached or _POINTER_FROM_ELSEWHERE.search(elsewhere)),
    )


def _is_load(instruction: str) -> bool:
    if assembly := _ASSEMBLY.search(instruction):
        opcodes = _OPCODE.findall(assembly[1])
        loads = any(opcode.startswith(("ld.", "cp.", "prefetch")) for opcode in opcodes)
        return loads and all(map(_LOAD.match, opcodes))
    return instruction.startswith("load ")
