"""The per-task frame of an experiment, as arrays that summaries group and average."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..pools.columns import require_columns
from ..stats.arrays import Array, Bools, Floats, Ints

SETTING = ('dataset', 'ranker', 'rule', 'target')
ADVICE = 'Pass the frame that run_experiment returns, or result.per_topic.'


class Tasks:
    """One row for each dataset, ranker, rule, topic, target and seed."""

    def __init__(self, frame: pd.DataFrame, columns: Iterable[str], reader: str):
        require_columns(frame, dict.fromkeys((*SETTING, 'qid', 'seed', 'relevant_total', *columns), ADVICE), reader)
        self.frame = frame
        self._numbers: dict[str, Floats] = {}
        self._values: dict[str, Array] = {}

    def values(self, name: str) -> Array:
        """A column as it is."""
        if name not in self._values:
            self._values[name] = np.asarray(self.frame[name].array)
        return self._values[name]

    def numbers(self, name: str) -> Floats:
        """A column of numbers or truth values, with NaN where it is missing."""
        if name not in self._numbers:
            self._numbers[name] = self.frame[name].array.to_numpy(dtype=float, na_value=np.nan)
        return self._numbers[name]

    @cached_property
    def failed(self) -> Bools:
        """Which tasks ended in an error."""
        return pd.notna(self.values('error')) if 'error' in self.frame else np.zeros(len(self.frame), dtype=bool)

    def groups(self, names: Sequence[str], rows: Ints | None = None) -> dict[tuple[Any, ...], Ints]:
        """The rows that share each combination of values, in order of first appearance."""
        rows = np.arange(len(self.frame)) if rows is None else rows
        groups: dict[tuple[Any, ...], list[int]] = {}
        for row, *key in zip(rows.tolist(), *(self.values(name)[rows].tolist() for name in names), strict=True):
            groups.setdefault(tuple(key), []).append(row)
        return {key: np.array(own) for key, own in groups.items()}

    def scored(self, rows: Ints) -> Ints:
        """The rows whose topic has something relevant, and so a recall."""
        return rows[self.numbers('relevant_total')[rows] > 0]

    def topic_means(self, name: str, rows: Ints) -> dict[Any, float]:
        """Each topic's mean over its seeds, so that a repeated rule counts a topic once."""
        codes, qids = pd.factorize(self.values('qid')[rows])
        means = np.bincount(codes, self.numbers(name)[rows]) / np.bincount(codes)
        return dict(zip(qids.tolist(), means.tolist(), strict=True))
