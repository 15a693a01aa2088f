"""How often a table of stopping metrics reached its target: over topics, or over the draws of a certificate."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..pools.columns import require_columns
from ..replay.parameters import TARGET
from ..stats.exact import NOISE, at_least
from ..stats.intervals import wilson
from .summaries import SETTING

METRICS_ADVICE = 'Pass the result of tar.stopping_metrics or tar.replay_metrics.'


def reliability_summary(
    metrics: pd.DataFrame, nominal: float | None = None, by: str | Sequence[str] | None = None
) -> pd.DataFrame:
    """The share of topics that reached the target, with a 95% Wilson interval.

    Parameters
    ----------
    metrics : DataFrame
        The result of ``stopping_metrics`` or ``replay_metrics``, in which each row counts as one topic; or an
        experiment's ``per_topic`` table, in which a topic's seeds are averaged first.
    nominal : float, optional
        A promised share. ``covers_nominal`` then says whether it is inside the interval, and ``below_nominal`` whether
        the whole interval falls short of it.
    by : str or list of str, optional
        The columns to group by. The default is whichever of ``ranker``, ``rule`` and ``target`` vary, so that a topic
        does not count several times in one interval.

    Returns
    -------
    DataFrame
        A row for each group. Topics with nothing relevant are only counted, in ``zero_relevant_topics``.
    """
    present = getattr(metrics, 'columns', ())
    varying = [name for name in ('ranker', 'rule', 'target') if name in present and metrics[name].nunique() > 1]
    keys = key_names(varying if by is None else by)
    require_columns(metrics, dict.fromkeys(('reliable', 'recall'), METRICS_ADVICE) | dict.fromkeys(keys, ''), 'metrics')
    reached = _shares(metrics, 'reliable')
    recall = _shares(metrics, 'recall').where(reached.notna())
    outcomes = pd.DataFrame({'reached': reached > 0, 'recall': recall})
    if 'qid' in present and 'seed' in present:
        unit = metrics.filter({*keys, *SETTING, 'qid'}).reset_index(drop=True)
        outcomes = outcomes.groupby([unit[name] for name in unit], dropna=False).transform('mean')[~unit.duplicated()]
    return _rates(metrics[keys], outcomes, nominal, 'topics', 'reliability')


def coverage_summary(
    replications: pd.DataFrame,
    target_recall: float,
    nominal: float | None = None,
    by: str | Sequence[str] | None = None,
    recall_column: str | None = None,
) -> pd.DataFrame:
    """The share of control draws, fired or not, whose reviewed prefix reached the target, with a 95% Wilson interval.

    Parameters
    ----------
    replications : DataFrame
        Stopping metrics with a row for each draw.
    target_recall : float
        The recall to reach. If the frame holds several values of ``target``, only the rows for this one are used.
    nominal : float, optional
        A promised share, which adds ``covers_nominal`` and ``below_nominal`` as in ``reliability_summary``.
    by : str or list of str, optional
        The columns to group by. The default keeps reviews apart: whichever of ``dataset``, ``ranker``, ``rule`` and
        ``qid`` are present.
    recall_column : str, optional
        The recall to judge. The default is ``prefix_recall``, or ``recall`` in a frame without it.

    Returns
    -------
    DataFrame
        A row for each group.
    """
    target = TARGET.check('target_recall', target_recall)
    present = getattr(replications, 'columns', ())
    keys = [name for name in ('dataset', 'ranker', 'rule', 'qid') if name in present] if by is None else key_names(by)
    column = recall_column or ('prefix_recall' if 'prefix_recall' in present else 'recall')
    require_columns(replications, {column: METRICS_ADVICE} | dict.fromkeys(keys, ''), 'replications')
    if 'target' in present and replications['target'].nunique() > 1:
        replications = replications[(replications['target'] - target).abs() < NOISE]
        if replications.empty:
            raise ValueError(f'replications holds draws for several targets, but none for {target}.')
    recall, groups = _shares(replications, column), replications[keys].assign(target_recall=target)
    outcomes = pd.DataFrame({'reached': at_least(recall, target), 'recall': recall})
    return _rates(groups, outcomes, nominal, 'draws', 'coverage')


def key_names(by: str | Sequence[str] | None) -> list[str]:
    """No column, one, or several."""
    return [by] if isinstance(by, str) else [] if by is None else list(by)


def _shares(frame: pd.DataFrame, name: str) -> pd.Series:
    """A column of values from 0 to 1, missing only where nothing is relevant."""
    try:
        values = pd.Series(frame[name].to_numpy(float, na_value=np.nan))
    except ValueError as error:
        raise ValueError(f'{name} must hold numbers or truth values: {error}. {METRICS_ADVICE}') from None
    if not values.dropna().between(0, 1).all():
        raise ValueError(f'{name} must be from 0 to 1 in every row; for 95%, use 0.95.')
    if 'n_relevant' in frame and frame['n_relevant'][values.isna().to_numpy()].fillna(1).any():
        raise ValueError(
            f'{name} is missing for a topic that has relevant documents: it failed, or was scored without a target. '
            'Score it with a target, or leave its row out.'
        )
    return values


def _rates(keys: pd.DataFrame, outcomes: pd.DataFrame, nominal: float | None, unit: str, rate: str) -> pd.DataFrame:
    """Each group's figures, over the ``outcomes`` that have a recall. Their index gives their row in ``keys``."""
    rows = outcomes.astype(float).where(outcomes['recall'].notna(), axis=0)
    by = [column for _, column in keys.reset_index(drop=True).items()] or np.zeros(len(rows))
    groups = rows.groupby(by, sort=False, dropna=False, observed=True)
    count, means = groups['recall'].count(), groups.mean()
    low, high = wilson(groups['reached'].sum(), count)
    columns = {unit: count, rate: means['reached'], f'{rate}_low': low, f'{rate}_high': high}
    columns['mean_recall'] = means['recall']
    if nominal is not None:
        level = TARGET.check('nominal', nominal)
        columns |= {'nominal': level, 'covers_nominal': (low <= level) & (level <= high), 'below_nominal': high < level}
    columns[f'zero_relevant_{unit}'] = groups.size() - count
    return pd.DataFrame(columns).reset_index(drop=keys.columns.empty)
