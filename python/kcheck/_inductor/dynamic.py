"""Restates the launches of graphs with dynamic shapes for all the sizes that their guards allow."""

import contextlib
import dataclasses
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kcheck._errors import Inexpressible, InputError
from kcheck._frameworks import TORCH
from kcheck._inductor.graphs import AUTOTUNER_RUN, OUTPUT_CODE
from kcheck._inductor.launcher import kernel_behind, traced
from kcheck._inductor.wrapper import Wrapper
from kcheck._launch import Launch, export

if TYPE_CHECKING:
    from kcheck.torch import checking

_SIZE = re.compile(r"[su]\d+")


class DynamicShapes:
    def __init__(self, session: "checking") -> None:
        self._session = session
        self._wrappers: dict[str, Wrapper] = {}
        self._call_sites: set[object] = set()

    def hooks(self) -> Iterator[contextlib.AbstractContextManager[Any]]:
        yield TORCH.replacing(
            OUTPUT_CODE,
            "CompiledFxGraph.post_compile",
            self._graph_hook,
            ["self", "example_inputs"],
        )
        yield TORCH.replacing(*AUTOTUNER_RUN, self._call_site_hook)

    def _graph_hook(self, original: Callable[..., Any]) -> Callable[..., Any]:
        find_sizes = TORCH.find("torch._inductor.utils", "shape_env_from_inputs")

        def post_compile(graph: Any, example_inputs: Any, *rest: Any, **options: Any) -> Any:
            if (shape_env := find_sizes(example_inputs)) is not None:
                with TORCH.reading("a compiled graph"):
                    self._wrappers[graph.cache_key] = Wrapper(graph.source_code, shape_env)
            return original(graph, example_inputs, *rest, **options)

        return post_compile

    def _call_site_hook(self, original: Callable[..., Any]) -> Callable[..., Any]:
        """No other function may wrap it, so that its caller is the graph's own code."""

        def run(*args: Any, **options: Any) -> Any:
            result = original(*args, **options)
            frame = sys._getframe(1)
            site = (frame.f_code.co_filename, frame.f_lasti)
            if site not in self._call_sites:
                self._call_sites.add(site)
                self._generalize(args[0], frame, args[1:])
            return result

        return run

    def _generalize(self, tuner: Any, frame: Any, args: Sequence[Any]) -> None:
        session = self._session
        sizes = {n: v for n, v in frame.f_locals.items() if _SIZE.fullmatch(n) and type(v) is int}
        if not sizes or not tuner.launchers or session._candidates.active:
            return
        with TORCH.reading("an autotuner"):
            name, launcher = tuner.fn.__name__, tuner.launchers[0]
            kernel = session._device.kernel_of(kernel_behind(launcher))
        wrapper = self._wrappers.get(Path(frame.f_code.co_filename).stem)
        try:
            if wrapper is None or kernel is None:
                raise Inexpressible("its graph was compiled outside the session")
            call = wrapper.call_at(frame.f_lineno, sizes, args)
            launch = call.launch(kernel, *traced(launcher, kernel, call.arguments))
            if not launch.dims:
                return
            launch = self._apart_from_data(launch, kernel.launch(*traced(launcher, kernel, args)))
        except (Inexpressible, InputError) as error:
            session._note(f"checked only at the sizes that ran: {name}: {error}")
            return
        if launch not in session.dynamic_launches:
            session.dynamic_launches.append(launch)
            if session._export is not None:
                export([launch], Path(session._export, "dynamic"))

    def _apart_from_data(self, launch: Launch, as_it_ran: Launch) -> Launch:
        """Sizes are not to blame for what only some contents do."""
        if not self._needs_data(as_it_ran):
            return launch
        if self._needs_data(_trusting_assertions(as_it_ran)):
            raise Inexpressible("its safety depends on data that it does not test")
        self._session._note(f"for all sizes, {launch.kernel} is taken to pass its own assertions")
        return _trusting_assertions(launch)

    def _needs_data(self, launch: Launch) -> bool:
        result = self._session._decide_quickly(launch).result
        return result is not None and any(f.reason == "open-inputs" for f in result.findings)


def _trusting_assertions(launch: Launch) -> Launch:
    return dataclasses.replace(launch, checks=[*launch.checks, "-assertion"])
