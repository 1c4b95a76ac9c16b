"""Hold many traces or spans in little memory."""

import pickle
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self, overload

from benchmarks.traces import Trace


def pack(value: object) -> bytes:
    return zlib.compress(pickle.dumps(value), 1)


def unpack(packed: bytes) -> Any:
    """Undo `pack`. The bytes must never have left this process."""
    return pickle.loads(zlib.decompress(packed))


class PackedTraces(Sequence[Trace]):
    """Traces for several passes. Each is unpacked anew whenever it is asked for."""

    def __init__(self, traces: Iterable[Trace]) -> None:
        self._packed = [pack(trace) for trace in traces]

    @classmethod
    def from_packed(cls, packed: Iterable[bytes]) -> Self:
        """Hold traces that have been through `pack` already."""
        traces = cls(())
        traces._packed = list(packed)
        return traces

    def __len__(self) -> int:
        return len(self._packed)

    def __iter__(self) -> Iterator[Trace]:
        return map(unpack, self._packed)

    @overload
    def __getitem__(self, index: int) -> Trace: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Trace]: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return self.from_packed(self._packed[index])
        return unpack(self._packed[index])
