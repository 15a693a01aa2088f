import itertools
import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from reviews import random_labels, trajectory

import pyterrier_tar as tar
from pyterrier_tar.rules.control.controls import random_order
from pyterrier_tar.stats.certificate import certified_prefixes, remainder_evidence


def complete(labels, qid='q'):
    return trajectory(labels, qid, collection_size=len(labels))


def literal_draws(size, missed, alpha):
    allowed = Fraction(str(alpha)) * math.comb(size, missed)
    return next(draws for draws in range(size + 1) if math.comb(size - draws, missed) <= allowed)


def literal_review(labels, order, target, alpha):
    """The stop and every position screened, one document at a time."""
    size, stop, screened = len(labels), 1, {1}
    for position in range(2, size + 1):
        found = int(labels[:stop].sum())
        missed = math.floor(found / Fraction(str(target))) + 1 - found
        if missed <= size - stop and position in order[: literal_draws(size, missed, alpha)]:
            screened.add(position)
            stop = position if labels[position - 1] else stop
    return stop, screened | set(range(1, stop + 1))


def failure_share(size, hits, target, alpha):
    """Over every way to give the relevant documents their turns in the random order; no other turn matters."""
    hits, draws, failures = np.array(hits), np.zeros(size, dtype=int), []
    for turns in itertools.permutations(range(1, size + 1), len(hits)):
        draws[hits - 1] = turns
        stop = certified_prefixes(hits, draws, 1, target, alpha)[0][-1]
        failures.append(int((hits <= stop).sum() < Fraction(str(target)) * len(hits)))
    return Fraction(sum(failures), len(failures))


@pytest.mark.parametrize('seed', range(15))
def test_replay_follows_the_definition(seed):
    labels, target = random_labels(seed, 150), [0.5, 0.8, 0.95][seed % 3]
    rule = tar.FiniteTarget(target, seed=seed)
    [(topic, _, outcome)] = rule.replay(complete(labels))
    stop, screened = literal_review(labels, random_order(rule, topic, target, seed).tolist(), target, 0.05)
    assert (outcome.fired, outcome.stop, outcome.stop + outcome.outside_controls) == (True, stop, len(screened))


@pytest.mark.parametrize(('target', 'alpha'), [(0.5, 0.1), (0.6, 0.4), (1.0, 0.2)])
def test_exact_coverage_over_every_arrangement_and_draw(target, alpha):
    arrangements = [hits for count in range(1, 6) for hits in itertools.combinations(range(1, 6), count)]
    assert max(failure_share(5, hits, target, alpha) for hits in arrangements) == Fraction(str(alpha))


@pytest.mark.parametrize('hits', [[40], [2], [39, 40], [1, 40], [20, 21]])
@pytest.mark.parametrize('target', [0.5, 0.9])
def test_exact_coverage_with_few_relevant(hits, target):
    assert failure_share(40, hits, target, 0.05) <= Fraction(1, 20)


@pytest.mark.parametrize(
    'hits',
    [np.r_[1:45, 495:501], np.r_[1:31, 200:210, 400:410], np.r_[451:501], np.r_[1:501:10]],
    ids=['hidden at the end', 'clusters', 'reversed', 'even'],
)
def test_coverage_of_adversarial_orders(hits):
    rng = np.random.default_rng(0)
    stops = [certified_prefixes(hits, rng.permutation(500) + 1, 1, 0.9, 0.05)[0][-1] for _ in range(1000)]
    assert np.mean(hits.searchsorted(stops, 'right') < 45) <= 0.05 + 2 * math.sqrt(0.05 * 0.95 / 1000)


def test_a_ranking_that_may_be_truncated_is_refused():
    with pytest.raises(ValueError, match='needs the size of the collection'):
        tar.FiniteTarget(0.9).stop_report(trajectory([1, 0, 0]))
    assert tar.FiniteTarget(0.9, collection_size=3).stop_report(trajectory([1, 0, 0]))['fired'].item()
    with pytest.raises(ValueError, match='ranks only 3 of its 10'):
        tar.FiniteTarget(0.9).stop_report(trajectory([1, 0, 0], collection_size=10))


@pytest.mark.parametrize('seed', range(6))
def test_a_live_review_screens_what_the_replay_charges(seed):
    truth = complete(random_labels(seed, 120))
    rule, ranking, labels = (
        tar.FiniteTarget(0.7, seed=seed),
        truth.drop(columns='label'),
        truth.set_index('docno').label,
    )
    done = []
    while len(waiting := rule.next_records(ranking, truth[truth.docno.isin(done)])):
        assert not rule.progress(ranking, truth[truth.docno.isin(done)])['certified'].item()
        relevant = labels[waiting.docno].to_numpy() & waiting.sampled.to_numpy()
        done += waiting.docno.tolist()[: relevant.argmax() + 1 if relevant.any() else None]
    assert rule.progress(ranking, truth[truth.docno.isin(done)])['certified'].item()
    [(_, _, outcome)] = rule.replay(truth)
    charged = truth.docno[np.union1d(np.arange(outcome.stop), outcome.sample.positions - 1)]
    assert set(done) <= set(charged)
    spared = len(charged) - len(done)  # a live review also sees when too few records remain to matter
    assert not spared or len(truth) - len(done) <= truth.label.sum() * 0.3 / 0.7


def test_a_prefix_already_read_makes_the_sample_smaller():
    truth = pd.concat([complete(np.arange(1000) < 90, qid) for qid in 'ab']).sample(frac=1, random_state=0)
    read = truth[(truth['rank'] < 200) & (truth.qid == 'a')]
    progress = tar.FiniteTarget(0.9).progress(truth, read).set_index('qid')
    assert progress.loc['a', ['stop', 'relevant_seen']].tolist() == [200, 90]
    assert 150 < progress.loc['a', 'to_screen'] < literal_draws(1000, 11, 0.05)
    waiting = tar.FiniteTarget(0.9).next_records(truth, read)
    assert waiting.loc[waiting.qid == 'b', 'docno'].tolist() == ['d0']


@pytest.mark.parametrize(('change', 'cause'), [({'docno': 'x'}, 'not in the ranking'), ({'qid': 'x'}, 'no ranking')])
def test_screened_records_from_elsewhere_are_refused(change, cause):
    truth = complete([1, 0, 0])
    with pytest.raises(ValueError, match=cause):
        tar.FiniteTarget(0.9).progress(truth, truth[:1].assign(**change))


@pytest.mark.parametrize(('found', 'target', 'alpha'), [(0, 0.5, 0.05), (9, 0.75, 0.2), (20, 0.8, 0.05), (3, 1.0, 0.1)])
def test_the_read_first_certificate_fails_at_most_alpha_when_asked_after_every_draw(found, target, alpha):
    size = 30
    states = [(n, k) for n in range(size + 1) for k in range(n + 1)]
    holds = {(n, k): remainder_evidence(found, size, np.arange(n) < k, target, alpha).holds for n, k in states}
    risks = []
    for hidden in range(1, size + 1):
        risk = {}
        for n, k in reversed(states):
            if found + k >= Fraction(str(target)) * (found + hidden) or hidden - k > size - n:
                risk[n, k] = 0
            else:
                chance = Fraction(hidden - k, size - n)
                risk[n, k] = 1 if holds[n, k] else chance * risk[n + 1, k + 1] + (1 - chance) * risk[n + 1, k]
        risks.append(risk[0, 0])
    assert alpha / 2 < max(risks) <= Fraction(str(alpha))


@pytest.mark.parametrize(('found', 'missed'), [(0, 1), (9, 2), (85, 10)])
def test_the_read_first_sample_is_the_smallest_possible_if_it_finds_nothing(found, missed):
    draws = literal_draws(1000, missed, 0.05)
    assert remainder_evidence(found, 1000, [0] * 7, 0.9, 0.05) == (False, draws - 7)
    assert remainder_evidence(found, 1000, [0] * draws, 0.9, 0.05) == (True, 0)


def test_cost_on_a_real_review_order(waterloo):
    report = tar.FiniteTarget(0.9).replay(waterloo, [0.9, 0.95]).report()
    share = ((report.stop + report.control_cost - report.control_overlap) / report.n_ranked).groupby(report.target)
    assert (share.mean() <= [0.68, 0.80]).all()
