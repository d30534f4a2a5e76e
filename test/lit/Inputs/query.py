"""usage: query.py FILE EXPRESSION. Prints an expression of `r`, the JSON in FILE (- is stdin)."""

import json
import sys

with sys.stdin if sys.argv[1] == "-" else open(sys.argv[1], encoding="utf-8") as file:
    print(eval(sys.argv[2], {"r": json.load(file)}))
