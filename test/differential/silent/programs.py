"""Random kernels whose faults crash nothing, as trees that print as CUDA and run in Python."""

import random
from dataclasses import dataclass, field
from typing import Any

SHARED, ROWS, WIDTH = 4096, 64, 8
STORAGE = 1 << 16
OPENING = """
__device__ void set(unsigned &cell, bool wanted) { if (wanted) cell = 1; }
template <int N> __device__ void set(unsigned (&row)[N], int i) { row[i] = 1; }
__device__ void fetch(unsigned *to, const unsigned *from) {
  const unsigned window = __cvta_generic_to_shared(to);
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(window), "l"(from));
}
"""


@dataclass
class Statement:
    """Expressions are of integers that are not negative, and mean the same in C and in Python."""

    kind: str
    parts: tuple[str, ...] = ()
    body: list["Statement"] = field(default_factory=list)

    def text(self) -> str:
        forms = {
            "put": "s[{}] = id;",
            "get": "sum += s[{}];",
            "tile": "tile[id % 32][{}] = 1;",
            "row": "set(tile[id % 32], {});",
            "cell": "set(tile[id % 32][{}], {});",
            "keep": "own[{}] = id;",
            "recall": "sum += own[{}];",
            "copy": "fetch(s + {}, x + {});",
            "commit": 'asm volatile("cp.async.commit_group;");',
            "wait": 'asm volatile("cp.async.wait_group {};");',
            "out": "out[{}] = sum * 256 + id;",
            "block": "__syncthreads();",
            "warp": "__syncwarp(~0u >> (32 - {0}) << t % 32 / {0} * {0});",
            "break": "if ({}) break;",
            "return": "if ({}) return;",
            "if": "if ({})",
            "for": "for (int {0} = {1}; {0} < {2}; {0} += {3})",
            "bytes": "for (unsigned char c = {}; c {} {}; c += {}) sum += x[0];",
        }
        body = " ".join(inner.text() for inner in self.body)
        return forms[self.kind].format(*self.parts) + (f" {{ {body} }}" if self.body else "")


BLOCK, COMMIT = Statement("block"), Statement("commit")


class Program:
    """Each choice is most often the one that makes the kernel right."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self.name = f"k{seed}"
        self.block = self._random.choice([4, 8, 32, 64])
        self.rows = self._random.randint(1, 3)
        least = self._random.randint(1, 2 * self.block)
        self.sizes = range(least, least + self._random.choice([1, 1, 3]))
        self.pitch = self._random.choice(["n", "n", "(n + 3)", "160"])
        self.offset = self._random.choice([0, 0, 5])
        self.grid, stores = self._random.choice([self._flat, self._by_rows, self._unrolled])()
        self.lanes = self._random.choice([32, 32, 32, 16, 4])
        shared = self._pipeline() if self._random.random() < 0.25 else self._exchange()
        self.body = [*shared, *self._extras(), *stores]

    def _mostly(self, right: Any, *wrong: Any) -> Any:
        return right if self._random.random() < 0.88 else self._random.choice(wrong)

    def _store(self, flat: str) -> Statement:
        pitch = self._mostly(self.pitch, "n", "(n + 1)")
        return Statement("out", (f"({flat}) / n * {pitch} + ({flat}) % n",))

    def _total(self) -> str:
        return f"{self.rows} * n" + self._mostly("", " + 1", " / 2", " - 1")

    def _flat(self) -> tuple[str, list[Statement]]:
        if self._random.random() < 0.5:
            grid = f"({self.rows} * n + {self._mostly(self.block - 1, 0)}) / {self.block}"
            guard = self._mostly(f"id < {self._total()}", f"id < {self._total()} and id % 7 != 3")
            return grid, [Statement("if", (guard,), [self._store("id")])]
        blocks = self._random.randint(1, 3)
        step = self._mostly(blocks * self.block, self.block, blocks * self.block + 1)
        body = [*self._mostly([], [Statement("break", ("i % 11 == 9",))]), self._store("i")]
        return str(blocks), [Statement("for", ("i", "id", self._total(), str(step)), body)]

    def _by_rows(self) -> tuple[str, list[Statement]]:
        column = self._mostly(self._random.choice(["i", "n - 1 - i"]), "i / 2", "i + 1")
        body = [Statement("out", (f"b * {self._mostly(self.pitch, 'n', '1')} + {column}",))]
        body += self._mostly([], [Statement("return", ("i == 2",))])
        step = self._mostly(self.block, 2 * self.block, self.block - 1)
        return str(self.rows), [Statement("for", ("i", "t", "n", str(step)), body)]

    def _unrolled(self) -> tuple[str, list[Statement]]:
        first, step = self._random.choice(
            [("id * 2", 1), (f"b * 2 * {self.block} + t", self.block)]
        )
        places = [first, f"{first} + {self._mostly(step, 2 * step, 0)}"]
        stores = [Statement("if", (f"{at} < {self._total()}",), [self._store(at)]) for at in places]
        return f"({self.rows} * n + {2 * self.block - 1}) / {2 * self.block}", stores

    def _exchange(self) -> list[Statement]:
        size = self.block
        barrier = self._random.choice([BLOCK, BLOCK, Statement("warp", (str(self.lanes),))])
        place = self._random.choice(
            ["t", f"{size - 1} - t", "t ^ 1", f"t % 2 * {size // 2} + t / 2"]
        )
        fill = [Statement("put", (self._mostly(place, "t / 2", "t + 1", "2 * t"),))]
        if self._random.random() < 0.3:
            size *= 3
            step = str(self._mostly(self.block, self.block + 1, 1))
            body = [*self._mostly([], [Statement("break", ("j == 5",))]), Statement("put", ("j",))]
            fill = [Statement("for", ("j", "t", str(size), step), body)]
        fill = self._mostly(
            fill, [Statement("if", (self._random.choice(["t < n", "t != 2"]),), fill)]
        )
        place = self._random.choice(["t", "t ^ 3", "0", f"(t + 1) % {size}", f"{size - 1} - t"])
        use = [Statement("get", (self._mostly(place, "t + 1", "n"),))]
        if self._random.random() < 0.3:
            use = [
                Statement(
                    "for",
                    ("j", "0", str(self._mostly(size, size + 1)), "1"),
                    [Statement("get", ("j",))],
                )
            ]
        steps = [*fill, *self._mostly([barrier], []), *use]
        if self._random.random() < 0.4:
            again = [*steps, *self._mostly([barrier], [])]
            return [Statement("for", ("r", "0", self._random.choice(["2", "n % 3"]), "1"), again)]
        return steps

    def _pipeline(self) -> list[Statement]:
        stages = self._random.choice([2, 3])
        ahead, tiles = stages - 1, self._random.choice(["5", "(n % 4 + 3)"])

        def copy(tile: str) -> Statement:
            return Statement(
                "copy", (f"({tile}) % {stages} * {self.block} + t", f"({tile}) * {self.block} + t")
            )

        def wait(pending: int) -> list[Statement]:
            plain = Statement("wait", (str(self._mostly(pending, pending + 1, 0)),))
            return self._mostly([plain], [], [Statement("if", ("t < 2",), [plain])])

        def use(tile: str) -> list[Statement]:
            stage = self._mostly(tile, f"{tile} + 1")
            place = self._random.choice(["t", "t ^ 1", f"{self.block - 1} - t"])
            get = Statement("get", (f"({stage}) % {stages} * {self.block} + ({place})",))
            return [*self._mostly([BLOCK], []), get]

        def refill() -> list[Statement]:
            test, late = (f"k + {ahead} < {tiles}",), copy(f"k + {ahead}")
            padded = [Statement("if", test, [late]), COMMIT]
            return self._mostly(padded, [Statement("if", test, [late, COMMIT])])

        steps = [Statement("for", ("k", "0", str(ahead), "1"), [copy("k"), COMMIT])]
        form, rounds, rest = self._random.randrange(4), tiles, []
        if form == 0:
            body = [*wait(ahead - 1), *use("k"), *refill()]
        elif form == 1:
            body = [*refill(), *wait(ahead), *use("k"), *self._mostly([BLOCK], [])]
        elif form == 2:
            steps += wait(ahead - 1)
            body = [*use("k"), *refill(), *wait(ahead - 1)]
        else:
            rounds = f"{tiles} - {ahead}"
            body = [*self._mostly([BLOCK], []), copy(f"k + {ahead}"), COMMIT, *wait(ahead)]
            body += use("k")
            for left in range(ahead, 0, -1):
                rest += [*wait(left - 1), *use(f"{tiles} - {left}")]
        steps += [Statement("for", ("k", "0", rounds, "1"), body), *rest]
        if self._random.random() < 0.25:
            again = [*steps, *wait(0), *self._mostly([BLOCK], [])]
            return [Statement("for", ("r", "0", self._random.choice(["2", "n % 3"]), "1"), again)]
        return steps

    def _extras(self) -> list[Statement]:
        extras = []
        if self._random.random() < 0.3:
            column = self._mostly(f"t % {WIDTH}", "n % 9", "t % 9")
            wanted = self._mostly(f"t % 9 < {WIDTH}", "t > 3", "n % 2")
            forms = [("tile", (column,)), ("row", (column,)), ("cell", ("t % 9", wanted))]
            extras.append(Statement(*self._random.choice(forms)))
        if self._random.random() < 0.2:
            kept = self._mostly("4", "3", "t % 5", "n % 5")
            place = self._random.choice(["t % 4", "n % 4", "3"])
            extras.append(Statement("for", ("j", "0", kept, "1"), [Statement("keep", ("j",))]))
            extras.append(Statement("recall", (place,)))
        if self._random.random() < 0.3:
            test = self._random.choice(["<", "<", "!="])
            limit = self._random.choice(["n", "200", "254", "255", "n + 200"])
            step = self._random.choice(["1", "1", "2", "3", "n % 4"])
            extras.append(Statement("bytes", (self._random.choice(["0", "t"]), test, limit, step)))
        return extras

    def text(self) -> str:
        return (
            f"__global__ void {self.name}(unsigned *out, const unsigned *x, int n) {{\n"
            f"  __shared__ unsigned s[{SHARED}], tile[{ROWS}][{WIDTH}];\n"
            "  const int t = threadIdx.x, b = blockIdx.x, id = b * blockDim.x + t;\n"
            "  unsigned sum = 0, own[4];\n"
            + "".join(f"  {each.text()}\n" for each in self.body)
            + "}\n"
        )

    def launch(self) -> dict[str, Any]:
        out = {"shape": [self.rows, "n"], "strides": [self.pitch, 1], "offset": self.offset}
        return {
            "kernel": self.name,
            "arch": "sm_80",
            "dims": {"n": {"min": self.sizes[0], "max": self.sizes[-1]}},
            "grid": [self.grid.replace("/", "//")],
            "block": [self.block],
            "args": {
                "out": {**out, "bytes": 4 * STORAGE, "role": "output"},
                "x": {"shape": [SHARED]},
                "n": "n",
            },
        }
