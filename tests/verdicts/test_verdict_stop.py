import numpy as np
import pandas as pd
import pyterrier as pt
import pytest

from pyterrier_tar.decision import ExactPlanner, ObservationModel, VerdictStop, grouped_manifest

MODEL = ObservationModel(['a', 'b', 'c'], ['x', 'y', 'z'], [[0.6, 0.3, 0.1], [0.2, 0.6, 0.2], [0.1, 0.3, 0.6]])
REPORTS = pd.DataFrame({'qid': [1] * 5 + [2], 'docno': [*range(5), 0], 'report': list('xxzzzy')})
RANKING = pd.DataFrame({'qid': ['1'] * 5 + ['2'], 'docno': list('012340'), 'rank': [*range(5), 0]})


def stage(reports=REPORTS, model=MODEL):
    return VerdictStop(ExactPlanner(model), reports)


def test_the_views_agree_on_a_worked_example():
    shuffled = RANKING.iloc[[3, 5, 1, 0, 4, 2]]
    report = stage().stop_report(shuffled)
    assert report[['stop', 'fired', 'declared']].to_numpy().tolist() == [[2, True, 'a'], [1, False, 'b']]
    assert report['expected_loss'].tolist() == pytest.approx([5 / 41, 0.5])
    assert report['reading_cost'].tolist() == pytest.approx([0.1, 0.05])
    assert stage()(shuffled)[['docno', 'report']].to_numpy().tolist() == [['0', 'x'], ['1', 'x'], ['0', 'y']]
    trace = stage().calculation_trace(shuffled).query('qid == "1"')
    assert trace['P(a)'].tolist() == pytest.approx([1 / 3, 2 / 3, 36 / 41])
    assert trace['action'].tolist() == ['read', 'read', 'declare']


def test_a_reader_sees_only_the_rows_that_are_paid_for():
    asked = []
    stage(lambda row: asked.append((row['qid'], row['docno'])) or 'x')(RANKING)
    assert asked == [('1', '0'), ('1', '1'), ('2', '0')]


@pytest.mark.parametrize('reports', [REPORTS.drop(1), REPORTS.mask(REPORTS == 'x'), lambda row: None])
def test_a_missing_report_is_an_error(reports):
    with pytest.raises(ValueError, match='has no report'):
        stage(reports)(RANKING)


def test_reports_beyond_the_stop_are_not_needed():
    assert len(stage(REPORTS.drop([2, 3, 4]))(RANKING)) == 3


@pytest.mark.parametrize(
    ('reports', 'ranking', 'message'),
    [
        (REPORTS.replace({'x': 'X'}), RANKING, "no report 'X'"),
        (pd.concat([REPORTS, REPORTS.assign(report='y')]), RANKING, 'more than one report'),
        (REPORTS, RANKING.assign(docno='0'), 'more than once'),
        (REPORTS, RANKING.drop(columns='rank'), "'rank' column"),
    ],
)
def test_bad_frames_are_refused(reports, ranking, message):
    with pytest.raises(ValueError, match=message):
        stage(reports)(ranking)


def test_evaluation_adds_the_loss_to_the_cost():
    planner = ExactPlanner(MODEL, loss=[[0, 1, 1], [1, 0, 1.1], [1, 1, 0]])
    scored = VerdictStop(planner, REPORTS).evaluate(RANKING, pd.DataFrame({'qid': [2, 1], 'verdict': ['c', 'a']}))
    assert scored['correct'].tolist() == [True, False]
    assert scored['total'].tolist() == pytest.approx([0.1, 1.15])
    with pytest.raises(ValueError, match='no ranking'):
        stage().evaluate(RANKING, pd.DataFrame({'qid': [3], 'verdict': ['a']}))


def test_the_estimate_counts_training_topics_only_and_is_not_evaluated_on_them():
    training = pd.DataFrame({'qid': [1], 'verdict': ['a']})
    model = ObservationModel.estimate(REPORTS, training, ['a', 'b'], ['x', 'y', 'z'])
    assert model.table().to_numpy() == pytest.approx(np.array([[2 / 3, 3 / 8, 1 / 8, 4 / 8], [1 / 3] * 4]))
    with pytest.raises(ValueError, match="estimated from topic '1'"):
        stage(model=model).evaluate(RANKING, training)
    with pytest.raises(ValueError, match='training rows only'):
        ObservationModel.estimate(REPORTS, training.assign(split='evaluation'))


def test_pyterrier_can_inspect_and_draw_the_stage():
    assert pt.inspect.transformer_inputs(stage()) == [['qid', 'docno', 'rank']]
    assert pt.inspect.transformer_outputs(stage(), list(RANKING)) == [*RANKING, 'report']
    assert 'VerdictStop' in pt.schematic.draw(stage())


def test_a_manifest_keeps_topics_that_share_documents_together():
    verdicts = pd.DataFrame({'qid': list('abcdefg'), 'verdict': 'v'})
    links = pd.DataFrame({'qid': [*'abbcde', 'unlisted', 'unlisted'], 'docno': [1, 1, 2, 2, 3, 4, 3, 4]})
    splits = set()
    for seed in range(10):
        manifest = grouped_manifest(verdicts, links, 0.5, seed)
        assert ''.join(manifest['group']) == 'aaaddfg'
        assert sorted(manifest.drop_duplicates(['group', 'split'])['split']) == ['evaluation'] * 2 + ['training'] * 2
        assert grouped_manifest(verdicts[::-1], links[::-1], 0.5, seed).sort_index().equals(manifest)
        splits.add(tuple(manifest['split']))
    assert len(splits) > 1
    with pytest.raises(ValueError, match='two or more groups'):
        grouped_manifest(verdicts[:3], links)
