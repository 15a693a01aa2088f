import itertools
import math

import numpy as np
import pandas as pd
import pytest
from reviews import trajectory
from rule_cases.simulator import as_snapshots, simulated

import pyterrier_tar as tar
from pyterrier_tar.stats.quantification import sal_tau


def literal_bound(p, n, nstd):
    q, t = sum(p[:n]), sum(p)
    v_n, v_all = (sum(x * (1 - x) for x in part) for part in (p[:n], p))
    return q / t - nstd * math.sqrt(q**2 * v_all / t**4 + v_n / t**2)


def literal_sal_tau(a, b, start, labels, alpha=0.3):
    batch = range(start, len(labels))
    trust = sum(a[i] * b[i] for i in batch) / math.sqrt(sum(a[i] ** 2 for i in batch) * sum(b[i] ** 2 for i in batch))
    prior, share = np.mean(a[:start]), np.mean(a[start:])
    for _ in range(1000):
        w1 = 1 + trust * ((share + 1e-10) / (prior + 1e-10) - 1)
        w0 = 1 + trust * ((1 - share + 1e-10) / (1 - prior + 1e-10) - 1)
        q = [w1 * x / (w1 * x + w0 * (1 - x)) for x in a[start:]]
        change, share = abs(np.mean(q) - share), np.mean(q)
        if 2 * change < 1e-6:
            break
    seen = np.mean(labels[start:])
    return b if abs(seen - np.mean(q[: len(batch)])) / max(seen, 1 - seen) > alpha else b[:start] + q


def snapshots(models):
    rows = [('q', f'd{row}', index, score) for index, scores in models.items() for row, score in enumerate(scores)]
    return pd.DataFrame(rows, columns=['qid', 'docno', 'index', 'score'])


@pytest.fixture
def cal():
    frame = simulated(tar.CAL)
    return frame[frame['qid'] == 'ordinary']


def models_of(frame):
    scores = np.stack(frame['round_scores']).astype(float).T.tolist()
    return list(zip(frame.groupby('round').size().cumsum(), scores, strict=True))


def test_worked_example():
    frame = trajectory([0] * 5, score=[0.9, 0.8, 0.5, 0.2, 0.1])
    row = tar.QuantCI(0.9, 2, 1, 9, 3).stop_trace(frame).iloc[0]
    found = row['estimated_recall'], row['recall_std'] ** 2, row['recall_lower_bound']
    assert found == pytest.approx((0.88, 0.172928, 0.048308), abs=1e-6)
    assert tar.Quant(0.88, 1, 1, 1).stop_report(frame)['stop'].item() == 3


@pytest.mark.parametrize('seed', range(10))
def test_fixed_column_follows_the_definition(seed):
    rng = np.random.default_rng(seed)
    p, nstd = (rng.random(300) * np.exp(-np.arange(300) / 90)).tolist(), rng.choice([0, 1, 2])
    expected = next((n for n in range(7, 301, 11) if n >= 30 and literal_bound(p, n, nstd) >= 0.7), 300)
    assert tar.QuantCI(0.7, nstd, 30, 11, 7).stop_report(trajectory([0] * 300, score=p))['stop'].item() == expected


def test_each_checkpoint_uses_the_model_of_its_own_round(cal):
    trace = tar.QuantCI(1, 1, 1).calculation_trace(cal)
    assert trace['recall_lower_bound'].tolist() == pytest.approx([literal_bound(p, n, 1) for n, p in models_of(cal)])


@pytest.mark.parametrize('cls', [tar.Quant, tar.SALTau, tar.ClassifierPoisson])
def test_snapshot_table_equals_recorded_scores(cal, cls):
    from_table = cls(0.9, score_snapshots=as_snapshots(cal).sample(frac=1, random_state=0))
    pd.testing.assert_frame_equal(
        from_table.calculation_trace(cal.drop(columns=['round_scores', 'score'])), cls(0.9).calculation_trace(cal)
    )


def test_review_checkpoints_take_the_newest_earlier_snapshot():
    models = snapshots({2: [0.5] * 6, 4: [1, 1, 1, 1, 0, 0]})
    checks = pd.DataFrame({'qid': 'q', 'index': [5, 1, 3]})
    trace = tar.Quant(0.9, 1, score_snapshots=models, review_checkpoints=checks).calculation_trace(trajectory([0] * 6))
    assert trace[['index', 'score_snapshot', 'estimated_recall']].to_numpy().tolist() == [[3, 2, 0.5], [5, 4, 1]]


def test_snapshots_count_the_documents_not_yet_reviewed():
    rule = tar.Quant(0.9, 1, score_snapshots=snapshots({2: [0.5] * 8}))
    assert rule.stop_trace(trajectory([1, 0], collection_size=8))['estimated_recall'].item() == 0.25
    with pytest.raises(ValueError, match='8 of 9'):
        rule.stop_report(trajectory([1, 0], collection_size=9))


def test_a_named_column_is_preferred_to_recorded_scores(cal):
    report = tar.Quant(0.5, probability_column='flat').stop_report(cal.assign(flat=0.1))
    assert report['stop'].item() == 200


def test_zero_probabilities_never_fire():
    assert not tar.Quant(0.1, 1, 1, 1).stop_report(trajectory([0] * 4, score=0.0))['fired'].item()


@pytest.mark.parametrize(
    ('columns', 'message'),
    [
        ({'score': [0.5, 1.5]}, 'from 0 to 1, not 1.5'),
        ({'score': [0.5, None]}, 'row 2 holds nothing'),
        ({'score': 0.5, 'score_imputed': [False, True]}, 'imputed'),
        ({'score': 0.5, 'collection_size': 3}, '2 of 3'),
    ],
)
def test_unusable_probabilities_are_refused(columns, message):
    with pytest.raises(ValueError, match=message):
        tar.Quant(0.9).stop_report(trajectory([1, 0], **columns))


@pytest.mark.parametrize('rows', [[0, 1, 2], [0, 1, 2, 2], [0, 1, 2, 3, 3]])
def test_a_snapshot_must_score_each_document_once(rows):
    table = snapshots({1: [0.5, 0.5], 2: [0.5, 0.5]}).iloc[rows]
    with pytest.raises(ValueError, match='exactly once'):
        tar.Quant(0.9, score_snapshots=table).stop_report(trajectory([1, 0]))


BEFORE, AFTER = [0.9, 0.3, 0.8, 0.6, 0.2, 0.1], [0.9, 0.2, 0.9, 0.3, 0.2, 0.1]


@pytest.mark.parametrize(('batch', 'error', 'recall'), [([0, 0], 0.2449, 0.973175), ([1, 0], 0.5103, 0.884615)])
def test_sal_tau_worked_example(batch, error, recall):
    rule = tar.SALTau(0.95, min_documents=1, score_snapshots=snapshots({1: BEFORE, 2: BEFORE, 4: AFTER}))
    row = rule.calculation_trace(trajectory([1, 0, *batch, 0, 0])).iloc[0]
    assert (row['index'], row['fired']) == (4, recall > 0.95)
    assert (row['trust'], row['estimated_recall']) == pytest.approx((0.948683, recall), abs=1e-6)
    assert row['batch_error'] == pytest.approx(error, abs=1e-4)


def test_sal_tau_worked_probabilities():
    scores, *_ = sal_tau(np.array(BEFORE), np.array(AFTER), 2, np.zeros(2, dtype=bool), 0.3)
    assert scores == pytest.approx([0.9, 0.2, 0.332389, 0.157330, 0.030178, 0.013641], abs=1e-6)


def test_sal_tau_follows_the_definition(cal):
    models, labels = models_of(cal), cal['label'].tolist()
    expected = [
        literal_bound(literal_sal_tau(a, b, start, labels[:n]), n, 2)
        for (start, a), (n, b) in itertools.pairwise(models[1:])
    ]
    trace = tar.SALTau(1, nstd=2, min_documents=1).calculation_trace(cal)
    assert trace['recall_lower_bound'].tolist() == pytest.approx(expected)
    assert set(trace['corrected']) == {False, True}


def test_sal_tau_margin_raises_the_target(cal):
    margin, raised = tar.SALTau(0.8, margin=True, min_documents=60), tar.SALTau(0.96, min_documents=60)
    pd.testing.assert_frame_equal(*(rule.calculation_trace(cal).drop(columns='equation') for rule in (margin, raised)))


def test_sal_tau_keeps_the_scores_of_a_batch_of_zeros_and_waits_for_a_relevant_document():
    rule = tar.SALTau(0.5, min_documents=1, score_snapshots=snapshots(dict.fromkeys((1, 2, 3), (0.6, 0.2, 0, 0.2))))
    found, none = (rule.stop_trace(trajectory([first, 0, 0, 0])).iloc[0] for first in (1, 0))
    assert (found['estimated_recall'], found['corrected'], found['fired']) == (pytest.approx(0.8), False, True)
    assert not none['fired']
