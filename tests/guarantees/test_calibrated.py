import json
import math
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyterrier as pt
import pytest
from reviews import trajectory

import pyterrier_tar as tar
from pyterrier_tar.testing import check_rule

VERSION_1 = Path(__file__).with_name('calibration-v1.json')


def reviews(count, seed=0, prefix='past'):
    rng = np.random.default_rng(seed)
    chances = (0.6 * np.exp(-np.arange(200) / rng.uniform(10, 60)) for _ in range(count))
    frames = [trajectory(rng.random(200) < chance, f'{prefix}{number}') for number, chance in enumerate(chances)]
    return pd.concat(frames, ignore_index=True).assign(collection_size=200)


def depth(labels, size, target):
    return len(labels) / size


def leave_one_out(rule, frame):
    """Whether each topic reaches the target, and the share of it reviewed."""
    topics, results = rule.topics(frame), []
    for topic in topics:
        [(_, target, outcome)] = rule.fit([other for other in topics if other is not topic]).replay([topic])
        results.append((topic.found(outcome.stop) >= target * len(topic.hits) - 1e-9, outcome.stop / len(topic)))
    return np.array(results).T


@pytest.fixture(scope='module')
def fitted():
    return tar.Calibrated(0.9).fit(reviews(19))


@pytest.mark.parametrize(('count', 'confidence', 'rank'), [(19, 0.95, 19), (39, 0.95, 38), (24, 0.8, 20)])
def test_the_threshold_is_the_conformal_order_statistic(count, confidence, rank):
    past = reviews(count)
    last_failing = [np.sum(10 * topic.label.cumsum() < 9 * topic.label.sum()) for _, topic in past.groupby('qid')]
    rule = tar.Calibrated(0.9, confidence, depth, looks=200).fit(past)
    assert rule.threshold() == sorted(last_failing)[rank - 1] / 200
    assert rule.stop_report(reviews(1, prefix='new'))['stop'].item() == sorted(last_failing)[rank - 1] + 1


def test_the_default_score_follows_its_definition(fitted):
    new = reviews(1, 5, 'new')
    trace = fitted.calculation_trace(new)
    for n, score in zip(trace['index'], trace['calibrated_score'], strict=True):
        hits = np.flatnonzero(new.label[:n]) + 1
        p = tar.CMHHeuristic(0.9, initial_documents=n).stop_trace(new[:n])['cmh_pvalue'].item()
        expected = (len(hits) + 0.5) / (hits.sum() / n + 0.5) * (n / 200) ** 0.25
        assert score == pytest.approx(expected * math.sqrt(-math.log(p) / (1 - n / 200)), abs=1e-6)


@pytest.mark.parametrize('seed', range(3))
def test_of_any_set_of_topics_at_most_a_share_alpha_fails_when_left_out(seed):
    reached, _ = leave_one_out(tar.Calibrated(0.9, 0.8), reviews(20, seed))
    assert 16 <= reached.sum() < 20


def test_a_tie_with_the_threshold_does_not_fire():
    twins = pd.concat([reviews(1, prefix=f'{twin}-') for twin in range(20)])
    assert leave_one_out(tar.Calibrated(0.9), twins)[0].all()


def test_the_risk_of_one_calibration_is_reported(fitted):
    assert fitted.stop_trace(reviews(1, prefix='new'))['shortfall_risk'].item() == pytest.approx(0.95**19)


def test_a_new_fit_replaces_the_threshold():
    rule = tar.Calibrated(0.9).fit(reviews(19))
    before = rule.threshold()
    assert before != rule.fit(reviews(19, 1)).threshold() == tar.Calibrated(0.9).fit(reviews(19, 1)).threshold()


def test_it_fits_inside_a_pipeline(fitted):
    pipeline = pt.apply.generic(lambda frame: frame) >> tar.Calibrated(0.9)
    pipeline.fit(reviews(19), None)
    assert pipeline[1].threshold() == fitted.threshold()


def test_a_score_with_no_opinion_reviews_everything():
    rule = tar.Calibrated(0.9, score=lambda *_: math.nan).fit(reviews(19))
    assert rule.stop_report(reviews(1, prefix='new'))[['stop', 'fired']].values.tolist() == [[200, False]]


def test_a_rule_with_its_own_score_passes_the_shared_checks():
    check_rule(tar.Calibrated(0.9, score=depth).fit(reviews(19)), reviews(2, 1, 'new'))


def test_refusals(fitted):
    with pytest.raises(ValueError, match=r'at least 19 finished topics .* got 18'):
        tar.Calibrated(0.9).fit(reviews(18))
    with pytest.raises(ValueError, match="fitted on topic 'past0'"):
        fitted(reviews(1, seed=9))
    with pytest.raises(ValueError, match='appears twice'):
        tar.Calibrated(0.9).fit(fitted.topics(reviews(10)) * 2)
    with pytest.raises(ValueError, match='ranks only 200 of its 300'):
        tar.Calibrated(0.9, collection_size=300).fit(reviews(19))
    with pytest.raises(ValueError, match='one number, not ndarray'):
        tar.Calibrated(0.9, score=lambda labels, *_: labels).fit(reviews(19)).threshold()
    with pytest.raises(ValueError, match='at least 99 finished topics'):
        fitted.clone(confidence=0.99).threshold()


def test_topics_with_nothing_relevant_are_no_evidence():
    empty = reviews(30, prefix='empty').assign(label=0)
    rule = tar.Calibrated(0.9, 0.8)
    assert rule.clone().fit(pd.concat([reviews(10), empty])).threshold() == rule.clone().fit(reviews(10)).threshold()
    with pytest.raises(ValueError, match='got 1'):
        rule.fit(pd.concat([reviews(1), empty]))


def test_a_grid_search_keeps_the_calibration_topics(fitted):
    rule, new = fitted.clone(), reviews(3, 1, 'new')
    topics = new[['qid']].drop_duplicates().assign(query='any')
    pipeline = pt.Transformer.from_df(new.assign(score=-new['rank'])) >> rule
    grid = {rule: {'target_recall': [0.5, 0.99], 'confidence': [0.6, 0.9]}}
    pt.GridSearch(pipeline, grid, topics, new[['qid', 'docno', 'label']], 'recall_1000')
    assert rule.target_recall == 0.99
    assert rule.threshold() == tar.Calibrated(0.99, rule.confidence).fit(reviews(19)).threshold()


def test_saving_replaces_only_an_earlier_calibration(fitted, tmp_path):
    fitted.save(shutil.copy(VERSION_1, tmp_path))
    assert tar.Calibrated.load(tmp_path / VERSION_1.name).target_recall == 0.9
    (tmp_path / 'review.csv').write_text('title,label')
    with pytest.raises(ValueError, match='not an earlier calibration'):
        fitted.save(tmp_path / 'review.csv')
    assert (tmp_path / 'review.csv').read_text() == 'title,label'


@pytest.mark.parametrize('score', [None, depth])
def test_a_saved_rule_stops_in_the_same_places(tmp_path, score):
    rule, new = tar.Calibrated(0.8, 0.9, score, looks=40).fit(reviews(12)), reviews(3, 1, 'new')
    rule.save(tmp_path / 'rule.json')
    loaded = tar.Calibrated.load(tmp_path / 'rule.json', score)
    pd.testing.assert_frame_equal(loaded.stop_trace(new), rule.stop_trace(new))
    with pytest.raises(ValueError, match='fitted on topic'):
        loaded(reviews(1))


@pytest.mark.parametrize(
    ('change', 'cause'),
    [
        ({'version': 2}, 'version 2'),
        ({'own_score': True}, 'score of your own'),
        ({'topics': []}, 'cannot be loaded'),
        ({'topics': {}}, 'at least 19'),
        ({'topics': {'q': {'size': 3, 'hits': [4]}}}, 'at most 3'),
        ({'topics': {'q': {'size': 10**15, 'hits': []}}}, 'size must be'),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused(tmp_path, fitted, change, cause):
    path = tmp_path / 'rule.json'
    fitted.save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ValueError, match=cause):
        tar.Calibrated.load(path).threshold()


def test_cost_on_a_real_review_order(waterloo):
    reached, share = leave_one_out(tar.Calibrated(0.9), waterloo)
    assert reached.sum() >= 28
    assert share.mean() <= 0.5


def test_a_version_1_calibration_opens():
    stored = tar.Calibrated.load(VERSION_1)
    fresh, new = tar.Calibrated(0.8, 0.9, looks=40).fit(reviews(12)), reviews(3, 1, 'new')
    pd.testing.assert_frame_equal(stored.stop_trace(new), fresh.stop_trace(new))


def test_priors_do_not_make_a_finished_review_look_cut_short():
    past = reviews(19).assign(prior=lambda frame: frame['rank'] < 2)
    given = tar.Calibrated(0.9, collection_size=200).fit(past.drop(columns='collection_size'))
    assert given.threshold() == tar.Calibrated(0.9).fit(past).threshold()
