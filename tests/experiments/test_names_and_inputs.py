import pandas as pd
import pyterrier as pt
import pytest
from reviews import trajectory

import pyterrier_tar as tar


def test_a_variant_is_not_named_after_a_target_that_was_replaced():
    rules = [tar.IPHyperbolic(0.8), tar.IPHyperbolic(0.8, tail='released'), tar.QBCB, tar.sampled_qbcb(0.9)]
    data = tar.ReplayDataset('d', 'r', trajectory([1] * 5 + [0] * 20))
    names = tar.run_experiment([data], rules, targets=0.95, progress=False)['rule'].tolist()
    assert names == ['IPHyperbolic()', "IPHyperbolic(tail='released')", 'QBCB', 'QBCB(confidence=0.9)']


def test_bm25_scores_a_document_without_text(mirror):
    topics = ['CD008760', 'CD010386']
    dataset = pt.get_dataset('tar:clef2017')
    assert len(list(dataset.get_corpus_iter('CD010386'))) < len(dataset.select('CD010386').get_qrels())
    result = tar.evaluate(dataset, 'bm25', [tar.SDTraining], topics=topics, query_column='title', progress=False)
    assert result.per_topic['error'].isna().all()


def test_controls_with_other_ids_are_refused():
    frame = trajectory([1] * 20 + [0] * 20)
    with pytest.raises(ValueError, match="No control of topic 'q'"):
        tar.QBCB(frame.assign(docno='x' + frame['docno']), 0.8).stop_report(frame)


def test_replay_metrics_feed_the_decision_metrics():
    stops = tar.replay_metrics(tar.FixedDepth(2).replay(trajectory([1, 0, 0, 1])), 0.9)
    decisions = pd.DataFrame({'qid': 'q', 'index': [1, 4], 'estimate': [0.9, 0.1]})
    assert tar.decision_metrics(stops, decisions, 0.5)['type_i_error'].tolist() == [True]


def test_cutting_rounds_does_not_move_a_rule_that_has_no_use_for_them():
    options = {'topics': ['demo-01', 'demo-02'], 'targets': 0.9, 'progress': False}
    plain, cut = (
        tar.evaluate('tar:demo', 'bm25', tar.ClassifierPoisson, round_size=size, **options).per_topic['stop'].tolist()
        for size in (None, 200)
    )
    assert cut == plain
