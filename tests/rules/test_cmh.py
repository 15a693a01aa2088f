import math
from fractions import Fraction

import numpy as np
import pytest
from reviews import quick_start, random_labels, trajectory
from scipy.stats import hypergeom, nchypergeom_wallenius

import pyterrier_tar as tar
from pyterrier_tar.stats.search import least_in_ranges
from pyterrier_tar.stats.urns import hypergeom_cdf


def literal_pvalue(labels, size, target):
    """The least tail over every split, not only those at relevant documents."""
    n, r = len(labels), np.concatenate(([0], np.cumsum(labels)))
    total = math.floor(int(r[n]) / Fraction(str(target))) + 1
    if total - r[n] > size - n:
        return 0.0
    splits = np.arange(n)
    return hypergeom.cdf(r[n] - r[splits], size - splits, total - r[splits], n - splits).min()


def pvalue(labels, size, target, bias=1.0):
    rule = tar.CMHHeuristic(target, size, bias=bias, initial_documents=len(labels))
    return rule.stop_trace(trajectory(labels))['cmh_pvalue'].item()


@pytest.mark.parametrize(
    ('target', 'bias', 'expected'),
    [(0.95, 1, 1 / 9), (0.8, 1, 0.00102145), (0.95, 2, 0.0134310), (0.95, 5, 3.64723e-5)],
)
def test_published_pvalues(target, bias, expected):
    assert pvalue([1] * 10 + [0] * 80, 100, target, bias) == pytest.approx(expected, rel=1e-5)


def test_published_stops():
    trace = tar.CMHHeuristic(0.95, 6000).calculation_trace(quick_start()).tail(2)
    assert trace['index'].tolist() == [3201, 3401]
    assert trace['cmh_pvalue'].tolist() == pytest.approx([0.082413, 0.043593], abs=1e-6)
    assert tar.AnytimeCMH(0.95, 6000).stop_report(quick_start())['stop'].item() == 5401


@pytest.mark.parametrize('seed', range(24))
def test_a_look_after_every_document(seed):
    labels = random_labels(seed, 120)
    size, target, alpha = len(labels) + seed % 3, [0.55, 0.8, 0.95, 1.0][seed % 4], [0.05, 0.3, 0.7][seed % 3]
    n = np.arange(1, len(labels) + 1)
    p = np.array([literal_pvalue(labels[:depth], size, target) for depth in n])
    for cls, level in ((tar.CMHHeuristic, alpha), (tar.AnytimeCMH, alpha / (n * (n + 1)))):
        trace = cls(target, size, alpha, batch_size=1).calculation_trace(trajectory(labels))
        fires = p < level * (1 - 1e-9)
        assert trace['fired'].tolist() == fires[: fires.argmax() + 1 if fires.any() else None].tolist()
        assert trace['cmh_pvalue'].tolist() == pytest.approx(p[: len(trace)], rel=1e-8)


def test_a_pvalue_equal_to_alpha_does_not_fire():
    assert tar.CMHHeuristic(0.9, 100, batch_size=1).stop_report(trajectory([0] * 100))['stop'].item() == 96


def test_hypergeometric_cdf_in_both_tails_and_outside_the_support():
    rng = np.random.default_rng(0)
    population = (10 ** rng.uniform(0, 5, 2000)).astype(int)
    successes, draws = rng.integers(0, population + 1), rng.integers(0, population + 1)
    x = np.round(successes * draws / population + rng.normal(0, 0.01, 2000) * population + rng.normal(0, 2, 2000))
    expected = hypergeom.cdf(x, population, successes, draws)
    assert hypergeom_cdf(x.astype(int), population, successes, draws) == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize('bias', [1, 3])
def test_pvalues_match_buscarpy(bias):
    buscarpy = pytest.importorskip('buscarpy')
    for seed in range(30):
        labels = random_labels(seed, 300 if bias == 1 else 80).astype(int)
        size = 2 * len(labels) + 5
        for target in (0.8, 0.95):
            expected = buscarpy.calculate_h0(labels, size, target, bias)
            assert pvalue(labels, size, target, bias) == pytest.approx(expected, rel=1e-6)


def test_retrospective_stop_matches_buscarpy():
    buscarpy = pytest.importorskip('buscarpy')
    frame = quick_start()
    theirs = buscarpy.retrospective_h0(frame['label'].to_numpy(), 6000, 0.9, batch_size=500, plot=False)
    trace = tar.CMHHeuristic(0.9, 6000, batch_size=500, initial_documents=500).calculation_trace(frame)
    assert trace['index'].tolist() == list(theirs['batch_sizes'])
    assert trace['cmh_pvalue'].tolist() == pytest.approx(list(theirs['p']), rel=1e-6)


@pytest.mark.parametrize('bias', [0.5, 4])
def test_biased_stops_against_every_urn(bias):
    for seed in range(12):
        labels = random_labels(seed, 130)
        size, r = len(labels) + 20, np.concatenate(([0], np.cumsum(labels)))
        expected = len(labels)
        for n in range(1, len(labels) + 1, 12):
            a, total = np.flatnonzero(np.concatenate(([True], labels[: n - 1]))), r[n] * 5 // 3 + 1
            urns = r[n] - r[a], size - a, total - r[a], n - a
            if total - r[n] > size - n or nchypergeom_wallenius.cdf(*urns, bias).min() < 0.1:
                expected = n
                break
        assert tar.CMHHeuristic(0.6, size, 0.1, bias, 12).stop_report(trajectory(labels))['stop'].item() == expected


@pytest.mark.parametrize('decay', [400, 1500, 10**6])
def test_the_pruned_search_finds_the_least_of_hundreds_of_windows(decay):
    labels = np.random.default_rng(decay).random(3000) < 0.5 * np.exp(-np.arange(3000) / decay)
    trace = tar.CMHHeuristic(0.97, 4000, alpha=1e-300, batch_size=170).calculation_trace(trajectory(labels))
    expected = [literal_pvalue(labels[:n], 4000, 0.97) for n in trace['index']]
    assert trace['cmh_pvalue'].tolist() == pytest.approx(expected, rel=1e-8)


def test_least_in_ranges_gives_the_minimum_or_the_ceiling():
    rng = np.random.default_rng(0)
    values, last, ceiling = rng.random((200, 700)), rng.integers(0, 700, 200), rng.random(200) / 50

    def bound(rows, lows, highs):
        loose = [values[row, low : high + 1].min() for row, low, high in zip(rows, lows, highs, strict=True)]
        return np.array(loose) / (1 + highs - lows)

    expected = [min(values[row, : last[row] + 1].min(), ceiling[row]) for row in range(200)]
    assert least_in_ranges(bound, last, ceiling).tolist() == expected
