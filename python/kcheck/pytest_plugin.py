"""`pytest --kcheck`: a test fails if a kernel that it generates is refuted."""

import contextlib
import importlib.util
import sys
from collections.abc import Generator
from typing import Any

import pytest

import kcheck
from kcheck._result import combined

_NEEDS = {
    "torch": ("torch", "triton"),
    "tvm": ("tvm",),
    "tilelang": ("tilelang",),
    "tinygrad": ("tinygrad",),
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("kcheck")
    group.addoption(
        "--kcheck", action="store_true", help="fail tests whose generated GPU kernels are refuted"
    )
    group.addoption(
        "--kcheck-adapter",
        action="append",
        choices=list(_NEEDS),
        help="check this framework; repeatable (default: those imported during collection)",
    )
    group.addoption("--kcheck-export", metavar="FOLDER", help="write the launches' manifests here")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "no_kcheck: do not check this test's kernels")
    if config.getoption("kcheck"):
        config.pluginmanager.register(Checker(config))


def _in_use(adapter: str) -> bool:
    # TileLang brings a TVM of its own.
    if adapter not in sys.modules or (adapter == "tvm" and "tilelang" in sys.modules):
        return False
    return all(name in sys.modules or importlib.util.find_spec(name) for name in _NEEDS[adapter])


class Checker:
    def __init__(self, config: pytest.Config) -> None:
        self.named = config.getoption("kcheck_adapter")
        self.export = config.getoption("kcheck_export")
        self.sessions: dict[str, kcheck.Session] = {}
        self.lines: list[str] = []

    def checked(self, item: pytest.Item) -> Generator[None, Any, Any]:
        if item.get_closest_marker("no_kcheck"):
            return (yield)
        with contextlib.ExitStack() as stack:
            for adapter in self.named or filter(_in_use, _NEEDS):
                if adapter not in self.sessions:
                    self.sessions[adapter] = getattr(kcheck, adapter).checking(export=self.export)
                self.sessions[adapter]._faults_met.clear()
                stack.enter_context(self.sessions[adapter])
            outcome = yield
        for adapter in filter(_in_use, _NEEDS.keys() - self.sessions.keys()):
            if not self.named:
                self.lines.append(
                    f"kcheck: not checked: {item.nodeid} was the first to import {adapter}; "
                    f"pass --kcheck-adapter={adapter}"
                )
        # The fault was raised, but an autotuner or the test itself may have swallowed it.
        faults = [fault for session in self.sessions.values() for fault in session._faults_met]
        if faults:
            raise kcheck.KernelFault(combined(f.result for f in faults if f.result is not None))
        return outcome

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, Any, Any]:
        return (yield from self.checked(item))

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, Any]:
        return (yield from self.checked(item))

    def summary(self) -> list[str]:
        named = [f"{name}: {session.summary()}" for name, session in self.sessions.items()]
        return [*named, *self.lines]

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(session.config, "workeroutput"):
            session.config.workeroutput["kcheck"] = self.summary()

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        """Under pytest-xdist, the sessions are in other processes."""
        self.lines += getattr(node, "workeroutput", {}).get("kcheck", [])

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.section("kcheck")
        for line in self.summary() or ["kcheck: no test used a framework that has an adapter"]:
            terminalreporter.write_line(line)
