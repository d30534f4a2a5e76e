"""The long-lived `kcheck worker` process."""

import atexit
import contextlib
import functools
import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from kcheck._errors import KcheckError

Item = TypeVar("Item")
_MOST_WORKERS = 8


def executable() -> Path:
    """The `kcheck` program: `KCHECK_EXECUTABLE`, or else the one installed with this package."""
    named = os.environ.get("KCHECK_EXECUTABLE")
    # An editable install spreads the package over two folders.
    bundled = [Path(folder, "_native/bin/kcheck") for folder in sys.modules["kcheck"].__path__]
    for path in [Path(named)] if named else bundled:
        if path.is_file() and os.access(path, os.X_OK):
            return path.resolve()
    where = f"at '{named}'" if named else "in this package"
    raise KcheckError(
        f"there is no kcheck program {where}; install the package with pip, or set "
        "KCHECK_EXECUTABLE to a build's bin/kcheck"
    )


class Worker:
    """A checking process that keeps sources compiled between requests.

    It starts at the first request, and again after a failure or a fork. Threads may share it.
    `flags` are those of `kcheck worker`, such as `["-j", "4"]`.
    """

    def __init__(self, flags: Sequence[str] = ()) -> None:
        self._flags = list(flags)
        self._process: subprocess.Popen[bytes] | None = None
        self._owner = os.getpid()
        self._lock = threading.Lock()
        self._helpers: list[Worker] = []

    def request(self, request: Mapping[str, Any]) -> dict[str, Any]:
        """Sends one request of the worker's protocol and returns the response."""
        line = json.dumps(request).encode() + b"\n"
        self._leave_parents_process()
        with self._lock:
            process = self._running()
            assert process.stdin and process.stdout
            try:
                process.stdin.write(line)
                process.stdin.flush()
                answer = process.stdout.readline()
            except BrokenPipeError:
                answer = b""
            except BaseException:
                # The next request must not be given this one's answer.
                self._stop()
                raise
            if not answer.endswith(b"\n"):
                raise KcheckError(f"the kcheck worker ended with status {self._stop()}")
        return json.loads(answer)

    def close(self) -> None:
        self._leave_parents_process()
        with self._lock:
            self._stop()
        for helper in self._helpers:
            helper.close()

    def _share_out(self, work: "Callable[[Item, Worker], None]", items: Sequence[Item]) -> None:
        """Works through the items side by side, with more workers like this one."""
        count = min(len(items), len(os.sched_getaffinity(0)), _MOST_WORKERS)
        self._helpers += [Worker(self._flags) for _ in range(count - 1 - len(self._helpers))]
        waiting = iter(items)

        def serve(worker: Worker) -> None:
            for item in waiting:
                work(item, worker)

        with ThreadPoolExecutor(_MOST_WORKERS) as threads:
            list(threads.map(serve, [self, *self._helpers][:count]))

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _leave_parents_process(self) -> None:
        if self._owner != os.getpid():
            self._owner, self._process, self._lock = os.getpid(), None, threading.Lock()

    def _running(self) -> "subprocess.Popen[bytes]":
        if self._process is None or self._process.poll() is not None:
            self._stop()
            self._process = subprocess.Popen(
                [executable(), "worker", *self._flags],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,
            )
        return self._process

    def _stop(self) -> int | None:
        process, self._process = self._process, None
        if process is None:
            return None
        # A forked child may hold the pipe open, so closing it would not end the worker.
        process.kill()
        with contextlib.suppress(BrokenPipeError), process:
            pass
        return process.wait()


@functools.cache
def shared_worker() -> Worker:
    """The worker of the calls that name none."""
    worker = Worker()
    atexit.register(worker.close)
    return worker
