import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pyterrier_tar as tar
from pyterrier_tar.stats.intervals import mean_interval, wilson


@pytest.mark.parametrize(('successes', 'trials'), [(85, 91), (91, 91), (0, 7), (1, 1), (3, 4)])
def test_wilson_agrees_with_scipy(successes, trials):
    expected = stats.binomtest(successes, trials).proportion_ci(method='wilson')
    assert wilson(successes, trials, stats.norm.ppf(0.975)) == pytest.approx(expected)


def test_wilson_at_its_edges():
    assert wilson(91, 91)[1] == 1
    assert wilson(0, 91)[0] == 0
    assert np.isnan(wilson(0, 0)).all()


def test_bootstrap_is_seeded_and_near_the_normal_interval():
    values = np.random.default_rng(0).normal(size=900)
    assert mean_interval(values) == mean_interval(values) != mean_interval(values, seed=1)
    assert mean_interval(values) == pytest.approx(
        stats.norm.interval(0.95, values.mean(), values.std() / 30), abs=0.006
    )
    assert np.isnan(mean_interval([1])).all()


def test_reliability_by_group():
    rows = [('b', True, 1)] * 85 + [('a', True, 1)] * 91 + [('b', False, 0)] * 6 + [('a', None, None)]
    summary = tar.reliability_summary(pd.DataFrame(rows, columns=['rule', 'reliable', 'recall']), 0.95, by='rule')
    assert summary.round(6).to_dict('list') == {
        'rule': ['b', 'a'],
        'topics': [91, 91],
        'reliability': [0.934066, 1],
        'reliability_low': [0.863534, 0.959495],
        'reliability_high': [0.969434, 1],
        'mean_recall': [0.934066, 1],
        'nominal': [0.95, 0.95],
        'covers_nominal': [True, False],
        'below_nominal': [False, False],
        'zero_relevant_topics': [0, 1],
    }


def test_groups_agree_with_pandas():
    rng = np.random.default_rng(0)
    keys = {'a': rng.choice(['x', 'y', None], 300), 'b': rng.choice([0.8, 0.9, np.nan], 300)}
    metrics = pd.DataFrame({**keys, 'recall': rng.random(300), 'reliable': rng.random(300) < 0.7})
    expected = metrics.groupby(['a', 'b'], sort=False, dropna=False).reliable.mean()
    assert tar.reliability_summary(metrics, by=['a', 'b']).reliability.tolist() == pytest.approx(expected.tolist())


def test_a_missing_result_is_not_dropped_from_the_mean():
    metrics = pd.DataFrame({'reliable': [True, None], 'recall': [1, None], 'n_relevant': [3, 4]})
    with pytest.raises(ValueError, match='it failed'):
        tar.reliability_summary(metrics)


def test_coverage_reads_the_prefix_within_each_topic_and_target():
    draws = pd.DataFrame({'qid': list('aaabb'), 'recall': 1.0, 'prefix_recall': [0.7 + 0.1, 0.9, 0.5, 0.1, 0.2]})
    both = pd.concat([draws.assign(target=0.8), draws.assign(target=0.9, prefix_recall=1.0)])
    summary = tar.coverage_summary(both, 0.8, 0.95)
    assert summary[['qid', 'draws', 'coverage']].to_numpy().tolist() == [['a', 3, 2 / 3], ['b', 2, 0]]
    assert summary.below_nominal.all()
    assert tar.coverage_summary(draws, 0.8, by=[]).coverage.tolist() == [0.4]
    assert tar.coverage_summary(draws, 0.8, recall_column='recall').coverage.tolist() == [1, 1]
    with pytest.raises(ValueError, match='none for'):
        tar.coverage_summary(both, 0.5)
    with pytest.raises(ValueError, match='from 0 to 1'):
        tar.coverage_summary(pd.DataFrame({'recall': [95]}), 0.9)


def test_a_topic_is_not_counted_once_for_each_target():
    metrics = pd.DataFrame({'qid': list('aabb'), 'target': [0.8, 0.9] * 2, 'recall': [0.85, 0.85, 1, 1], 'rule': 'r'})
    metrics['reliable'] = metrics['recall'] >= metrics['target']
    summary = tar.reliability_summary(metrics)
    assert summary[['target', 'topics', 'reliability']].to_numpy().tolist() == [[0.8, 2, 1], [0.9, 2, 0.5]]
    assert tar.reliability_summary(metrics, by=[])['topics'].tolist() == [4]


def test_a_topic_is_not_counted_once_for_each_seed():
    result = tar.evaluate('tar:demo', 'run:synthetic-review', tar.FiniteTarget, seeds=range(5), targets=0.9)
    summary = tar.reliability_summary(result.per_topic).iloc[0]
    expected = result.overview[['rate', 'rate_low', 'rate_high']].iloc[0].tolist()
    assert summary['topics'] == 24 and 0 < summary['reliability'] < 1
    assert summary[['reliability', 'reliability_low', 'reliability_high']].tolist() == pytest.approx(expected)


@pytest.mark.parametrize('topics', [3, 8])
def test_the_interval_of_a_few_topics_covers_the_mean(topics):
    draws = np.random.default_rng(0).normal(size=(600, topics))
    low, high = np.transpose([mean_interval(values, 200) for values in draws])
    assert np.mean((low < 0) & (high > 0)) == pytest.approx(0.95, abs=0.025)
