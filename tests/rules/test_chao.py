import math

import numpy as np
import pytest
from reviews import trajectory
from rule_cases.simulator import simulated

import pyterrier_tar as tar
from pyterrier_tar.stats.recapture import poisson_total


def judged(frequencies, target=0.9, **settings):
    """The trace of one checkpoint at which ``frequencies[k - 1]`` relevant documents have k captures."""
    counts = np.arange(1, len(frequencies) + 1).repeat(frequencies)
    frame = trajectory([1] * len(counts) + [0], capture_count=[*counts, 1])
    return tar.Chao(target, initial_documents=len(counts), **settings).stop_trace(frame).iloc[0]


def literal_total(counts, estimate):
    r, f1, f2 = len(counts), counts.count(1), counts.count(2)
    if not f1:
        return r
    if f2:
        u, variance = f1**2 / (2 * f2), f2 * ((f1 / f2) ** 4 / 4 + (f1 / f2) ** 3 + (f1 / f2) ** 2 / 2)
    else:
        u = f1 * (f1 - 1) / 2
        variance = u + f1 * (2 * f1 - 1) ** 2 / 4 - f1**4 / (4 * (r + u))
    if estimate == 'point' or not variance:
        return r + u
    u = u or 0.01
    return r + u * math.exp(1.959963985 * math.sqrt(math.log(1 + variance / u**2)))


@pytest.mark.parametrize(
    ('frequencies', 'unseen', 'upper'),
    [((6, 9, 25), 2, 51.8394), ((4, 0, 16), 6, 58.5155), ((1, 0, 19), 0, 22.3615), ((0, 3, 17), 0, 20)],
)
def test_worked_examples(frequencies, unseen, upper):
    row = judged(frequencies)
    assert (row['estimated_unseen'], row['estimated_total_upper']) == pytest.approx((unseen, upper), abs=1e-4)


def test_the_conservative_criterion_takes_the_upper_limit():
    assert judged((6, 9, 25))['estimated_total_lower'] == pytest.approx(40.3379, abs=1e-4)
    assert judged((6, 9, 25), 40 / 42)['fired']
    assert [judged((6, 9, 25), target, estimate='upper')['fired'] for target in (0.77, 0.78)] == [True, False]


@pytest.mark.parametrize(
    ('frequencies', 'rough', 'total', 'lower', 'upper'),
    [
        ((10, 5, 4, 3, 8), 40, 37.4349, 30.2066, 67.8203),
        ((6, 9, 10, 8, 7), 41.9859, 41.1161, 40, 47.9325),
        ((2, 4, 6, 10, 30), 52.5, 52, 52, 55.2568),
        ((4, 0, 3, 5, 8), 31.4598, 25.8, 20, math.nan),
    ],
)
def test_rivest_matches_rcapture(frequencies, rough, total, lower, upper):
    """The expected values are those of the R package Rcapture 1.4-4."""
    row = judged(frequencies, 0.01, estimator='rivest', estimate='upper', committee_size=5)
    found = row['relevant_seen'] + row['estimated_unseen'], row['estimated_total_lower'], row['estimated_total_upper']
    assert found == pytest.approx((total, lower, upper), abs=1e-4, nan_ok=True)
    assert poisson_total(frequencies) == pytest.approx(rough, abs=1e-4)
    assert row['fired'] == math.isfinite(upper)


@pytest.mark.parametrize('estimate', ['point', 'upper'])
def test_recorded_counts_and_histories_follow_the_definition(estimate):
    frame = simulated(tar.CommitteeCAL).query('qid == "ordinary"')
    ends = frame.groupby('round').size().cumsum().to_numpy()
    frame = frame.assign(history=[ends.repeat(np.diff(row, prepend=0)).tolist() for row in frame['capture_count']])

    def stop(depths, target):
        for n in depths:
            counts = [max(sum(at <= n for at in row), 1) for row in frame[:n].query('label == 1')['history']]
            if counts and len(counts) >= target * literal_total(counts, estimate):
                return n
        return len(frame)

    targets = [0.4, 0.6, 0.8, 0.95]
    by_round = tar.Chao(1, initial_documents=40, estimate=estimate)
    on_grid = by_round.clone(capture_history_column='history', batch_size=7)
    for rule, depths in (by_round, ends[ends >= 40]), (on_grid, range(40, 401, 7)):
        assert rule.replay(frame, targets).report()['stop'].tolist() == [stop(depths, one) for one in targets]


def test_a_recorded_committee_waits_for_a_relevant_recapture():
    frame = trajectory([1, 0, 0], capture_count=[[1, 1, 2], [0, 2, 2], [0, 0, 1]], round=[0, 1, 2])
    assert tar.Chao(0.9, 1, 1).calculation_trace(frame)['fired'].tolist() == [False, False, True]


@pytest.mark.parametrize('estimator', ['chao', 'rivest'])
def test_nothing_found_never_fires(estimator):
    rule = tar.Chao(0.1, 1, 1, estimator=estimator, committee_size=3)
    assert not rule.stop_report(trajectory([0, 0], capture_count=1))['fired'].item()


@pytest.mark.parametrize(
    ('counts', 'settings', 'message'),
    [
        ([1, 0], {}, 'at least 1'),
        ([1, 1.5], {}, 'whole number'),
        ([[2, 1], [0, 1]], {}, 'cannot fall'),
        ([[1], []], {'capture_history_column': 'history'}, 'list of the depths'),
        ([1, 1], {'estimator': 'rivest'}, 'pass committee_size'),
        ([4, 1], {'estimator': 'rivest', 'committee_size': 3}, 'more captures than'),
    ],
)
def test_impossible_captures_are_refused(counts, settings, message):
    with pytest.raises(ValueError, match=message):
        tar.Chao(0.9, 1, 1, **settings).stop_report(
            trajectory([1, 0], capture_count=counts, history=counts, round=[0, 1])
        )
