"""Runs `kcheck host FILE ...` and fails unless it reports exactly the marked lines of FILE."""

import json
import subprocess
import sys
from pathlib import Path

MARKS = {"// BAD": "refuted", "// MAYBE": "unknown"}

source = sys.argv[1]
lines = Path(source).read_text().splitlines()
expected = {
    (source, number, status)
    for number, line in enumerate(lines, 1)
    for mark, status in MARKS.items()
    if line.endswith(mark)
}
command = ["kcheck", "host", "--format", "json", *sys.argv[1:]]
run = subprocess.run(command, stdout=subprocess.PIPE, check=False)
found = {
    (finding["location"]["file"], finding["location"]["line"], finding["status"])
    for finding in json.loads(run.stdout)["launches"][0]["findings"]
}
for label, places in (("missed", expected - found), ("false alarm", found - expected)):
    for file, number, status in sorted(places):
        print(f"{file}:{number}: {label} ({status})")
sys.exit(found != expected or run.returncode != (1 if expected else 0))
