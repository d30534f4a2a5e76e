"""Changes to PyTorch and Triton that last as long as a block."""

import contextlib
import inspect
import os
from collections.abc import Callable, Iterator
from typing import Any

from kcheck._hooks import Framework, attribute_set

Hook = contextlib.AbstractContextManager[Any]


def constant(value: Any) -> Callable[..., Any]:
    return lambda *args, **kwargs: value


@contextlib.contextmanager
def standing_in(
    framework: Framework, module: str, path: str, answer: Callable[..., Any]
) -> Iterator[None]:
    """Replaces a function. A module that imports it meanwhile gets the real one back afterwards."""
    owner_path, _, name = path.rpartition(".")
    owner, original = framework.find(module, owner_path), framework.find(module, path)

    def call(*args: Any, **kwargs: Any) -> Any:
        return answer(*args, **kwargs)

    is_static = isinstance(inspect.getattr_static(owner, name), staticmethod)
    try:
        with attribute_set(owner, name, staticmethod(call) if is_static else call):
            yield
    finally:
        answer = lambda *args, **kwargs: getattr(owner, name, original)(*args, **kwargs)  # noqa: E731


@contextlib.contextmanager
def environment(**variables: str | None) -> Iterator[None]:
    """None stands for a variable that is not set."""

    def apply(values: dict[str, str | None]) -> None:
        for name, value in values.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value

    before = {name: os.getenv(name) for name in variables}
    apply(variables)
    try:
        yield
    finally:
        apply(before)


def shadowing(name: str, get: Callable[[Any], Any]) -> property:
    """Hides an attribute of all instances. What is assigned to it shows after the block."""
    return property(get, lambda instance, value: vars(instance).update({name: value}))
