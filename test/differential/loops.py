"""Random kernels around one loop whose values have no fixed step. Many are an idiom gone wrong."""

from expressions import weighted
from kernels import Kernel, Role


class LoopKernel(Kernel):
    def _prologue(self) -> None:
        self._emit("unsigned sum = 0;")
        self._emit("int t = threadIdx.y * blockDim.x + threadIdx.x;")
        self._emit(f"int g = blockIdx.x * {self.launch.threads} + t;")
        self._terms.tables["ids"] = 2
        self.launch.id_values = range(self.random.choice([-1, 0, 0]), self.random.randint(2, 3))
        loops = [
            (8, self._flattened),
            (5, self._block_jumps),
            (3, self._merge),
            (2, self._search),
            (1, self._halving),
            (2, self._heap),
            (1, self._reciprocal),
        ]
        weighted(self.random, loops)()

    def _statements(self, count: int) -> None:
        """Leaves the sizes of the arrays to the loop."""

    def _access(self) -> None:
        """Likewise."""

    def _mostly(self, usual: str, *others: str) -> str:
        return usual if self.random.random() < 0.8 else self.random.choice(others)

    def _set(self, *statements: str) -> None:
        for statement in statements:
            self._emit(statement + ";", Role.MAY_DECIDE)

    def _touch(self, *indices: str, mask: str = "") -> None:
        for array in "ab":
            test = f"if ({mask}) " if mask else ""
            self._emit(f"{test}sum += {array}[{self.random.choice(indices)}];")

    def _flattened(self) -> None:
        pick, number = self.random.choice, self.random.randint
        length = pick(["1", "2", "3", "5", "19", "n", "n", "(n + 1) / 2", self._mostly("n", "m")])
        step, base = pick([1, 1, 1, 2, 3, -1]), pick([0, 0, 0, 1, -2])
        last = f"{base} + ({length} - 1) * {step}"
        passed = f"j + {step} {'>' if step > 0 else '<'} {last}"
        ends = pick([f"j == {last}", f"j == {last}", passed, self._mostly(passed, "j == 2")])
        turn = pick([f"j = {ends} ? {base} : j + {step}"] * 4 + [f"j = (j + 1) % ({length})"])
        event = f"j == {self._mostly(str(base), last, '1')}"
        updates = [
            f"if ({event}) tile += {pick(['1', '2', 'gridDim.x', '-1', 'n'])}",
            f"row = {event} ? tile * {number(1, 3)} + {pick(['t', '0'])} : row + {number(0, 1)}",
            f"walk += {event} ? {number(-3, 3)} : {number(0, 2)}",
            pick(["behind = tile", "behind = row", "behind = j", f"if (behind == {base}) ++tile"]),
        ]
        self.random.shuffle(updates)
        updates.insert(pick([0, 0, 0, 2, 4]), turn)
        self._set(
            f"int j = {self._mostly(str(base), str(base - step), str(base + step), 'm')}",
            f"int tile = {pick(['0', 'blockIdx.x', '-1'])}, row = {pick(['0', 't'])}",
            f"{pick(['int', 'int', 'short', 'unsigned char'])} walk = 0",
            f"int behind = {number(0, 1)}",
        )
        # A pipeline makes the first steps before its loop.
        self._set(*updates * pick([0, 0, 1, 2]))
        trips = pick([f"{number(1, 3)} * ({length})", f"n * ({length})", "n", "70"])
        places = ["tile", "row", "walk", "behind", "j", f"tile * ({length}) + j", "row - j"]
        self._emit(f"for (int i = 0; i < {trips}; ++i) {{")
        with self._scope("}"):
            early = self.random.random() < 0.5
            self._set(*updates * (not early))
            self._touch(*places, mask=pick(["", "", f"i + 1 < {trips}", event]))
            self._set(*updates * early)

    def _block_jumps(self) -> None:
        pick, number = self.random.choice, self.random.randint
        tiles, size, ahead = pick([1, 2, 3, 4]), number(1, 3), number(0, 2)
        self._set(
            f"int blocks = {pick(['min(n, 2)', '2', 'min(max(m, 0), 2)'])}",
            f"int trips = blocks * {tiles}, at = {self._mostly(f'ids[0] * {tiles * size}', '0')}",
            f"int now = at, soon = {self._mostly('at', '0')}",
        )

        def advance(i: str) -> None:
            block, runs = f"({i}) / {tiles}", f"({i}) + {self._mostly('0', '1', '2')} < trips"
            gap = self._mostly(str((tiles - 1) * size), str(tiles * size), "0")
            jump = f"(next - current) * {tiles * size} - {gap}"
            with self._scope("}"):
                self._set(
                    f"{{ int current = {runs} ? ids[{block}] : 0",
                    f"int next = {runs} && {block} + 1 < blocks ? ids[{block} + 1] : 0",
                    f"at += ({i} + {self._mostly('1', '0', '2')}) % {tiles} == 0 ? {jump} : {size}",
                )

        for i in range(ahead):
            self._set("now = soon, soon = at")
            advance(str(i))
        self._emit(f"for (int i = 0; i < trips + {self._mostly('0', '1', '3')}; ++i) {{")
        with self._scope("}"):
            mask = self._mostly(f"i + {ahead} < trips", "", f"i + {ahead} <= trips")
            self._touch("at", "at", "at + t", "now", "soon", mask=mask)
            self._set("now = soon, soon = at")
            advance(f"i + {ahead}")

    def _decision(self, *places: str) -> str:
        """A test that the terms cannot foresee, or seldom."""
        mixed = " * 3 + ".join(places)
        return self.random.choice(
            [f"ids[(unsigned)({mixed}) % 2] > 0", f"ids[0] < {places[0]}", f"({mixed} + t) % 3 < 1"]
        )

    def _merge(self) -> None:
        pick = self.random.choice
        step, other = pick([1, 1, 2]), pick([1, 1, -1, 3])
        self._set(f"int i = {pick(['0', 't'])}, j = {pick(['0', 'n'])}")
        takes = pick(["", "i < n && ", "j >= n || "]) + self._decision("i", "j")
        self._emit(f"for (int k = 0; k < {pick(['n', '2 * n', '70'])}; ++k) {{")
        with self._scope("}"):
            self._touch("i", "j", f"i * {other} + j * {step}", f"k * {step} - i", "i - j")
            move = f"j += {other}"
            rest = self._mostly(f" else {move}", f" if (k % 2) {move}", f" else if (k) {move}")
            self._set(f"if ({takes}) i += {step};{rest}")

    def _search(self) -> None:
        pick = self.random.choice
        self._set(f"int lo = {pick(['0', '0', '-1'])}, hi = {pick(['n', 'n - 1'])}")
        test = pick(["lo < hi", "lo <= hi", "lo + 1 < hi"])
        self._emit(f"for (int tries = 0; {test} && tries < 70; ++tries) {{")
        with self._scope("}"):
            middle = pick(["(lo + hi) / 2", "lo + (hi - lo) / 2", "(lo + hi + 1) >> 1"])
            self._set(f"int mid = {middle}")
            self._touch("mid")
            up, down = pick(["mid + 1", "mid + 1", "mid"]), pick(["mid", "mid - 1"])
            self._set(f"if ({self._decision('mid')}) lo = {up}; else hi = {down}")
        self._touch("lo", "hi", "0")

    def _halving(self) -> None:
        self._set(f"int first = {self.random.choice(['0', 't'])}, length = n")
        self._emit(
            f"for (int tries = 0; length > {self._mostly('0', '1')} && tries < 70; ++tries) {{"
        )
        with self._scope("}"):
            self._set("int half = length / 2")
            self._touch("first + half", "first + length")
            moves = f"first += half + {self._mostly('1', '0', '2')}, length -= half + 1"
            self._set(f"if ({self._decision('first', 'half')}) {moves}; else length = half")

    def _heap(self) -> None:
        pick = self.random.choice
        root, arity = pick([0, 0, 1]), pick([2, 2, 3])
        test = f"(child = {arity} * at + {1 - root}) {self._mostly('<', '<=')} n"
        self._emit(f"for (int at = {self._mostly(str(root), 't + 1')}, child; {test};) {{")
        with self._scope("}"):
            checked = self._mostly("child + 1 < n && ", "", "child < n && ")
            self._set(f"if ({checked}{self._decision('child')}) ++child")
            self._touch("at", "child")
            self._set("at = child")

    def _reciprocal(self) -> None:
        divisor, bits = self.random.randint(3, 40), self.random.choice([15, 16, 20, 32])
        factor = -(-(1 << bits) // divisor) + int(self._mostly("0", "-1", "1", "40"))
        self._set(f"unsigned x = g * {self.random.choice([1, 4, 13])} + n")
        self._set(f"int row = (unsigned long long)x * {factor} >> {bits}")
        self._touch("row", f"(int)x - row * {divisor}")
