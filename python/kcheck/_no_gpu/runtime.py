"""`torch.cuda`, answered from below so that its public functions stay what they are."""

import collections
import struct
import types
from collections.abc import Callable, Iterator
from typing import Any

import torch

from kcheck._frameworks import TORCH
from kcheck._hooks import attribute_set
from kcheck._no_gpu import native
from kcheck._no_gpu.gpus import Gpu
from kcheck._no_gpu.memory import DEVICE, Memory, is_known, unknown_contents
from kcheck._no_gpu.swaps import Hook, constant, standing_in

MILLISECONDS = 1000.0
"""What everything takes: so long that no benchmark repeats it."""
_STREAM = (0, 0, 1)
"""The only one: its id, its device's index and its device's type."""

_ANSWERS: dict[str, dict[str, Any]] = {
    "torch._C": {
        "_cuda_getDeviceCount": 1,
        "_cuda_getDevice": 0,
        "_cuda_setDevice": None,
        "_cuda_hasPrimaryContext": False,
        "_cuda_synchronize": None,
        "_cuda_getCurrentStream": _STREAM,
        "_cuda_getDefaultStream": _STREAM,
        "_cuda_getCurrentRawStream": 0,
        "_cuda_setStream": None,
        "_cuda_emptyCache": None,
        "_cuda_resetPeakMemoryStats": None,
        "_cuda_resetAccumulatedMemoryStats": None,
        "_cuda_clearCublasWorkspaces": None,
        "_host_emptyCache": None,
        "_accelerator_synchronizeDevice": None,
    },
    "torch.cuda": {
        "_exchange_device": 0,
        "_maybe_exchange_device": 0,
        "_nvml_based_avail": False,
        "Event.record": None,
        "Event.wait": None,
        "Event.query": True,
        "Event.synchronize": None,
        "Event.elapsed_time": MILLISECONDS,
    },
    # Recurrent layers would have cuDNN lay out their weights.
    "torch.backends.cudnn": {"m.is_acceptable": False},
    "torch.cuda.graphs": {"_cuda_isCurrentStreamCapturing": False},
    "torch._dynamo.device_interface": {
        "CudaInterface.get_raw_stream": 0,
        "CudaInterface.exchange_device": 0,
        "CudaInterface.maybe_exchange_device": 0,
    },
}


class _Stream(torch.Stream):
    cuda_stream = priority = 0
    synchronize = wait_event = wait_stream = constant(None)
    query = constant(True)
    __class__ = torch.cuda.Stream

    def record_event(self, event: Any = None) -> Any:
        return event or torch.cuda.Event()


def _new_stream(*args: Any, **kwargs: Any) -> _Stream:
    return _Stream(stream_id=_STREAM[0], device_index=_STREAM[1], device_type=_STREAM[2])


class _Graph:
    """A capture should have computed nothing, and a replay may write whatever the capture did."""

    capture_begin = instantiate = reset = register_generator_state = constant(None)
    pool = constant((0, 0))

    def __init__(self, memory: Memory) -> None:
        self.capture_end = self.replay = memory.forget_everything


class _Generator(torch._C.Generator):
    """A CPU's, with the interface of a GPU's: kernels take their seed and offset from that."""

    _offset = 0

    def get_offset(self) -> int:
        return self._offset

    def set_offset(self, offset: int) -> "_Generator":
        self._offset = offset
        return self

    def get_state(self) -> Any:
        state = bytearray(struct.pack("QQ", self.initial_seed(), self._offset))
        return torch.frombuffer(state, dtype=torch.uint8)

    def set_state(self, state: Any) -> "_Generator":
        seed, offset = struct.unpack("QQ", bytes(state.tolist()))
        return self.manual_seed(seed).set_offset(offset)


class _MakesGenerators(type):
    def __call__(cls, device: Any = "cpu") -> Any:
        is_gpu = torch.device(device).type == "cuda" and torch.Generator is cls
        return _Generator() if is_gpu else torch._C.Generator(device)

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, torch._C.Generator)


def _cloning(memory: Memory, original: Callable[..., Any]) -> Callable[..., Any]:
    """`copy.deepcopy` clones a tensor's storage, which would call CUDA's allocator."""
    return lambda self: memory.clone(self, self.nbytes()) if self.is_cuda else original(self)


def _moving(original: Callable[..., Any]) -> Callable[..., Any]:
    """`torch.load` moves storages likewise."""

    def to(self: Any, *, device: Any, non_blocking: bool = False) -> Any:
        if torch.device(device).type != "cuda" or self.is_cuda:
            return original(self, device=device, non_blocking=non_blocking)
        whole = torch.empty(0, dtype=torch.uint8, device=self.device).set_(self)
        return whole.to(DEVICE).untyped_storage()

    return to


def _printing(original: Callable[..., str]) -> Callable[..., str]:
    def text(tensor: Any, indent: int) -> str:
        if not is_known(tensor):
            raise unknown_contents("printing")
        return original(tensor, indent)

    return text


def _without_cudnn(original: Callable[..., Any]) -> Callable[..., Any]:
    """Recurrent layers call it from outside any kernel."""

    def run(*args: Any) -> Any:
        with torch.backends.cudnn.flags(enabled=False):
            return original(*args)

    return run


def hooks(gpu: Gpu, memory: Memory) -> Iterator[Hook]:
    properties = gpu.properties()
    yield native.guarding_no_device()
    yield native.answering_for_the_driver()
    # A launch then has the user's call of `backward` on its stack.
    yield torch.autograd.set_multithreading_enabled(False)
    for module, answers in _ANSWERS.items():
        for path, answer in answers.items():
            yield standing_in(TORCH, module, path, constant(answer))
    no_memory_used = {"all": collections.Counter(current=0, peak=0)}
    statistics = dict.fromkeys(["allocated_bytes", "reserved_bytes"], no_memory_used)
    yield standing_in(TORCH, "torch._C", "_cuda_memoryStats", constant(statistics))
    yield attribute_set(torch.cuda, "_initialized", True)
    yield attribute_set(torch.cuda, "_cached_device_count", 1)
    yield attribute_set(torch.cuda, "_get_device_properties", constant(properties))
    yield attribute_set(torch.cuda, "default_generators", (_Generator(),))
    free = constant((properties.total_memory, properties.total_memory))
    yield attribute_set(torch.cuda, "_cudart", types.SimpleNamespace(cudaMemGetInfo=free))
    yield attribute_set(torch.cuda.Stream, "__new__", staticmethod(_new_stream))
    yield attribute_set(torch.cuda.graph, "default_capture_stream", None)
    yield attribute_set(torch, "Generator", _MakesGenerators("Generator", (), {}))
    new_graph = staticmethod(lambda *args, **kwargs: _Graph(memory))
    yield attribute_set(torch.cuda.CUDAGraph, "__new__", new_graph)
    printer = TORCH.find("torch._tensor_str", "_tensor_str")
    yield standing_in(TORCH, "torch._tensor_str", "_tensor_str", _printing(printer))
    for name in ("lstm", "gru", "rnn_tanh", "rnn_relu"):
        yield attribute_set(torch._VF, name, _without_cudnn(getattr(torch, name)))
    storage = torch.UntypedStorage
    yield attribute_set(storage, "clone", _cloning(memory, storage.clone))
    yield attribute_set(storage, "to", _moving(storage.to))
