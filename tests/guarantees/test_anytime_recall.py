import functools
import math
from fractions import Fraction

import numpy as np
import pytest
from reviews import random_labels, trajectory
from scipy.stats import hypergeom, mannwhitneyu

import pyterrier_tar as tar
from pyterrier_tar.replay.topic import Topic
from pyterrier_tar.stats.anytime import Windows, anytime_evidence


def hits_of(labels):
    return np.flatnonzero(labels) + 1


def literal_pvalue(labels, size, target):
    """The documented p-value, with exact hypergeometric tails."""
    starts, n, found = [0, *hits_of(labels)], len(labels), int(sum(labels))
    m = math.floor(found / Fraction(str(target))) + 1 - found
    if m > size - n:
        return 0
    spans = [min(span, found) for span in (0, 3, 12, 48, 192, 768, found)]
    q = [hypergeom.cdf(k, size - starts[found - k], m + k, n - starts[found - k]) for k in spans]
    dry_run = q[0] / (1 - q[0] ** (1 / m)) / 0.9 if q[0] < 1 else 1
    return min(dry_run, 70 * m * (m + 1) * min(q), 1)


@pytest.mark.parametrize('seed', range(12))
def test_the_pvalue_follows_its_definition_and_is_never_smaller(seed):
    labels, target = random_labels(seed), [0.5, 0.8, 0.95][seed % 3]
    trace = tar.AnytimeRecall(target, len(labels), batch_size=7).calculation_trace(trajectory(labels))
    for depth, p in zip(trace['index'], trace['anytime_pvalue'], strict=True):
        exact = literal_pvalue(labels[:depth], len(labels), target)
        assert exact * (1 - 1e-9) <= p <= exact * 1.1 + 1e-200


@pytest.mark.parametrize(('target', 'alpha'), [(0.5, 0.05), (0.75, 0.3), (0.6, 0.6), (1.0, 0.3)])
def test_the_worst_ranker_that_the_assumption_allows_fails_at_most_alpha(target, alpha):
    size = 12

    @functools.cache
    def stops(hits, n):
        return Windows(np.array(hits, dtype=int), np.array([n]), np.array([len(hits)]), size).holds(target, alpha)

    def failure(total, hits=(), n=0):
        """The risk is linear in each step's chance of a hit, so the worst chance is that of random order, or 1."""
        if len(hits) >= target * total - 1e-9:
            return 0
        if stops(hits, n):
            return 1
        chance, after_hit = (total - len(hits)) / (size - n), failure(total, (*hits, n + 1), n + 1)
        after_miss = failure(total, hits, n + 1) if chance < 1 else 0
        return max(after_hit, chance * after_hit + (1 - chance) * after_miss)

    assert alpha / 10 < max(failure(total) for total in range(1, size + 1)) <= alpha


@pytest.mark.parametrize(
    ('size', 'relevant', 'target'), [(1000, 50, 0.8), (200, 1, 0.9), (400, 9, 0.9), (400, 20, 0.9)]
)
def test_random_orders_checked_after_every_record_miss_at_most_alpha(size, relevant, target):
    rng = np.random.default_rng(0)
    topics = [Topic(str(run), rng.permutation(size) < relevant, collection_size=size) for run in range(600)]
    found = np.array([topic.found(outcome.stop) for topic, _, outcome in tar.AnytimeRecall(target).replay(topics)])
    assert np.mean(found < round(target * relevant)) <= 0.05 + 2 * math.sqrt(0.05 * 0.95 / 600)


def test_the_bounds_hold_at_every_step_at_once():
    rng, n, wrong = np.random.default_rng(1), np.arange(1, 301), []
    for _ in range(200):
        labels = rng.permutation(300) < 40
        _, recall, missed, _ = Windows(hits_of(labels), n, labels.cumsum(), 300).evidence(0.6, 0.3)
        wrong.append((missed < 40 - labels.cumsum()).any() or (recall > labels.cumsum() / 40 + 1e-12).any())
    assert 0 < np.mean(wrong) <= 0.3


@pytest.mark.parametrize('seed', range(25))
def test_the_answers_agree_with_each_other(seed):
    labels = random_labels(seed)
    n, size, hits = len(labels), 2 * len(labels), hits_of(labels)
    evidence = anytime_evidence(hits, n, size, 0.8, 0.05)
    assert evidence.holds == (evidence.recall >= 0.8) == (evidence.needed == 0)
    assert 0 <= evidence.missed <= size - n
    assert anytime_evidence(hits, n + evidence.needed, size, 0.8, 0.05).holds
    assert evidence.holds or not anytime_evidence(hits, n + evidence.needed - 1, size, 0.8, 0.05).holds


@pytest.mark.parametrize('seed', range(25))
def test_batch_counts_never_claim_more_than_the_true_order(seed):
    labels = random_labels(seed)
    n = len(labels)
    unordered = hits_of(np.concatenate([np.sort(labels[start : start + 25]) for start in range(0, n, 25)]))
    known, counted = (anytime_evidence(hits, n, n + 150, 0.8, 0.05) for hits in (hits_of(labels), unordered))
    assert counted.recall <= known.recall
    assert counted.needed >= known.needed


def test_priors_count_as_found_but_are_no_dry_run():
    alone, helped = (anytime_evidence([], 0, 1000, 0.9, 0.05, priors) for priors in (0, 90))
    assert not helped.holds
    assert helped.missed == alone.missed == 1000
    assert helped.needed < alone.needed / 2


def test_a_pool_with_too_few_left_to_miss_the_target_stops():
    assert tar.AnytimeRecall(0.9, 100).stop_report(trajectory([1] * 100))['stop'].item() == 90


def test_a_ranking_with_a_high_auc_can_break_the_assumption():
    """Of 50 relevant documents, 44 come early and 6 that the ranker cannot recognise are among the last hundred."""
    rng = np.random.default_rng(0)
    for _ in range(20):
        labels = np.isin(
            np.arange(2000), [*rng.choice(50, 44, replace=False), *1900 + rng.choice(100, 6, replace=False)]
        )
        auc = mannwhitneyu(np.flatnonzero(~labels), np.flatnonzero(labels)).statistic / (50 * 1950)
        [row] = tar.AnytimeRecall(0.9, 2000).stop_trace(trajectory(labels)).itertuples()
        assert auc >= 0.88
        assert (row.fired, row.relevant_seen / 50) == (True, 0.88)


def test_cost_on_a_real_review_order(waterloo):
    report = tar.AnytimeRecall(0.9).stop_report(waterloo)
    assert (report['stop'] / report['n_ranked']).mean() <= 0.74
