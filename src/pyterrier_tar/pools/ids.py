"""Set operations on many text ids, through sorted numbers, which is several times faster than Python's sets."""

from typing import Any

import numpy as np

from ..stats.arrays import Array, Bools, Ints

FOREIGN = np.arange(64, -1, -8).astype(np.uint64)
"""By an id's length, the bits of its last eight bytes that precede it."""


class Ids:
    """A list of ids. Only ``count_with`` trusts a hash: among a million ids, it is off by one in under 1 run in 10⁷."""

    def __init__(self, values: Array):
        self.values = values
        self._hashes = _hashes(values)
        self._sorted = np.sort(self._hashes)

    def equals(self, values: Array) -> bool:
        """Whether ``values`` are these ids in this order."""
        return np.array_equal(self.values[:4], values[:4]) and np.array_equal(self.values, values)

    def may_repeat(self) -> bool:
        """False proves that the ids are distinct."""
        return _repeats(self._sorted) > 0

    def among(self, wanted: set[str]) -> Bools:
        """Which ids are in ``wanted``. A table of the hashes' low bits rules out most of them at once."""
        mask = (32 << len(wanted).bit_length()) - 1
        possible = np.zeros(mask + 1, dtype=bool)
        possible[_hashes(wanted) & mask] = True
        found = possible[self._hashes & mask]
        rows = found.nonzero()[0]
        found[rows] = np.frombuffer(bytes(map(wanted.__contains__, self.values[rows].tolist())), dtype=bool)
        return found

    def count_with(self, *others: 'Ids') -> int:
        """The number of distinct ids in this list and the others."""
        merged = np.sort(np.concatenate([ids._sorted for ids in (self, *others)]), kind='stable')
        return len(merged) - _repeats(merged)


def text_keys(ids: Array) -> Array | None:
    """The last eight bytes of each id as a number; ``None`` unless all are text without a line break."""
    try:
        text = b'%b\n%b\n' % (bytes(8), '\n'.join(ids.tolist()).encode())
    except (TypeError, UnicodeError):
        return None
    ends = (np.frombuffer(text, dtype=np.uint8) == ord('\n')).nonzero()[0]
    if len(ends) != len(ids) + 1:
        return None
    return _endings(text, ends[1:], ends[1:] - ends[:-1] - 1)


def arrow_keys(ids: Any) -> Array:
    """``text_keys`` for a pandas array of Arrow text with nothing missing, read straight from its buffers."""
    array = ids.__arrow_array__().combine_chunks().cast('large_string')
    _, offsets, text = array.buffers()
    edges = np.frombuffer(offsets, np.int64)[array.offset : array.offset + len(array) + 1]
    return _endings(bytes(8) + text.to_pybytes(), edges[1:] + 8, edges[1:] - edges[:-1])


def may_repeat(keys: Any) -> bool:
    """Whether two keys are equal."""
    if not isinstance(keys, np.ndarray):
        return len(keys.unique()) < len(keys)
    if keys.dtype == object:
        return len(set(keys.tolist())) < len(keys)
    return _repeats(np.sort(keys)) > 0


def _repeats(ordered: Array) -> int:
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))


def _endings(text: bytes, ends: Ints, lengths: Ints) -> Array:
    words = np.ndarray(len(text) - 7, dtype='<u8', buffer=text, strides=1)
    return words[ends - 8] >> FOREIGN.take(lengths, mode='clip')


def _hashes(ids: Array | set[str]) -> Ints:
    return np.fromiter(map(hash, ids), np.int64, len(ids))
