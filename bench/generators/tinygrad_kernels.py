"""Whole tinygrad models: a residual network in training, and a transformer with a KV cache."""

from typing import Any

import kcheck
from tinygrad import Context, Tensor, UOp, Variable, dtypes, nn
from tinygrad.uop.ops import KernelInfo


class Residual:
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        self.first = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.second = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.shortcut = nn.Conv2d(inputs, outputs, 1, stride, bias=False)
        self.norms = [nn.BatchNorm(outputs), nn.BatchNorm(outputs)]

    def __call__(self, x: Tensor) -> Tensor:
        inner = self.norms[0](self.first(x)).relu()
        return (self.norms[1](self.second(inner)) + self.shortcut(x)).relu()


def train_classifier() -> None:
    stem, head = nn.Conv2d(3, 16, 7, 2, 3), nn.Linear(32, 10)
    block = Residual(16, 32, 2)
    optimizer = nn.optim.SGD(nn.state.get_parameters([stem, block, head]), 0.1, momentum=0.9)
    images, labels = Tensor.rand(6, 3, 50, 50), Tensor.randint(6, high=10)
    with Context(TRAINING=1):
        pooled: Any = stem(images).relu().max_pool2d((3, 3), 2, padding=1)
        features = block(pooled)
        loss = head(features.mean((2, 3))).sparse_categorical_crossentropy(labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


def decode_token() -> None:
    """The position is symbolic, so each kernel is checked for every length of the cache."""
    width, heads, context = 128, 4, 256
    embedding, norm = nn.Embedding(1000, width), nn.RMSNorm(width)
    project, up, down = nn.Linear(width, 3 * width), nn.Linear(width, 344), nn.Linear(344, width)
    cache = Tensor.zeros(2, 1, heads, context, width // heads).contiguous().realize()
    position = Variable("position", 1, context - 1).bind(17)

    x = embedding(Tensor.empty(1, 1, dtype=dtypes.int32))
    q, k, v = (part.reshape(1, heads, 1, -1) for part in project(norm(x)).chunk(3, -1))
    cache[:, :, :, position : position + 1].assign(Tensor.stack(k, v)).realize()
    keys, values = (cache[i, :, :, : position + 1] for i in range(2))
    x = x + q.scaled_dot_product_attention(keys, values).reshape(1, 1, width)
    x = x + down(up(norm(x)).silu())
    (x @ embedding.weight.T).argmax(-1).realize()


def resnet18(**options: Any) -> kcheck.Session:
    """A forward pass at ImageNet's size. Its padded convolutions guard most of their loads."""
    with kcheck.tinygrad.checking("sm_80", **options) as session:
        stem = nn.Conv2d(3, 64, 7, 2, 3, bias=False)
        x: Any = nn.BatchNorm(64)(stem(Tensor.empty(8, 3, 224, 224))).relu()
        x = x.max_pool2d((3, 3), 2, padding=1)
        for inputs, outputs in ((64, 64), (64, 128), (128, 256), (256, 512)):
            x = Residual(outputs, outputs, 1)(Residual(inputs, outputs, outputs // inputs)(x))
        nn.Linear(512, 1000)(x.mean((2, 3))).realize()
    return session


def generate(**options: Any) -> kcheck.Session:
    with kcheck.tinygrad.checking("sm_80", **options) as session:
        decode_token()
        train_classifier()
        (Tensor.empty(256, 512, dtype="half") @ Tensor.empty(512, 384, dtype="half")).realize()
    return session


def planted(**options: Any) -> kcheck.Session:
    """A custom kernel whose differences read one element past the end."""

    def differences(out: UOp, x: UOp) -> UOp:
        i = UOp.range(1000, 0)
        return out[i].store(x[i + 1] - x[i]).end(i).sink(arg=KernelInfo(name="differences"))

    with kcheck.tinygrad.checking("sm_80", **options) as session:
        Tensor.empty(1000).custom_kernel(Tensor.empty(1000), fxn=differences)[0].realize()
    return session
