"""The shapes with which the functions of a Relax module call those of TIR."""

import collections
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from kcheck._hooks import Framework
from kcheck._tir_sizes import identity, is_variable, kind_of

_MOST_LISTED = 1024


@dataclass(frozen=True)
class Source:
    """Where a tensor that is passed comes from."""

    name: str | None = None
    """Of the caller's parameter. The callee mostly has another name for it, such as `B`."""
    contents: Any = None
    """Of a small constant of integers."""


@dataclass(frozen=True)
class CallSite:
    shapes: list[list[Any] | None] = field(default_factory=list)
    """Of the tensors among the parameters, in order; None for one that is not known."""
    extents: list[Any] = field(default_factory=list)
    """The caller's variables that are an extent of some tensor."""
    upper_bounds: Mapping[str, Any] = field(default_factory=dict)
    outputs: int = 0
    """How many of the last tensors are results."""
    sources: list[Source] = field(default_factory=list)
    """Of the tensors before the results."""


def call_sites(framework: Framework, module: Any) -> dict[str, list[CallSite]]:
    """By callee. One that is also used in another way than by `call_tir` is left out."""
    visit = framework.find("tvm.relax.analysis", "post_order_visit")
    sites = collections.defaultdict(list)
    used_otherwise = set()
    for function in module.functions.values():
        if kind_of(function) != "Function":
            continue
        nodes: list[Any] = []
        visit(function, nodes.append)
        calls = [node for node in nodes if kind_of(node) == "Call"]
        shapes = [_shape(node.ty) for node in (*function.params, *calls)]
        extents = {identity(e): e for shape in shapes for e in shape or () if is_variable(e)}
        upper_bounds = dict((function.attrs or {}).get("tir_var_upper_bound", None) or {})
        bindings = [b for block in getattr(function.body, "blocks", ()) for b in block.bindings]
        bound = {identity(binding.var): binding.value for binding in bindings}
        for call in calls:
            operands = [call.op, *call.args]
            if kind_of(call.op) == "Op" and call.op.name == "relax.call_tir":
                tensors = [*map(_type, call.args[1].fields), *_fields(call.ty)]
                stated = [_shape(type_) for type_ in tensors if kind_of(type_) == "TensorType"]
                passed = [each for each in call.args[1].fields if kind_of(each.ty) == "TensorType"]
                sources = [_source(_resolved(each, bound), function) for each in passed]
                results = len(_fields(call.ty))
                site = CallSite(stated, list(extents.values()), upper_bounds, results, sources)
                sites[call.args[0].name_hint].append(site)
                operands = list(call.args[1].fields)
            used_otherwise |= set(map(_function_name, operands))
        used_otherwise |= set(map(_function_name, bound.values()))
    return {name: found for name, found in sites.items() if name not in used_otherwise}


def _resolved(node: Any, bound: Mapping[int, Any]) -> Any:
    """Looks through copies of variables, and tuples that are made and taken apart."""
    while identity(node) in bound:
        node = bound[identity(node)]
    if kind_of(node) == "TupleGetItem":
        whole = _resolved(node.tuple_value, bound)
        if kind_of(whole) == "Tuple":
            return _resolved(whole.fields[node.index], bound)
    return node


def _source(node: Any, caller: Any) -> Source:
    if any(node.same_as(parameter) for parameter in caller.params):
        return Source(name=str(node.name))
    if kind_of(node) == "GenericConst" and str(node.value.dtype).startswith(("int", "uint")):
        if 0 < math.prod(node.value.shape) <= _MOST_LISTED:
            return Source(contents=node.value.numpy().reshape(-1).tolist())
    return Source()


def _function_name(node: Any) -> str:
    if kind_of(node) == "ExternFunc":
        return str(node.global_symbol)
    return node.name_hint if kind_of(node) == "GlobalVar" else ""


def _type(node: Any) -> Any:
    return node.ty


def _fields(type_: Any) -> list[Any]:
    return list(type_.fields) if kind_of(type_) == "TupleType" else [type_]


def _shape(type_: Any) -> list[Any] | None:
    if kind_of(type_) == "TensorType" and kind_of(type_.shape) == "ShapeExpr":
        return list(type_.shape.values)
    return None
