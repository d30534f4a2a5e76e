"""usage: lint_tests.py LIT_TEST...

Refuses commands that would pass on a crash or a usage error.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from lit.ShCommands import Pipeline, Seq
from lit.ShUtil import ShParser

DIRECTIVE = re.compile(r"\b(?:RUN:|(?:RE)?DEFINE: *%\{[\w-]+\} *=|(?:RE)?DEFINE:)(.*)")
ADVICE = "state the status with %exits, and join commands with &&"


def commands(text: str) -> Iterator[tuple[int, str]]:
    """Yields each command, joined from its lines, with the number of its last line."""
    command = ""
    for number, line in enumerate(text.split("\n"), 1):
        if directive := DIRECTIVE.search(line):
            command += directive[1].rstrip()
            if command.endswith("\\"):
                command = command[:-1]
            elif command:
                yield number, command
                command = ""


def complaints(node: Seq | Pipeline, is_whole: bool) -> Iterator[str]:
    if isinstance(node, Seq):
        if node.op != "&&":
            yield f"'{node.op}' hides a status: {ADVICE}"
        yield from complaints(node.lhs, is_whole)
        yield from complaints(node.rhs, is_whole)
        return
    for command in node.commands:
        words = [str(word) for word in command.args]
        if "not" in words or "!" == words[0]:
            yield f"any failure passes here: {ADVICE}"
    last = node.commands[-1]
    text = " ".join(map(str, last.args))
    # A misspelt option exits with 2 too. A report that is written with -o can be checked later.
    if is_whole and "%exits 2 " in text and not last.redirects and " -o " not in text:
        yield "any usage error passes here: check the message"


def check(text: str) -> Iterator[tuple[int, str]]:
    lines = text.split("\n")
    for number, command in commands(text):
        try:
            parsed = ShParser(command).parse()
        except ValueError as error:
            yield number, f"lit's shell cannot read this: {error}"
            continue
        yield from ((number, found) for found in complaints(parsed, "RUN:" in lines[number - 1]))


def main(files: list[str]) -> int:
    found = [
        f"{file}:{number}: {complaint}\n"
        for file in files
        for number, complaint in check(Path(file).read_text(errors="replace"))
    ]
    sys.stdout.writelines(found)
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
