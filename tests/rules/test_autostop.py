import itertools
import math

import numpy as np
import pandas as pd
import pytest
from reviews import trajectory
from rule_cases.simulator import simulated

import pyterrier_tar as tar
from pyterrier_tar.stats import horvitz_thompson
from pyterrier_tar.stats.horvitz_thompson import inverse_inclusion, pairwise_variance

CONDITIONS = ('loose', 'strict_v1', 'strict_v2')


def literal_upper(chances, draws, labels, size, condition):
    """``chances[i][s]`` is document i's chance under distribution s, from which there were ``draws[s]`` draws."""
    n, hits = len(labels), [i for i, label in enumerate(labels) if label]

    def missed(*rows):
        return math.prod((1 - sum(chances[i][s] for i in rows)) ** m for s, m in enumerate(draws))

    pi = {i: 1 - missed(i) for i in hits}
    total = sum(1 / pi[i] for i in hits)
    if condition == 'loose':
        return total
    if n == 1:
        return math.nan
    if condition == 'strict_v1':
        pairs = itertools.permutations(hits, 2)
        variance = sum(1 / pi[i] ** 2 - 1 / pi[i] for i in hits)
        variance += sum(1 / (pi[i] * pi[j]) - 1 / (pi[i] + pi[j] - 1 + missed(i, j)) for i, j in pairs)
    else:
        spread = sum(((n / pi[i] if labels[i] else 0) - total) ** 2 for i in range(n))
        variance = (size - n) / (size * n * (n - 1)) * spread
    return total + math.sqrt(variance) if variance > -1e-12 else math.nan


@pytest.mark.parametrize(('condition', 'share'), list(zip(CONDITIONS, (0.811405, 0.633689, 0.598390), strict=True)))
def test_worked_example(condition, share):
    frame = trajectory([1, 1, 0], sampling_probability=[0.4, 0.3, 0.1], draw=[1, 2, 4])
    row = tar.AutoStop(0.7, condition, 9, 3, collection_size=6, draw_column='draw').stop_trace(frame).iloc[0]
    assert (row['estimated_total'], 2 / row['estimated_total_upper']) == pytest.approx((2.464860, share), abs=1e-6)
    assert row['fired'] == (share >= 0.7)


def test_estimate_and_variance_are_unbiased_over_every_sample():
    p, relevant = np.array([0.4, 0.3, 0.1, 0.1, 0.05, 0.05]), {0, 1, 3}
    moments = np.zeros(3)
    for sample in itertools.product(range(6), repeat=4):
        chances, draws = p[sorted(relevant.intersection(sample)), None], np.array([[4.0]])
        weights = inverse_inclusion(chances, draws, np.array([len(chances)]))
        figures = weights.sum(), (weights.sum() - 3) ** 2, pairwise_variance(chances, draws[0], weights[:, 0])
        moments += p[list(sample)].prod() * np.array(figures)
    assert moments == pytest.approx([3, 1.938793, 1.938793], abs=1e-6)


@pytest.mark.parametrize('condition', CONDITIONS)
@pytest.mark.parametrize('seed', range(3))
def test_fixed_design_follows_the_definition(condition, seed):
    rng = np.random.default_rng(seed)
    p = np.log(201 / np.arange(1, 201)) / np.log(201 / np.arange(1, 201)).sum()
    sequence = pd.Series(rng.choice(200, 500, p=p)).drop_duplicates()
    labels = (rng.random(len(sequence)) < 0.7).tolist()
    frame = trajectory(labels, sampling_probability=p[sequence], draw=sequence.index + 1, collection_size=200)
    depths = range(1, len(frame) + 1, 23)
    uppers = [literal_upper(p[sequence, None], [frame['draw'][n - 1]], labels[:n], 200, condition) for n in depths]
    rule = tar.AutoStop(1, condition, 23, 1, draw_column='draw')
    assert rule.calculation_trace(frame)['estimated_total_upper'].tolist() == pytest.approx(uppers, nan_ok=True)
    stop = next(n for n, upper in zip(depths, uppers, strict=True) if 0 < sum(labels[:n]) >= 0.4 * upper)
    assert rule.replay(frame, 0.4).report()['stop'].item() == stop


@pytest.mark.parametrize('condition', CONDITIONS)
def test_adaptive_design_follows_the_definition(condition):
    frame = simulated(tar.AutoStopCAL).query('qid == "ordinary"')
    chances = np.stack(frame['sampling_probability']).astype(float).tolist()
    draws, ends = np.stack(frame['round_draws']).sum(axis=0).tolist(), frame.groupby('round').size().cumsum()
    rule = tar.AutoStop(1, condition, initial_documents=1)
    uppers = rule.calculation_trace(frame).set_index('index')['estimated_total_upper']
    for number, n in ends[:32:5].items():
        expected = literal_upper(chances, draws[: number + 1], frame['label'][:n].tolist(), 400, condition)
        assert uppers[n] == pytest.approx(expected, nan_ok=True)


def test_nothing_found_never_fires():
    frame = trajectory([0] * 5, sampling_probability=0.1)
    assert not tar.AutoStop(0.5, batch_size=1, initial_documents=1).stop_report(frame)['fired'].item()


def test_review_checkpoints_replace_the_grid():
    rule = tar.AutoStop(1, review_checkpoints=pd.DataFrame({'qid': 'q', 'index': [2, 5]}))
    assert rule.calculation_trace(trajectory([1] * 5, sampling_probability=0.1))['index'].tolist() == [2, 5]


def test_an_adaptive_design_is_checked_only_between_rounds():
    frame = simulated(tar.AutoStopCAL).query('qid == "ordinary"')
    inside = int(frame['rank'][frame['round'].duplicated()].iloc[0])
    with pytest.raises(ValueError, match='ends of its rounds'):
        tar.AutoStop(1, review_checkpoints=pd.DataFrame({'qid': ['ordinary'], 'index': inside})).stop_report(frame)


@pytest.mark.parametrize(
    ('chances', 'draws', 'message'),
    [([0.6, 0.6], [1, 2], 'summing to at most 1'), ([0.5, 0], [1, 2], 'above 0'), ([0.1, 0.1], [2, 2], 'must rise')],
)
def test_an_impossible_design_is_refused(chances, draws, message):
    with pytest.raises(ValueError, match=message):
        tar.AutoStop(0.9, draw_column='draw').stop_report(trajectory([1, 0], sampling_probability=chances, draw=draws))


@pytest.mark.parametrize('draws', [[30], [3000], [20_000], [5, 50, 500, 5000]])
def test_the_series_for_large_samples_agrees_with_the_sum_over_pairs(draws, monkeypatch):
    rng, draws = np.random.default_rng(0), np.array(draws, dtype=float)
    chances = np.log(5001 / rng.integers(1, 5000, (300, len(draws)))) / 5000
    weights = inverse_inclusion(chances, draws[:, None], np.array([300]))[:, 0]
    variance = pairwise_variance(chances, draws, weights)
    monkeypatch.setattr(horvitz_thompson, 'SERIES_ERROR', 0)
    exact = pairwise_variance(chances, draws, weights)
    assert variance == pytest.approx(exact, rel=1e-6)
    assert (variance == exact) == (draws.sum() == 30)  # A small sample is summed pair by pair.
