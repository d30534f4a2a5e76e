"""Runs compiled models under kcheck.torch on a GPU, and measures what it costs them."""

import argparse
import contextlib
import statistics
import time
from collections.abc import Callable
from typing import Any

import kcheck
import torch
import torchvision
from torch.nn import functional


class Transformer(torch.nn.Module):
    def __init__(self, vocabulary: int = 5000, width: int = 256) -> None:
        super().__init__()
        self.tokens = torch.nn.Embedding(vocabulary, width)
        self.positions = torch.nn.Embedding(512, width)
        layer = torch.nn.TransformerEncoderLayer(width, 4, 1024, 0.1, "gelu", batch_first=True)
        self.layers = torch.nn.TransformerEncoder(layer, 2)
        self.head = torch.nn.Linear(width, vocabulary)

    def forward(self, tokens: Any, labels: Any) -> Any:
        places = torch.arange(tokens.shape[1], device=tokens.device)
        hidden = self.layers(self.tokens(tokens) + self.positions(places))
        return functional.cross_entropy(self.head(hidden).flatten(0, 1), labels.flatten())


def train_resnet() -> None:
    model = torch.compile(torchvision.models.resnet18().cuda())
    for _ in range(2):
        images = torch.randn(64, 3, 224, 224, device="cuda")
        labels = torch.randint(1000, (64,), device="cuda")
        functional.cross_entropy(model(images), labels).backward()


def train_transformer(dynamic: bool = False) -> None:
    model = torch.compile(Transformer().cuda(), dynamic=dynamic)
    for _ in range(3):
        tokens, labels = torch.randint(5000, (2, 8, 120), device="cuda")
        labels[:, -5:] = -100
        model(tokens.clone(), labels.clone()).backward()


def milliseconds(step: Callable[[], Any]) -> float:
    """The median time from the call until the GPU has finished."""
    times = []
    for _ in range(50):
        start = time.perf_counter()
        step()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def time_resnet(session: kcheck.Session) -> None:
    model = torch.compile(torchvision.models.resnet18().cuda().eval())
    images = torch.randn(64, 3, 224, 224, device="cuda")
    rounds: dict[bool, list[float]] = {False: [], True: []}
    with torch.no_grad():
        for is_checked in [True, False] * 10:
            with session if is_checked else contextlib.nullcontext():
                rounds[is_checked].append(milliseconds(lambda: model(images)))
    plain, checked = (statistics.median(rounds[is_checked]) for is_checked in (False, True))
    print(f"{plain:.3f} ms plain, {checked:.3f} ms checked: {checked / plain - 1:+.1%}")


def main() -> None:
    workloads: dict[str, Callable[[], None]] = {
        "resnet": train_resnet,
        "transformer": train_transformer,
        "dynamic": lambda: train_transformer(dynamic=True),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=[*workloads, "overhead"])
    parser.add_argument("--export", metavar="FOLDER", help="also write the manifests")
    parser.add_argument("--timeout", metavar="SECONDS", type=float, help="for each launch")
    options = parser.parse_args()
    session = kcheck.torch.checking(
        raise_on_fault=False, export=options.export, timeout=options.timeout
    )
    if options.workload == "overhead":
        time_resnet(session)
    else:
        with session:
            workloads[options.workload]()
    print(session.summary(), *(fault.result for fault in session.faults), sep="\n", flush=True)
    if session.dynamic_launches:
        verdicts = [launch.verdict for launch in session.check_dynamic().launches]
        print("For all sizes:", {verdict: verdicts.count(verdict) for verdict in set(verdicts)})


if __name__ == "__main__":
    main()
