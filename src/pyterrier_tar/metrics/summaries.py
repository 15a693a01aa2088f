"""How often a target was reached: over topics for an estimator, over control draws for a certificate."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..pools.columns import require_columns
from ..replay.parameters import TARGET
from ..stats.arrays import Array, Bools, Ints
from ..stats.exact import NOISE, at_least
from ..stats.intervals import wilson

METRICS = 'Pass the result of tar.stopping_metrics or tar.replay_metrics.'
REVIEW = ('dataset', 'ranker', 'rule', 'qid')


def reliability_summary(
    metrics: pd.DataFrame, nominal: float | None = None, by: str | Sequence[str] | None = None
) -> pd.DataFrame:
    """The share of topics that reached the target, with a 95% Wilson interval. Each row counts as one topic.

    With ``nominal``, ``covers_nominal`` says whether that level is inside the interval, and ``below_nominal`` whether
    the whole interval falls short of it.
    """
    keys = key_names(by)
    require_columns(metrics, dict.fromkeys(('reliable', 'recall'), METRICS) | dict.fromkeys(keys, ''), 'metrics')
    reached, recall = _shares(metrics, 'reliable'), _shares(metrics, 'recall')
    if reached.dtype != bool:
        reached, recall = reached > 0, np.where(np.isnan(reached), np.nan, recall)
    codes, groups = _groups(metrics, keys)
    return pd.DataFrame(groups | _rates(codes, reached, recall, nominal, 'topics', 'reliability'))


def coverage_summary(
    replications: pd.DataFrame,
    target_recall: float,
    nominal: float | None = None,
    by: str | Sequence[str] | None = None,
    recall_column: str | None = None,
) -> pd.DataFrame:
    """The share of control draws, fired or not, whose reviewed prefix reached the target, with a 95% Wilson interval.

    Each row is one draw. The default groups are single reviews: whichever of ``dataset``, ``ranker``, ``rule`` and
    ``qid`` are present. ``recall_column`` defaults to ``prefix_recall``, or to ``recall`` in a frame without it. Of a
    frame with several values of ``target``, only the rows for ``target_recall`` are used.
    """
    target = TARGET.check('target_recall', target_recall)
    present = getattr(replications, 'columns', ())
    keys = [name for name in REVIEW if name in present] if by is None else key_names(by)
    column = recall_column or ('prefix_recall' if 'prefix_recall' in present else 'recall')
    require_columns(replications, {column: METRICS} | dict.fromkeys(keys, ''), 'replications')
    if 'target' in present and replications['target'].nunique() > 1:
        replications = replications[(replications['target'] - target).abs() < NOISE]
        if replications.empty:
            raise ValueError(f'replications holds draws for several targets, but none for {target}.')
    recall = _shares(replications, column)
    codes, groups = _groups(replications, keys)
    rates = _rates(codes, at_least(recall, target), recall, nominal, 'draws', 'coverage')
    return pd.DataFrame({**groups, 'target_recall': np.full(len(rates['draws']), target), **rates})


def key_names(by: str | Sequence[str] | None) -> list[str]:
    """No column, one, or several."""
    return [by] if isinstance(by, str) else [] if by is None else list(by)


def _shares(frame: pd.DataFrame, name: str) -> Array:
    """A column of values from 0 to 1, missing only where nothing is relevant."""
    column = frame[name].array
    values = np.asarray(column)
    if values.dtype == bool:
        return values
    try:
        values = values if values.dtype == float else column.to_numpy(float, na_value=np.nan)
    except ValueError as error:
        raise ValueError(f'{name} must hold numbers or truth values: {error}. {METRICS}') from None
    if np.fmin.reduce(values, initial=0) < 0 or np.fmax.reduce(values, initial=1) > 1:
        raise ValueError(f'{name} must be from 0 to 1 in every row; for 95%, use 0.95.')
    missing = np.isnan(values)
    if missing.any() and 'n_relevant' in frame.columns and frame['n_relevant'][missing].fillna(1).any():
        raise ValueError(
            f'{name} is missing for a topic that has relevant documents: it failed, or was scored without a target. '
            'Score it with a target, or leave its row out.'
        )
    return values


def _groups(frame: pd.DataFrame, keys: list[str]) -> tuple[Ints | None, dict[str, Array]]:
    """Each row's group, numbered in order of first appearance, and each group's keys."""
    if not keys:
        return None, {}
    columns = {key: np.asarray(frame[key].array) for key in keys}
    codes, *others = (pd.factorize(values, use_na_sentinel=False)[0] for values in columns.values())
    for own in others:
        codes = pd.factorize(codes * len(own) + own)[0]
    first = np.maximum.accumulate(codes).searchsorted(np.arange(codes.max(initial=-1) + 1))
    return codes, {key: values[first] for key, values in columns.items()}


def _sums(codes: Ints | None, values: Array) -> Array:
    if codes is None:
        return np.array([np.count_nonzero(values) if values.dtype == bool else values.sum()])
    return np.bincount(codes, values)


def _rates(codes: Ints | None, reached: Bools, recall: Array, nominal: Any, unit: str, rate: str) -> dict[str, Array]:
    """Each group's figures, over the rows that have a recall."""
    barren = np.isnan(recall)
    rows = np.array([len(recall)]) if codes is None else np.bincount(codes)
    count = rows
    if barren.any():
        count, reached, recall = rows - _sums(codes, barren).astype(np.int64), reached & ~barren, np.nan_to_num(recall)
    successes, recalls = _sums(codes, reached), _sums(codes, recall)
    low, high = wilson(successes, count)
    divisor = np.where(count, count, np.nan)
    columns = {unit: count, rate: successes / divisor, f'{rate}_low': low, f'{rate}_high': high}
    columns['mean_recall'] = recalls / divisor
    if nominal is not None:
        level = TARGET.check('nominal', nominal)
        columns['nominal'] = np.full(len(rows), level)
        columns |= {'covers_nominal': (low <= level) & (level <= high), 'below_nominal': high < level}
    return columns | {f'zero_relevant_{unit}': rows - count}
