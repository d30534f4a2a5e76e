"""The shapes with which the functions of a Relax module call those of TIR."""

import collections
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from kcheck._hooks import Framework
from kcheck._tir_sizes import identity, is_variable, kind_of


@dataclass(frozen=True)
class CallSite:
    shapes: list[list[Any] | None] = field(default_factory=list)
    """Of the tensors among the parameters, in order; None for one that is not known."""
    extents: list[Any] = field(default_factory=list)
    """The caller's variables that are an extent of some tensor."""
    upper_bounds: Mapping[str, Any] = field(default_factory=dict)
    outputs: int = 0
    """How many of the last tensors are results."""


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
        for call in calls:
            operands = [call.op, *call.args]
            if kind_of(call.op) == "Op" and call.op.name == "relax.call_tir":
                tensors = [*map(_type, call.args[1].fields), *_fields(call.ty)]
                stated = [_shape(type_) for type_ in tensors if kind_of(type_) == "TensorType"]
                site = CallSite(stated, list(extents.values()), upper_bounds, len(_fields(call.ty)))
                sites[call.args[0].name_hint].append(site)
                operands = list(call.args[1].fields)
            used_otherwise |= set(map(_function_name, operands))
        for block in getattr(function.body, "blocks", ()):
            used_otherwise |= {_function_name(binding.value) for binding in block.bindings}
    return {name: found for name, found in sites.items() if name not in used_otherwise}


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
