"""Each thread computes `v` in a few steps, and then writes to `out[v + bias]`.

The steps are trees that print as CUDA and as Python. Most choices are the ones that a careful
programmer would make; the rest leave out a barrier, a store or a reset.
"""

import random
from dataclasses import dataclass, field
from typing import Any

SHARED, LOCAL, LINKS, COUNTERS, INPUTS = 128, 4, 16, 4, 256


@dataclass
class Statement:
    """Expressions mean the same in both languages: only indices that are not negative divide."""

    kind: str
    parts: tuple[str, ...] = ()
    body: list["Statement"] = field(default_factory=list)

    def cuda(self) -> str:
        forms = {
            "do": "{};",
            "block": "__syncthreads();",
            "warp": "__syncwarp();",
            "meet": "{} = {}({});",
            "if": "if ({})",
            "for": "for (int {0} = {1}; {2}; {0} = {3})",
        }
        body = " ".join(inner.cuda() for inner in self.body)
        return forms[self.kind].format(*self.parts) + (f" {{ {body} }}" if self.body else "")

    def python(self) -> list[str]:
        forms = {
            "do": "{}",
            "block": "yield None",
            "warp": "yield wait, 0",
            "meet": "{} = yield {}, {}",
            "if": "if {}:",
            "for": "{0} = {1}\nwhile {2}:",
        }
        body = [line for inner in self.body for line in inner.python()]
        if self.kind == "for":
            body.append(f"{self.parts[0]} = {self.parts[3]}")
        head = forms[self.kind].format(*self.parts).split("\n")
        return [line.replace(" / ", " // ") for line in head + [f" {line}" for line in body]]


Steps = list[Statement]
BLOCK, WARP = Statement("block"), Statement("warp")


def do(*texts: str) -> Steps:
    return [Statement("do", (text,)) for text in texts]


def when(condition: str, body: Steps) -> Steps:
    return [Statement("if", (condition,), body)] if condition else body


def loop(name: str, first: object, condition: str, following: str, body: Steps) -> Steps:
    return [Statement("for", (name, str(first), condition, following), body)]


def meet(target: str, function: str, arguments: str) -> Steps:
    return [Statement("meet", (target, function, arguments))]


class Program:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.name = f"k{seed}"
        self.block, self.grid = self._any(32, 32, 64), self._any(1, 1, 2)
        least = self.random.randint(1, self.block * self.grid)
        self.sizes = range(least, least + self._any(1, 3))
        low = self._any(0, 0, 0, 1, -2)
        start = self._any(0, 0, 0, 3)
        self.values = {
            "x": (low, low + self._any(1, 3, 9, 40)),
            "g": (0, self._any(LINKS - 1, LINKS - 1, 5)),
            "c": (start, start + self._any(0, 0, 2)),
        }
        self.lengths = {"x": INPUTS, "g": LINKS, "c": COUNTERS}
        self.body = do(f"v = {self._source()}", "w = x[id + 128]")
        for _ in range(self._any(1, 1, 2, 2, 3)):
            self.body += self._step()
        self.guard = self._any("", "", "t == 0", "id < n", f"w > {low}", "v >= 0", "v < n")
        # Set by fit().
        self.bias, self.room, self.grows = 0, 1, self.random.random() < 0.3

    def _any(self, *options: Any) -> Any:
        return self.random.choice(options)

    def _mostly(self, right: Any, *wrong: Any) -> Any:
        return right if self.random.random() < 0.9 else self.random.choice(wrong)

    def _source(self) -> str:
        padding = self._any(-1, 0, 100)
        return self._any(
            "t",
            "x[id]",
            "x[id]",
            "t % 8",
            "min(id, n - 1)",
            "pick(x[id] > 0, 1, 0)",
            f"pick(id < n, x[id], {padding})",
            f"pick(t < {self.random.randint(1, 31)}, x[id], {padding})",
        )

    def _changed(self) -> str:
        return self._any("v", "v", "v", "v", "v + 1", "v + t % 2", "max(v, w)", "min(v, n)")

    def _condition(self) -> str:
        return self._any("id < n", "w > 0", "t % 4 == 1", "t < 20", "id < n and w > 0", "v < 3")

    def _step(self) -> Steps:
        steps: Steps = self._any(
            *[self._stage, self._stage, self._stage_in_warp, self._tree, self._scan],
            *[self._butterfly, self._sort, self._vote, self._local, self._chase],
            *[self._count, self._count, self._count_in_block, self._queue],
        )()
        if self.random.random() < 0.2:
            return loop("r", 0, f"r < {self._any('2', 'n % 3', 'n % 2 + 1')}", "r + 1", steps)
        return steps

    def _barrier(self) -> Steps:
        return self._mostly([BLOCK], [], [WARP])

    def _stage(self) -> Steps:
        size = self.block
        place = self._any("t", "t", f"{size - 1} - t", "t ^ 1", f"t % 2 * {size // 2} + t / 2")
        fill = do(f"s[{self._mostly(place, 't / 2', 't + 1', '2 * t')}] = {self._changed()}")
        fill = when(self._mostly("", self._condition()), fill)
        if self.random.random() < 0.2:
            size *= 2
            value = self._any("j", "x[j]", "v", "j % 5")
            step = self._mostly(self.block, self.block + 1, self.block // 2)
            fill = loop("j", "t", f"j < {size}", f"j + {step}", do(f"s[j] = {value}"))
        if self.random.random() < 0.3:
            again = do(f"s[{self._any('t', 't', 't ^ 2', '0')}] = {self._any('w', 'v + 2', '0')}")
            fill += self._any([], [BLOCK]) + when(self._any("", self._condition()), again)
        place = self._any("t", "t ^ 3", "0", f"(t + 1) % {size}", f"v & {size - 1}", "t / 4")
        use = do(f"v = {self._any('', '', 'v + ')}s[{self._mostly(place, 't + 1', 'n')}]")
        if self.random.random() < 0.2:
            use = loop("j", 0, f"j < min(n, {self._mostly(size, size + 1)})", "j + 1", self._best())
        return fill + self._barrier() + use + self._barrier()

    def _best(self) -> Steps:
        return self._any(do("v = max(v, s[j])"), when("s[j] > w", do("v = s[j]")))

    def _stage_in_warp(self) -> Steps:
        place = self._any("t ^ 5", "t - lane", "t - lane + (v & 31)", "t - lane + (lane + 1) % 32")
        use = do(f"v = s[{self._mostly(place, f'(t + 1) % {self.block}', '0')}]")
        fill = when(self._mostly("", self._condition()), do(f"s[t] = {self._changed()}"))
        return fill + self._mostly([WARP], []) + use + self._mostly([BLOCK], [WARP], [])

    def _tree(self) -> Steps:
        combine = self._any(
            do("s[t] = max(s[t], s[t + d])"),
            do("s[t] = min(s[t], s[t + d])"),
            do("s[t] += s[t + d]"),
            when("u[t + d] > u[t]", do("u[t] = u[t + d]", "s[t] = s[t + d]")),
        )
        first = self._mostly(self.block // 2, self.block)
        rounds = loop("d", first, "d > 0", "d / 2", when("t < d", combine) + self._barrier())
        start = do("s[t] = v", "u[t] = w") + self._barrier()
        return start + rounds + do("v = s[0]") + self._barrier()

    def _scan(self) -> Steps:
        if self.random.random() < 0.5:
            body = meet("o", "shuffle", "v, max(lane - d, 0)")
            body += when(self._mostly("lane >= d", ""), do("v += o"))
            return loop("d", 1, "d < 32", "d * 2", body)
        body = do("o = 0") + when("t >= d", do("o = s[t - d]")) + self._barrier()
        body += do("s[t] += o") + self._barrier()
        rounds = loop("d", 1, f"d < {self.block}", "d * 2", body)
        return do("s[t] = v") + self._barrier() + rounds + do("v = s[t]") + self._barrier()

    def _butterfly(self) -> Steps:
        lane = self._any("lane ^ d", "lane ^ d", "min(lane + d, 31)")
        better = self._any("p > w", "p > w or (p == w and o < v)")
        body = meet("o", "shuffle", f"v, {lane}") + self._any(
            do("v = max(v, o)"),
            do("v = min(v, o)"),
            do("v += o"),
            meet("p", "shuffle", f"w, {lane}") + when(better, do("w = p", "v = o")),
        )
        return loop("d", self._any(16, 16, 4), "d > 0", "d / 2", body)

    def _sort(self) -> Steps:
        swaps = "(v > o) == (((lane & k) == 0) == ((lane & d) == 0))"
        keep = self._any(f"v = pick({swaps}, o, v)", f"v = v ^ pick({swaps}, v ^ o, 0)")
        merge = loop("d", "k / 2", "d > 0", "d / 2", meet("o", "shuffle", "v, lane ^ d") + do(keep))
        return loop("k", 2, f"k <= {self._any(2, 4, 8)}", "k * 2", merge)

    def _vote(self) -> Steps:
        vote = self._condition()
        if self.random.random() < 0.3:
            return self._any(
                meet("v", self._any("warp_sum", "warp_min", "warp_max"), "v"),
                meet("o", "warp_any", vote) + do("v += o"),
                meet("v", "shuffle", f"v, {self._any('w & 31', '0', '31 - lane')}"),
            )
        count = self._any("popc(m)", "popc(m & below(lane))", "ffs32(m) - 1", "popc(m) - 1")
        return meet("m", "ballot", vote) + when(self._any("", vote), do(f"v = {count}"))

    def _local(self) -> Steps:
        start = do(*(f"a[{at}] = {self._any('v', '0')}" for at in range(self._mostly(LOCAL, 3))))
        place = self._any("j & 3", "x[j] & 3", "(j + t) & 3")
        value = self._any("j", "x[j]", "v", "a[(j + 1) & 3]", "a[(j + 1) & 3] + 1")
        update = when(self._any("", "x[j] > w"), do(f"a[{place}] = {value}"))
        rounds = loop("j", 0, f"j < {self._any('min(n, 6)', 'n % 4', '5')}", "j + 1", update)
        return start + rounds + do(f"v = a[{self._any('t & 3', 'w & 3', '0')}]")

    def _chase(self) -> Steps:
        steps = do(f"o = t % {LINKS}")
        steps += loop("j", 0, f"j < {self._any('n % 4', '2')}", "j + 1", do("o = g[o]"))
        value = self._mostly(self._any("o", f"t % {LINKS}", "0"), "o + 1", "v")
        place = f"id % {LINKS}"
        write = do(self._any(f"g[{place}] = {value}", f"lift(g, {place}, {value})"))
        return steps + when(self._any("", self._condition()), write) + do("v = o")

    def _atomic(self, cells: str, at: str) -> Steps:
        if self.random.random() < 0.2:
            function = self._any("lift", "exchange", "claim", "cycle")
            return do(f"v = {function}({cells}, {at}, {self._any('t % 8', '5', 'n')})")
        step = self._any("1", "1", "1", "2", "t % 3", "w")
        return do(f"v = {self._any('add', 'add', 'add', 'sub')}({cells}, {at}, {step})")

    def _count(self) -> Steps:
        at = self._any("0", "0", "b", "w & 3", "t % 2")
        steps = when(self._any("", self._condition(), self._condition()), self._atomic("c", at))
        if self.random.random() < 0.3:
            first = self._any("id", "id", "t", "id / 2")
            stride = self._any(self.grid * self.block, self.block, self.block // 2)
            steps = loop("j", first, f"j < {self._any('n', '2 * n')}", f"j + {stride}", steps)
        later = self._any([], [], [], do("add(c, 0, 1)"), do("v = c[0]"), do("c[b] = 1"))
        return [BLOCK, *steps, *later]

    def _count_in_block(self) -> Steps:
        reset = when(f"t < {self._mostly(4, 1)}", do(f"k4[t] = {self._any('0', '0', '2')}"))
        count = when(self._any("", self._condition()), self._atomic("k4", self._any("0", "w & 3")))
        total = self._any([], self._barrier() + do("v = k4[0]"))
        return reset + self._barrier() + count + total + self._barrier()

    def _queue(self) -> Steps:
        take = f"add(c, 0, {self._any(1, 1, 2)})"
        test = self._any("j < n", "j < n", "j <= n")
        if self.random.random() < 0.5:
            work = do(self._any("v = j", "v = max(v, j)"))
            return [BLOCK, *when(self._any("", "t < 2"), loop("j", take, test, take, work))]
        fetch = [*when("t == 0", do(f"u[0] = {take}")), BLOCK, *do("o = u[0]"), BLOCK]
        work = do("v = j") + fetch
        return [
            BLOCK,
            *fetch,
            *loop("j", "o", f"{test} and j < 4", "o", work),
            *do("v = max(v, o)"),
        ]

    def fit(self, reached: list[tuple[int, int, int]]) -> None:
        """Sizes `out` for runs with these `n`, least and greatest `v`: often just too small."""
        if not reached:
            return
        spare_below, spare_above = self._any(
            (0, 0), (0, 0), (0, -1), (0, -1), (-1, 0), (0, 40), (200, 5000)
        )
        self.bias = spare_below - min(least for _, least, _ in reached)
        needed = max(greatest + 1 - self.grows * n for n, _, greatest in reached)
        self.room = max(needed + self.bias + spare_above, 1 - self.grows * self.sizes[0])
        # No launch has a larger buffer.
        self.room = min(self.room, 2**40)

    def size_of_out(self, n: int) -> int:
        return self.room + self.grows * n

    def python(self) -> str:
        body = self.body + when(self.guard, do("out(v)"))
        lines = [line for statement in body for line in statement.python()]
        return (
            "def kernel(out, x, g, c, s, u, k4, a, n, b, t):\n"
            f" id, lane = b * {self.block} + t, t % 32\n"
            + "".join(f" {line}\n" for line in [*lines, "yield None"])
        )

    def cuda(self) -> str:
        body = self.body + when(self.guard, do(f"out[v + {self.bias}] = 1"))
        return (
            f"__global__ void {self.name}(int *out, const int *x, int *g, int *c, int n) {{\n"
            f"  __shared__ int s[{SHARED}], u[{SHARED}], k4[{COUNTERS}];\n"
            "  const int t = threadIdx.x, b = blockIdx.x, id = b * blockDim.x + t, lane = t % 32;\n"
            f"  int v, w, o, p, a[{LOCAL}];\n  unsigned m;\n"
            + "".join(f"  {each.cuda()}\n" for each in body)
            + "}\n"
        )

    def launch(self) -> dict[str, Any]:
        buffers = {
            name: {"shape": [self.lengths[name]], "values": {"min": least, "max": greatest}}
            for name, (least, greatest) in self.values.items()
        }
        return {
            "kernel": self.name,
            "arch": "sm_80",
            "dims": {"n": {"min": self.sizes[0], "max": self.sizes[-1]}},
            "grid": [self.grid],
            "block": [self.block],
            "args": {"out": {"shape": [f"{self.grows:d} * n + {self.room}"]}, **buffers, "n": "n"},
        }
