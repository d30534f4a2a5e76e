"""ATen's CUDA kernels, replaced by one that computes small results on the CPU.

Any other result has only the layout that the operator's meta kernel gives it.
"""

import contextlib
import functools
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

from kcheck._no_gpu import attention, convolutions
from kcheck._no_gpu.memory import Memory, is_known, mark, mask_of, on_host, unknown_contents

_MOST_FLOATS = 1 << 18
_MOST_INTEGERS = 1 << 24

_KERNEL_KEYS = ("CUDA", "CompositeExplicitAutograd", "CompositeExplicitAutogradNonFunctional")
# Views that their schemas do not declare, and what only concerns a tensor's description.
_LEFT_ALONE = re.compile(r"_unsafe_view|unsafe_split\w*|lift|set_|shallow_copy_data_|\w*sparse\w*")
_UNINITIALISED = re.compile(r"(new_)?empty(_like|_strided|_permuted)?")
_IGNORES_SELF = re.compile(
    r"\w+_like|new_\w+|(_foreach_)?(copy|zero)_|"
    r"(fill|normal|uniform|random|bernoulli|exponential|geometric|cauchy|log_normal)_"
)
# Where the source is among the arguments of those that write some elements and read none.
_SCATTERS = {"index_put_.default": 2, "scatter_.src": 3, "index_copy_.default": 3}


def _tensors(tree: Any) -> list[Any]:
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]


def _is_small(tensor: Any) -> bool:
    is_float = tensor.is_floating_point() or tensor.is_complex()
    return tensor.numel() <= (_MOST_FLOATS if is_float else _MOST_INTEGERS)


def _as_meta(tensor: Any) -> Any:
    return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="meta")


class _Call:
    """One call of an operator."""

    def __init__(self, op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
        self.op, self.args, self.kwargs = op, args, kwargs
        self.name = op.overloadpacket.__name__
        self.read: list[Any] = []
        self.written: list[Any] = []
        for position, parameter in enumerate(op._schema.arguments):
            given = _tensors(args[position] if position < len(args) else kwargs.get(parameter.name))
            is_written = parameter.alias_info is not None and parameter.alias_info.is_write
            # Batch normalisation does not declare that it updates its statistics.
            if is_written or parameter.name in ("running_mean", "running_var"):
                self.written += given
            if not (parameter.is_out or (position == 0 and _IGNORES_SELF.fullmatch(self.name))):
                self.read += given

    def on(self, device: str, convert: Callable[[Any], Any]) -> tuple[Any, list[tuple[Any, Any]]]:
        """Runs it on another device: the result, and each tensor with its twin there."""
        twins: dict[int, tuple[Any, Any]] = {}

        def moved(value: Any) -> Any:
            if isinstance(value, torch.Tensor):
                is_scalar = not value.is_cuda and not value.dim() and self.name != "copy_"
                twin = value if is_scalar else convert(value)
                return twins.setdefault(id(value), (value, twin))[1]
            if isinstance(value, torch.Generator):
                return value if value.device.type == device else None
            return torch.device(device) if isinstance(value, torch.device) else value

        args, kwargs = tree_map(moved, (self.args, self.kwargs))
        if kwargs.get("pin_memory"):
            kwargs["pin_memory"] = False
        return self.op(*args, **kwargs), list(twins.values())

    def leaves_the_gpu(self) -> bool:
        device = self.kwargs.get("device")
        copies_out = any(not tensor.is_cuda for tensor in self.written) and "copy" in self.name
        return copies_out or (device is not None and device.type != "cuda")


class Operators:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    @contextlib.contextmanager
    def registered(self) -> Iterator[None]:
        special: dict[str, Callable[..., Any]] = {
            "resize_": self._resize,
            "_resize_output_": lambda tensor, shape, device: self._resize(tensor, shape),
            "record_stream": lambda tensor, stream: None,
            "_fused_sdp_choice": attention.choice,
            "index.Tensor": self._index,
            "masked_select": self._select,
            "set_": lambda tensor: tensor.set_(self._memory.storage(0), 0, [0], [1]),
            "_linalg_check_errors": lambda *args, **kwargs: None,
        }
        kernels = {name: functools.partial(self._run, op) for name, op in _replaced_operators()}
        # Dynamo would otherwise compile these frames after a graph break.
        enter = torch.compiler.disable(_below_overrides)
        with torch.library._scoped_library("aten", "IMPL") as library:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
                for name, kernel in {**kernels, **special}.items():
                    library.m.impl(name, "CUDA", functools.partial(enter, kernel), False)
                attention.register(library)
            yield

    def _resize(self, tensor: Any, shape: Sequence[int], memory_format: Any = None) -> Any:
        layout = _as_meta(tensor).resize_(shape, memory_format=memory_format)
        self._memory.resize(tensor, layout.shape, layout.stride())
        return tensor

    def _index(self, tensor: Any, indices: Sequence[Any]) -> Any:
        """A mask fixes the result's shape, whether or not the indexed tensor is known."""
        positions: list[Any] = []
        for index in indices:
            is_mask = index is not None and index.dtype in (torch.bool, torch.uint8)
            if is_mask and tensor.shape[len(positions) :][: index.dim()] != index.shape:
                raise IndexError(f"a mask of {index.shape} does not fit a tensor of {tensor.shape}")
            positions += index.nonzero().unbind(1) if is_mask else [index]
        return self._run(torch.ops.aten.index.Tensor, tensor, positions)

    def _select(self, tensor: Any, mask: Any) -> Any:
        tensor, mask = (each.flatten() for each in torch.broadcast_tensors(tensor, mask))
        return self._index(tensor, [mask])

    def _run(self, op: Any, /, *args: Any, **kwargs: Any) -> Any:
        call = _Call(op, args, kwargs)
        knows_inputs = all(map(is_known, call.read))
        if call.leaves_the_gpu():
            device = kwargs.get("device") or torch.device("cpu")
            if device.type == "meta":
                return call.on("meta", _as_meta)[0]
            if not knows_inputs:
                raise unknown_contents("a copy to the CPU")
            return call.on("cpu", on_host)[0]
        if torch.Tag.data_dependent_output in op.tags:
            return self._by_contents(call, knows_inputs)
        try:
            layouts, twins = call.on("meta", _as_meta)
        except (NotImplementedError, RuntimeError) as error:
            if isinstance(error, NotImplementedError) or torch.Tag.dynamic_output_shape in op.tags:
                return self._by_contents(call, knows_inputs)
            raise
        result = self._placed(convolutions.laid_out(call.name, args, layouts), twins)
        is_small = all(map(_is_small, [*call.read, *call.written, *_tensors(result)]))
        if is_small and not knows_inputs and self._scattered(call):
            return result
        is_wanted = is_small and knows_inputs and not _UNINITIALISED.fullmatch(call.name)
        is_computed = is_wanted and self._compute(call, result)
        for tensor in [*call.written, *_tensors(result)]:
            mark(tensor, known=is_computed)
        return result

    def _placed(self, result: Any, twins: list[tuple[Any, Any]]) -> Any:
        """The GPU's tensors for a result from another device."""
        originals = {id(twin): tensor for tensor, twin in twins}
        for tensor, twin in twins:
            if tensor.shape != twin.shape:
                self._memory.resize(tensor, twin.shape, twin.stride())

        def placed(twin: Any) -> Any:
            return originals[id(twin)] if id(twin) in originals else self._memory.like(twin)

        return tree_map_only(torch.Tensor, placed, result)

    def _compute(self, call: _Call, result: Any) -> bool:
        try:
            computed, _ = call.on("cpu", on_host)
        except RuntimeError as error:
            # A bad index is the program's fault. Anything else is what only a GPU implements.
            if re.search("out of (bounds|range)", str(error)):
                raise
            return False
        pairs = list(zip(tree_leaves(result), tree_leaves(computed), strict=True))
        pairs = [(tensor, values) for tensor, values in pairs if isinstance(tensor, torch.Tensor)]
        if any(values is None or tensor.shape != values.shape for tensor, values in pairs):
            return False
        for tensor, values in pairs:
            if tensor.data_ptr() != values.data_ptr():
                on_host(tensor).copy_(values)
        return True

    def _scattered(self, call: _Call) -> bool:
        """Follows integers that are put into an empty tensor, as when inverting a permutation."""
        source = _SCATTERS.get(call.op.__name__)
        if source is None or any(call.args[source + 1 :]):
            return False
        target = call.args[0]
        if target.dtype not in (torch.int32, torch.int64) or not all(map(is_known, call.read[1:])):
            return False
        call.on("cpu", on_host)
        places = tree_map_only(torch.Tensor, on_host, call.args[1:source])
        call.op(mask_of(target), *places, torch.full_like(on_host(call.args[source]), -1))
        return True

    def _by_contents(self, call: _Call, knows_inputs: bool) -> Any:
        """For an operator of which not even the result's shape can be had otherwise."""
        if not knows_inputs:
            is_read = call.name == "_local_scalar_dense"
            raise unknown_contents("reading a value" if is_read else f"aten::{call.name}")
        computed, twins = call.on("cpu", lambda tensor: on_host(tensor).clone())
        result = self._placed(computed, twins)
        changed = [pair for pair in twins if any(pair[0] is tensor for tensor in call.written)]
        for tensor, values in [*changed, *zip(_tensors(result), _tensors(computed), strict=True)]:
            on_host(tensor).copy_(values)
            mark(tensor, known=True)
        return result


def _below_overrides(kernel: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    with torch._C.DisableTorchFunction(), torch._C._DisableAutocast(), torch.no_grad():
        return kernel(*args, **kwargs)


@functools.cache
def _replaced_operators() -> list[tuple[str, Any]]:
    """All that may touch a GPU's memory. Composite ones can too, without the dispatcher."""
    found = []
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    for qualified in torch._C._dispatch_get_all_op_names():
        namespace, _, name = qualified.partition("::")
        packet, _, overload = name.partition(".")
        if namespace != "aten" or _LEFT_ALONE.fullmatch(packet):
            continue
        if any(has_kernel(qualified, key) for key in _KERNEL_KEYS):
            op = getattr(getattr(torch.ops.aten, packet), overload or "default")
            gives_tensors = any("Tensor" in str(result.type) for result in op._schema.returns)
            has_effect = gives_tensors or op._schema.is_mutable or has_kernel(qualified, "CUDA")
            if has_effect and not op.is_view and torch.Tag.inplace_view not in op.tags:
                found.append((name, op))
    return found
