"""usage: affected.py COMPILE_COMMANDS [CHANGED_FILE...]

Prints the sources that are, or include, a changed file; all of them if none is named.
"""

import json
import subprocess
import sys
from pathlib import Path


def sources_reading(database: str, changed: set[Path]) -> set[str]:
    scan = ["clang-scan-deps-22", "-format=experimental-full", "-compilation-database", database]
    units = json.loads(subprocess.check_output(scan))["translation-units"]
    return {
        command["input-file"]
        for unit in units
        for command in unit["commands"]
        if any(Path(file).resolve() in changed for file in own_files(command["file-deps"]))
    }


def own_files(files: list[str]) -> list[str]:
    return [file for file in files if not file.startswith(("/usr/include/", "/usr/lib/"))]


def main(database: str, *changed: str) -> None:
    if changed:
        sources = sources_reading(database, {Path(file).resolve() for file in changed})
    else:
        sources = {entry["file"] for entry in json.loads(Path(database).read_text())}
    sys.stdout.writelines(f"{source}\n" for source in sorted(sources))


if __name__ == "__main__":
    main(*sys.argv[1:])
