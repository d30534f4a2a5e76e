"""ask-worker.py MANIFEST COMMAND...: prints one worker's verdict before and after each command."""

import json
import subprocess
import sys

manifest, *commands = sys.argv[1:]
pipe = subprocess.PIPE
with subprocess.Popen(["kcheck", "worker"], stdin=pipe, stdout=pipe, text=True) as worker:
    verdicts = []
    for command in ["true", *commands]:
        subprocess.run(command, shell=True, check=True)
        print(json.dumps({"manifest": manifest}), file=worker.stdin, flush=True)
        verdicts.append(json.loads(worker.stdout.readline())["verdict"])
print(*verdicts)
