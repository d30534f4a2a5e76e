"""Kernels that choose a buffer, and a function, by an index. The oracle runs every thread."""

import itertools
import random
from collections.abc import Callable
from typing import Any

from facts.cases import Case, place_below

THREADS = 3
STEPS: dict[str, Callable[[int], int]] = {
    "i": lambda i: i,
    "i + 1": lambda i: i + 1,
    "i / 2": lambda i: i // 2,
    "i * 2": lambda i: i * 2,
}


def _fetch(form: str, name: str, count: int) -> tuple[str, str, str, list[str]]:
    """Declarations, parameters, the statement that sets `p`, and the buffers' keys."""
    if form == "table":
        return "", "float *const *table", "float *p = table[which];", []
    if form == "integers":
        return "", "const long long *table", "float *p = (float *)table[which];", []
    if form == "struct":
        return (
            f"struct {name}_list {{ float *at[{count}]; }};\n",
            f"{name}_list list",
            "float *p = list.at[which];",
            [f"list.at[{k}]" for k in range(count)],
        )
    keys = [f"p{k}" for k in range(count)]
    return (
        "",
        ", ".join(f"float *{key}" for key in keys),
        f"float *all[] = {{{', '.join(keys)}}}, *p = all[which];",
        keys,
    )


def table_case(seed: int) -> Case:
    rng = random.Random(seed)
    name, count, blocks = f"table{seed}", rng.randint(1, 6), rng.randint(1, 5)
    form = rng.choice(["table", "table", "integers", "integers", "struct", "local"])
    which = place_below(rng, "count")
    whose_length = which if rng.random() < 0.7 else place_below(rng, "count")
    lengths = [rng.randint(1, 9) for _ in range(count)]
    nulls = {k for k in range(count) if rng.random() < 0.15}
    tests_null = rng.random() < 0.8
    steps, step = rng.sample([*STEPS], rng.choice([1, 1, 2, 3])), place_below(rng, "steps")

    touched: list[set[int]] = [set() for _ in range(count)]
    for t, b in itertools.product(range(THREADS), range(blocks)):
        v = {"t": t, "b": b, "count": count, "steps": len(steps)}
        if not (tests_null and which.value(v) in nulls):
            walk = range(t, lengths[whose_length.value(v)], THREADS)
            touched[which.value(v)].update(map(STEPS[steps[step.value(v)]], walk))
    sizes = [0 if k in nulls else max(touched[k], default=0) + 1 for k in range(count)]
    if rng.random() < 0.4:
        short = rng.randrange(count)
        sizes[short] = max(sizes[short] - 1, 0)
    faulty = any(index >= sizes[k] for k in range(count) for index in touched[k])

    declarations, parameters, fetch, keys = _fetch(form, name, count)
    functions = [f"{name}_step{k}" for k in range(len(steps))]
    for function, text in zip(functions, steps, strict=True):
        declarations += f"__device__ int {function}(int i) {{ return {text}; }}\n"
    choices = f"int (*const {name}_steps[])(int) = {{{', '.join(functions)}}};"
    is_global = rng.random() < 0.5
    lines = [
        f"const int t = threadIdx.x, b = blockIdx.x, count = {count}, steps = {len(steps)};",
        f"const int which = {which.text};",
        fetch,
        "if (!p) return;" if tests_null else "",
        "" if is_global else choices,
        f"for (int i = t; i < lengths[{whose_length.text}]; i += {THREADS})",
        f"  p[{name}_steps[{step.text}](i)] = 1;",
    ]
    text = declarations + (f"__device__ {choices}\n" if is_global else "")
    text += f"__global__ void {name}({parameters}, const int *lengths) {{\n  "
    text += "\n  ".join(filter(None, lines)) + "\n}\n"

    buffers = [
        None if k in nulls else {"shape": [size], "dtype": "f32", "offset": rng.choice([0, 0, 2])}
        for k, size in enumerate(sizes)
    ]
    args: dict[str, Any] = dict(zip(keys, buffers, strict=False)) or {
        "table": {"pointers": buffers, "offset": rng.choice([0, 0, 1])}
    }
    args["lengths"] = {"shape": [count], "contents": lengths}
    launch = {"kernel": name, "grid": [blocks], "block": [THREADS], "args": args}
    return Case(name, text, launch, faulty)
