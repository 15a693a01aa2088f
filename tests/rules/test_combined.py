import numpy as np
import pytest
from reviews import random_labels, trajectory

import pyterrier_tar as tar


def stop(rule, frame):
    return rule.stop_report(frame)['stop'].item()


@pytest.mark.parametrize('seed', range(20))
def test_any_of_stops_with_its_first_member(seed):
    labels = random_labels(seed)
    frame = trajectory(labels, collection_size=len(labels))
    members = tar.ConsecutiveIrrelevant(60), tar.CMHHeuristic(0.7, batch_size=7), tar.PoissonPoint(0.8)
    assert stop(tar.AnyOf(*members), frame) == min(stop(member, frame) for member in members)
    assert stop(tar.AllOf(*members), frame) >= max(stop(member, frame) for member in members)


def test_all_of_needs_the_verdicts_at_one_time():
    frame = trajectory(np.isin(np.arange(40), [0, 9]))
    assert stop(tar.ConsecutiveIrrelevant(5), frame) == 6
    assert stop(tar.AllOf(tar.ConsecutiveIrrelevant(5), tar.FixedDepth(12)), frame) == 15


def test_members_keep_their_targets_unless_others_are_asked_for():
    frame = trajectory([1] * 10 + [0] * 10)
    rule = tar.AllOf(tar.Oracle(0.3), tar.Oracle(0.6))
    assert stop(rule, frame) == 6
    assert rule.replay(frame, [0.2, 0.9]).report()['stop'].tolist() == [2, 9]


def test_controls_shared_by_members_are_charged_once():
    frame = trajectory([1] * 10 + [0] * 90)
    one, other = (tar.ControlSetRecall(frame.iloc[rows], 0.9) for rows in ([2, 50, 60], [4, 50, 70]))
    report = tar.AllOf(one, other).stop_report(frame).iloc[0]
    assert report[['stop', 'control_cost', 'control_overlap']].tolist() == [5, 5, 2]


def test_a_guarantee_survives_all_of_but_not_any_of():
    members = tar.AnytimeRecall(0.9), tar.FiniteTarget(0.9)
    assert tar.AllOf(tar.Kneedle(), members[0]).facts.promise == 'anytime'
    assert tar.AnyOf(tar.Kneedle(), members[0]).facts.promise == 'heuristic'
    assert tar.AnyOf(*members).facts.promise == 'estimator'


def test_members_must_be_configured_rules():
    with pytest.raises(ValueError, match='configured rules'):
        tar.AnyOf(tar.Kneedle)


def test_a_member_is_not_charged_for_draws_that_fall_due_after_the_stop():
    frame = trajectory([1] * 30 + [0] * 470, collection_size=500)
    report = tar.AnyOf(tar.FixedDepth(40), tar.HypergeometricEstimate(0.95, period=5)).stop_report(frame).iloc[0]
    assert report[['stop', 'control_cost']].tolist() == [40, 10]
