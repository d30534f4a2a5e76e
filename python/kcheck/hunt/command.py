"""The command line of `kcheck hunt`."""

import argparse
import contextlib
import difflib
import importlib.metadata
import importlib.util
import itertools
import math
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from kcheck._check import check
from kcheck._errors import InputError, KcheckError
from kcheck._worker import Worker
from kcheck.hunt.campaign import Campaign
from kcheck.hunt.chain import MOST_ELEMENTS, Chain
from kcheck.hunt.frameworks import FRAMEWORKS
from kcheck.hunt.frameworks.spelling import Framework, Settings
from kcheck.hunt.generator import Generator
from kcheck.hunt.log import Log
from kcheck.hunt.runner import Runner


def _at_least(least: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"it must be at least {least}")
        return int(text)

    return integer


def _positive(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError("it must be a positive number")


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "kcheck hunt",
        description="Checks the kernels that a compiler makes of random chains of operators, "
        "and shrinks each fault to a short program. No GPU is needed.",
    )
    add = parser.add_argument
    count: dict[str, Any] = {"type": _at_least(1), "metavar": "N"}
    seconds: dict[str, Any] = {"type": _positive, "metavar": "SECONDS"}
    add("framework", choices=FRAMEWORKS)
    add("--seed", type=int, default=0, metavar="N", help="the same seed gives the same chains")
    add("--count", **count, help="how many chains; 100 unless --minutes is given")
    add("--minutes", type=_positive, metavar="N", help="start no chain after this time")
    add("--first", type=_at_least(0), default=0, metavar="N", help="the first chain's number")
    add("-j", "--jobs", **count, default=1, help="how many processes compile")
    add("-o", "--output", type=Path, default=Path("hits"), metavar="DIR", help="default: hits")
    add("--operators", type=_names, default=[], metavar="A,B", help="use only these")
    add("--modes", type=_names, default=[], metavar="A,B", help="give every chain these")
    add("--without", type=_names, default=[], metavar="A,B", help="leave out operators or modes")
    add("--length", **count, default=6, help="the most operators in a chain; default: 6")
    add("--max-elements", **count, default=MOST_ELEMENTS, help="of a tensor; default: 2^33")
    add("--shrink", type=_at_least(0), default=60, metavar="N", help="runs for a hit; default: 60")
    add("--arch", default=Settings.arch, help="default: %(default)s")
    add("--checks", type=_names, default=[], metavar="A,-B", help="add or drop checks")
    add("--timeout", **seconds, default=Settings.timeout, help="for a kernel; default: 10")
    add("--chain-timeout", **seconds, default=120, help="for a chain; default: 120")
    add("--print", action="store_true", help="print the programs and run nothing")
    add("--list", action="store_true", help="print the framework's operators and modes")
    return parser


def _generator(framework: Framework, options: argparse.Namespace) -> Generator:
    _check_names(options.operators, [*framework.spellings], f"operator of {framework.name}")
    _check_names(options.modes, [*framework.modes], f"mode of {framework.name}")
    everything = [*framework.spellings, *framework.modes]
    _check_names(options.without, everything, f"operator or mode of {framework.name}")
    wanted = options.operators or framework.spellings
    if not (operators := [name for name in wanted if name not in options.without]):
        raise InputError("--without leaves no operator")
    modes = {name: 0 for name in framework.modes if name in options.without}
    modes |= {name: 1 for name in options.modes}
    return Generator(
        framework, options.seed, operators, options.length, options.max_elements, modes
    )


def _chains(framework: Framework, options: argparse.Namespace) -> Iterator[tuple[int, Chain]]:
    generator = _generator(framework, options)
    end = time.monotonic() + 60 * (options.minutes or math.inf)
    for number in itertools.islice(itertools.count(options.first), options.count):
        if time.monotonic() > end:
            return
        yield number, generator.chain(number)


def _check_names(names: Sequence[str], known: Sequence[str], kind: str) -> None:
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(name, known, 1)
            hint = f"did you mean '{close[0]}'?" if close else "see --list"
            raise InputError(f"'{name}' is no {kind}; {hint}")


def _check_settings(settings: Settings) -> None:
    """Else every chain would be compiled, only to end in the same error."""
    source = "__global__ void nothing() {}"
    with Worker() as worker:
        check(source, grid=1, block=1, arch=settings.arch, checks=settings.checks, worker=worker)


def _release(framework: Framework) -> str:
    """A build from source may have no metadata."""
    if importlib.util.find_spec(framework.modules[0]) is None:
        package = framework.modules[0]
        raise InputError(f"{package} is not installed: pip install 'kcheck[{package}]'")
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        return f"{framework.distribution} {importlib.metadata.version(framework.distribution)}"
    return framework.distribution


def _hunt(framework: Framework, settings: Settings, options: argparse.Namespace) -> int:
    log = Log(options.output, _release(framework), options.seed, options.count)
    _check_settings(settings)
    options.output.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        folder = tempfile.TemporaryDirectory(prefix="kcheck-hunt-", ignore_cleanup_errors=True)
        arguments = (framework.modules, stack.enter_context(folder), options.chain_timeout)
        runners = [
            stack.enter_context(contextlib.closing(Runner(*arguments))) for _ in range(options.jobs)
        ]
        campaign = Campaign(lambda c: framework.program(c, settings), [*runners], options.shrink)
        trials = campaign.trials(_chains(framework, options))
        with contextlib.suppress(KeyboardInterrupt), contextlib.closing(trials):
            for trial in trials:
                log.add(trial)
    log.summarize()
    return log.exit_status()


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    framework = FRAMEWORKS[options.framework]
    settings = Settings(options.arch, options.timeout, options.checks)
    if options.count is None and (options.minutes is None or options.print):
        options.count = 100
    try:
        if options.list:
            print("operators:", *sorted(framework.spellings))
            print("modes:", *framework.modes)
        elif options.print:
            for number, chain in _chains(framework, options):
                print(f"# chain {number}\n{framework.program(chain, settings)}")
        else:
            return _hunt(framework, settings, options)
    except (KcheckError, OSError) as error:
        print(f"kcheck hunt: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError | OSError) else 4
    return 0
