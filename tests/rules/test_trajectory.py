"""Trajectory rules against their definitions, written out one document at a time in exact arithmetic."""

import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from reviews import quick_start, random_labels, trajectory

import pyterrier_tar as tar
from pyterrier_tar.stats import knees

SEEDS = range(60)


def stop(rule, labels, **columns):
    row = rule.stop_report(trajectory(labels, **columns)).iloc[0]
    return row['stop'], row['fired']


def first(labels, checkpoints, fires):
    r = [0, *np.cumsum(labels).tolist()]
    return next(((n, True) for n in checkpoints if n <= len(labels) and fires(n, r)), (len(labels), False))


def knee(n, r, signed):
    heights = [n * r[i] - i * r[n] for i in range(1, n + 1)]
    k = 1 + int(np.argmax(heights if signed else np.abs(heights)))
    ratio = 0 if r[n] == 0 or k == n else Fraction(r[k], k) / Fraction(r[n] - r[k] + 1, n - k)
    return k, ratio


@pytest.mark.parametrize(
    ('rule', 'expected'),
    [
        (tar.Kneedle(), 2001),
        (tar.Kneedle(1, 1), 1881),
        (tar.Budget(6000), 1201),
        (tar.Rule2399(), 2801),
        (tar.ReviewHalf(6000), 3001),
        (tar.BatchPrecision(), 1401),
        (tar.ConsecutiveIrrelevant(), 1428),
        (tar.Oracle(0.95), 2319),
    ],
    ids=repr,
)
def test_published_vectors(rule, expected):
    assert rule.stop_report(quick_start())['stop'].item() == expected


def test_kneedle_explains_the_quick_start():
    rows = tar.Kneedle().calculation_trace(quick_start(), 6000).tail(2)
    assert rows[['index', 'knee_index', 'relevant_at_knee']].values.tolist() == [[1801, 409, 146], [2001, 475, 153]]
    assert rows['knee_slope_ratio'].tolist() == pytest.approx([9.7431, 11.1712], abs=1e-4)


def test_kneedle_schedules():
    barren = trajectory([0] * 14001)
    mapped = [*range(1201, 2602, 200), 3001, 3201, 3601, 4001, 4401, 4801, 5201, 5801, 6401, 7001, 7801, 8601, 9401]
    assert tar.Kneedle().calculation_trace(barren)['index'].tolist() == [*mapped, 10401, 11401, 12601, 14001]
    source = tar.Kneedle(1, 1).calculation_trace(barren.head(41))['index'].tolist()
    assert source == [*range(1, 12), 13, 15, 17, 19, 21, 24, 27, 30, 33, 37]
    assert stop(tar.Kneedle(1, 1), [0] * 41) == (37, False)
    assert stop(tar.Kneedle(), [0] * 1200) == (1200, False)


def test_kneedle_matches_sneyd_and_stevenson(mirror):
    import pyterrier as pt

    dataset = pt.get_dataset('tar:clef2017')
    run = tar.Label(dataset)(dataset.get_results('Waterloo/B-rank-normal'))
    report = tar.Kneedle(1, 1).stop_report(run)
    assert (report['stop'].sum(), report['fired'].sum()) == (86243, 7)
    assert tar.Kneedle().stop_report(run)['stop'].sum() == 88698


@pytest.mark.parametrize('cells', [8, knees.MAX_PAIRS])
@pytest.mark.parametrize('distance', ['absolute', 'signed'])
def test_knee_ratio_after_every_document(distance, cells, monkeypatch):
    monkeypatch.setattr(knees, 'MAX_PAIRS', cells)
    for seed in range(25):
        labels = random_labels(seed, 200)
        r = [0, *np.cumsum(labels).tolist()]
        trace = tar.Budget(10**6, 1, knee_distance=distance).calculation_trace(trajectory(labels))
        expected = [float(knee(n, r, distance == 'signed')[1]) for n in range(1, len(labels) + 1)]
        assert trace['knee_slope_ratio'].tolist() == pytest.approx(expected)


@pytest.mark.parametrize('seed', SEEDS)
def test_definitions(seed):
    labels = random_labels(seed)
    length = len(labels)
    size = length + seed % 2 * 30
    start, batch = 1 + seed % 5, 1 + seed % 13
    grid = list(range(start, length + 1, batch))
    closed = [*grid, size]
    each = range(1, length + 1)

    def budget(n, r):
        return 4 * n >= 3 * size or (n * r[n] >= 10 * size and knee(n, r, False)[1] >= 6)

    def poor(n, r):
        ends = [n - back * batch for back in range(2)]
        return all(end - batch >= start and Fraction(r[end] - r[end - batch], batch) <= Fraction(1, 10) for end in ends)

    def dry(count):
        return lambda n, r: n >= count and r[n] == r[n - count]

    share = math.ceil(Fraction(7, 100) * size)
    least = max(math.ceil(Fraction(2 * size, 15)), math.ceil(Fraction(size, 10)))
    cases = [
        (tar.Budget(size, batch, start), closed, budget),
        (tar.Rule2399(batch, start, base=50), grid, lambda n, r: 5 * n >= 250 + 6 * r[n]),
        (tar.ReviewHalf(size, batch, start), closed, lambda n, r: n >= size // 2),
        (tar.FixedRound(4, batch, start), grid, lambda n, r: n == start + 4 * batch),
        (tar.FixedDepth(70), each, lambda n, r: n == 70),
        (tar.FixedDepth(fraction=0.07, collection_size=size), each, lambda n, r: n == share),
        (tar.FixedFound(5, 9), each, lambda n, r: r[n] >= 5 and n - r[n] >= 9),
        (tar.BatchPrecision(0.1, 2, batch, start), grid, poor),
        (tar.BatchPrecision(0.1, 2, batch, start, sliding=True), each, poor),
        (tar.ConsecutiveIrrelevant(12, 30), range(30, length + 1), dry(12)),
        (tar.ConsecutiveIrrelevant(fraction=0.07, collection_size=size), each, dry(share)),
        (tar.SAFE(1, None, 0.1, 9, size, initial_reviewed=15), range(least, length + 1), dry(9)),
        (tar.Oracle(0.55), range(length + 1), lambda n, r: 100 * r[n] >= 55 * r[-1]),
    ]
    for rule, checkpoints, fires in cases:
        assert stop(rule, labels) == first(labels, checkpoints, fires), rule


def test_safe_waits_for_key_papers_and_their_labels():
    labels = [1, 0, 0, 0, 0, 0, 1, 0, 0, 0]

    def with_key(docno):
        keys = pd.DataFrame({'qid': ['q'], 'docno': [docno]})
        return stop(tar.SAFE(key_papers=keys, consecutive=2, collection_size=10, estimated_relevant=1), labels)

    assert [with_key(docno) for docno in ('d0', 'd6', 'd1', 'absent')] == [
        (3, True),
        (9, True),
        (10, False),
        (10, False),
    ]


def test_safe_takes_exactly_one_estimate():
    for rule in (tar.SAFE(1, initial_reviewed=10), tar.SAFE(estimated_relevant=100)):
        assert stop(rule, [0] * 1000, collection_size=1000) == (200, True)
    with pytest.raises(ValueError, match='initial_reviewed'):
        tar.SAFE(1)


def test_oracle_on_a_truncated_history():
    with pytest.raises(ValueError, match='relevant_total'):
        stop(tar.Oracle(0.9), [1, 0, 1], collection_size=10)
    assert stop(tar.Oracle(0.5, relevant_total=4), [1, 0, 1, 0], collection_size=10) == (3, True)
    assert stop(tar.Oracle(0.9, relevant_total=4), [1, 0, 1, 0]) == (4, False)
    with pytest.raises(ValueError, match='2 are labelled relevant'):
        stop(tar.Oracle(0.9, relevant_total=1), [1, 0, 1])


@pytest.mark.parametrize('rounds', [[1, 1, 2], [0, 2, 3], [0, 1, 0]])
def test_rounds_must_be_consecutive(rounds):
    with pytest.raises(ValueError, match='Rounds must run 0, 1, 2'):
        stop(tar.TARexpKnee(), [1, 0, 0], round=rounds)


@pytest.mark.filterwarnings('ignore')
def test_decisions_match_tarexp():
    stopping = pytest.importorskip('tarexp.component.stopping')
    from tarexp.ledger import Ledger

    fired = 0
    for seed in range(30):
        labels, batch = random_labels(seed, 4000), 40 + seed
        labels = labels[: 1 + (len(labels) - 1) // batch * batch]
        labels[0] = True
        rounds = (np.arange(len(labels)) + batch - 1) // batch
        size = len(labels) + 50
        pairs = [
            (tar.TARexpKnee(), stopping.KneeStoppingRule()),
            (tar.TARexpBudget(size), stopping.BudgetStoppingRule()),
            (tar.Rule2399(batch), stopping.Rule2399StoppingRule()),
            (tar.ReviewHalf(size, batch), stopping.ReviewHalfStoppingRule()),
            (tar.FixedRound(7, batch), stopping.FixedRoundStoppingRule(7)),
        ]
        ledger, theirs = Ledger(size), {}
        for number in range(rounds[-1] + 1):
            ids = np.flatnonzero(rounds == number)
            ledger.annotate(ids, labels[ids])
            for ours, peer in pairs:
                if ours not in theirs and peer.checkStopping(ledger):
                    theirs[ours] = ids[-1] + 1, True
        for ours, _ in pairs:
            assert stop(ours, labels, round=rounds) == theirs.get(ours, (len(labels), False)), (seed, ours)
        fired += pairs[0][0] in theirs
    assert fired > 3


def test_key_papers_under_another_qid_do_not_let_safe_stop():
    frame, keys = trajectory([0] * 200 + [1], collection_size=201), pd.DataFrame({'qid': ['Q'], 'docno': ['d200']})
    with pytest.raises(ValueError, match="key_papers has no entry for topic 'q'"):
        tar.SAFE(estimated_relevant=1, key_papers=keys).stop_report(frame)
    none = keys.assign(qid='q', docno=None)
    assert tar.SAFE(estimated_relevant=1, key_papers=none).stop_report(frame)['stop'].item() == 50


@pytest.mark.parametrize(
    ('rule', 'stop'),
    [
        (tar.Oracle(0.9), 9),
        (tar.FixedFound(10), 10),
        (tar.Rule2399(1, base=5, slope=2), 6 + 25),
        (tar.SAFE(None, pd.DataFrame({'qid': ['q'], 'docno': ['d0']}), 0, 20, estimated_relevant=1), 30),
        (tar.CMHHeuristic(0.9, batch_size=1), 10 + 70),
    ],
)
def test_relevant_priors_count_as_found(rule, stop):
    """Six of the ten relevant documents are priors. With 10 found, 70 draws of 90 miss 2 with a chance below 5%."""
    frame = trajectory(np.arange(100) < 10, prior=np.arange(100) < 6, collection_size=100)
    assert rule.stop_report(frame)['stop'].item() == stop
