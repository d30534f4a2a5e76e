"""`python -m kcheck` is the `kcheck` command."""

import os
import sys

from kcheck._errors import KcheckError
from kcheck._worker import executable


def main() -> None:
    if sys.argv[1:2] == ["hunt"]:
        from kcheck.hunt import command

        sys.exit(command.main(sys.argv[2:]))
    try:
        program = executable()
        os.execv(program, [str(program), *sys.argv[1:]])
    except (KcheckError, OSError) as error:
        print(f"kcheck: {error}", file=sys.stderr)
        sys.exit(4)


if __name__ == "__main__":
    main()
