"""Random kernels. Each is a function of its seed alone."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum
from random import Random

from expressions import LARGE, WORDS, Expressions, weighted
from launches import Array, random_launch

ELEMENT_BYTES = {"signed char": 1, "short": 2, "int": 4, "long long": 8}


class Role(Enum):
    """Whether an overflow or a zero divisor on a line is a fault."""

    # The line's arithmetic is an address, or the guard of an access.
    DECIDES = 1
    # It sets a variable, which may or may not come to decide an access.
    MAY_DECIDE = 2
    # It computes what is stored.
    PAYLOAD = 3


class Kernel:
    def __init__(self, seed: int) -> None:
        self.name = f"k{seed}"
        self.random = random = Random(seed)
        self.launch = random_launch(random)
        self.lines: list[tuple[str, Role]] = []
        self._terms = Expressions(random, ["m", "n", "threadIdx.x", "blockIdx.x", "t", "g"])
        self._variables: list[str] = []
        self._pointers = ["a", "a", "b"]
        self._depth = self._loops = self._fresh = 0
        self._header()
        with self._scope("}"):
            self._prologue()
            self._statements(random.randint(0, 2))
            self._access()

    def text(self) -> str:
        sizes = {f"@{array.name}@": str(array.base) for array in self.launch.arrays}
        text = "".join(line + "\n" for line, _ in self.lines)
        for placeholder, size in sizes.items():
            text = text.replace(placeholder, size)
        return text

    def _emit(self, line: str, role: Role = Role.DECIDES) -> None:
        self.lines.append(("  " * self._depth + line, role))

    def _new_name(self, prefix: str) -> str:
        self._fresh += 1
        return f"{prefix}{self._fresh}"

    @contextmanager
    def _scope(self, end: str) -> Iterator[None]:
        scoped = (self._terms.names, self._variables, self._pointers)
        lengths = [len(names) for names in scoped]
        self._depth += 1
        yield
        self._depth -= 1
        for names, length in zip(scoped, lengths, strict=True):
            del names[length:]
        self._emit(end)

    def _header(self) -> None:
        second, index = self.random.choices(list(ELEMENT_BYTES), k=2)
        self.launch.arrays += [
            Array("a", 4, "buffer"),
            Array("b", ELEMENT_BYTES[second], "buffer"),
            Array("ids", ELEMENT_BYTES[index], "buffer", 2, fitted=False),
        ]
        if self.random.random() < 0.35:
            self._terms.tables["ids"] = 2
        else:
            self.launch.id_values = range(1)
        self._emit(f"KERNEL {self.name}(int *a, {second} *b, const {index} *ids, int n, int m) {{")

    def _array(self, macro: str, name: str, length: int = 0) -> None:
        self._emit(f"{macro}({name}, @{name}@, {len(self.launch.arrays)});")
        self.launch.arrays.append(Array(name, 4, macro.lower(), length, fitted=not length))

    def _prologue(self) -> None:
        random, terms, threads = self.random, self._terms, self.launch.threads
        self._emit("unsigned sum = 0;")
        self._emit("int t = threadIdx.y * blockDim.x + threadIdx.x;")
        self._emit(f"{random.choice(WORDS)} g = blockIdx.x * {threads} + t;")
        for macro, name in (("SHARED", "s"), ("DYNAMIC", "d"), ("LOCAL", "l")):
            if random.random() < 0.1:
                self._array(macro, name)
                self._pointers.append(name)
        if random.random() < 0.15:
            # kcheck takes short arrays out of memory, and follows the stores to long ones.
            length = random.choice([3, 3, 70])
            self._array("LOCAL", "own", length)
            if length == 3:
                for i in range(length):
                    self._emit(f"own[{i}] = {terms.value(1)};", Role.MAY_DECIDE)
            else:
                self._emit(f"__builtin_memset(own, 0, {4 * length});")
            terms.tables["own"] = 3
        while threads == 32 and random.random() < 0.6:
            if random.random() < 0.3:
                self._counted_loop()
            self._shuffle()
        if 1 < threads < 32 and random.random() < 0.35:
            self._array("SHARED", "common", threads)
            self._emit(f"common[t] = {terms.value(1)};", Role.MAY_DECIDE)
            self._barrier()
            terms.tables["common"] = threads
            self._statements(1)

    def _shuffle(self) -> None:
        random = self.random
        mode = random.choice(["", "_up", "_down", "_xor"])
        lane = random.choice([random.randint(1, 17), "t / 2"])
        width = random.choice([32, 32, 16, 4])
        call = f"__shfl{mode}_sync(~0u, (int){self._terms.value(1)}, {lane}, {width})"
        name = self._new_name("w")
        self._emit(f"int {name} = {call};", Role.MAY_DECIDE)
        self._terms.names += [name] * 2
        self.launch.takes_turns = True

    def _barrier(self, chance: float = 1) -> None:
        if self.random.random() < chance:
            self._emit("__syncthreads();")
            self.launch.takes_turns = True

    def _exchange(self) -> None:
        """Stores indices for other threads, nearly always between barriers."""
        random, threads = self.random, self.launch.threads
        value = Expressions(random, self._terms.names).value(1)
        places = ["t", "t", f"{threads - 1} - t", f"(t + 1) % {threads}"]
        place = random.choice(places)
        if random.random() < 0.4:
            # It passes on what a thread has stored before.
            seen = self._declaration(f"common[{random.choice(places)}]", "int")
            value = random.choice([seen, f"{seen} + 1", f"{seen} > m ? {seen} : {value}"])
        test = random.choice(["", "", "", "if (t == 0) ", "if (t % 2) ", "if (t < m) "])
        self._barrier(0.8)
        self._emit(f"{test}common[{place}] = {value};", Role.MAY_DECIDE)
        self._barrier(0.9)

    def _uniform_control(self) -> None:
        terms = Expressions(self.random, ["blockIdx.x", "m", "n"])
        if self.random.random() < 0.5:
            self._emit(f"if ({terms.condition(1)}) {{")
            with self._scope("}"):
                self._body()
        else:
            i = self._new_name("i")
            limit = terms.reduced(terms.value(1))
            self._loop(f"for (int {i} = 0; {i} < {limit}; ++{i}) {{", name=i)

    def _statements(self, count: int) -> None:
        nests = 0.45 ** (self._depth - 1) * (self._depth < 4)
        cooperates = "common" in self._terms.tables
        choices: list[tuple[float, Callable[[], object]]] = [
            (14 * cooperates, self._exchange),
            (2 * cooperates, self._barrier),
            (14 * cooperates * nests, self._uniform_control),
            (2, self._access),
            (3, self._declaration),
            (3 * bool(self._variables), self._assignment),
            (2 * ("own" in self._terms.tables), self._table_update),
            (0.7, self._pointer),
            (0.3, self._payload),
            (0.1, self._assertion),
            (1 + 2 * bool(self._loops), self._early_exit),
            (2.5 * nests, self._branch),
            (0.4 * nests, self._switch),
            (4 * nests, self._counted_loop),
            (1 * nests, self._pointer_walk),
            (1 * nests, self._pipeline),
            (0.4 * nests, self._bisection),
        ]
        for _ in range(count):
            weighted(self.random, choices)()

    def _body(self) -> None:
        """Starts with an access, so that whatever leads here guards one."""
        self._access()
        self._statements(self.random.choice([0, 0, 1, 1, 2]))

    def _access(self) -> None:
        pointer, index = self.random.choice(self._pointers), self._terms.index()
        wide = float(pointer in ("a", "s", "d", "l"))
        forms = [
            (8, f"{pointer}[{index}] = sum;"),
            (6, f"sum += {pointer}[{index}];"),
            (0.5 * (pointer in ("a", "s")), f"atomicAdd({pointer} + {index}, 1);"),
            (1.5 * wide, f"sum += first(((int4 *){pointer})[{index}]);"),
            (
                0.7 * wide,
                f"sum += first(*(int2 *)({pointer} + {index} * {self._terms.number(2, 4)}));",
            ),
            (0.5, f"((char *){pointer})[{index}] = 1;"),
        ]
        self._emit(weighted(self.random, forms))

    def _declaration(self, start: str = "", integer_type: str = "") -> str:
        name, terms = self._new_name("v"), self._terms
        start = start or terms.value(self.random.randint(0, 2))
        self._emit(f"{integer_type or terms.integer_type()} {name} = {start};", Role.MAY_DECIDE)
        terms.names.append(name)
        self._variables.append(name)
        return name

    def _assignment(self) -> None:
        name = self.random.choice(self._variables)
        operator = self.random.choice(["=", "+=", "+=", "-=", "^="])
        value = self.random.choice([self._terms.number(1, 3), self._terms.value(1)])
        test = f"if ({self._terms.condition(1)}) " if self.random.random() < 0.4 else ""
        self._emit(f"{test}{name} {operator} {value};", Role.MAY_DECIDE)

    def _table_update(self) -> None:
        place = f"own[(unsigned){self._terms.name()} % 3]"
        self._emit(
            f"{place} {self.random.choice(['=', '+='])} {self._terms.value(1)};", Role.MAY_DECIDE
        )

    def _pointer(self) -> None:
        name, terms = self._new_name("p"), self._terms
        one, other = self.random.choices([p for p in self._pointers if p != "b"], k=2)
        forms = [
            f"{one} + {terms.value(1)}",
            f"{terms.condition(1)} ? {one} + {terms.leaf()} : {other}",
            f"(int *)((unsigned long long){one} + 4 * (long long){terms.value(1)})",
        ]
        self._emit(f"int *{name} = {self.random.choice(forms)};", Role.MAY_DECIDE)
        self._pointers += [name] * 3

    def _payload(self) -> None:
        self._emit(f"sum += {self._terms.name()} * {self.random.choice(LARGE)};", Role.PAYLOAD)

    def _assertion(self) -> None:
        self._emit(f"assert({self._terms.value(1)} != {self._terms.number(5, 40)});")

    def _early_exit(self) -> None:
        jump = self.random.choice(["return"] + ["break", "break", "continue"] * bool(self._loops))
        self._emit(f"if ({self._terms.condition(1)}) {jump};", Role.MAY_DECIDE)
        self._access()

    def _branch(self) -> None:
        self._emit(f"if ({self._terms.condition(2)}) {{")
        has_else = self.random.random() < 0.3
        with self._scope("} else {" if has_else else "}"):
            self._body()
        if has_else:
            with self._scope("}"):
                self._body()

    def _switch(self) -> None:
        self._emit(f"switch ({self._terms.value(2)}) {{")
        for label in [f"case {case}" for case in self.random.sample(range(5), 2)] + ["default"]:
            self._emit(f"{label}: {{")
            with self._scope(self.random.choice(["}", "} break;"])):
                self._body()
        self._emit("}")

    def _loop(self, start: str, end: str = "}", name: str = "", last: str = "") -> None:
        self._emit(start)
        self._loops += 1
        with self._scope(end):
            self._terms.names += [name] * 2 if name else []
            self._body()
            if last:
                self._emit(last, Role.MAY_DECIDE)
        self._loops -= 1

    def _counted_loop(self) -> None:
        random, terms = self.random, self._terms
        if random.random() < 0.4:
            self._declaration()
        low = random.choice(["0", "0", "t", "g", terms.reduced(terms.value(1))])
        high = random.choice(["n", "n", terms.number(), terms.reduced(terms.value(1))])
        step = random.choice(["1", "1", "2", "3", "blockDim.x", "gridDim.x * blockDim.x", "n"])
        i = self._new_name("i")
        start, test, update = weighted(
            random,
            [
                (8, (low, f"{i} < {high}", f"{i} += {step}")),
                (2, (low, f"{i} <= {high}", f"++{i}")),
                (2, (high, f"{i} {random.choice(['>', '>='])} {low}", f"--{i}")),
                (1, ("0", f"{i} != {high}", f"++{i}")),
                (1, ("1", f"{i} < {high}", f"{i} *= 2")),
                (1, (high, f"{i} > 0", f"{i} >>= 1")),
            ],
        )
        declaration = f"{terms.integer_type()} {i} = {start}"
        if random.random() < 0.7:
            self._loop(f"for ({declaration}; {test}; {update}) {{", name=i)
            return
        # The counter outlives the loop.
        self._emit(declaration + ";", Role.MAY_DECIDE)
        terms.names.append(i)
        if random.random() < 0.6:
            self._loop(f"for (; {test}; {update}) {{")
        else:
            self._loop("do {", f"}} while (({update}), {test});")

    def _pipeline(self) -> None:
        """Carries a stage index, and a place and a mask that are computed two rounds ahead."""
        random, terms = self.random, self._terms
        i, now, ahead, mask, stage = (self._new_name(p) for p in ("i", "v", "v", "ok", "stage"))
        start, step = terms.leaf(), random.randint(1, 3)
        first, second = (
            random.choice([f"{start} + {k * step}"] * 3 + [terms.value(1)]) for k in (0, 1)
        )
        self._emit(f"int {now} = {first}, {ahead} = {second};", Role.MAY_DECIDE)
        self._emit(f"bool {mask} = {random.choice([f'{now} < n', 'true'])};", Role.MAY_DECIDE)
        self._emit(f"int {stage} = {random.randint(-1, 2)};")
        terms.names += [now, now, stage]
        updates = [
            f"{now} = {ahead}",
            f"{mask} = {random.choice([f'{now} < n', f'{mask} && {terms.condition(1)}'])}",
            f"{ahead} = {start} + ({i} + 2) * {step}",
            f"{stage} = {stage} + 1 > {random.randint(1, 3)} ? 0 : {stage} + 1",
        ]
        self._emit(f"for (int {i} = 0; {i} < {terms.reduced(terms.value(1))}; ++{i}) {{")
        with self._scope("}"):
            self._emit(f"if ({mask}) {{")
            with self._scope("}"):
                self._body()
            self._emit(", ".join(updates) + ";", Role.MAY_DECIDE)

    def _pointer_walk(self) -> None:
        random, terms = self.random, self._terms
        name = self._new_name("p")
        base = random.choice([p for p in self._pointers if p != "b"])
        low, high = f"{base} + {random.choice(['0', 't', 'g'])}", f"{base} + {terms.leaf()}"
        header = random.choice(
            [
                f"{low}; {name} < {high}; {name} += {terms.number(1, 3)}",
                f"{high}; {name} > {low}; --{name}",
                f"{base}; {name} != {base} + n; ++{name}",
            ]
        )
        self._pointers += [name] * 6
        self._loop(f"for (int *{name} = {header}) {{")
        del self._pointers[-6:]

    def _bisection(self) -> None:
        low, high, middle = (self._new_name(prefix) for prefix in ("lo", "hi", "mid"))
        self._emit(f"int {low} = 0, {high} = n, {middle};")
        self._terms.names += [low, high]
        goes_up = f"{self._terms.value(1)} > {middle}"
        test = f"{middle} = ({low} + {high}) / 2, {low} < {high} && tries < 9"
        self._loop(
            f"for (int tries = 0; {test}; ++tries) {{",
            name=middle,
            last=f"if ({goes_up}) {low} = {middle} + 1; else {high} = {middle};",
        )
