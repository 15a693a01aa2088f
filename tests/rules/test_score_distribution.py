from statistics import NormalDist, fmean, pstdev

import numpy as np
import pandas as pd
import pytest
from reviews import random_labels, trajectory

import pyterrier_tar as tar

EXAMPLE = trajectory([1, 0, 1, 1, 0, 0, 0, 0, 0, 0], score=[9, 8, 6, 5, 4, 3, 2, 2, 1, 0])
SAMPLE = EXAMPLE.iloc[[0, 2, 3]]


def scored(seed, qid='q'):
    labels = [1, 0, 1, *random_labels(seed)]
    scores = np.sort(np.random.default_rng(seed).normal(size=len(labels)).round(1))[::-1]
    return trajectory(labels, qid, score=scores)


def standardised(frame):
    return (frame['score'] - fmean(frame['score'])) / pstdev(frame['score'])


def assert_cuts(rule, frame, fitted, target):
    stop = len(frame)
    if len(set(fitted)) > 1:
        cutoff = NormalDist(fmean(fitted), pstdev(fitted)).inv_cdf(1 - target)
        stop = max(1, (standardised(frame) >= cutoff - 1e-9).sum())
    [row] = rule.stop_report(frame).itertuples()
    assert (row.stop, row.fired) == (stop, stop < len(frame))


def test_worked_example():
    for rule in (tar.SDSampling(SAMPLE, 0.9), tar.SDTraining(0.9).fit(EXAMPLE.assign(qid='past'))):
        [row] = rule.stop_trace(EXAMPLE).itertuples()
        figures = row.relevant_mean, row.relevant_sd, row.score_cutoff
        assert figures == pytest.approx((0.942809, 0.600925, 0.172692), abs=1e-6)
        assert (row.stop, row.fired) == (4, True)


def test_weighted_worked_example():
    control = SAMPLE.assign(inclusion_probability=np.array([10, 8, 7]) / 55)
    [row] = tar.SDSampling(control, 0.9).stop_trace(EXAMPLE).itertuples()
    sd = pstdev(EXAMPLE['score'])
    raw = 4 + sd * row.relevant_mean, sd * row.relevant_sd, 4 + sd * row.score_cutoff
    assert raw == pytest.approx((6.427184, 1.628639, 4.34), abs=1e-6)
    assert row.effective_size == pytest.approx(2.9396, abs=1e-4)


@pytest.mark.parametrize('seed', range(30))
def test_by_their_definitions(seed):
    frame, target = scored(seed), [0.01, 0.5, 0.8, 0.95][seed % 4]
    control = frame.sample(frac=0.4, random_state=seed)
    assert_cuts(tar.SDSampling(control, target), frame, standardised(frame)[control.query('label > 0').index], target)
    past = [scored(seed + 100, 'a'), scored(seed + 200, 'b')]
    fitted = [score for topic in past for score in standardised(topic)[topic['label'] > 0]]
    assert_cuts(tar.SDTraining(target).fit(pd.concat(past)), frame, fitted, target)


def test_triangular_inclusion_probabilities_are_the_rates_of_inclusion():
    pools = pd.concat(EXAMPLE.assign(qid=number)[::-1] for number in range(1500))
    drawn = tar.sample_control(pools, 4, 0, sampling='triangular').groupby('docno')['inclusion_probability']
    expected = [1 - (1 - 2 * (11 - rank) / 110) ** 4 for rank in range(1, 11)]
    assert drawn.max().tolist() == pytest.approx(expected)
    assert (drawn.size() / 1500).tolist() == pytest.approx(expected, abs=0.04)


def test_weights_undo_the_lean_of_triangular_draws():
    [topic] = tar.read_topics(trajectory([1, 0] * 2500, score=np.linspace(1, 0, 5000), collection_size=5000))
    rules = (tar.SDSampling(None, 0.9, sampling='triangular', seed=seed) for seed in range(40))
    traces = pd.concat(rule.stop_trace([topic]) for rule in rules)
    assert traces['relevant_mean'].mean() == pytest.approx(0, abs=0.08)  # unweighted, it is 0.58
    assert (traces['effective_size'] < traces['positive_controls']).all()
    assert traces['control_cost'].between(440, 499).all()


@pytest.mark.parametrize(
    ('rule', 'frame'),
    [
        (tar.SDSampling(SAMPLE, 1), EXAMPLE),
        (tar.SDSampling(SAMPLE.head(1), 0.9), EXAMPLE),
        (tar.SDSampling(SAMPLE.tail(2), 0.9), EXAMPLE.assign(score=[9, 8, 5 + 1e-12, 5, 4, 3, 2, 2, 1, 0])),
        (tar.SDSampling(SAMPLE, 0.9), EXAMPLE.assign(score=0.1)),
        (tar.SDSampling(None, 0.9), EXAMPLE.head(1).assign(collection_size=1)),
    ],
)
def test_no_usable_cutoff_is_a_full_review(rule, frame):
    [row] = rule.stop_trace(frame).itertuples()
    assert (row.stop, row.fired) == (len(frame), False)


@pytest.mark.parametrize(
    ('frame', 'message'),
    [
        (EXAMPLE.drop(columns='score'), 'scores the whole pool'),
        (EXAMPLE.assign(score_imputed=EXAMPLE['rank'] > 7), 'placeholders'),
        (EXAMPLE.assign(score=EXAMPLE['score'].where(EXAMPLE['rank'] < 7)), '3 of the 10 scores'),
        (EXAMPLE.assign(score=EXAMPLE['rank']), 'rises at position 2'),
        (EXAMPLE.assign(collection_size=11), 'only 10 of its 11'),
    ],
)
def test_unusable_scores_are_refused(frame, message):
    for call in (tar.SDSampling(SAMPLE, 0.9).stop_report, tar.SDTraining(0.9).fit):
        with pytest.raises(ValueError, match=message):
            call(frame)


@pytest.mark.parametrize(
    ('call', 'message'),
    [
        (lambda: tar.SDTraining(0.9).stop_report(EXAMPLE), 'not fitted'),
        (lambda: tar.SDTraining(0.9).fit(EXAMPLE).stop_report(EXAMPLE), 'used to fit'),
        (lambda: tar.SDTraining(0.9).fit(EXAMPLE.head(2)), 'two relevant documents'),
        (lambda: tar.SDSampling(SAMPLE, 0.9).stop_report(EXAMPLE.tail(9)), "'d0' .* not in the ranking"),
        (lambda: tar.SDSampling(SAMPLE, 0.9, sampling='triangular'), 'inclusion_probability'),
    ],
)
def test_misuse_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_few_unranked_documents_are_left_out_of_the_fit_and_fall_below_the_cutoff():
    whole = trajectory(np.arange(100) % 7 == 0, score=np.linspace(5, 1, 100))
    qrels = pd.concat([whole, trajectory([1, 0]).assign(docno=['left out', 'also left out'])])[
        ['qid', 'docno', 'label']
    ]
    padded = tar.Label(qrels)(tar.Complete(qrels)(whole.drop(columns='label')))
    assert len(padded) == 102
    for target, stop in ((0.7, 65), (0.999, 100)):
        expected, result = (
            tar.SDTraining(target).fit(frame.assign(qid='past')).stop_trace(frame).iloc[0] for frame in (whole, padded)
        )
        assert result['score_cutoff'] == pytest.approx(expected['score_cutoff'])
        assert result['stop'] == expected['stop'] == stop
