"""Which buffers of a host function in TVM's IR start uninitialised in which of its launches."""

import collections
from collections.abc import Iterable, Iterator, Mapping


class Roles:
    """Buffers are told apart by a key, and launches by a number."""

    def __init__(self, outputs: Iterable[int]) -> None:
        self._outputs = set(outputs)
        self._unset = set(self._outputs)
        self._uses: dict[int, list[tuple[int | None, int]]] = collections.defaultdict(list)

    def allocate(self, buffer: int) -> None:
        self._unset.add(buffer)

    def use(self, buffers: Mapping[int, int], launch: int | None) -> None:
        """`buffers` are by position. `launch` is None for a call that repeats or is not stated."""
        for position, buffer in buffers.items():
            self._uses[buffer].append((launch, position))

    def lose_track(self) -> None:
        """The host does something that may write to any buffer."""
        for buffer in self._unset:
            self._uses[buffer].append((None, 0))

    def known(self) -> Iterator[tuple[int, int, str]]:
        """Launch, position and role. An output that several launches share is only unset."""
        for buffer in self._unset & self._uses.keys():
            (launch, position), *later = self._uses[buffer]
            if launch is not None:
                is_whole = buffer in self._outputs and not later
                yield launch, position, "output" if is_whole else "scratch"
