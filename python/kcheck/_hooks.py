"""Reaching into a framework, with a clear error where it has changed."""

import contextlib
import contextvars
import functools
import importlib
import importlib.metadata
import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from kcheck._errors import IncompatibleFramework

_ABSENT = object()
_installer = contextvars.ContextVar[object]("installer", default=None)


class HookProperty(property):
    """It takes precedence over what an instance holds, and can be marked as a hook."""


def unhooked(hook: Any) -> Any:
    """The framework's own function, beneath all hooks."""
    return hook._kcheck_replaces


@contextlib.contextmanager
def installing() -> Iterator[None]:
    """The hooks that are put in place meanwhile are one session's, and stack on each other."""
    token = _installer.set(object())
    try:
        yield
    finally:
        _installer.reset(token)


@contextlib.contextmanager
def attribute_set(owner: Any, name: str, value: Any) -> Iterator[None]:
    previous = vars(owner).get(name, _ABSENT)
    setattr(owner, name, value)
    try:
        yield
    finally:
        if previous is _ABSENT:
            delattr(owner, name)
        else:
            setattr(owner, name, previous)


@dataclass(frozen=True)
class Framework:
    package: str
    distribution: str
    tried: str

    def incompatible(self, what: str) -> IncompatibleFramework:
        try:
            version = importlib.metadata.version(self.distribution)
        except importlib.metadata.PackageNotFoundError:
            version = "(version unknown)"
        return IncompatibleFramework(
            f"kcheck cannot follow {self.distribution} {version}: {what}. "
            f"It was tried with {self.distribution} {self.tried}."
        )

    def find(self, module: str, path: str = "") -> Any:
        """A module of the framework, or the dotted `path` in it."""
        try:
            importlib.import_module(self.package)
        except ModuleNotFoundError as error:
            if error.name != self.package:
                raise
            advice = f"this adapter needs {self.package}: pip install 'kcheck[{self.package}]'"
            raise ModuleNotFoundError(advice, name=self.package) from None
        try:
            found = importlib.import_module(module)
            return functools.reduce(getattr, path.split("."), found) if path else found
        except (ImportError, AttributeError) as error:
            raise self.incompatible(f"it has no {module}.{path}".rstrip(".")) from error

    @contextlib.contextmanager
    def reading(self, what: str) -> Iterator[None]:
        """Around code that takes the framework's own objects apart."""
        try:
            yield
        except (AttributeError, LookupError, TypeError) as error:
            raise self.incompatible(f"{what} has an unexpected form ({error!r})") from error

    @contextlib.contextmanager
    def replacing(
        self, module: str, path: str, make: Callable[[Any], Any], parameters: Sequence[str] = ()
    ) -> Iterator[None]:
        """Puts `make(original)` in place of an attribute, whose `parameters` must be as stated.

        An enclosing session's hook is set aside meanwhile, so that only the innermost one checks.
        """
        owner_path, _, name = path.rpartition(".")
        owner = self.find(module, owner_path)
        self.find(module, path)
        current = inspect.getattr_static(owner, name)
        marks = getattr(current, "__dict__", {})
        pristine = marks.get("_kcheck_replaces", current)
        # A session without a GPU may have put a stand-in there.
        if parameters and not pristine.__module__.startswith("kcheck."):
            actual = list(inspect.signature(pristine).parameters)
            if actual[: len(parameters)] != list(parameters):
                raise self.incompatible(f"{module}.{path} takes ({', '.join(actual)})")
        replacement = make(current if marks.get("_kcheck_by") is _installer.get() else pristine)
        replacement._kcheck_replaces, replacement._kcheck_by = pristine, _installer.get()
        with attribute_set(owner, name, replacement):
            yield
