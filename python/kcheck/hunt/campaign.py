"""A hunt: generates chains, runs them side by side, and shrinks and folds what they hit."""

import collections
import queue
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol

from kcheck.hunt.chain import Chain
from kcheck.hunt.operators import calls_of, tensors_of
from kcheck.hunt.runner import Outcome
from kcheck.hunt.shrinker import Shrinker

_INCIDENTAL = {"double", "contiguous"}


class Runs(Protocol):
    def run(self, program: str) -> Outcome: ...


@dataclass(frozen=True)
class Form:
    """What the duplicates of one fault have in common, once they are shrunk."""

    check: str
    operators: tuple[str, ...]
    modes: tuple[str, ...]
    is_huge: bool

    @staticmethod
    def of(chain: Chain, check: str) -> "Form":
        names = [step.operator for step in chain.steps]
        operators = [name for name in names if name not in _INCIDENTAL] or names[:1]
        largest = max(tensor.elements for tensor in tensors_of(calls_of(chain)))
        return Form(check, tuple(operators), chain.modes, largest >= 2**30)

    def __str__(self) -> str:
        return "-".join([self.check, *self.operators, *self.modes, *["huge"] * self.is_huge])


@dataclass
class Hit:
    form: Form
    program: str
    outcome: Outcome
    numbers: list[int]
    """Of the chains that led to it."""


@dataclass(frozen=True)
class Trial:
    number: int
    program: str
    outcome: Outcome
    hit: Hit | None = None


class _Suspect:
    """A refuted chain, on its way to a hit."""

    def __init__(self, campaign: "Campaign", chain: Chain, outcome: Outcome) -> None:
        self._campaign, self.outcome, self.check = campaign, outcome, outcome.checks[0]
        self.shrinker = Shrinker(chain, self._still_fails, campaign.budget)

    def form(self) -> Form:
        return Form.of(self.shrinker.chain, self.check)

    def _still_fails(self, chain: Chain) -> bool:
        outcome = self._campaign.run(chain)
        if self.check in outcome.checks:
            self.outcome = outcome
        return self.check in outcome.checks


class Campaign:
    """Hits are folded in the order of the chains, so the number of runners changes nothing."""

    def __init__(self, spell: Callable[[Chain], str], runners: list[Runs], budget: int) -> None:
        self._spell, self._jobs, self.budget = spell, len(runners), budget
        self._idle: queue.SimpleQueue[Runs] = queue.SimpleQueue()
        for runner in runners:
            self._idle.put(runner)
        self._hits: dict[Form, Hit] = {}
        self._is_over = False

    def run(self, chain: Chain) -> Outcome:
        program = self._spell(chain)
        runner = self._idle.get()
        try:
            return Outcome("failed", "interrupted") if self._is_over else runner.run(program)
        finally:
            self._idle.put(runner)

    def trials(self, chains: Iterable[tuple[int, Chain]]) -> Generator[Trial, None, None]:
        pending: collections.deque[tuple[int, Chain, Future[tuple[Outcome, _Suspect | None]]]]
        pending = collections.deque()
        threads = ThreadPoolExecutor(self._jobs)
        try:
            for number, chain in chains:
                pending.append((number, chain, threads.submit(self._examine, chain)))
                if len(pending) > 8 * (self._jobs - 1):
                    yield self._trial(*pending.popleft())
            while pending:
                yield self._trial(*pending.popleft())
        finally:
            self._is_over = True
            threads.shutdown(wait=False, cancel_futures=True)

    def _examine(self, chain: Chain) -> tuple[Outcome, _Suspect | None]:
        outcome = self.run(chain)
        if outcome.verdict != "refuted":
            return outcome, None
        suspect = _Suspect(self, chain, outcome)
        suspect.shrinker.drop_steps()
        return outcome, suspect

    def _trial(
        self, number: int, chain: Chain, examined: Future[tuple[Outcome, _Suspect | None]]
    ) -> Trial:
        outcome, suspect = examined.result()
        hit = self._hit_for(suspect) if suspect else None
        if hit:
            hit.numbers.append(number)
        return Trial(number, self._spell(chain), outcome, hit)

    def _hit_for(self, suspect: _Suspect) -> Hit:
        rough = suspect.form()
        if rough not in self._hits:
            program = self._spell(suspect.shrinker.finish())
            hit = Hit(suspect.form(), program, suspect.outcome, [])
            self._hits[rough] = self._hits.setdefault(hit.form, hit)
        return self._hits[rough]
