"""No rule stops on a prior or a bulk exclusion, or takes one as evidence, and none credits a doubtful record."""

import numpy as np
import pandas as pd
import pytest
from reviews import trajectory

import pyterrier_tar as tar
from pyterrier_tar.replay import round_ends

RULES = [
    tar.ConsecutiveIrrelevant(20),
    tar.BatchPrecision(batch_size=30),
    tar.Budget(batch_size=20),
    tar.FixedDepth(1),
    tar.CMHHeuristic(0.8, batch_size=5),
    tar.AnytimeRecall(0.8),
    tar.IPHyperbolic(0.8),
    tar.Oracle(0.1),
    tar.QBCB(None, 0.7),
    tar.FiniteTarget(0.7),
    tar.HypergeometricEstimate(0.7),
    tar.AllOf(tar.FixedDepth(1), tar.ConsecutiveIrrelevant(5)),
]
each_rule = pytest.mark.parametrize('rule', RULES, ids=repr)


def review(*stretches, **columns):
    """Stretches of labels, each with whether it is prior."""
    labels = np.concatenate([labels for labels, _ in stretches]).astype(int)
    prior = np.concatenate([[flag] * len(labels) for labels, flag in stretches])
    return trajectory(labels, **{'prior': prior, 'collection_size': len(labels)} | columns)


def falling(size, seed=0):
    return np.random.default_rng(seed).random(size) < 0.7 * np.exp(-np.arange(size) / 70)


def stop(rule, frame):
    return tuple(rule.stop_report(frame).iloc[0][['stop', 'fired']])


@each_rule
def test_opening_exclusions_only_move_the_stop(rule):
    plain = review((falling(600), False))
    opened = review(([0] * 300, True), (falling(600), False))
    opened['docno'] = [f'prior{number}' for number in range(300)] + plain['docno'].tolist()
    before, after = rule.stop_report(plain), rule.stop_report(opened)
    assert before['fired'].item()
    pd.testing.assert_frame_equal(after, before.assign(stop=before['stop'] + 300, n_ranked=900))


@each_rule
@pytest.mark.parametrize('seed', range(3))
def test_no_view_fires_on_a_prior(rule, seed):
    labels = falling(600, seed)
    frame = review(([1] * 30 + [0] * 50, True), (labels[:60], False), ([0] * 400 + [1] * 3, True), (labels[60:], False))
    depth, fired = stop(rule, frame)
    assert not (fired and frame['prior'][depth - 1])
    assert depth > 80
    kept = rule.transform(frame)
    assert kept['rank'][:depth].tolist() == list(range(depth))
    assert rule.stop_trace(frame)['relevant_seen'].item() == frame['label'][:depth].sum()
    assert not rule.calculation_trace(frame, 80)['fired'].any()


@each_rule
def test_a_review_with_priors_passes_the_shared_checks(rule):
    frame = tar.testing.example_reviews().query('qid != "steep"')
    tar.testing.check_rule(rule, frame.assign(prior=(frame['rank'] < 4) | frame['rank'].between(60, 130)))


def test_bulk_exclusions_do_not_lengthen_a_dry_run():
    frame = review(([1, 0, 0], False), ([0] * 500, True), ([0] * 100, False))
    assert stop(tar.ConsecutiveIrrelevant(50), frame) == (503 + 48, True)


def test_a_relevant_prior_in_mid_review_ends_a_dry_run():
    frame = review(([0] * 40, False), ([1], True), ([0] * 100, False))
    assert stop(tar.ConsecutiveIrrelevant(50), frame) == (91, True)


def test_later_exclusions_stay_in_the_pool():
    labels = falling(600)
    rule = tar.CMHHeuristic(0.8, batch_size=1)
    depth, _ = stop(rule, review((labels, False), collection_size=1000))
    assert stop(rule, review((labels[:50], False), ([0] * 400, True), (labels[50:], False))) == (depth + 400, True)


def test_relevant_priors_make_no_knee():
    flat = np.arange(3000) % 20 == 0
    assert stop(tar.Kneedle(), review(([1] * 200, False), (flat, False)))[1]
    assert stop(tar.Kneedle(), review(([1] * 200, True), (flat, False))) == (3200, False)


@each_rule
def test_a_review_of_priors_alone_never_fires(rule):
    assert stop(rule, review(([1] * 20 + [0] * 300, True))) == (320, False)


class Credit(tar.StoppingRule):
    def judge(self, seen, target):
        return {'credited': seen.credited, 'priors': ' '.join(seen.pool.prior_docnos), 'fired': False}


def test_relevant_priors_are_credited_and_doubtful_records_are_not():
    frame = review(([1, 0, 1], True), ([1, 1, 0], False), doubtful=[0, 0, 1, 0, 1, 0], docno=list('abcdef'))
    trace = Credit().calculation_trace(frame)
    assert trace[['index', 'credited', 'priors']].values.tolist() == [[4, 2, 'a c'], [5, 2, 'a c'], [6, 2, 'a c']]


class FoundThree(tar.StoppingRule):
    def judge(self, seen, target):
        return {'fired': seen.found >= 3}


def test_a_doubtful_record_ends_a_dry_run_and_is_not_found():
    frame = trajectory([1, 0, 1, 0, 1, 0, 1, 0, 0, 0], doubtful=np.isin(np.arange(10), [2]))
    assert stop(FoundThree(), frame) == (7, True)
    assert stop(tar.ConsecutiveIrrelevant(3), frame) == (10, True)
    assert stop(tar.Oracle(0.75), frame) == (5, True)


def test_rounds_keep_their_ends_when_the_first_is_prior():
    class EachRound(tar.StoppingRule):
        inputs = (tar.Input('round', '', ahead=True),)

        def checkpoints(self, pool):
            return round_ends(pool)

        def judge(self, seen, target):
            return {'number': seen.look, 'fired': False}

    frame = review(([1, 0], True), ([0] * 7, False), round=[0, 0, 1, 1, 2, 2, 2, 3, 3])
    assert EachRound().calculation_trace(frame)[['index', 'number']].values.tolist()[-3:] == [[4, 1], [7, 2], [9, 3]]


def test_controls_are_charged_at_their_places_in_the_ranking():
    frame = review(([0, 1, 0, 0, 0], True), ([1] * 4 + [0] * 6, False), ([0] * 5, True), ([0] * 10, False))
    report = tar.ControlSetRecall(frame.iloc[[1, 6, 17, 25]], 0.9).stop_report(frame).iloc[0]
    assert report[['stop', 'control_cost', 'control_overlap']].tolist() == [7, 3, 1]  # the prior is no control


def test_evaluate_does_not_stop_inside_priors():
    frame = review(([0] * 100, True), ([1] * 10 + [0] * 100, False))
    [row] = tar.evaluate(frame, rules=[tar.ConsecutiveIrrelevant(50)], targets=[0.9]).per_topic.itertuples()
    assert (row.stop, row.recall) == (160, 1)


def test_a_prior_column_of_other_values_is_refused():
    with pytest.raises(ValueError, match='prior must be true or false'):
        tar.Kneedle().stop_report(trajectory([1, 0], prior=0.3))


def test_snapshots_leave_out_the_opening_priors():
    frame = review(([1, 0], True), ([1, 0, 0], False), docno=list('abcde'), collection_size=6)
    scores = pd.DataFrame({'qid': 'q', 'docno': list('fedcba'), 'index': 4, 'score': [0.1, 0.1, 0.2, 0.6, 0.9, 0.9]})
    row = tar.Quant(0.7, min_documents=1, score_snapshots=scores).stop_trace(frame).iloc[0]
    assert row[['stop', 'fired', 'estimated_recall']].tolist() == [4, True, pytest.approx(0.8)]


def test_a_random_draw_that_fell_on_a_prior_is_passed_over():
    frame = review(([1, 0], True), ([1, 0, 0, 0], False), sample_order=[1, None, 0, None, 2, 3], collection_size=6)
    rule = tar.HypergeometricEstimate(1, batch_size=1, initial_documents=1)
    assert rule.calculation_trace(frame, 5)['sampled'].tolist() == [1, 1, 2]


def test_a_rule_that_needs_a_fixed_order_says_why_bulk_exclusions_break_it():
    frame = review(([1] * 5, False), ([0] * 5, True), ([0] * 5, False), score=-np.arange(15))
    with pytest.raises(ValueError, match=r'rises.*priors in mid-review were moved'):
        tar.SDSampling(None, 0.9).stop_report(frame)


def test_a_fitted_rule_learns_from_the_evidence_alone():
    class LastHit(tar.FittedRule):
        def learn(self, topics):
            return topics[0].hits[-1]

    assert LastHit().fit(review(([1, 0], True), ([0], False), ([0] * 9, True), ([1, 0], False))).model == 2


@pytest.mark.parametrize('as_frame', [True, False])
def test_quant_takes_each_model_over_the_documents_that_are_evidence(as_frame):
    frame = review(([1, 1, 0], True), ([1, 0, 1], False), ([0, 0], True), ([0, 1, 0, 0], False))
    frame = frame.assign(round=np.arange(12) // 3, collection_size=12)
    scores = np.random.default_rng(0).random((12, 4))
    if as_frame:
        models = [frame.assign(index=3 * model + 3, score=scores[:, model]) for model in range(4)]
        rule = tar.Quant(1, min_documents=1, score_snapshots=pd.concat(models).sample(frac=1, random_state=0))
    else:
        rule, frame = tar.Quant(1, min_documents=1), frame.assign(round_scores=list(scores))
    trace = rule.calculation_trace(frame)
    assert trace['index'].tolist() == [6, 9]
    expected = [
        scores[read, model].sum() / scores[3:, model].sum() for model, read in ((1, [3, 4, 5]), (2, [3, 4, 5, 8]))
    ]
    assert trace['estimated_recall'].tolist() == pytest.approx(expected)
