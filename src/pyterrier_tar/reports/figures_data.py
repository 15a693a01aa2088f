"""The rows and the gain curve that a figure draws."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..metrics.qrels import Qrels
from ..pools.columns import few, require_columns, text_id, text_ids
from ..replay.canvas import gain_steps
from ..replay.topic import read_topics
from ..stats.arrays import Array

KEYS = ('dataset', 'ranker', 'rule', 'qid', 'target', 'seed')
MEASURES = ('stop', 'cost', 'recall', 'prefix_recall', 'collection_size', 'n_relevant')
ADVICE = 'Pass the result of tar.evaluate, or its per_topic table.'
MOST_PANELS = 120


@dataclasses.dataclass
class Results:
    """Rows of an experiment as arrays, and a sentence on those that cannot be drawn."""

    columns: dict[str, Array]
    left_out: str

    def __len__(self) -> int:
        return len(self.columns['qid'])

    def values(self, name: str) -> list[Any]:
        """The distinct values of a column, in order."""
        return list(dict.fromkeys(self.columns[name].tolist()))

    def varying(self, *keys: str) -> list[str]:
        """Those of ``keys`` that have several values."""
        return [key for key in keys if len(self.values(key)) > 1]

    def percent(self, name: str) -> Array:
        """A recall, or a number of documents as a share of the collection, from 0 to 100."""
        return 100 * self.columns[name] / (1 if name.endswith('recall') else self.columns['collection_size'])

    def take(self, rows: Any) -> 'Results':
        """Some of the rows."""
        return Results({name: values[rows] for name, values in self.columns.items()}, self.left_out)

    def rows(self, *keys: str) -> dict[tuple[Any, ...], list[int]]:
        """The rows of each combination of ``keys``, in order of first appearance."""
        groups: dict[tuple[Any, ...], list[int]] = {}
        for row, key in enumerate(zip(*(self.columns[key].tolist() for key in keys), strict=True)):
            groups.setdefault(key, []).append(row)
        return groups

    def panels(self, *keys: str) -> list[tuple[str, 'Results']]:
        """Each combination of ``keys``, titled by those that vary."""
        groups = self.rows(*keys)
        if len(groups) > MOST_PANELS:
            raise ValueError(f'{len(groups)} panels are too many to read. Select some by {" or ".join(keys)}.')
        varying = self.varying(*keys)
        return [(own.describe(varying), own) for own in map(self.take, groups.values())]

    def describe(self, keys: Sequence[str]) -> str:
        """The values of those ``keys`` that have only one."""
        single = {key: values[0] for key in keys if len(values := self.values(key)) == 1}
        return ' · '.join(f'target {100 * value:g}%' if key == 'target' else value for key, value in single.items())

    def title(self) -> str:
        """What all the rows share, and what was left out."""
        return f'{self.describe(KEYS[:-1])}\n{self.left_out}'.strip()

    def topic_means(self, *values: Array) -> Iterator[Array]:
        """Each of ``values`` averaged over a topic's draws."""
        topics = self.rows('dataset', 'qid').values()
        return (np.array([own[rows].mean() for rows in topics]) for own in values)


def read_results(results: Any, select: dict[str, Any]) -> Results:
    """The selected rows of a per-topic table that have a recall."""
    frame = getattr(results, 'per_topic', results)
    require_columns(frame, dict.fromkeys((*KEYS, *MEASURES), ADVICE), 'A figure')
    numbers = {name: frame[name].to_numpy(float, na_value=np.nan) for name in ('target', *MEASURES)}
    chosen = Results(numbers | {key: text_ids(frame[key], key) for key in KEYS if key != 'target'}, '')
    for key, wanted in select.items():
        chosen = _select(chosen, key, wanted)
    failed, scored = np.isnan(chosen.columns['stop']), ~np.isnan(chosen.columns['recall'])
    counts = {'failed': failed.sum(), 'with nothing relevant': (~scored & ~failed).sum()}
    reasons = ' and '.join(f'{count} {reason}' for reason, count in counts.items() if count)
    if not scored.any():
        raise ValueError(f'There is nothing to draw: the results hold {reasons or "no rows"}.')
    return Results(chosen.take(scored).columns, f'Replays not shown: {reasons}' if reasons else '')


def one_topic(trajectory: Any, results: Any, qrels: Any, select: dict[str, Any]) -> tuple[Results, Array, Array]:
    """The results for one ranking of one topic, and its gain curve in percent."""
    frame = getattr(trajectory, 'trajectory', trajectory)
    require_columns(frame, {'qid': ''}, 'The trajectory')
    chosen = read_results(trajectory if results is None else results, select)
    for key in ('dataset', 'ranker', 'qid'):
        if key in frame.columns:
            ids = text_ids(frame[key], key)
            chosen = _select(chosen, key, list(dict.fromkeys(ids.tolist())))
            frame = frame[ids == only(chosen, key)]
        only(chosen, key)
    if qrels is not None and 'label' not in frame.columns:
        frame = frame.assign(label=0)
    [topic] = read_topics(frame, ())
    if qrels is not None:
        require_columns(frame, {'docno': 'It matches the trajectory with the qrels.'}, 'The trajectory')
        topic, _ = Qrels(qrels).label(topic.qid, np.asarray(topic.docnos))
    size, total = chosen.columns['collection_size'][0], chosen.columns['n_relevant'][0]
    if not np.allclose(topic.found(chosen.columns['stop']) / total, chosen.columns['prefix_recall']):
        raise ValueError(f'The results for topic {topic.qid!r} come from another ranking, or from other labels.')
    depths, found = gain_steps(topic.hits, len(topic))
    return chosen, 100 * depths / size, 100 * found / total


def only(results: Results, key: str) -> Any:
    """The one value of ``key``."""
    values = results.values(key)
    if len(values) > 1:
        raise ValueError(f'This figure shows one {key}, but there are {few(values)}. Choose one: {key}={values[0]!r}.')
    return values[0]


def _select(results: Results, key: str, wanted: Any) -> Results:
    if key not in KEYS:
        raise ValueError(f'A figure selects rows by {", ".join(KEYS)}, not by {key!r}.')
    given: list[Any] = [wanted] if np.isscalar(wanted) else list(wanted)
    allowed = {value if key == 'target' else text_id(value, key) for value in given}
    rows = pd.Index(results.columns[key], dtype=object).isin(allowed)
    if not rows.any():
        raise ValueError(f'No result has {key} {few(given)}; they have {few(results.values(key))}.')
    return results.take(rows)
