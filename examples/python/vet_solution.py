"""Vets a solution in KernelBench's format, with no GPU and no nvcc.

usage: vet_solution.py [SOLUTION.py PROBLEM.py]

The solution's C++ is only interpreted, but both Python files are run.
"""

import runpy
import sys
from pathlib import Path

import kcheck
import torch


def vet(solution: Path, problem: Path) -> kcheck.torch.checking:
    with kcheck.torch.checking("sm_90", raise_on_fault=False) as session, torch.no_grad():
        task = runpy.run_path(str(problem))
        model = runpy.run_path(str(solution))["ModelNew"](*task["get_init_inputs"]()).cuda()
        with torch.device("cuda"):
            inputs = task["get_inputs"]()
        model(*inputs)
    return session


if __name__ == "__main__":
    own = Path(__file__).with_name("kernelbench")
    files = [Path(name) for name in sys.argv[1:]] or [own / "solution.py", own / "problem.py"]
    session = vet(*files)
    for fault in session.faults:
        print(fault.result)
    print(session.summary())
    sys.exit(any(record.status != "proved" for record in session.records))
