import numpy as np
import pandas as pd
import pyterrier as pt
import pytest
from reviews import random_labels, trajectory

import pyterrier_tar as tar

POOL = trajectory(np.isin(np.arange(1, 21), [1, 2, 5, 9, 17]))


def test_worked_example():
    row = tar.ranking_metrics(POOL, POOL, targets=[0.6, 0.95]).iloc[0]
    expected = {'ap': 0.667712, 'last_rel': 17, 'norm_last_rel': 0.85, 'wss_95': 0.1, 'wss_100': 0.15}
    expected |= {'asreview_loss': 0.253333, 'time_to_discovery': 6.8, 'recall@3%': 0.2, 'recall@50%': 0.8}
    expected |= {'wss@95%': 0.1, 'tnr@95%': 0.2, 'norm_precision@95%': 0.058824, 'wss@60%': 0.35, 'tnr@60%': 13 / 15}
    assert row[list(expected)].to_dict() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize('seed', range(20))
def test_ap_and_loss_agree_with_scikit_learn(seed):
    metrics = pytest.importorskip('sklearn.metrics')
    ranked = trajectory([0, *random_labels(seed), 1])
    row = tar.ranking_metrics(ranked, ranked).iloc[0]
    assert row.ap == pytest.approx(metrics.average_precision_score(ranked.label, -ranked['rank']))
    assert row.asreview_loss == pytest.approx(1 - metrics.roc_auc_score(ranked.label, -ranked['rank']))


def test_unranked_relevant_documents_come_last():
    row = tar.ranking_metrics(POOL.head(8), POOL).iloc[0]
    assert (row.collection_size, row.wss_95, row['tnr@95%']) == (20, 0, 0)
    assert row.time_to_discovery == (1 + 2 + 5 + 19 + 20) / 5


def test_undefined_values_are_missing():
    ranked = pd.concat([trajectory([0, 0], 'none'), trajectory([1, 1], 'all')])
    none, every = (row for _, row in tar.ranking_metrics(ranked, ranked).iterrows())
    assert none.dropna().to_dict() == {'qid': 'none', 'n_relevant': 0, 'collection_size': 2, 'appended_share': 0}
    assert every.index[every.isna()].tolist() == ['asreview_loss', 'tnr@95%', 'norm_precision@95%']


def test_a_real_run_gives_the_official_values(waterloo):
    ours = tar.ranking_metrics(waterloo, waterloo).set_index('qid')
    official = tar.clef_metrics(waterloo, waterloo, 2018).set_index('qid').drop('ALL')
    official = official.rename(columns=lambda name: name.replace('.0%', '%'))
    shared = ours.columns.intersection(official.columns)
    assert len(shared) == 106
    assert np.allclose(ours[shared], official[shared], atol=0.00050001, rtol=0)


def test_padding_earns_no_credit():
    completed = tar.Complete(POOL, tail='docno')(POOL.head(8).drop(columns='label'))
    expected = tar.ranking_metrics(POOL.head(8), POOL).assign(appended_share=0.6)
    pd.testing.assert_frame_equal(tar.ranking_metrics(completed, POOL), expected)
    pd.testing.assert_frame_equal(tar.clef_metrics(completed, POOL), tar.clef_metrics(POOL.head(8), POOL))


@pytest.mark.filterwarnings('ignore:The qrels hold topics')
def test_a_short_run_keeps_its_official_work_saved(mirror):
    clef = pt.get_dataset('tar:clef2017')
    metrics = tar.ranking_metrics(clef.complete_ranking(clef.get_results('IIIT/run1')), clef.get_qrels())
    assert metrics['wss_95'].mean() == pytest.approx(0.135, abs=0.0005)
    assert np.average(metrics['appended_share'], weights=metrics['collection_size']) == pytest.approx(0.85, abs=0.01)
