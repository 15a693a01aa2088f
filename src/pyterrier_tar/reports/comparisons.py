"""Paired tests of one rule, or ranker, against another over the same topics."""

import itertools
import math
from typing import Any

import numpy as np
import pandas as pd

from ..metrics.measures import sign_test
from ..replay.parameters import COUNT, NATURAL, OneOf
from ..stats.arrays import Floats
from ..stats.exact import NOISE
from ..stats.intervals import BLOCK, bootstrap
from .task_rows import SETTING, Tasks

COLUMNS = ('baseline', 'measure', 'topics', 'difference', 'low', 'high', 'higher', 'lower', 'p_value')


def paired_comparisons(
    results: pd.DataFrame,
    measure: str = 'review_fraction',
    *,
    baseline: str | None = None,
    between: str = 'rule',
    test: str = 'permutation',
    correction: str | None = 'holm',
    samples: int = 10_000,
    seed: int = 0,
) -> pd.DataFrame:
    """The mean difference in ``measure`` of each rule from ``baseline``, or of every pair, with a two-sided test.

    The unit is a topic, averaged over its seeds. ``'permutation'`` flips the signs of the differences, in every way if
    there are no more than ``samples``; ``'sign'`` is the exact sign test, which on ``reliable`` is McNemar's. ``low``
    and ``high`` are a 95% bootstrap interval. ``p_adjusted`` allows for all the rows that are returned.
    """
    OneOf(('rule', 'ranker')).check('between', between)
    OneOf(('permutation', 'sign')).check('test', test)
    OneOf(('holm', 'bonferroni', None)).check('correction', correction)
    samples, seed = COUNT.check('samples', samples), NATURAL.check('seed', seed)
    tasks, within = Tasks(results, [measure], 'paired_comparisons'), [name for name in SETTING if name != between]
    OneOf((None, *dict.fromkeys(tasks.values(between)))).check('baseline', baseline)
    rows = []
    for setting, own in tasks.groups(within).items():
        means = {
            name: tasks.topic_means(measure, tasks.scored(part))
            for (name,), part in tasks.groups([between], own).items()
        }
        for other, name in _pairs(list(means), baseline):
            differences = np.array(
                [value - means[other][qid] for qid, value in means[name].items() if qid in means[other]]
            )
            rows.append((*setting, name, other, measure, *_tested(differences, test, samples, seed)))
    frame = pd.DataFrame(rows, columns=[*within, between, *COLUMNS])
    return frame.assign(p_adjusted=_adjusted(frame['p_value'].to_numpy(float), correction))


def _pairs(names: list[str], baseline: str | None) -> Any:
    if baseline is None:
        return itertools.combinations(names, 2)
    return [(baseline, name) for name in names if name != baseline and baseline in names]


def _tested(differences: Floats, test: str, samples: int, seed: int) -> tuple[Any, ...]:
    """A pair with a failed task is not tested on its other topics, which would hide the failure."""
    differences = np.where(np.abs(differences) < NOISE, 0, differences)
    counts = np.count_nonzero(differences > 0), np.count_nonzero(differences < 0)
    if not len(differences) or np.isnan(differences).any():
        return len(differences), math.nan, math.nan, math.nan, *counts, math.nan
    p_value = (
        sign_test(differences, 0)[1] if test == 'sign' else _flip_test(differences[differences != 0], samples, seed)
    )
    return len(differences), differences.mean(), *bootstrap(differences, samples, seed), *counts, p_value


def _flip_test(differences: Floats, samples: int, seed: int) -> float:
    count, observed = len(differences), abs(differences.sum()) * (1 - NOISE) - NOISE
    if 2**count <= samples:
        sums = np.zeros(1)
        for difference in differences:
            sums = np.concatenate((sums + difference, sums - difference))
        return float(np.mean(np.abs(sums) >= observed))
    rng, step = np.random.default_rng(seed), max(BLOCK // count, 1)
    blocks = (rng.choice([-1.0, 1.0], (min(step, samples - start), count)) for start in range(0, samples, step))
    return (1 + sum(np.count_nonzero(np.abs(signs @ differences) >= observed) for signs in blocks)) / (1 + samples)


def _adjusted(p_values: Floats, correction: str | None) -> Floats:
    count = np.count_nonzero(~np.isnan(p_values))
    if correction != 'holm':
        return np.minimum(p_values * (count if correction else 1), 1)
    order, adjusted = p_values.argsort()[:count], p_values.copy()
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(count, 0, -1)), 1)
    return adjusted
