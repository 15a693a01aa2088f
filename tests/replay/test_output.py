"""A rule's output holds everything that it screened, so its cost survives being saved."""

import pandas as pd
import pyterrier as pt
import pytest
from reviews import trajectory

import pyterrier_tar as tar


def test_a_saved_run_keeps_the_cost_of_the_controls(tmp_path):
    ranked = tar.testing.example_reviews().query('qid in ["steep", "shallow"]').assign(query='')
    rule, topics = tar.FiniteTarget(0.8), ranked[['qid', 'query']].drop_duplicates()
    report = rule.stop_report(ranked)
    cost = (report['stop'] + report['control_cost'] - report['control_overlap']) / report['n_ranked']
    assert (report['control_cost'] > report['control_overlap']).all()
    for _ in ('computed', 'read back'):
        table = pt.Experiment(
            [pt.Transformer.from_df(ranked) >> rule],
            topics,
            ranked[['qid', 'docno', 'label']],
            [tar.review_fraction()],
            names=['sampled'],
            save_dir=str(tmp_path),
            save_mode='reuse',
        )
        assert table.iloc[0, 1] == pytest.approx(cost.mean())


def test_controls_follow_their_own_topic_even_if_unranked():
    frame = pd.concat([trajectory([1, 0, 0, 0], qid, docno=list('abcd'), collection_size=9) for qid in 'pq'])
    control = pd.DataFrame({'qid': list('pppqq'), 'docno': list('zadac'), 'label': [0, 1, 0, 1, 0]})
    screened = tar.ControlSetRecall(control, 0.9)(frame)
    assert screened[['qid', 'docno', 'rank', 'in_prefix']].values.tolist() == [
        ['p', 'a', 0, True],
        ['p', 'd', 3, False],
        ['p', 'z', 4, False],
        ['q', 'a', 0, True],
        ['q', 'c', 2, False],
    ]


def test_controls_are_not_taken_for_the_next_records_by_a_later_rule():
    with pytest.raises(ValueError, match='not a review order'):
        (tar.FiniteTarget(0.8) >> tar.ConsecutiveIrrelevant(50))(tar.testing.example_reviews())
