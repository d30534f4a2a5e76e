"""Runs programs in another process, which may crash or hang."""

import contextlib
import faulthandler
import linecache
import multiprocessing
import os
import signal
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, Literal

from kcheck._errors import InputError, KcheckError, UnknownContents
from kcheck._session import Record, Session, refutations

_PROGRAMS_A_PROCESS = 200
"""The frameworks keep some of all that they have compiled."""

Verdict = Literal["proved", "refuted", "unknown", "rejected", "crashed", "failed"]


@dataclass(frozen=True)
class Outcome:
    """What became of a program. It is `rejected` by the framework, but kcheck has `failed`."""

    verdict: Verdict
    reason: str = ""
    checks: Sequence[str] = ()
    """Those that are refuted."""
    report: str = ""
    kernels: dict[str, int] = field(default_factory=dict)
    """How many have each status."""


class Runner:
    """Its process is forked from one that has imported `modules`, so a restart costs little."""

    def __init__(self, modules: Sequence[str], folder: str, time_limit: float) -> None:
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload([__name__, *modules])
        self._folder, self._time_limit = folder, time_limit
        self._child: tuple[BaseProcess, Connection] | None = None
        self._programs = 0

    def run(self, program: str) -> Outcome:
        if self._programs >= _PROGRAMS_A_PROCESS:
            self.close()
        process, pipe = self._child or self._start()
        self._programs += 1
        try:
            pipe.send(program)
            if pipe.poll(self._time_limit):
                answer: Outcome | InputError = pipe.recv()
                if isinstance(answer, InputError):
                    raise answer
                return answer
        except (EOFError, OSError):
            status = self.close(patience=5) or 0
            how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            reason = f"the process ended: {how}"
        else:
            self.close()
            reason = f"no result within {self._time_limit:g} s"
        stacks = _stacks(self._folder, process.pid)
        return Outcome("crashed", reason, report=stacks.read_text() if stacks.exists() else "")

    def close(self, patience: float = 0) -> int | None:
        child, self._child, self._programs = self._child, None, 0
        if child is None:
            return None
        process, pipe = child
        process.join(patience)
        process.kill()
        process.join()
        pipe.close()
        return process.exitcode

    def _start(self) -> tuple[BaseProcess, Connection]:
        ours, theirs = self._context.Pipe()
        process = self._context.Process(
            target=_serve, args=(theirs, self._folder, self._time_limit)
        )
        process.start()
        theirs.close()
        self._child = (process, ours)
        return self._child


def _stacks(folder: str, pid: int | None) -> Path:
    """Where a process tells what it was doing when it crashed, or as its time ran out."""
    return Path(folder, f"stacks-{pid}.txt")


def _serve(pipe: Connection, folder: str, time_limit: float) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.chdir(folder)
    # What is compiled here is never needed again.
    os.environ.update(TORCHINDUCTOR_CACHE_DIR=folder, TRITON_CACHE_DIR=folder)
    silence = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(silence, stream)
    warnings.simplefilter("ignore")
    stacks = _stacks(folder, os.getpid()).open("a")
    faulthandler.enable(stacks)
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            program = pipe.recv()
            stacks.truncate(0)
            faulthandler.dump_traceback_later(0.9 * time_limit, file=stacks)
            answer = _run(program, _program_file())
            faulthandler.cancel_dump_traceback_later()
            pipe.send(answer)


def _run(program: str, path: str) -> Outcome | InputError:
    """The program goes to a file, since TVM's parser and Dynamo read a function's source."""
    with open(path, "w") as file:
        file.write(program)
    linecache.clearcache()
    names: dict[str, Any] = {"__name__": "__main__", "__file__": path}
    error = None
    try:
        exec(compile(program, path, "exec"), names)
    except Exception as raised:
        error = raised
    if "session" not in names and isinstance(error, KcheckError | ImportError):
        return InputError(f"no chain can be checked: {error}")
    return _outcome(names.get("session") or Session(), error)


def _outcome(session: Session, error: Exception | None) -> Outcome:
    kernels = dict(session.counts())
    if session.faults:
        fault = session.faults[0]
        checks = sorted({finding.check for finding in refutations(fault)})
        return Outcome("refuted", _first_line(fault.note), checks, _report(fault), kernels)
    if error is not None:
        # A library's operator may want contents, which no kernel computes here.
        if isinstance(error, UnknownContents):
            return Outcome("unknown", _first_line(str(error)), (), str(error), kernels)
        is_ours = isinstance(error, KcheckError)
        reason = f"{type(error).__name__}: {_first_line(str(error))}"
        return Outcome("failed" if is_ours else "rejected", reason, (), str(error), kernels)
    for record in session.records:
        if record.status != "proved":
            return Outcome("unknown", _first_line(record.note), (), _report(record), kernels)
    return Outcome("proved", kernels=kernels)


def _report(record: Record) -> str:
    text = record.note if record.result is None else record.result.text
    return _placeless(text)


def _first_line(text: str) -> str:
    return _placeless(text.strip().partition("\n")[0])


def _placeless(text: str) -> str:
    """The folder and the process are gone when anyone reads it."""
    return text.replace(os.getcwd() + os.sep, "").replace(_program_file(), "program")


def _program_file() -> str:
    return f"chain-{os.getpid()}.py"
