"""Checks the kernels of a real generator, and one with a planted fault.

Exits with 1 if a correct kernel is refuted or the planted fault is missed.
"""

import argparse
import importlib
import sys


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("generator", choices=["tvm", "tilelang", "tinygrad"])
    parser.add_argument("--export", metavar="FOLDER", help="also write the manifests")
    parser.add_argument("--timeout", metavar="SECONDS", type=float, help="for each launch")
    options = parser.parse_args()
    kernels = importlib.import_module(f"{options.generator}_kernels")

    faulty = kernels.planted(raise_on_fault=False, timeout=options.timeout)
    print("With a planted fault:", faulty.summary(), sep="\n", flush=True)
    session = kernels.generate(raise_on_fault=False, export=options.export, timeout=options.timeout)
    print("Correct programs:", session.summary(), sep="\n")
    results = [record.result for record in session.records if record.result is not None]
    print(f"{sum(result.launches[0].seconds for result in results):.1f} s of checking")
    for fault in session.faults:
        print(fault.result)
    return 0 if faulty.faults and not session.faults else 1


if __name__ == "__main__":
    sys.exit(main())
