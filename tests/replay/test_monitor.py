"""A monitor stops where the replay does. ``check_rule`` tests that for every rule; these are the ways to feed one."""

import numpy as np
import pandas as pd
import pytest
from reviews import trajectory

import pyterrier_tar as tar

REVIEW = tar.testing.example_reviews().query('qid == "shallow"')
LABELS = REVIEW['label'].to_numpy()
RULES = [
    tar.AnytimeRecall(0.8),
    tar.CMHHeuristic(0.8).every(30),
    tar.ConsecutiveIrrelevant(25),
    tar.IPHyperbolic(0.8),
    tar.Kneedle(10, 1),
    tar.AllOf(tar.FixedDepth(300), tar.ConsecutiveIrrelevant(20)),
]
each_rule = pytest.mark.parametrize('rule', RULES, ids=repr)


@each_rule
def test_one_label_at_a_time_gives_the_replay_and_its_figures(rule):
    monitor, row = rule.monitor(collection_size=700), rule.stop_trace(REVIEW).iloc[0]
    answers = [monitor.update(label) for label in LABELS.tolist()]
    assert answers == [False] * (row['stop'] - 1) + [True] * (701 - row['stop'])
    assert (monitor.stop, monitor.fired, monitor.reason) == (row['stop'], row['fired'], row['reason'])
    assert monitor.figures['evaluated_checkpoint'] == row['evaluated_checkpoint']


@each_rule
@pytest.mark.parametrize('seed', range(4))
def test_priors_and_doubtful_records_count_as_in_a_replay(rule, seed):
    rng = np.random.default_rng(seed)
    prior = (np.arange(700) < 3 * seed) | (rng.random(70) < 0.15).repeat(10)
    doubtful = rng.random(700) < 0.1
    report = rule.stop_report(REVIEW.assign(prior=prior, doubtful=doubtful)).iloc[0]
    monitor = rule.monitor(collection_size=700)
    for rows in np.split(np.arange(700), np.unique(rng.integers(700, size=300))):
        stopped = monitor.update(LABELS[rows], prior=prior[rows], doubtful=doubtful[rows])
        assert stopped == (monitor.screened >= report['stop'])
    assert (monitor.stop, monitor.fired) == (report['stop'], report['fired'])


def test_the_statistic_and_reason_follow_the_review():
    monitor = tar.ConsecutiveIrrelevant(3).monitor()
    assert (monitor.statistic, monitor.reason) == (None, 'no checkpoint has been judged yet')
    assert not monitor.update(label for label in (1, 0, 0))
    assert (monitor.statistic, monitor.stop) == ((2, 3), None)
    assert 'after 3 records, 1 relevant: keep screening' in repr(monitor)
    assert monitor.update([0, 0, 1])
    assert (monitor.statistic, monitor.stop, monitor.screened) == ((3, 3), 4, 6)


@pytest.mark.parametrize(
    'rule',
    [
        tar.FiniteTarget(0.7),
        tar.QBCB(None, 0.7),
        tar.TargetRecapture(None, 0.7),
        tar.HypergeometricEstimate(0.6),
        tar.AllOf(tar.FiniteTarget(0.7), tar.HypergeometricEstimate(0.6)),
    ],
    ids=repr,
)
@pytest.mark.parametrize('priors', [0, 5])
def test_a_sampling_rule_asks_for_the_records_that_its_replay_screens(rule, priors):
    review = REVIEW.assign(prior=REVIEW['rank'] < priors)
    labels = dict(zip(review['docno'], LABELS, strict=True))
    monitor, asked = rule.monitor(ranking=review.drop(columns=['label', 'prior'])), review['docno'][:priors].tolist()
    if priors:
        monitor.update(LABELS[:priors], prior=True)
    while not monitor.stopped:
        asked.append(monitor.next_record)
        monitor.update(labels[asked[-1]])
    assert monitor.fired
    assert monitor.next_record is None
    assert sorted(asked) == sorted(rule.transform(review)['docno'])


def test_controls_that_were_screened_beforehand_are_not_asked_for_again():
    review = trajectory([1, 0, 1, 0, 1, 0], docno=list('abcdef'))
    monitor = tar.ControlSetRecall(review.iloc[[2, 5]], 0.9).monitor(ranking=review)
    assert (monitor.next_record, monitor.update(1), monitor.next_record, monitor.update(0)) == ('a', False, 'b', True)
    assert monitor.stop == 3


def test_each_update_is_a_round_for_a_rule_that_needs_rounds():
    monitor = tar.TARexpBudget().monitor(collection_size=700)
    for _, batch in REVIEW.groupby('round'):
        if monitor.update(batch['label']):
            break
    assert monitor.screened == monitor.stop == tar.TARexpBudget().stop_report(REVIEW)['stop'].item() < 700


def test_a_column_can_come_with_each_label():
    review, rule = REVIEW.assign(posterior=np.linspace(0.5, 1, 700), prior=REVIEW['rank'] < 2), tar.EVPI(0.05)
    monitor = rule.monitor(ranking=review[['docno', 'rank', 'score']])
    with pytest.raises(ValueError, match=r'needs posterior=\.\.\.'):
        monitor.update(1)
    rows = review.itertuples()
    while not monitor.update((row := next(rows)).label, prior=row.prior, posterior=row.posterior):
        pass
    assert monitor.screened == rule.stop_report(review)['stop'].item() < 700


@pytest.mark.parametrize(
    ('call', 'message'),
    [
        (lambda: tar.Oracle(0.9).monitor(10), 'cannot run live'),
        (lambda: tar.AnytimeRecall(0.9).monitor().update(1), 'needs the size of the collection'),
        (lambda: tar.AnytimeRecall(0.9).monitor(0.5), 'collection_size must be a whole number'),
        (lambda: tar.FiniteTarget(0.9).monitor(100), 'screens a sample.*ranking='),
        (lambda: tar.FiniteTarget(0.9).monitor(ranking=REVIEW).update([0, 0]), 'one at a time'),
        (lambda: tar.EVPI(0.1).monitor(100), 'reads score for every record'),
        (lambda: tar.Kneedle().monitor(ranking=tar.testing.example_reviews()), 'has 4 topics'),
        (lambda: tar.Kneedle().monitor(ranking=REVIEW.assign(prior=True)), 'give them to update'),
        (lambda: tar.Kneedle().monitor(900, REVIEW), 'the ranking says 700'),
        (lambda: tar.Kneedle().monitor(2).update([0, 0, 0]), 'past its end'),
        (lambda: tar.Kneedle().monitor(9).update(-1), 'may not be negative'),
        (lambda: tar.Kneedle().monitor(9).update(None), 'holds nothing'),
        (lambda: tar.Kneedle().monitor(9).update('Included'), "holds 'Included'"),
        (lambda: tar.Kneedle().monitor(9).update([0, 1], prior=[True]), 'one for each of the 2 labels'),
        (lambda: tar.Kneedle().monitor(9).update(1, doubtful=0.5), 'doubtful must be a whole number'),
        (lambda: tar.Kneedle().monitor(9).update(1, score=3), "no column 'score'"),
        (lambda: tar.Kneedle().monitor(9).next_record, 'ranking='),
    ],
)
def test_misuse_is_refused_with_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_refused_label_changes_nothing():
    monitor = tar.ConsecutiveIrrelevant(2).monitor(9)
    with pytest.raises(ValueError, match='holds nothing'):
        monitor.update(pd.Series([0, 0, None]))
    assert (monitor.screened, monitor.update(0), monitor.update(0)) == (0, False, True)


def test_check_rule_catches_a_rule_that_would_stop_elsewhere_live():
    class Remembers(tar.StoppingRule):
        block = 10_000

        def judge(self, seen, target):
            first_call = seen.pool.once('hits', lambda: seen.hits)
            return {'fired': first_call.searchsorted(seen.n, 'right') >= 30}

    with pytest.raises(AssertionError, match='fails the live check'):
        tar.testing.check_rule(Remembers())


def test_labels_in_a_frame_that_is_no_sample_are_not_taken_as_screened():
    snapshots = REVIEW.assign(index=0)  # Cut from a labelled run, so it still has the label column.
    key_papers = REVIEW[LABELS > 0].head(3)
    for rule in (tar.Quant(0.9, score_snapshots=snapshots), tar.SAFE(estimated_relevant=9, key_papers=key_papers)):
        monitor, asked = tar.AnyOf(rule).monitor(ranking=REVIEW), []
        while not monitor.stopped:
            asked.append(monitor.next_record)
            monitor.update(LABELS[len(asked) - 1])
        assert asked == rule.transform(REVIEW)['docno'].tolist()
