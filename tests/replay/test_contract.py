import inspect
import pydoc
from typing import Annotated

import numpy as np
import pyterrier as pt
import pytest
from reviews import quick_start, trajectory

import pyterrier_tar as tar
from pyterrier_tar.replay.parameters import Count


class EmptyBatch(tar.StoppingRule):
    batch_size: Count = 50

    def judge(self, seen, target):
        return {'fired': seen.last > 1 and not seen.labels[-self.batch_size :].any()}


def test_a_short_rule_gets_every_view_and_passes_the_checks():
    tar.testing.check_rule(EmptyBatch())
    assert EmptyBatch(3).stop_report(trajectory([1, 1, 0, 0, 0, 0, 0, 1]))['stop'].item() == 7


def test_a_judgement_is_handed_no_later_label():
    handed = []

    class Spy(tar.StoppingRule):
        inputs = (tar.Input('note', 'Add it.'),)

        def judge(self, seen, target):
            arrays = seen.labels, seen.hits, seen.column('note')
            handed.append([len(array) for array in arrays] + [array.base is None for array in arrays])
            with pytest.raises(ValueError, match='not declared ahead'):
                seen.pool.column('note')
            with pytest.raises(ValueError, match='without declaring'):
                seen.column('label')
            with pytest.raises(ValueError, match='offline bound'):
                _ = seen.pool.relevant_total
            return {'fired': False}

    Spy().stop_report(trajectory([1, 1], note='x'))
    assert handed == [[1, 1, 1, True, True, True], [2, 2, 2, True, True, True]]


class Samples(tar.StoppingRule):
    positions: tuple = (1, 2)
    rows: tuple = (0, 1)

    def sample(self, topic, target):
        return tar.Sample(np.array(self.positions), topic.labels[list(self.rows)])

    def judge(self, seen, target):
        return {'fired': seen.n >= 9}


@pytest.mark.parametrize(
    ('rule', 'fault'),
    [
        (Samples((2, 2), (1, 1)), 'lists a document twice'),
        (Samples((0, 1)), 'positions count from 1'),
        (Samples(tuple(range(1, 10)), tuple(range(1, 10))), r'not topic.labels\[positions - 1\]'),
    ],
)
def test_check_rule_catches_a_sample_that_would_be_charged_wrongly(rule, fault):
    with pytest.raises(AssertionError, match=f'fails the controls check: .*{fault}'):
        tar.testing.check_rule(rule)


def test_help_describes_the_range_of_an_annotation():
    assert 'a whole number that is at least 1' in pydoc.render_doc(tar.Count)
    assert 'one for each qid' in pydoc.render_doc(tar.Size)


class Peeks(tar.StoppingRule):
    block = 10_000

    def judge(self, seen, target):
        return {'fired': seen.found == seen.found[-1]}


class FreeSample(tar.StoppingRule):
    def sample(self, topic, target):
        return tar.Sample(np.array([1]), topic.labels[:1], notes={'total': len(topic.hits)})

    def judge(self, seen, target):
        return {'total': seen.pool.sample.notes['total'], 'fired': seen.n >= 9}


class NotMonotone(tar.StoppingRule):
    monotone = True

    def judge(self, seen, target):
        return {'fired': seen.dry_run == 3}


class IgnoresTargets(tar.StoppingRule):
    target_recall: float = 0.9

    def judge(self, seen, target):
        return {'fired': seen.n >= 10 * self.target_recall}


class OwnTransform(EmptyBatch):
    def transform(self, inp):
        return inp


@pytest.mark.parametrize(
    ('cls', 'check'),
    [
        (Peeks, 'array_path'),
        (FreeSample, 'no_peeking'),
        (NotMonotone, 'array_path'),
        (IgnoresTargets, 'many_targets'),
        (OwnTransform, 'declaration'),
    ],
)
def test_check_rule_catches_a_broken_rule(cls, check):
    with pytest.raises(AssertionError, match=f'fails the {check} check'):
        tar.testing.check_rule(cls())


def test_a_percentage_is_told_its_fraction():
    rule = tar.CMHHeuristic(0.9)
    for call in (tar.CMHHeuristic, lambda value: rule.set_parameter('target_recall', value)):
        with pytest.raises(ValueError, match=r'use 0\.95'):
            call(95)
    with pytest.raises(ValueError, match=r'use 0\.95'):
        rule.replay(quick_start(), [95])
    assert rule.target_recall == 0.9


def test_a_refused_combination_leaves_the_rule_as_it_was():
    rule = tar.FixedDepth(10)
    with pytest.raises(ValueError, match='depth or a fraction'):
        rule.set_parameter('fraction', 0.5)
    with pytest.raises(ValueError, match="no parameter 'deep'"):
        rule.set_parameter('deep', 5)
    assert repr(rule) == 'FixedDepth(depth=10)'


def test_tuning_keeps_a_rule_usable_as_a_key():
    rule = tar.Kneedle()
    table = {rule: 1}
    rule.set_parameter('batch_size', 50)
    assert (table[rule], rule.get_parameter('batch_size')) == (1, 50)


def test_trace_before_the_first_checkpoint():
    frame = trajectory([1, 0, 0])
    row = tar.ConsecutiveIrrelevant().calculation_trace(frame, 2).iloc[0]
    assert row[['index', 'evaluated', 'fired', 'next_checkpoint']].tolist() == [2, False, False, 100]
    assert tar.Kneedle().calculation_trace(frame, 2)['next_checkpoint'].isna().all()
    assert 'before the first checkpoint' in tar.Kneedle().stop_trace(frame)['reason'].item()
    for index in (0, 4):
        with pytest.raises(ValueError, match='index must be from 1 to 3'):
            tar.Kneedle().calculation_trace(frame, index)


def test_one_replay_serves_several_targets():
    replay = tar.Oracle(0.5).replay(trajectory([1] * 10), [0.3, 0.8])
    assert len(replay.reviewed(0.8)) == 8
    assert replay.trace()[['target', 'required_relevant']].values.tolist() == [[0.3, 3], [0.8, 8]]
    with pytest.raises(ValueError, match='Choose one of the replayed targets'):
        replay.reviewed()


class MeanDepth(tar.FittedRule):
    margin: int = 0

    def learn(self, topics):
        return np.mean([topic.hits[-1] for topic in topics])

    def judge(self, seen, target):
        return {'fired': seen.n >= self.model + self.margin}


def test_a_fitted_rule_fits_in_a_pipeline_and_forgets_when_changed():
    rule, frame = MeanDepth(), trajectory([1, 0, 1, 0, 0])
    (pt.Transformer.identity() >> rule % 100).fit(frame, None, None, None)
    assert len(rule.clone()(frame)) == 3
    rule.set_parameter('margin', 1)
    with pytest.raises(ValueError, match='not fitted'):
        rule(frame)
    with pytest.raises(ValueError, match='ranks only 5 of its 9'):
        rule.fit(frame.assign(collection_size=9))


def test_fit_labels_a_bare_ranking_from_the_qrels():
    frame = trajectory([1, 0, 1, 0, 0])
    assert MeanDepth().fit(frame.drop(columns='label'), frame[['qid', 'docno', 'label']]).model == 3


def test_an_equation_shows_the_rules_own_numbers():
    frame = trajectory([1, 0, 0], collection_size=3)
    assert tar.Rule2399(base=5).calculation_trace(frame)['equation'][0] == 'n >= 5 + 1.2 * r_n'
    equations = tar.Oracle(0.9).replay(frame, [0.5, 0.75]).calculations()['equation']
    assert ['0.5' in equations[0], '0.75' in equations[1]] == [True, True]


def test_a_signature_has_no_annotations():
    assert str(inspect.signature(EmptyBatch)) == '(batch_size=50)'


def test_a_fit_survives_the_changes_that_it_declares():
    class Lasting(MeanDepth):
        fit_survives = ('margin',)

    frame = trajectory([1, 0, 1, 0, 0])
    assert len(Lasting().fit(frame).clone(margin=1)(frame)) == 4


def test_charging_an_outcome_for_more_controls_leaves_the_replay_as_it_was():
    frame = trajectory([1, 0, 0, 0, 0])
    replay = tar.ControlSetRecall(frame.iloc[[0, 3]], 0.9).replay(frame)
    [outcome] = replay.for_target()
    assert outcome.charged(tar.Sample(np.array([4, 5]), np.array([False, False]))).outside_controls == 2
    assert replay.report()['control_cost'].item() == 2


def test_check_rule_tries_only_targets_that_the_rule_accepts():
    class HighTargets(tar.StoppingRule):
        target_recall: Annotated[float, tar.Number(0.7, 0.99)]

        def judge(self, seen, target):
            assert (target >= 0.7).all()
            return {'fired': seen.n >= 10 * target}

    tar.testing.check_rule(HighTargets(0.9))


@pytest.mark.parametrize('judgement', [True, None, {'stop': True}, {'fired': np.nan}, {'fired': 'no'}], ids=repr)
def test_a_judgement_without_a_true_or_false_verdict_is_refused(judgement):
    class Muddled(tar.StoppingRule):
        def judge(self, seen, target):
            return judgement

    with pytest.raises(ValueError, match=r"Muddled\.judge must return a dict in which 'fired' is true or false"):
        Muddled().stop_report(trajectory([1, 0]))


def test_check_rule_catches_a_target_that_is_read_but_not_declared():
    class Undeclared(tar.StoppingRule):
        def judge(self, seen, target):
            return {'fired': seen.found >= 20 * target}

    with pytest.raises(AssertionError, match='declare target_recall'):
        tar.testing.check_rule(Undeclared())


def test_an_optional_parameter_is_checked_when_it_is_given():
    class Capped(EmptyBatch):
        cap: tar.Count | None = None

    assert (Capped().cap, Capped(cap=3.0).cap) == (None, 3)
    with pytest.raises(ValueError, match='cap must be a whole number'):
        Capped(cap=0)


@pytest.mark.parametrize(
    ('annotation', 'accepted', 'refused'),
    [
        (tar.Target, [0.1, 1], [0, 2]),
        (tar.Probability, [0.5], [0, 1]),
        (tar.Share, [0, 1], [-1, 2]),
        (tar.Positive, [0.1], [0, np.inf]),
        (tar.NonNegative, [0], [-1]),
        (tar.Count, [1], [0, 2.5, True]),
        (tar.Natural, [0], [-1, 2.5]),
        (tar.Size, [None, 1, {'q': 1}], [0, 2.5, {'q': 0}]),
        (bool, [True], [2]),
    ],
)
def test_each_annotation_holds_its_range(annotation, accepted, refused):
    class Ranged(tar.StoppingRule):
        setting: annotation

    assert [Ranged(value).setting for value in accepted] == accepted
    for value in (*refused, np.nan, 'many'):
        with pytest.raises(ValueError, match='setting'):
            Ranged(value)
