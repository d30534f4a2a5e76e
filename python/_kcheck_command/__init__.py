"""The `kcheck` script. Importing the package would take longer than a typical check."""

import importlib.util
import os
import sys


def main() -> None:
    if sys.argv[1:2] == ["hunt"]:
        from kcheck.__main__ import main as run_in_python

        run_in_python()
    package = importlib.util.find_spec("kcheck")
    for folder in (package and package.submodule_search_locations) or ():
        if os.path.isfile(program := os.path.join(folder, "_native/bin/kcheck")):
            os.execv(program, [program, *sys.argv[1:]])
    print("kcheck: the program is missing from its package; install it again", file=sys.stderr)
    sys.exit(4)
