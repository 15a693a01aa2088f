"""Documents screened apart from the ranking, which are charged as review cost."""

import dataclasses
import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..stats.arrays import Array, Bools, Ints


@dataclasses.dataclass(frozen=True, eq=False)
class Sample:
    """One topic's screened controls, each once, in the order drawn.

    ``positions`` are places in the ranking, from 1; an unranked control has 0, and only then is ``docnos`` read.
    ``notes`` carries what else the design knows, such as inclusion probabilities.
    """

    positions: Ints
    labels: Bools
    docnos: Array | None = None
    notes: dict[str, Any] = dataclasses.field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.positions)

    def outside(self, stop: int) -> Bools:
        """Which controls are not in the first ``stop`` documents."""
        return (self.positions > stop) | (self.positions == 0)


def merge_samples(samples: Sequence[Sample], notes: dict[str, Any]) -> Sample:
    """The union of some samples, in which a shared document counts once."""
    merged: dict[Any, tuple[int, bool]] = {}
    for sample in samples:
        for row, position in enumerate(sample.positions.tolist()):
            key = position if position or sample.docnos is None else sample.docnos[row]
            merged[key] = position, sample.labels[row]
    positions = np.array([position for position, _ in merged.values()], dtype=np.int64)
    labels = np.array([label for _, label in merged.values()], dtype=bool)
    docnos = np.array([None if position else key for key, (position, _) in merged.items()], dtype=object)
    return Sample(positions, labels, docnos, notes)


def keyed_rng(*key: Any) -> np.random.Generator:
    """A generator that depends on ``key`` alone, such as ``(qid, target, seed)``, on any machine."""
    digest = hashlib.sha256(':'.join(map(str, key)).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest[:8], 'little'))
