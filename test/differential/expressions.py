"""Random integer expressions, as text that means the same in CUDA and in host C++."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import TypeVar

T = TypeVar("T")

WORDS = ["int"] * 5 + ["unsigned", "unsigned", "long long", "long long", "unsigned long long"]
NARROW = ["short", "unsigned short", "signed char", "unsigned char"]
LARGE = ["127", "255", "32767", "65536", "40503", "268435456", "715827883", "2147483640"]
LARGE += ["2654435761u", "4294967295u", "4294967296LL", "0x9E3779B97F4A7C15ULL", "(1LL << 61)"]


def weighted(random: Random, choices: list[tuple[float, T]]) -> T:
    return random.choices([choice for _, choice in choices], [weight for weight, _ in choices])[0]


@dataclass
class Expressions:
    random: Random
    # The integers in scope; later ones are picked more often.
    names: list[str]
    # The arrays that hold indices, with their lengths.
    tables: dict[str, int] = field(default_factory=dict)

    def one_of(self, *choices: tuple[float, Callable[[], str]]) -> str:
        return weighted(self.random, list(choices))()

    def number(self, least: int = 1, most: int = 8) -> str:
        suffix = weighted(self.random, [(20, ""), (1, "u"), (1, "LL")])
        return f"{self.random.randint(least, most)}{suffix}"

    def name(self) -> str:
        return self.random.choice(self.names + self.names[-2:] * 2)

    def integer_type(self) -> str:
        return self.random.choice(WORDS * 2 + NARROW)

    def table_element(self) -> str:
        table, length = self.random.choice(list(self.tables.items()))
        reach = length + (self.random.random() < 0.02)
        if self.random.random() < 0.3:
            return f"{table}[{self.random.randrange(reach)}]"
        return f"{table}[(unsigned){self.name()} % {reach}]"

    def leaf(self) -> str:
        return self.one_of((8, self.name), (1.5 * bool(self.tables), self.table_element))

    def divisor(self) -> str:
        return self.one_of(
            (12, lambda: self.number(2)),
            (1, lambda: f"-{self.random.randint(1, 5)}"),
            (3, lambda: "n"),
            (2, lambda: f"({self.leaf()} | 1)"),
            (0.5, self.leaf),
        )

    def shift_amount(self) -> str:
        return self.one_of((3, lambda: self.number(1, 3)), (1, lambda: f"({self.leaf()} & 3)"))

    def value(self, depth: int) -> str:
        """Usually small, and of either sign."""
        if depth <= 0:
            return self.leaf()
        pick = self.random.choice

        def first() -> str:
            return self.value(depth - 1)

        def second() -> str:
            return self.number() if self.random.random() < 0.4 else self.value(depth - 2)

        def extremum() -> str:
            word = pick(WORDS)
            return f"{pick(['min', 'max'])}(({word}){first()}, ({word}){second()})"

        return self.one_of(
            (6, lambda: f"({first()} + {second()})"),
            (3, lambda: f"({first()} - {second()})"),
            (3, lambda: f"({first()} * {pick([self.number(2, 4), 'n', self.leaf()])})"),
            (4, lambda: f"({first()} {pick('/%')} {self.divisor()})"),
            (2, lambda: f"({first()} {pick('&&|^')} {second()})"),
            (1, lambda: f"SHL({first()}, {self.shift_amount()})"),
            (1, lambda: f"({first()} >> {self.shift_amount()})"),
            (2, lambda: f"({self.integer_type()}){first()}"),
            (2, lambda: f"({self.condition(depth - 1)} ? {first()} : {second()})"),
            (0.4, lambda: f"({self.condition(depth - 1)})"),
            (0.4, lambda: f"({pick('-~')}{first()})"),
            (1.5, extremum),
            (0.4, lambda: f"(int)((short){first()} * {pick(['0.5f', '0.3f', '1.7f', '0.1'])})"),
            (1, lambda: self.reduced(f"({first()} {pick('*+-')} {pick(LARGE)})")),
        )

    def reduced(self, value: str) -> str:
        """Brings any value into a short range."""
        limit = self.number(2, 12)
        return self.one_of(
            (3, lambda: f"({value} % {limit})"),
            (2, lambda: f"((unsigned){value} % {limit})"),
            (1, lambda: f"(({value} % n + n) % n)"),
            (3, lambda: f"({value} & {self.random.choice([3, 6, 7, 12, 15, 31])})"),
            (1, lambda: f"((unsigned){value} >> {self.random.randint(26, 30)})"),
            (1, lambda: f"({self.random.choice(NARROW[2:])}){value}"),
            (2, lambda: f"min(max((int){value}, 0), (int){self.random.choice([limit, 'n'])})"),
        )

    def index(self) -> str:
        value = self.value(self.random.choice([0, 1, 1, 2, 2, 3]))
        return self.reduced(value) if self.random.random() < 0.25 else value

    def condition(self, depth: int) -> str:
        def comparison() -> str:
            relation = self.random.choice(["<", "<", "<", "<=", ">", ">=", "==", "!="])
            other = self.random.choice([self.number(0), "n", self.value(depth - 1)])
            return f"{self.value(depth)} {relation} {other}"

        if depth > 0 and self.random.random() < 0.25:
            return f"({comparison()} {self.random.choice(['&&', '||'])} {comparison()})"
        return comparison()
