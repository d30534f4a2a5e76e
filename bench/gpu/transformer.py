"""Prints the microseconds of a compiled transformer's training step, and its loss."""

import statistics
import sys
import time
from pathlib import Path

import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "generators"))
from torch_models import Transformer


def main() -> None:
    steps = int(sys.argv[1]) if len(sys.argv) > 1 else 300
    torch.manual_seed(0)
    model = torch.compile(Transformer().cuda())
    tokens, labels = (torch.randint(5000, (32, 120), device="cuda") for _ in range(2))
    times = []
    for _ in range(3 + steps):
        torch.manual_seed(0)
        start = time.perf_counter()
        loss = model(tokens, labels)
        loss.backward()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    print("result transformer", 1e6 * statistics.median(times[3:]), loss.item())


if __name__ == "__main__":
    main()
