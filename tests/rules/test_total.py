import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from reviews import random_labels, trajectory
from scipy.stats import hypergeom, norm

import pyterrier_tar as tar
from pyterrier_tar.stats.urns import hypergeom_logpmf


def plausible_totals(k, n, size):
    def ways(total, counts):
        return sum(math.comb(total, x) * math.comb(size - total, n - x) for x in counts)

    tails = range(k + 1), range(k, n + 1)
    return [total for total in range(size + 1) if all(40 * ways(total, tail) > math.comb(size, n) for tail in tails)]


def normal_upper(k, n, size):
    p = k / n
    return math.ceil(size * (p + norm.ppf(0.975) * math.sqrt(p * (1 - p) / (n - 1) * (1 - n / size))) - 1e-9)


def coverages(size, total, n):
    """Of the exact interval, and of the normal one before it is rounded outwards."""
    results = [tar.estimate_total(k, n, size) for k in range(min(total, n) + 1)]
    exact = [one.lower <= total <= one.upper for one in results]
    normal = [abs(one.estimate - total) <= 1.96 * one.standard_error for one in results]
    return [hypergeom.pmf(range(len(results)), size, total, n) @ covers for covers in (exact, normal)]


def test_corrected_worked_example():
    assert np.exp(hypergeom_logpmf(10, 100, 20, 30)) == pytest.approx(0.022238, abs=1e-6)
    assert tar.estimate_total(6, 30, 100) == pytest.approx((20, 10, 35, 6.2146), abs=1e-4)
    assert tar.estimate_total(6, 30, 100, interval='normal')[1:3] == (7, 33)
    assert tar.estimate_total(0, 30, 100)[1:3] == (0, 9)
    errors = [tar.estimate_total(k, 30, 100).standard_error for k in range(21)]
    assert math.sqrt(hypergeom.pmf(range(21), 100, 20, 30) @ np.square(errors)) == pytest.approx(6.1409, abs=1e-4)


def test_coverage_of_the_intervals():
    assert coverages(100, 20, 30) == pytest.approx([0.969, 0.909], abs=5e-4)
    exact, normal = coverages(3000, 30, 100)
    assert exact >= 0.95
    assert normal == pytest.approx(0.640, abs=5e-4)


@pytest.mark.parametrize(('size', 'n'), [(1, 1), (7, 1), (12, 12), (40, 39), (40, 9), (90, 25)])
def test_exact_interval_by_its_definition(size, n):
    for k in range(n + 1):
        totals = plausible_totals(k, n, size)
        assert tar.estimate_total(k, n, size)[1:3] == (totals[0], totals[-1])


def test_a_known_lower_bound_raises_the_limits():
    assert tar.estimate_total(6, 30, 100, at_least=15)[:3] == (20, 15, 35)
    assert tar.estimate_total(6, 30, 100, at_least=50)[:3] == (50, 50, 50)


def test_worked_sample_sizes():
    plans = [tar.plan_sample(100, 20, width, interval='normal', cost_per_document=0.5) for width in (10, 5, 2)]
    assert [plan.size for plan in plans] == [39, 72, 94]
    assert plans[0] == (39, 19.5, 50, 25)


@pytest.mark.parametrize(('size', 'known', 'width'), [(100, 20, 10), (3000, 30, 10), (3000, 3, 10), (500, 400, 0.4)])
def test_planned_sample_gives_the_exact_interval_wanted(size, known, width):
    def half_width(n, total):
        result = tar.estimate_total(math.ceil(n * total / size), n, size)
        return (result.upper - result.lower) / 2

    plan = tar.plan_sample(size, known, width)
    assert half_width(plan.size, known) <= width < half_width(plan.size - 1, known)
    assert half_width(plan.worst_case_size, max(known, size / 2)) <= width


@pytest.mark.parametrize(
    ('call', 'message'),
    [
        (lambda: tar.estimate_total(31, 30, 100), 'relevant'),
        (lambda: tar.estimate_total(1, 101, 100), 'sample_size'),
        (lambda: tar.estimate_total(1, 10, 10**9), 'collection_size'),
        (lambda: tar.estimate_total(6, 30, 100, at_least=77), 'at_least'),
        (lambda: tar.estimate_total(6, 30, 100, 95), 'use 0.95'),
        (lambda: tar.estimate_total(0, 30, 100, interval='normal'), 'no width'),
        (lambda: tar.plan_sample(100, 0, 5), 'at_least'),
        (lambda: tar.plan_sample(100, 20, 0), 'half_width'),
    ],
)
def test_impossible_counts_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def literal_rows(labels, sample_at, target, interval, known):
    """The rule's figures every 5 documents, up to its stop."""
    size = len(labels)
    for depth in range(5, size, 5):
        sample, found = sample_at(depth), int(labels[:depth].sum())
        k, n = int(labels[sample].sum()), len(sample)
        limit = plausible_totals(k, n, size)[-1] if interval == 'exact' else normal_upper(k, n, size) if n > 1 else size
        upper = max(min(limit, found + size - depth), found, known)
        fired = found > 0 and found >= target * upper and (interval == 'exact' or k > 0)
        yield depth, n, k, upper, max(40 - len({*range(depth), *sample}), 0), fired
        if fired:
            return


@pytest.mark.parametrize('interval', ['exact', 'normal'])
@pytest.mark.parametrize('seed', range(16))
def test_rule_by_its_definition(seed, interval):
    labels = np.append(random_labels(seed, 90), [False] * 6)
    frame, target, known = (
        trajectory(labels),
        Fraction(['0.4', '0.55', '0.8'][seed % 3]),
        int(labels.sum()) * (seed > 11),
    )
    settings = {'interval': interval, 'at_least': known, 'budget': 40, 'batch_size': 5, 'initial_documents': 5}
    rule = tar.HypergeometricEstimate(float(target), len(labels), period=3, seed=seed, **settings)
    [outcome] = rule.replay(frame).for_target()
    assert len(outcome.sample) == outcome.stop // 2
    recorded = np.sort(np.random.default_rng(seed).choice(len(labels), len(labels) // 2, replace=False))
    recorded[:3] = recorded[2::-1].copy()
    designs = [
        (frame, lambda depth: outcome.sample.positions[: depth // 2] - 1),
        (
            frame.assign(sample_order=pd.Series(range(len(recorded)), recorded)),
            lambda depth: recorded[: np.append(recorded >= depth, True).argmax()],
        ),
    ]
    for review, sample_at in designs:
        columns = ['index', 'sampled', 'sampled_relevant', 'total_upper', 'budget_left', 'fired']
        trace = rule.calculation_trace(review)[columns]
        assert list(trace.itertuples(index=False)) == list(literal_rows(labels, sample_at, target, interval, known))
    assert rule.stop_report(designs[1][0])['control_cost'].item() == 0


def test_a_recorded_sample_ends_at_a_draw_that_the_ranking_lacks():
    frame = trajectory([1] * 4, sample_order=[1, 0, 3, None], collection_size=50)
    rule = tar.HypergeometricEstimate(0.9, batch_size=1, initial_documents=1)
    assert rule.calculation_trace(frame)['sampled'].tolist() == [0, 2, 2, 2]


@pytest.mark.parametrize('numbers', [[1, 2, None], [0, 0, 1], [-1, 0, 1], [0, 0.5, 1]])
def test_misnumbered_draws_are_refused(numbers):
    frame = trajectory([1, 0, 0], sample_order=numbers, collection_size=3)
    with pytest.raises(ValueError, match='Number the random draws from 0'):
        tar.HypergeometricEstimate(0.9, initial_documents=1).stop_report(frame)
