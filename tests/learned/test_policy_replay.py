"""Replay and saved policies, none of which needs PyTorch."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import reviews
from scipy import sparse

import pyterrier_tar as tar
from pyterrier_tar.rules.learned import policy, saved
from pyterrier_tar.stats.classifier import tail_probabilities
from pyterrier_tar.stats.logistic import tail_predictions

SAVED = Path(__file__).parent / 'policy-v1'
"""Weights set directly: it stops once the second window is read and empty, or else after the third."""


def trajectory(labels, qid='q', **columns):
    return reviews.trajectory(labels, qid, **{'collection_size': len(labels)} | columns)


def constant(rule, logit):
    width = rule.n_windows + 2 * isinstance(rule, tar.GRLStop)
    rule.model_ = policy.Policy([np.column_stack((np.zeros((2, width)), [0, logit]))], rule._training_targets())
    return rule


def test_rlstop_sees_the_rates_of_the_windows_read():
    trace = constant(tar.RLStop(0.9, n_windows=4), -1).calculation_trace(trajectory([1, 1, 1, 0, 0, 0, 1, 0, 1, 1]))
    assert trace['index'].tolist() == [3, 6, 8]
    assert trace['state'].tolist() == [(1, -1, -1, -1), (1, 0, -1, -1), (1, 0, 0.5, -1)]
    assert set(trace['action']) == {'continue'}


@pytest.mark.parametrize('form', ['score', 'dense', 'sparse'])
def test_grlstop_sees_the_forecast_of_a_weighted_logistic_regression(form):
    from sklearn.linear_model import LogisticRegression

    rng = np.random.default_rng(0)
    labels = rng.random(203) < 0.3
    values = rng.normal(labels[:, None], size=(203, 1 if form == 'score' else 3))
    rows = {'score': None, 'dense': list(values), 'sparse': list(sparse.csr_matrix(values))}[form]
    frame = trajectory(labels, score=values[:, 0], **({} if rows is None else {'features': pd.Series(rows)}))
    trace = constant(tar.GRLStop(0.8, n_windows=5, fixed_ranking=True), -1).calculation_trace(frame)
    assert len(trace) == 4
    for look, (n, state) in enumerate(zip(trace['index'], trace['state'], strict=True)):
        weights = labels[:n].sum() / np.bincount(labels[:n])[labels[:n].astype(int)]
        model = LogisticRegression(tol=1e-9).fit(values[:n], labels[:n], weights)
        windows = np.array_split(np.concatenate((labels[:n], model.predict(values[n:]))), 5)
        assert state == pytest.approx([*map(np.mean, windows), look, 0.8])


@pytest.mark.parametrize('seed', range(40))
def test_the_direct_solver_predicts_as_scikit_learn_does(seed):
    rng = np.random.default_rng(seed)
    labels = reviews.random_labels(seed)
    values = rng.normal(labels[:, None] * rng.choice([0, 1, 50]), size=(len(labels), rng.choice([1, 5])))
    n = rng.integers(1, len(labels) + 1)
    expected = tail_probabilities(values, labels[:n])
    clear = abs(expected - 0.5) > 0.01
    assert (tail_predictions(values, labels[:n]) == (expected >= 0.5))[clear].all()
    assert (tail_predictions(values + 1e6, labels[:n]) == (expected >= 0.5))[clear].all()


def test_the_direct_solver_separates_scores_of_any_size():
    values = np.array([9.0, 8, 2, 1, 7, 3])[:, None]
    for scale in (1e-3, 1, 1e9):
        assert tail_predictions(values * scale, np.array([True, True, False, False])).tolist() == [True, False]


def test_grlstop_cannot_learn_from_the_order_of_the_unread_documents():
    rng = np.random.default_rng(0)
    labels = rng.random(200) < 0.3
    features = rng.normal(2 * labels[:, None], size=(200, 3))
    as_found = np.arange(200)
    relevant_next = np.concatenate((as_found[:40], 40 + np.argsort(~labels[40:], kind='stable')))

    def first_state(order, **settings):
        rule = constant(tar.GRLStop(0.9, n_windows=5, **settings), -1)
        return rule.calculation_trace(trajectory(labels[order], features=list(features[order])), 40)['state'].item()

    assert first_state(as_found) == first_state(relevant_next)
    assert first_state(as_found, fixed_ranking=True) != first_state(relevant_next, fixed_ranking=True)


@pytest.mark.parametrize('cls', [tar.RLStop, tar.GRLStop])
def test_a_policy_never_guesses_the_size_of_the_pool(cls):
    half_screened = reviews.trajectory([1] * 50, score=1.0)
    with pytest.raises(ValueError, match='needs the size of the collection'):
        constant(cls(0.9, n_windows=10), 9)(half_screened)


def test_saving_replaces_only_an_earlier_policy(tmp_path):
    rule = constant(tar.RLStop(0.9, n_windows=4), 1)
    rule.save(shutil.copytree(SAVED, tmp_path / 'earlier'))
    assert tar.RLStop(0.9, n_windows=4).load(tmp_path / 'earlier').reward == 'paper'
    (tmp_path / 'policy.json').write_text('{"retention": "ten years"}')
    with pytest.raises(ValueError, match='not an earlier policy'):
        rule.save(tmp_path)
    assert (tmp_path / 'policy.json').read_text() == '{"retention": "ten years"}'


def test_later_models_of_a_simulated_review_are_not_read():
    from pyterrier_tar.rankers.cal import CAL

    rng = np.random.default_rng(0)
    texts = [' '.join(rng.choice(['tea', 'sleep', 'coffee', 'water', 'milk', 'rest'], 4)) for _ in range(80)]
    pool = pd.DataFrame({'docno': list(map(str, range(80))), 'title': '', 'text': texts})

    def review(labels):
        ranking = CAL(batch_size=10).review('q', 'tea', pool, lambda docnos: [labels[docno] for docno in docnos])
        return ranking.assign(label=ranking['docno'].map(labels))

    first = review({str(row): int('tea' in text and row % 3 > 0) for row, text in enumerate(texts)})
    second = review((first['label'] ^ (first['rank'] >= 30)).astype(int).set_axis(first['docno']))
    assert first['docno'].tolist() != second['docno'].tolist()
    rule = constant(tar.GRLStop(0.9, n_windows=8), -1)
    assert rule.calculation_trace(first, 30).equals(rule.calculation_trace(second, 30))


@pytest.mark.parametrize('cls', [tar.RLStop, tar.GRLStop])
def test_an_eager_policy_waits_for_a_relevant_document_and_reads_a_small_pool_in_full(cls):
    topics = {'late': [0] * 5 + [1] + [0] * 14, 'nothing relevant': [0] * 20, 'small': [1] + [0] * 8}
    frame = pd.concat(trajectory(labels, qid, score=1.0) for qid, labels in topics.items())
    report = constant(cls(0.9, n_windows=10), 9).stop_report(frame)
    assert report[['stop', 'fired']].to_numpy().tolist() == [[6, True], [20, False], [9, False]]


def test_windows_are_shares_of_the_collection_when_the_ranking_is_cut():
    frame = trajectory([1] * 25, score=1.0, collection_size=100)
    assert constant(tar.RLStop(0.9, n_windows=10), -1).calculation_trace(frame)['index'].tolist() == [10, 20]
    with pytest.raises(ValueError, match='ranks only 25 of its 100'):
        constant(tar.GRLStop(0.9, n_windows=10), -1)(frame)


def test_sampled_actions_stop_as_often_as_the_policy_says():
    frame = pd.concat(trajectory([1, 0], qid) for qid in range(400))
    fired = constant(tar.RLStop(0.9, n_windows=2, deterministic=False), -1).stop_report(frame)['fired']
    assert fired.mean() == pytest.approx(1 / (1 + np.e), abs=0.06)


@pytest.mark.parametrize(
    ('columns', 'message'),
    [
        ({}, "needs a 'score' column"),
        ({'score': [1, np.nan]}, 'score must be a number'),
        ({'score': [1, 2]}, 'saw later labels'),
        ({'features': [[1, 2], [1]]}, 'vectors of one length'),
        ({'features': [[1, 2], [1, np.inf]]}, 'finite vectors'),
        ({'features': ['some', 'text']}, 'finite vectors'),
    ],
)
def test_grlstop_refuses_what_it_cannot_classify(columns, message):
    with pytest.raises(ValueError, match=message):
        constant(tar.GRLStop(0.9, n_windows=2), 0)(trajectory([1, 0], **columns))


def test_a_target_that_was_not_trained_is_refused(tmp_path):
    frame, rule = trajectory([1, 0], score=1.0), constant(tar.GRLStop(0.9, [0.7], n_windows=2), 1)
    rule.save(tmp_path)
    assert tar.GRLStop(0.7, n_windows=2).load(tmp_path).replay(frame, [0.7, 0.9]).report()['stop'].tolist() == [1, 1]
    with pytest.raises(ValueError, match=r'trained for target_recall 0\.7, 0\.9, not 0\.8'):
        tar.GRLStop(0.8, n_windows=2).load(tmp_path)
    with pytest.raises(ValueError, match=r'not 0\.8'):
        rule.replay(frame, [0.9, 0.8])
    with pytest.raises(ValueError, match='not fitted'):
        rule.clone(target_recall=0.8)(frame)


def test_a_version_1_policy_replays_without_pytorch_or_a_pickle():
    code = f"""
import sys
sys.modules.update(dict.fromkeys(['torch', 'stable_baselines3', 'gymnasium', 'sklearn']))
sys.addaudithook(lambda event, _: sys.exit('unpickled') if event.startswith('pickle') else None)
import pandas as pd, pyterrier_tar as tar
rule = tar.RLStop(0.9, n_windows=4, collection_size=8).load({str(SAVED)!r})
frame = pd.DataFrame({{'qid': [1] * 8 + [2] * 8, 'rank': range(16), 'label': [*'11001100', *'11100000']}})
print(rule, *rule.stop_report(frame)['stop'])
rule.fit(frame)
"""
    done = subprocess.run([sys.executable, '-c', code], capture_output=True, text=True)
    assert done.stdout.strip() == "RLStop(target_recall=0.9, n_windows=4, reward='released', collection_size=8) 4 6"
    assert "'grl' extra" in done.stderr


@pytest.mark.parametrize(
    ('name', 'damage', 'message'),
    [
        ('weights.f32', lambda data: data[:-1], 'damaged'),
        ('weights.f32', lambda data: data[::-1], 'damaged'),
        ('weights.f32', lambda data: data + bytes(saved.MAX_BYTES), 'larger than'),
        ('policy.json', lambda data: data[:40], 'damaged'),
        ('policy.json', lambda data: data.replace(b'0.9', b'0.8'), 'damaged'),
        ('policy.json', lambda data: json.dumps(json.loads(data) | {'version': 2}).encode(), 'is version 2'),
        ('policy.json', lambda data: b'[]', 'not a file that save wrote'),
    ],
)
def test_a_damaged_policy_is_refused(name, damage, message, tmp_path):
    folder, rule = shutil.copytree(SAVED, tmp_path / 'policy'), tar.RLStop(0.9, n_windows=4)
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(ValueError, match=message):
        rule.load(folder)
    assert not rule.fitted


def test_a_policy_for_another_rule_or_no_policy_is_refused(tmp_path):
    for rule in (tar.RLStop(0.9), tar.GRLStop(0.9, n_windows=4)):
        with pytest.raises(ValueError, match=r'with RLStop\(\.\.\., n_windows=4\)'):
            rule.load(SAVED)
    with pytest.raises(ValueError, match=r'lacks policy\.json'):
        tar.RLStop(0.9).load(tmp_path)
