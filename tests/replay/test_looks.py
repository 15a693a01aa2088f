"""``rule.every`` puts any rule on the same looks."""

import pickle

import numpy as np
import pytest
from reviews import trajectory

import pyterrier_tar as tar

REVIEWS = tar.testing.example_reviews()
RULES = [
    tar.AnytimeRecall(0.9),
    tar.CMHHeuristic(0.9),
    tar.ConsecutiveIrrelevant(40),
    tar.Kneedle(),
    tar.IPHyperbolic(0.8),
    tar.FixedDepth(75),
    tar.Oracle(0.9),
    tar.FiniteTarget(0.8),
    tar.HypergeometricEstimate(0.7),
    tar.AnyOf(tar.FixedDepth(900), tar.AllOf(tar.CMHHeuristic(0.8), tar.SWIFTRecall(0.9))),
]


def stops(rule):
    return rule.stop_report(REVIEWS)['stop'].tolist()


@pytest.mark.parametrize('rule', RULES, ids=repr)
def test_every_rule_stops_only_at_the_common_looks(rule):
    report = rule.every(70).stop_report(REVIEWS).query('fired')
    assert len(report)
    assert (report['stop'] % 70 == 1).all()
    tar.testing.check_rule(rule.every(70), REVIEWS.query('qid != "steep"'))


@pytest.mark.parametrize('cls', [tar.AnytimeRecall, tar.CMHHeuristic, tar.AnytimeCMH])
@pytest.mark.parametrize('step', [1, 200])
def test_the_looks_replace_a_batch_size(cls, step):
    assert stops(cls(0.9, batch_size=33).every(step)) == stops(cls(0.9, batch_size=step))
    assert stops(tar.AnyOf(cls(0.9, batch_size=33)).every(step)) == stops(cls(0.9, batch_size=step))


def test_a_schedule_that_defines_the_rule_is_kept():
    rule = tar.IPHyperbolic(0.8)
    assert stops(rule.every(1)) == stops(rule)
    assert stops(tar.FixedDepth(75).every(50)) == [101, 101, 12, 101]


def test_a_verdict_that_is_withdrawn_before_the_look_does_not_stop():
    frame = trajectory(np.isin(np.arange(100), [0, 18]))
    assert tar.ConsecutiveIrrelevant(10).every(20).stop_report(frame)['stop'].item() == 41


def test_the_first_look_waits_for_initial_documents():
    trace = tar.BetaBinomial(0.9, initial_documents=50).every(20).calculation_trace(REVIEWS[:2800], 110)
    assert trace['index'].tolist() == [61, 81, 101]


def test_a_copy_keeps_its_fit_and_its_looks():
    class Depth(tar.FittedRule):
        def learn(self, topics):
            return 30

        def judge(self, seen, target):
            return {'fired': seen.n >= self.model}

    fitted = Depth().fit(REVIEWS)
    assert (stops(fitted.every(25))[0], stops(fitted)[0]) == (51, 30)
    rule = pickle.loads(pickle.dumps(tar.CMHHeuristic(0.9).every(7).clone(alpha=0.1)))
    assert repr(rule) == 'CMHHeuristic(target_recall=0.9, alpha=0.1).every(7)'


def test_a_step_must_be_a_count():
    with pytest.raises(ValueError, match='step must be a whole number that is at least 1'):
        tar.Kneedle().every(0)
