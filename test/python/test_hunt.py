import contextlib
import os
import re
import subprocess
import sys

import pytest
from kcheck import InputError
from kcheck.hunt.campaign import Campaign
from kcheck.hunt.chain import Chain, Choice, Invalid, Step, Tensor
from kcheck.hunt.command import main
from kcheck.hunt.frameworks import FRAMEWORKS
from kcheck.hunt.frameworks.spelling import Settings
from kcheck.hunt.generator import Generator
from kcheck.hunt.log import Log
from kcheck.hunt.operators import calls_of, normalized, tensors_of
from kcheck.hunt.runner import Outcome, Runner
from kcheck.hunt.shrinker import Shrinker

TVM = FRAMEWORKS["tvm"]


def step(operator, **choices):
    return Step(operator, tuple(Choice(name, value, 0) for name, value in choices.items()))


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_chains_are_programs_that_fit_on_a_gpu_and_some_are_huge(name):
    generator = Generator(FRAMEWORKS[name], seed=3)
    largest = []
    for chain in map(generator.chain, range(150)):
        compile(FRAMEWORKS[name].program(chain, Settings()), name, "exec")
        assert normalized(chain) == chain
        tensors = tensors_of(calls_of(chain))
        assert sum(tensor.bytes for tensor in tensors) < 80e9
        largest.append(max(tensor.elements for tensor in tensors))
    assert sum(size >= 2**31 for size in largest) >= 10
    assert sum(size < 2**16 for size in largest) >= 10


def test_a_chain_depends_only_on_its_seed_and_number(capsys):
    arguments = ["tvm", "--print", "--seed", "5", "--first", "7", "--count", "3"]
    other_process = subprocess.run(
        [sys.executable, "-m", "kcheck", "hunt", *arguments],
        env={**os.environ, "PYTHONHASHSEED": "1"},
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    assert main(["tvm", "--print", "--seed", "5", "--count", "10"]) == 0
    assert other_process.startswith("# chain 7\n")
    assert capsys.readouterr().out.endswith(other_process)
    assert Generator(TVM, 5).chain(0) != Generator(TVM, 6).chain(0)


def test_operators_and_modes_can_be_chosen(capsys):
    chosen = ["--operators", "flip,roll", "--modes", "backward", "--without", "roll,dynamic"]
    assert main(["inductor", "--print", "--count", "30", *chosen]) == 0
    text = capsys.readouterr().out
    assert text.count(".backward(") == 30 <= text.count(".flip(")
    assert "roll" not in text and "dynamic" not in text


def test_choices_are_clamped_to_the_tensor_at_hand():
    steps = (step("narrow", axis=3, start=500), step("take", count=4))
    body = FRAMEWORKS["inductor"].body(Chain(Tensor((6, 9), "int8"), steps))
    assert body.lines == ["y = x[:, 8:9]", "y = y.index_select(0, ids)"]
    assert body.inputs["ids"] == Tensor((4,), "int64", range(6))
    with pytest.raises(Invalid):
        calls_of(Chain(Tensor((6, 9), "float32"), (step("max_pool"),)))


def flips_what_is_repeated(chain):
    """A made-up fault, which needs two operators on one axis of at least 5 elements."""
    calls = calls_of(chain)
    return any(
        (first.step.operator, second.step.operator) == ("repeat_interleave", "flip")
        and first.parameters["axis"] == second.parameters["axis"]
        and first.x.shape[first.parameters["axis"]] >= 5
        for first, second in zip(calls, calls[1:], strict=False)
    )


LONG = Chain(
    Tensor((7, 3, 70001), "float16"),
    (
        step("tile", axis=0, count=3),
        step("repeat_interleave", axis=2, count=17),
        step("flip", axis=2),
        step("sum", axis=1),
    ),
    ("dynamic-first",),
)


def test_the_shrinker_keeps_only_what_the_fault_needs():
    shrunk = Shrinker(normalized(LONG), flips_what_is_repeated, 100).finish()
    assert (shrunk.input, shrunk.modes) == (Tensor((5,), "float32"), ())
    assert TVM.body(shrunk).lines == ["y = R.repeat(x, 2, 0)", "y = R.flip(y, 0)"]


def test_the_shrinker_keeps_to_its_budget():
    asked = []
    shrinker = Shrinker(normalized(LONG), lambda c: asked.append(c) or flips_what_is_repeated(c), 9)
    assert flips_what_is_repeated(shrinker.finish())
    assert len(asked) == len(set(asked)) == 9


class MadeUpCompiler:
    def run(self, chain):
        if flips_what_is_repeated(chain):
            return Outcome("refuted", "a read", ["out-of-bounds"], "the report", {"refuted": 1})
        return Outcome("proved", kernels={"proved": 1})


def made_up_trials(jobs):
    generator = Generator(TVM, 2, ["repeat_interleave", "flip", "permute", "add"])
    campaign = Campaign(lambda chain: chain, [MadeUpCompiler() for _ in range(jobs)], 100)
    return list(campaign.trials((number, generator.chain(number)) for number in range(150)))


def test_duplicates_are_folded_alike_for_any_number_of_jobs():
    trials = made_up_trials(1)
    hits = [trial.hit for trial in trials if trial.hit]
    assert len(hits) >= 3 and all(hit is hits[0] for hit in hits)
    assert str(hits[0].form) == "out-of-bounds-repeat_interleave-flip"
    assert made_up_trials(3) == trials


def program_that_checks(index):
    return f"""
import kcheck
session = kcheck.Session()
source = "__global__ void fill(int *out) {{ out[{index}] = 0; }}"
session._verify(kcheck.Launch(source, grid=1, block=4, args=[[4]]))
"""


def test_a_runner_outlives_what_goes_wrong(tmp_path):
    with contextlib.closing(Runner([], str(tmp_path), 60)) as runner:
        outcome = runner.run("import os, signal; os.kill(os.getpid(), signal.SIGABRT)")
        assert (outcome.verdict, outcome.reason) == ("crashed", "the process ended: Aborted")
        assert "line 1 in <module>" in outcome.report
        outcome = runner.run("raise ValueError('no such\\noperator')")
        assert (outcome.verdict, outcome.reason) == ("rejected", "ValueError: no such")
        assert (
            runner.run("import kcheck; session = 0; raise kcheck.KcheckError").verdict == "failed"
        )
        with pytest.raises(InputError, match="no chain can be checked: No module named"):
            runner.run("import kcheck.no_such_framework")
        assert runner.run(program_that_checks("threadIdx.x")).verdict == "proved"
        outcome = runner.run(program_that_checks("threadIdx.x + 1"))
        assert (outcome.verdict, outcome.checks) == ("refuted", ["out-of-bounds"])
    with contextlib.closing(Runner([], str(tmp_path), 0.2)) as runner:
        assert runner.run("import time; time.sleep(600)").reason == "no result within 0.2 s"


def test_a_hit_is_written_as_a_program_that_shows_it(tmp_path, capsys):
    def spell(chain):
        return program_that_checks(f"threadIdx.x + {int(flips_what_is_repeated(chain))}")

    log = Log(tmp_path / "hits", "made-up 1.0", 4, 1)
    with contextlib.closing(Runner([], str(tmp_path), 60)) as runner:
        for trial in Campaign(spell, [runner], 30).trials([(9, normalized(LONG))]):
            log.add(trial)
    log.summarize()
    (path,) = (tmp_path / "hits").iterdir()
    assert path.name == "out-of-bounds-repeat_interleave-flip-4-9.py"
    assert "\n# made-up 1.0, seed 4, chain 9\n" in path.read_text()
    assert "# refuted: fill" in path.read_text()
    exec(path.read_text(), names := {})
    assert names["session"].faults
    assert capsys.readouterr().out.endswith("0 failed; 1 distinct hit\n")
    assert log.exit_status() == 1


def test_a_small_hunt(tmp_path, capsys):
    pytest.importorskip("tinygrad")
    small = ["--operators", "flip,add", "--max-elements", "500", "--count", "3"]
    assert main(["tinygrad", *small, "-j", "2", "-o", str(tmp_path)]) == 0
    assert re.match(r"3 chains, [3-9] kernels: 3 proved, 0 refuted", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tvm", "--operators", "flop"], "'flop' is no operator of tvm; did you mean 'flip'?"),
        (["tvm", "--operators", "split", "--max-elements", "1", "--print"], "no valid chain"),
    ],
)
def test_bad_options_are_named(arguments, message, capsys):
    assert main(arguments) == 2
    assert message in capsys.readouterr().err
