"""From a fault in a generated kernel to the line and operator of the program that it came from."""

import linecache
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from kcheck._result import Finding

_INDEXING = re.compile(r"embedding|gather|scatter|index|take|put|unpool|pool.*(backward|offsets)")
_INDEX_ASSERTION = re.compile(r"index out of bounds: .* < (\d+)$")
_LIBRARIES = ("torch", "triton", "kcheck", "contextlib", "threading", "runpy")


@dataclass(frozen=True)
class Line:
    file: str
    number: int

    def __str__(self) -> str:
        return f"{self.file}:{self.number}"

    @property
    def text(self) -> str:
        return linecache.getline(self.file, self.number).strip()


@dataclass(frozen=True)
class Operator:
    """A node of the graph that Inductor lowered."""

    target: str
    name: str
    """As the program called it."""
    sizes: frozenset[int]
    """Of its first operand."""
    line: Line | None


@dataclass(frozen=True)
class Origin:
    """Where a launch was made. It keeps texts alone, and reads them only after a fault."""

    caller: Line | None
    wrapper: str = ""
    nodes: str = ""

    def headline(self, kernel: str, finding: Finding) -> str:
        """Empty for a kernel that was written by hand."""
        operators = _suspects(list(self._operators(kernel)), finding)
        lines: list[str] = []
        for operator in operators[:3]:
            line = operator.line or self.caller
            what = "or here" if lines else _wording(finding, operator)
            lines.append(f"{line}: " * bool(line) + f"{operator.name}: {what}")
            if line and line.text:
                lines.append(f"    {line.text}")
        return "\n".join(lines)

    def _operators(self, kernel: str) -> Iterator[Operator]:
        sections = self.wrapper.split("\n# kernel path:")[1:]
        own = next((section for section in sections if f"\ndef {kernel}(" in section), "")
        # Kernels that were written by hand follow without such a heading.
        comments = own.partition("\n\n")[0] if kernel.startswith("triton_") else ""
        names = {
            node: re.sub(r"_\d+$", "", name)
            for name, nodes in re.findall(r"^# +(\w+) => (.*)", comments, re.MULTILINE)
            for node in nodes.split(", ")
        }
        lines = _lines_of(self.nodes, self.caller)
        calls = r"^# +%(\w+) :.*?call_function\[target=torch\.ops\.\w+\.(\w+).*?= \((?:%(\w+))?"
        for node, target, operand in re.findall(calls, comments, re.MULTILINE):
            shape = re.search(rf'\b{operand}: "\w+\[(.*?)\]', self.nodes) if operand else None
            sizes = frozenset(map(int, re.findall(r"\b\d+\b", shape[1] if shape else "")))
            name = names.get(node, target)
            # Dynamo names a node after the variable that takes its result.
            line = lines.get(node)
            is_called = line and re.search(rf"\b{name}\(", line.text)
            yield Operator(target, name if is_called else target.lstrip("_"), sizes, line)


def origin_of(graph: Any) -> Origin:
    """Of the launch that this thread is making, in a compiled graph or in None."""
    if graph is None:
        return Origin(_caller())
    return Origin(_caller(), graph.source_code, graph.inductor_post_grad_graph_str)


def _caller() -> Line | None:
    frame: Any = sys._getframe()
    while frame:
        package = frame.f_globals.get("__name__", "torch").partition(".")[0]
        if package not in _LIBRARIES and not frame.f_code.co_filename.startswith("<"):
            return Line(frame.f_code.co_filename, frame.f_lineno)
        frame = frame.f_back
    return None


def _lines_of(nodes: str, caller: Line | None) -> dict[str, Line | None]:
    lines: dict[str, Line | None] = {}
    loaded = {getattr(module, "__dict__", {}).get("__file__") for module in [*sys.modules.values()]}
    line = None
    for text in map(str.strip, nodes.splitlines()):
        if place := re.match(r"#.*?File: (.+?):(\d+) in .*?, code: (.*)", text):
            # Inductor's cache may have the graph from another program, or from before an edit.
            file = place[1] if place[1] in loaded or caller is None else caller.file
            line = _nearest(file, int(place[2]), place[3].strip())
        elif text.startswith("# No stacktrace"):
            line = None
        elif node := re.match(r"(\w+)(?::| =)", text):
            lines[node[1]] = line
    return lines


def _nearest(file: str, number: int, code: str) -> Line | None:
    texts = enumerate(linecache.getlines(file), 1)
    numbers = [each for each, text in texts if code and text.strip() == code]
    return Line(file, min(numbers, key=lambda each: abs(each - number))) if numbers else None


def _limit(finding: Finding) -> int | None:
    """Of the index that one of Inductor's assertions tests."""
    stated = _INDEX_ASSERTION.search(finding.message)
    return int(stated[1]) if stated else (finding.witness or {}).get("limit")


def _suspects(operators: list[Operator], finding: Finding) -> list[Operator]:
    """Narrows down a fused kernel's operators, for as long as one is left."""
    is_own_assertion = finding.check == "assertion" and "index out of" not in finding.message
    pattern = re.compile("assert") if is_own_assertion else _INDEXING
    operators = [o for o in operators if pattern.search(o.target)] or operators[-1:]
    operators = [o for o in operators if _limit(finding) in o.sizes] or operators
    return list({(operator.name, operator.line): operator for operator in operators}.values())


def _wording(finding: Finding, operator: Operator) -> str:
    witness, limit = finding.witness or {}, _limit(finding)
    if "index out of bounds" not in finding.message or limit is None:
        return finding.message
    is_table = operator.target == "embedding"
    target = f"a table of {limit} rows" if is_table else f"a dimension of size {limit}"
    if witness.get("limit") != limit:
        return f"an index outside {target}"
    return f"index {witness['value']} into {target}"
