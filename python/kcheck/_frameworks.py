"""The frameworks that more than one module of the PyTorch adapter reaches into."""

from kcheck._hooks import Framework

TORCH = Framework("torch", "torch", tried="2.11 and 2.16")
TRITON = Framework("triton", "triton", tried="3.6 and 3.9")
