"""Measures a batch: its verdicts, its use of two cores, its cache and its memory."""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from measure import Command, machine, manifests, median_run, run

# Fewer manifests than this finish too soon to show throughput.
ENOUGH_MANIFESTS = 50

KERNEL = """
__global__ void blur(float *out, const float *in, int rows) {{
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int row = i / {width}, col = i % {width};
  if (row >= rows) return;
  float sum = 0;
  for (int k = -2; k <= 2; ++k)
    if (col + k >= 0 && col + k < {width}) sum += in[row * {width} + col + k];
  out[i] = sum;
}}
"""


def write_case(stem: Path, width: int, launches: int) -> Path:
    """A source and a manifest of distinct launches, of which every fiftieth is faulty."""

    def launch(number: int) -> dict[str, Any]:
        rows = "R - 1" if (width + number) % 50 == 0 else "R"
        return {
            "dims": {"R": {"min": 1, "max": 100 + number}},
            "grid": [f"ceildiv(R * {width}, 128)"],
            "block": [128],
            "args": {"out": {"shape": ["R", width]}, "in": {"shape": [rows, width]}, "rows": "R"},
        }

    stem.parent.mkdir(parents=True, exist_ok=True)
    stem.with_suffix(".cu").write_text(KERNEL.format(width=width))
    body = [launch(number) for number in range(launches)]
    path = stem.with_suffix(".kcheck.json")
    path.write_text(json.dumps({"version": 1, "source": f"{stem.name}.cu", "launches": body}))
    return path


def results(output: bytes) -> dict[tuple[str, int], Any]:
    return {
        (launch["manifest"], launch.get("launch_index", 0)): (
            launch["verdict"],
            [(f["check"], f["status"], f["location"], f["witness"]) for f in launch["findings"]],
        )
        for launch in json.loads(output)["launches"]
    }


def throughput(kcheck: Path, cases: Path, scratch: Path, repeats: int) -> bool:
    expected = {}
    for manifest in manifests(cases):
        expected.update(results(run([kcheck, manifest, "--format", "json"]).output))
    batch: list[str | Path] = [kcheck, cases, "--format", "json"]
    cache: list[str | Path] = ["-j", "2", "--cache", scratch / "cache"]
    run([*batch, *cache])
    commands = {"-j 1": [*batch, "-j", "1"], "-j 2": [*batch, "-j", "2"], "cached": batch + cache}
    rounds = [{name: run(command) for name, command in commands.items()} for _ in range(repeats)]

    print(f"{len(expected)} launches as one command")
    seconds, agrees = {}, True
    for name in commands:
        seconds[name] = median_run([each[name] for each in rounds]).seconds
        found = [results(each[name].output) for each in rounds]
        differing = {key for one in found for key in expected if one.get(key) != expected[key]}
        agrees &= not differing
        note = f"DIFFER: {sorted(differing)}" if differing else "as one by one"
        print(f"  {name:7}{seconds[name]:7.2f} s   verdicts and witnesses {note}")
    print(f"  two cores give {seconds['-j 1'] / seconds['-j 2']:.2f} times the throughput of one")
    print(f"  a cached rerun takes {seconds['cached'] / seconds['-j 2']:.1%} of the time")
    return agrees


def peak_megabytes(pid: int | str) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024


def follow_memory(command: Command, output: Path) -> str:
    start, main, worker = time.perf_counter(), 0.0, 0.0
    with output.open("wb") as file:
        process = subprocess.Popen(command, stdout=file, stderr=subprocess.DEVNULL)
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    while process.poll() is None:
        try:
            main = max(main, peak_megabytes(process.pid))
            worker = max([worker, *map(peak_megabytes, children.read_text().split())])
        except OSError:
            pass  # A process ended meanwhile.
        time.sleep(0.01)
    if process.returncode != 1:
        raise SystemExit(
            f"expected the planted faults, but kcheck exited with {process.returncode}"
        )
    seconds, size = time.perf_counter() - start, output.stat().st_size / 2**20
    return f"{seconds:8.1f} s{worker:13.0f} MB{main:11.0f} MB{size:7.1f} MB"


def memory(kcheck: Path, scratch: Path) -> None:
    print(f"\n{'launches':>15}{'time':>10}{'largest worker':>16}{'main process':>14}{'report':>10}")
    for form in ("text", "json"):
        for launches in (1000, 10000):
            manifest = write_case(scratch / "many", 96, launches)
            row = follow_memory([kcheck, manifest, "-j", "2", "--format", form], scratch / "report")
            print(f"  {form}{launches:9}{row}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kcheck", type=Path)
    parser.add_argument("cases", type=Path, help="a folder of manifests")
    parser.add_argument("--repeats", type=int, default=3, help="the median run counts")
    options = parser.parse_args()
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        scratch, cases = Path(folder), options.cases
        if len(manifests(cases)) < ENOUGH_MANIFESTS:
            print(f"{cases} is small, so the batch is 300 generated kernels")
            cases = scratch / "generated"
            for width in range(8, 308):
                write_case(cases / f"blur{width}", width, 1)
        agrees = throughput(options.kcheck, cases, scratch, options.repeats)
        memory(options.kcheck, scratch)
    return 0 if agrees else 1


if __name__ == "__main__":
    raise SystemExit(main())
