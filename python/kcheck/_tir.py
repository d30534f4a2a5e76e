"""Reads launches from the host functions of TVM's IR, of which TileLang has a variant.

The module is taken just before its functions are given the packed calling convention: kernels
are split off by then, and the host functions still have their buffer parameters.
"""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from kcheck._errors import Inexpressible
from kcheck._launch import Buffer, Launch, Range, Values
from kcheck._relax import CallSite, Source
from kcheck._size import Size, apply, fold, names_in, plain
from kcheck._tensors import dtype_name
from kcheck._tir_maps import ENCODER, TensorMap, encoded
from kcheck._tir_roles import Roles
from kcheck._tir_sizes import (
    Sizes,
    identity,
    is_integer,
    is_variable,
    kind_of,
    limits_of_type,
    operation_of,
)

_DEFAULT_ELEMENTS = 2**30


@dataclass(frozen=True)
class Facts:
    """What the user knows about a build, by the names in its IR."""

    dims: Mapping[str, Range] = field(default_factory=dict)
    assume: Sequence[str] = ()
    values: Mapping[str, Values] = field(default_factory=dict)

    def names(self) -> set[str]:
        return {*self.dims, *self.values}.union(*map(_dims_in, self.assume))


def _dims_in(expression: str) -> set[str]:
    return set(re.findall(r"\b[A-Za-z_]\w*\b(?!\s*\()", expression))


@dataclass(frozen=True)
class Code:
    """The generated source of some kernels, with their final IR by name."""

    source: str
    functions: Mapping[str, Any]
    arch: str | None
    flags: Sequence[str] = ()
    launches_one_for_none: bool = False
    """Whether the runtime takes a 0 in the grid or the block for a 1, as TVM's does."""


@dataclass(frozen=True)
class HostLaunch:
    """A launch that covers all that the host does, and may cover more."""

    launch: Launch
    doubt: str
    """What the host restricts it by and it does not state."""
    scalars: set[str]
    """The dims that range over their whole type, since nobody stated a range."""


@dataclass
class Found:
    launches: list[HostLaunch] = field(default_factory=list)
    called: set[str] = field(default_factory=set)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    """Of the dims and buffers."""


def functions_of(module: Any) -> dict[str, Any]:
    return {name.name_hint: function for name, function in module.functions.items()}


def is_kernel(function: Any) -> bool:
    return int(function.attrs.get("calling_conv", 0)) == 2


def launches_in(
    module: Any, code: Code, facts: Facts, sites: Mapping[str, Sequence[CallSite]]
) -> Found:
    found = Found()
    functions = functions_of(module)
    for name, function in sorted(functions.items()):
        if (
            kind_of(function) == "PrimFunc"
            and not is_kernel(function)
            and name not in code.functions
        ):
            for site in sites.get(name) or [CallSite()]:
                host = _Host(name, function, site, code, facts, found)
                host.walk(function.body, _Place(tuple(host.agreements(site))))
                host.state_roles()
    for name, function in code.functions.items():
        if name in functions and name not in found.called and is_kernel(function):
            found.skipped.append((name, "no host function was seen to launch it"))
    return found


def _bits_of(buffer: Any) -> int:
    dtype = str(buffer.dtype)
    match = re.match(r"[a-z]+(\d*).*?(?:x(\d+))?$", dtype)
    assert match
    return int(match[1] or (64 if dtype == "handle" else 8)) * int(match[2] or 1)


@dataclass(frozen=True)
class _Place:
    """What holds where a statement of a host function runs."""

    conditions: tuple[Size | int, ...] = ()
    loops: Mapping[str, tuple[Size | int, Size | int]] = field(default_factory=dict)
    doubt: str = ""
    """Something that restricts it further and cannot be stated."""

    def is_reached(self) -> bool:
        last_rounds = (apply("<=", first, last) for first, last in self.loops.values())
        return 0 not in (*self.conditions, *last_rounds)


class _Host:
    """One host function under one call: its sizes, its buffers and its calls of kernels."""

    def __init__(
        self, name: str, function: Any, site: CallSite, code: Code, facts: Facts, found: Found
    ) -> None:
        self.name, self.code, self.facts, self.found = name, code, facts, found
        self.sizes = Sizes()
        self.size = self.sizes.of
        self.buffers: dict[int, Any] = {}
        """Parameters and allocations, by the variable that points at them."""
        self.maps: dict[int, TensorMap | None] = {}
        """By the variable that points at each. None if it cannot be described."""
        self.loop_dims: set[str] = set()
        self.is_for_gpu = "cuda" in getattr(function.attrs.get("target", None), "keys", ())
        own_bounds = dict(function.attrs.get("tir_var_upper_bound", None) or {})
        self.limits = {**site.upper_bounds, **own_bounds}
        self.bounded = {*facts.dims, *self.limits}
        """The dims that need no default limit."""
        self.parameters = []
        buffer_map = getattr(function, "buffer_map", None) or {}
        for parameter in function.params:
            buffer = buffer_map.get(parameter, parameter)
            if kind_of(buffer) == "Buffer" or kind_of(getattr(buffer, "ty", None)) == "BufferType":
                self.declare(buffer)
                self.parameters.append(buffer)
        self.sources: dict[int, Source] = {}
        self.bind(site)
        self.roles = Roles(map(identity, self.outputs(function, site)))
        for buffer in self.parameters:
            for extent in buffer.shape:
                self.sizes.describes_tensor(extent, 1, self.limits)
            for step in (*buffer.strides, buffer.elem_offset):
                self.sizes.describes_tensor(step, 0, self.limits)

    def outputs(self, function: Any, site: CallSite) -> list[Any]:
        """The parameters that the caller allocates for results."""
        if len(site.shapes) == len(self.parameters):
            return self.parameters[len(self.parameters) - site.outputs :]
        stated = function.attrs.get("tilelang_out_idx", None) or ()
        return [function.buffer_map[function.params[int(index)]] for index in stated]

    def state_roles(self) -> None:
        for number, position, role in self.roles.known():
            host = self.found.launches[number]
            args = dict(host.launch.args)
            if args[position].shape is not None and args[position].values is None:
                args[position] = replace(args[position], role=role)
                self.found.launches[number] = replace(host, launch=replace(host.launch, args=args))

    def bind(self, site: CallSite) -> None:
        """Lets the function's sizes stand for the caller's."""
        if len(site.shapes) != len(self.parameters):
            return
        self.sources.update(zip(map(identity, self.parameters), site.sources, strict=False))
        self.found.names.update(source.name for source in site.sources if source.name)
        callers = {identity(extent) for extent in site.extents}
        # A range that the user gives to a name of this function alone still counts.
        stated = self.facts.names() - {str(extent.name) for extent in site.extents}
        for own, actual in self.extents_at(site):
            if not is_variable(own) or identity(own) in callers:
                continue
            self.found.names.add(str(own.name))
            if kind_of(actual) == "IntImm" or own.name not in stated:
                self.sizes.bind(own, actual)
        for extent in site.extents:
            self.sizes.describes_tensor(extent, 1, self.limits)

    def agreements(self, site: CallSite) -> Iterator[Size]:
        """An extent such as `n + 8` binds no size, but still equals the caller's."""
        for own, actual in self.extents_at(site):
            if not is_variable(own) and kind_of(own) != "IntImm":
                with contextlib.suppress(Inexpressible):
                    sides = self.size(own), self.size(actual)
                    same = apply("==", *sides)
                    if isinstance(same, Size) and str(sides[0]) != str(sides[1]):
                        if names_in(sides[1]) <= self.bounded:
                            self.bounded |= names_in(sides[0])
                        yield same

    def extents_at(self, site: CallSite) -> Iterator[tuple[Any, Any]]:
        """Each extent of a parameter, with the caller's."""
        if len(site.shapes) == len(self.parameters):
            for buffer, shape in zip(self.parameters, site.shapes, strict=True):
                if shape is not None and len(shape) == len(buffer.shape):
                    yield from zip(buffer.shape, shape, strict=True)

    def declare(self, buffer: Any) -> None:
        self.buffers[identity(buffer.data if kind_of(buffer) == "Buffer" else buffer)] = buffer

    def walk(self, statement: Any, place: _Place) -> _Place:
        """Returns what holds for the statements after this one."""
        kind = kind_of(statement)
        if kind == "SeqStmt":
            for part in statement.seq:
                place = self.walk(part, place)
            return place
        if kind == "IfThenElse":
            self.walk(statement.then_case, self.under(place, statement.condition))
            self.walk(statement.else_case, self.under(place, statement.condition, holds=False))
            return place
        inside = place
        if kind in ("Bind", "LetStmt"):
            self.sizes.bound[identity(statement.var)] = statement.value
        elif kind == "AllocBuffer":
            self.declare(statement.buffer)
            self.roles.allocate(identity(statement.buffer))
        elif kind == "DeclBuffer" and kind_of(statement.buffer) != "Buffer":
            self.sizes.bound[identity(statement.buffer)] = statement.data
        elif kind == "AssertStmt":
            inside = place = self.under(place, statement.condition)
        elif kind == "AttrStmt" and statement.attr_key == "tl.assume":
            inside = self.under(place, statement.node)
        elif kind == "While":
            inside = self.under(place, statement.condition)
        elif kind == "For":
            inside = self.inside_loop(place, statement)
        elif kind == "BufferStore" and self.is_for_gpu and self.is_parameter(statement.buffer):
            self.found.skipped.append((self.name, "it writes a tensor outside any kernel"))
        if kind in ("While", "BufferStore"):
            self.roles.lose_track()
        if kind in ("Evaluate", "Bind", "LetStmt") and kind_of(statement.value) == "Call":
            self.call(statement.value, place)
        if hasattr(statement, "body"):
            self.walk(statement.body, inside)
        return place

    def under(self, place: _Place, condition: Any, holds: bool = True) -> _Place:
        try:
            value = self.size(condition)
        except Inexpressible:
            return replace(place, doubt=f"the host's condition '{condition}'")
        fact = value if holds else apply("==", value, 0)
        return replace(place, conditions=(*place.conditions, fact))

    def inside_loop(self, place: _Place, loop: Any) -> _Place:
        """A limit that cannot be stated becomes that of the counter's type."""
        counter = self.sizes.dim(loop.loop_var)
        self.loop_dims.add(counter)
        first: Size | int
        last: Size | int
        first, last = limits_of_type(loop.loop_var)
        try:
            first = self.size(loop.min)
            last = first + self.size(loop.extent) - 1
            if (step := getattr(loop, "step", None)) is not None:
                on_step = apply("==", apply("%", Size(counter) - first, self.size(step)), 0)
                place = replace(place, conditions=(*place.conditions, on_step))
        except Inexpressible:
            place = replace(place, doubt=f"the limits of the host's loop over '{counter}'")
        return replace(place, loops={**place.loops, counter: (first, last)})

    def is_parameter(self, buffer: Any) -> bool:
        owner = self.storage(buffer.data if kind_of(buffer) == "Buffer" else buffer)
        return owner is not None and identity(owner) in map(identity, self.parameters)

    def storage(self, pointer: Any) -> Any:
        """The parameter or allocation at whose start a pointer stands, if any."""
        if kind_of(pointer) == "Var":
            key, bound = identity(pointer), self.sizes.bound
            return self.storage(bound[key]) if key in bound else self.buffers.get(key)
        if operation_of(pointer) in ("buffer_data", "reinterpret"):
            return self.storage(pointer.args[0])
        return None

    def buffer(self, buffer: Any) -> dict[str, Any]:
        shape = [self.size(size) for size in buffer.shape]
        strides = [self.size(stride) for stride in buffer.strides]
        if strides:
            steps = [(size - 1) * stride for size, stride in zip(shape, strides, strict=True)]
            elements = fold("+", 1, *steps)
        else:
            elements = fold("*", 1, *shape)
        dtype, bits = str(buffer.dtype), _bits_of(buffer)
        skipped = self.size(buffer.elem_offset)
        members: dict[str, Any] = {
            "name": str(buffer.name),
            "elements": skipped + elements,
            "span": elements,
            "extents": shape,
            "source": self.sources.get(identity(buffer), Source()),
        }
        if bits not in (8, 16, 32, 64) or skipped != 0:
            return {**members, "bytes": apply("ceildiv", (skipped + elements) * bits, 8)}
        members.update(shape=shape, dtype=dtype_name(dtype, bits // 8))
        return {**members, "strides": strides} if strides else members

    def call(self, call: Any, place: _Place) -> None:
        if kind_of(call.op) == "GlobalVar":
            name, arguments = call.op.name_hint, list(call.args)
        elif len(call.args) and kind_of(call.args[0]) == "StringImm":
            name, arguments = str(call.args[0].value), list(call.args)[1:]
        else:
            return
        if name == ENCODER:
            self.encode(*arguments)
        if name not in self.code.functions:
            if name != "__tvm_set_device":
                self.roles.lose_track()
            return
        self.found.called.add(name)
        if not place.is_reached():
            return
        number = None if place.loops else len(self.found.launches)
        try:
            self.found.launches.append(self.launch(name, arguments, place))
        except Inexpressible as error:
            number = None
            self.found.skipped.append((name, f"a manifest cannot state {error}"))
        storages = enumerate(map(self.storage, arguments))
        self.roles.use({at: identity(each) for at, each in storages if each is not None}, number)

    def encode(self, target: Any, *arguments: Any) -> None:
        """A map that is encoded in two places may hold either."""
        is_new = identity(target) not in self.maps
        self.maps[identity(target)] = None
        with contextlib.suppress(Inexpressible):
            if is_new:
                self.maps[identity(target)] = encoded(arguments, self.size)

    def map_at(self, pointer: Any) -> TensorMap | None:
        return self.maps.get(identity(pointer)) if kind_of(pointer) == "Var" else None

    def view(self, buffer: Any, tensor_map: TensorMap | None) -> dict[str, Any]:
        members = self.buffer(buffer)
        if tensor_map is None:
            return members
        size = tensor_map.element_bytes
        return {
            **members,
            "bytes": apply("ceildiv", members["elements"] * _bits_of(buffer), 8),
            "shape": tensor_map.shape,
            "strides": tensor_map.strides,
            "dtype": members["dtype"]
            if "dtype" in members and _bits_of(buffer) == 8 * size
            else f"u{8 * size}",
            "tensor_map": tensor_map.tiling,
        }

    def geometry(self, kernel: Any, arguments: list[Any]) -> dict[str, Size | int]:
        """By tag, such as "blockIdx.x". TVM appends it to the call; TileLang has attributes."""
        count = len(kernel.params)
        if len(arguments) > count:
            tags = map(str, kernel.attrs["tirx.kernel_launch_params"])
            valued = [tag for tag in tags if "Idx." in tag or "dyn_shared" in tag]
            return dict(zip(valued, map(self.size, arguments[count:]), strict=False))
        named = {p.name: value for p, value in zip(kernel.params, arguments, strict=True)}
        extents = {str(tag): extent for tag, extent in kernel.attrs["thread_extent"].items()}
        extents["dyn_shared"] = kernel.attrs.get("dyn_shared_memory_buf", 0)
        return {tag: self.size(extent, named) for tag, extent in extents.items()}

    def arguments(self, kernel: Any, arguments: list[Any]) -> Iterator[tuple[int, Any]]:
        """Those that can be described. The others may hold anything."""
        owners: dict[int, int] = {}
        for position, value in enumerate(arguments[: len(kernel.params)]):
            tensor_map = self.map_at(value)
            if (buffer := self.storage(tensor_map.address if tensor_map else value)) is not None:
                members = self.view(buffer, tensor_map)
                if (owner := owners.setdefault(identity(buffer), position)) != position:
                    members.pop("bytes", None)
                    members["alias"] = owner
                yield position, members
            elif is_integer(value) and not self.is_free(value):
                with contextlib.suppress(Inexpressible):
                    yield position, self.size(value)

    def is_free(self, value: Any) -> bool:
        """Whether it is a scalar parameter of which nothing is known."""
        if kind_of(value) != "Var" or value.name in self.facts.dims:
            return False
        return identity(value) not in {*self.sizes.bound, *self.sizes.names}

    def launch(self, name: str, arguments: list[Any], place: _Place) -> HostLaunch:
        kernel = self.code.functions[name]
        geometry = self.geometry(kernel, arguments)
        if self.code.launches_one_for_none:
            axes = {tag: size for tag, size in geometry.items() if "Idx." in tag}
            geometry.update({tag: size + apply("==", size, 0) for tag, size in axes.items()})
        described = dict(self.arguments(kernel, arguments))
        tensors = [value for value in described.values() if isinstance(value, dict)]
        for buffer in self.parameters:
            with contextlib.suppress(Inexpressible):
                tensors.append(self.buffer(buffer))

        # The counter of a loop that may have no round would rule out the sizes where it has none.
        dims: dict[str, Range] = {
            dim: self.facts.dims.get(dim, limits)
            for dim, limits in self.sizes.ranges.items()
            if dim not in self.loop_dims
        }
        scalars = (self.sizes.scalars & dims.keys()) - self.facts.names()
        dims.update({dim: (plain(a), plain(b)) for dim, (a, b) in place.loops.items()})
        maps = filter(None, map(self.map_at, arguments))
        conditions = [*place.conditions, *(each for made in maps for each in made.conditions)]
        for tensor in tensors:
            extents = [e for e in tensor["extents"] if names_in(e) & self.sizes.scalars]
            conditions += [apply(">=", extent, 0) for extent in extents]
            scalars -= names_in(extents)
        assume = [str(condition) for condition in conditions if isinstance(condition, Size)]
        for tensor in tensors:
            unbounded = names_in(tensor["elements"]) - self.bounded
            if unbounded:
                # A tensor that is known to be larger is left no room for an offset.
                known = 0 if unbounded & names_in(tensor["span"]) else tensor["span"]
                most = apply("max", known, _DEFAULT_ELEMENTS)
                assume.append(str(apply("<=", tensor["elements"], most)))
                self.found.notes.append(
                    f"assumed: {', '.join(sorted(unbounded))} keeps each tensor within 2^30 "
                    "elements; state a range in `dims` to check other sizes"
                )
            self.found.names.add(tensor["name"])
        self.found.names.update(dims)
        assume += [fact for fact in self.facts.assume if _dims_in(fact) <= dims.keys()]
        launch = Launch(
            self.code.source,
            kernel=str(kernel.attrs.get("global_symbol", name)),
            grid=[plain(geometry.get(f"blockIdx.{axis}", 1)) for axis in "xyz"],
            block=[plain(geometry.get(f"threadIdx.{axis}", 1)) for axis in "xyz"],
            cluster=[int(size) for size in kernel.attrs.get("cluster_dims", ())] or None,
            shared_mem=plain(next((v for tag, v in geometry.items() if "dyn_shared" in tag), 0)),
            args={position: self.argument(value) for position, value in described.items()},
            dims=dims,
            assume=list(dict.fromkeys(assume)),
            arch=self.code.arch,
            flags=self.code.flags,
        )
        used = names_in([*place.loops.values()], [*geometry.values()], [*described.values()])
        return HostLaunch(launch, place.doubt, scalars & used)

    def argument(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return plain(value)
        members: dict[str, Any] = {
            key: list(map(plain, member)) if isinstance(member, list) else plain(member)
            for key, member in value.items()
            if key not in ("elements", "span", "extents", "tensor_map", "source")
        }
        source, stated = value["source"], self.facts.values
        if source.contents and "shape" in members and "tensor_map" not in value:
            return Buffer(**members, contents=source.contents)
        values = stated.get(source.name, stated.get(value["name"]))
        return Buffer(**members, values=values, tensor_map=value.get("tensor_map"))
