"""Documents screened apart from the ranking, which are charged as review cost."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..stats.arrays import Array, Bools, Ints


@dataclasses.dataclass(frozen=True, eq=False)
class Sample:
    """One topic's screened controls, each once, in the order drawn.

    A rule's ``sample`` method returns one, and its ``judge`` reads it as ``seen.pool.sample``.

    Parameters
    ----------
    positions : array of int
        Their places in the ranking, from 1. A control that is not ranked has 0.
    labels : array of bool
        Which of them are relevant.
    docnos : array of str, optional
        Their ids, which are read only for controls that are not ranked.
    notes : dict
        What else the design knows, such as inclusion probabilities.
    due : array of int, optional
        For each control, how many documents of the ranking are reviewed before it is screened. The default is none.
        ``rule.monitor`` asks for the controls in this order, and one that falls due after the stop is not charged.

    Examples
    --------
    >>> class PassTheSample(tar.StoppingRule):
    ...     seed: tar.Natural = 0
    ...     def sample(self, topic, target):
    ...         rows = np.random.default_rng(self.seed).permutation(len(topic))[:40]
    ...         return tar.Sample(rows + 1, topic.labels[rows])
    ...     def judge(self, seen, target):
    ...         sample = seen.pool.sample
    ...         return {'fired': seen.n >= sample.positions[sample.labels].max(initial=1)}
    >>> PassTheSample().stop_report(tar.testing.example_reviews())['control_cost'].tolist()
    [40, 40, 12, 40]
    """

    positions: Ints
    labels: Bools
    docnos: Array | None = None
    notes: dict[str, Any] = dataclasses.field(default_factory=dict)
    due: Ints | None = None

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def due_depths(self) -> Ints:
        """``due``, with 0 for every control if it was not given."""
        return np.zeros_like(self.positions) if self.due is None else self.due

    def outside(self, stop: int) -> Bools:
        """Find the controls that a prefix of the ranking lacks.

        Parameters
        ----------
        stop : int
            The length of the prefix.

        Returns
        -------
        array of bool
            Which controls lie outside it.
        """
        return (self.positions > stop) | (self.positions == 0)


def due_by(sample: Sample | None, stop: int) -> Sample | None:
    """The controls that have been screened by the time that a review stops."""
    if sample is None or sample.due is None:
        return sample
    kept = sample.due <= stop
    docnos = None if sample.docnos is None else sample.docnos[kept]
    return Sample(sample.positions[kept], sample.labels[kept], docnos, sample.notes, sample.due[kept])


def merge_samples(samples: Iterable[Sample | None]) -> Sample:
    """The union of some samples, in which a shared document counts once and is due when it is first needed."""
    merged: dict[Any, tuple[int, bool, int]] = {}
    for sample in filter(None, samples):
        for row, (position, due) in enumerate(zip(sample.positions.tolist(), sample.due_depths.tolist(), strict=True)):
            key = position if position or sample.docnos is None else sample.docnos[row]
            if key not in merged or due < merged[key][2]:
                merged[key] = position, sample.labels[row], due
    positions, labels, dues = np.array(list(merged.values()), dtype=np.int64).reshape(-1, 3).T
    docnos = np.array([key if isinstance(key, str) else None for key in merged], dtype=object)
    return Sample(positions, labels > 0, docnos, due=dues)
