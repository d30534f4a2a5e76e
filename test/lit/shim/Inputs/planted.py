"""The steps of a program with a planted off-by-one. It exits with 3 unless only that one fails."""

import sys


def run_with_and_without(step):
    """`step(extra)` goes that far past its buffer, waits, and says whether its result is right."""
    is_right = step(0)
    try:
        step(1)
        print("the fault was not raised")
    except RuntimeError as error:
        print("raised:", str(error).splitlines()[0])
    is_right = is_right and step(0)
    print("the results are", "right" if is_right else "WRONG", flush=True)
    sys.exit(0 if is_right else 3)
