"""How often each rule reached its target, and at what cost."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..pools.columns import require_columns
from ..replay.parameters import COUNT, NATURAL
from ..stats.arrays import Array, Floats, Ints
from ..stats.exact import at_least
from ..stats.intervals import bootstrap, wilson
from .task_rows import ADVICE, SETTING, Tasks

COUNTS = {'fired': 'fired', 'full_review_fallbacks': 'full_review_fallback', 'exhausted_histories': 'history_exhausted'}
READ = (
    *('promise', 'reliable', 'recall', 'recall_shortfall', 'review_fraction'),
    *('additional_control_cost', 'collection_size', *COUNTS.values()),
)
TEXT = ('dataset', 'ranker', 'rule', 'promise', 'qid', 'unit', 'measure')


def experiment_summary(
    results: pd.DataFrame, *, bootstrap_samples: int = 2000, seed: int = 0, pooled: bool = False
) -> pd.DataFrame:
    """One row for each dataset, ranker, rule and target, with 95% intervals over topics.

    A certificate, or a rule repeated over seeds, gets a row for each topic instead, with intervals over its draws;
    ``pooled`` averages each topic's draws first, and so gives every rule one row. Topics with nothing relevant are
    only counted. A task that failed counts as a miss, and leaves the means of its row missing.
    """
    return _table(summary_rows(Tasks(results, READ, 'experiment_summary'), bootstrap_samples, seed, pooled))


def pareto_front(results: pd.DataFrame, *, bootstrap_samples: int = 2000, seed: int = 0) -> pd.DataFrame:
    """The pooled summary of the rules that no other beats on both cost and reliability, cheapest first.

    Rules compete within a dataset, ranker and target. An offline bound, which no review can use, takes no part.
    """
    return _table(undominated(summary_rows(Tasks(results, READ, 'pareto_front'), bootstrap_samples, seed, True)))


def worst_topics(results: pd.DataFrame, n: int = 10) -> pd.DataFrame:
    """The ``n`` tasks that fell furthest short of their target; among equals, the costliest."""
    require_columns(results, {'recall_shortfall': ADVICE, 'review_fraction': ADVICE}, 'worst_topics')
    shortfall, cost = (np.asarray(results[name].array, dtype=float) for name in ('recall_shortfall', 'review_fraction'))
    worst = results.take(np.lexsort((-cost, -shortfall))[: NATURAL.check('n', n)])
    worst.index = pd.RangeIndex(len(worst))
    return worst


def summary_rows(tasks: Tasks, samples: int, seed: int, pooled: bool) -> list[dict[str, Any]]:
    """The rows of ``experiment_summary``."""
    samples, seed = COUNT.check('bootstrap_samples', samples), NATURAL.check('seed', seed)
    if not len(tasks.frame):
        raise ValueError('The results have no rows to summarise.')
    reliable, prefix = tasks.numbers('reliable'), 'prefix_recall' if 'prefix_recall' in tasks.frame else 'recall'
    successes = {
        'target_attainment': reliable > 0,
        'coverage': at_least(tasks.numbers(prefix), tasks.numbers('target')),
    }
    return [
        head | _figures(tasks, rows, successes[head['measure']], head['unit'] == 'topic', samples, seed)
        for head, rows in _units(tasks, pooled)
    ]


def undominated(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The pooled summary rows on the cost-reliability front."""
    contests: dict[Any, list[dict[str, Any]]] = {}
    for row in rows:
        if row['promise'] != 'offline bound' and not math.isnan(row['mean_review_fraction']):
            contests.setdefault((row['dataset'], row['ranker'], row['target']), []).append(row)
    front = []
    for contest in contests.values():
        best = (-1.0, -1.0)
        for row in sorted(contest, key=lambda row: (row['mean_review_fraction'], -row['rate'])):
            point = row['rate'], row['mean_review_fraction']
            if point[0] > best[0] or point == best:
                best = point
                front.append(row)
    return front


def _units(tasks: Tasks, pooled: bool) -> Iterator[tuple[dict[str, Any], Ints]]:
    """What each summary row is about, with its tasks."""
    for (dataset, ranker, rule, target), rows in tasks.groups(SETTING).items():
        promise, seeds = tasks.values('promise')[rows[0]], tasks.values('seed')[rows]
        head = {'dataset': dataset, 'ranker': ranker, 'rule': rule, 'promise': promise, 'target': target}
        certifies = promise == 'certificate'
        if pooled or not (certifies or (seeds != seeds[0]).any()):
            yield head | {'qid': None, 'unit': 'topic', 'measure': 'target_attainment'}, rows
            continue
        unit, measure = ('control draw', 'coverage') if certifies else ('seed', 'target_attainment')
        for (qid,), own in tasks.groups(['qid'], rows).items():
            yield head | {'qid': qid, 'unit': unit, 'measure': measure}, own


def _figures(tasks: Tasks, rows: Ints, success: Any, by_topic: bool, samples: int, seed: int) -> dict[str, Any]:
    scored = tasks.scored(rows)
    codes = pd.factorize(tasks.values('qid')[scored])[0] if by_topic else np.arange(len(scored))
    draws = np.bincount(codes)

    def units(values: Array) -> Floats:
        return np.bincount(codes, values) / draws if len(codes) else np.full(1, np.nan)

    def column(name: str) -> Floats:
        return tasks.numbers(name)[scored]

    recall, shortfall = column('recall'), column('recall_shortfall')
    certifies = tasks.values('promise')[rows[0]] == 'certificate'
    reached, reviewed = units(success[scored]), units(column('review_fraction'))
    return {
        'n': len(draws),
        'rate': _mean(reached),
        **dict(zip(('rate_low', 'rate_high'), map(float, wilson(reached.sum(), len(draws))), strict=True)),
        'mean_review_fraction': _mean(reviewed),
        **dict(zip(('review_low', 'review_high'), bootstrap(reviewed, samples, seed), strict=True)),
        'mean_recall': _mean(units(recall)),
        'minimum_recall': recall.min() if len(scored) else math.nan,
        'mean_shortfall': _mean(units(shortfall)),
        'maximum_shortfall': shortfall.max() if len(scored) else math.nan,
        'failures': len(scored) - np.count_nonzero(success[scored]),
        **{name: np.count_nonzero(column(flag) > 0) for name, flag in COUNTS.items()},
        'zero_relevant': len(rows) - len(scored),
        'mean_additional_control_fraction': _mean(units(column('additional_control_cost') / column('collection_size'))),
        'certification_rate': _mean(units(column('fired') > 0)) if certifies else math.nan,
        'tasks': len(scored),
        'errors': np.count_nonzero(tasks.failed[rows]),
    }


def _mean(values: Floats) -> float:
    return float(values.sum() / len(values))


def _table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    names = rows[0] if rows else (*SETTING, 'rate', 'mean_review_fraction')
    return pd.DataFrame(
        {name: np.array([row[name] for row in rows], dtype=object if name in TEXT else None) for name in names}
    )
