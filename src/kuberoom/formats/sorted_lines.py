"""Many lines, taken in any order and given back sorted, in little memory."""

import heapq
import zlib
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from operator import itemgetter

Key = tuple[str, ...]

_LINES_IN_RUN = 4096
_STEP_BYTES = 2**13
_NO_CHECKSUM = -15  # As zlib's `wbits`.


class SortedLines:
    """Lines are sorted and compressed a run at a time, and the runs are merged when they are read.

    Lines with equal keys keep their order.
    """

    def __init__(self) -> None:
        self._latest: list[tuple[Key, bytes]] = []
        self._runs: list[tuple[tuple[Key, ...], Future[bytes]]] = []

    def add(self, key: Key, line: bytes) -> None:
        self._latest.append((key, line))
        if len(self._latest) == _LINES_IN_RUN:
            keys, lines = zip(*sorted(self._latest, key=itemgetter(0)), strict=True)
            # zlib lets go of the interpreter, so another core can do this while more lines come.
            pool = ThreadPoolExecutor(1)
            run = pool.submit(zlib.compress, b"\n".join((*lines, b"")), 1, _NO_CHECKSUM)
            pool.shutdown(wait=False)
            self._runs.append((keys, run))
            self._latest = []

    def distinct_keys(self) -> set[Key]:
        return {key for key, _ in self._latest}.union(*(keys for keys, _ in self._runs))

    def __len__(self) -> int:
        return len(self._runs) * _LINES_IN_RUN + len(self._latest)

    def __iter__(self) -> Iterator[bytes]:
        runs = (zip(keys, _lines_of(run.result()), strict=True) for keys, run in self._runs)
        latest = sorted(self._latest, key=itemgetter(0))
        return map(itemgetter(1), heapq.merge(*runs, latest, key=itemgetter(0)))


def _lines_of(run: bytes) -> Iterator[bytes]:
    decompressor, unended = zlib.decompressobj(_NO_CHECKSUM), b""
    for start in range(0, len(run), _STEP_BYTES):
        text = unended + decompressor.decompress(run[start : start + _STEP_BYTES])
        *lines, unended = text.split(b"\n")
        yield from lines
