"""Figures that once misled: unequal looks, padding, pooled qrels, priors, and a rule that reads its own target."""

import numpy as np
import pandas as pd
import pytest
from reviews import trajectory

import pyterrier_tar as tar
from pyterrier_tar.replay.parameters import Target

WATERLOO = 'tar:clef2017', 'run:Waterloo/B-rank-normal'


def test_every_kind_of_rule_stops_on_the_common_looks():
    rules = {
        'class': tar.AnytimeRecall,
        'configured': tar.CMHHeuristic(0.5, batch_size=7),
        'factory': tar.RuleSpec('factory', lambda context: tar.ConsecutiveIrrelevant(20)),
        'fitted': tar.Calibrated(0.8, 0.5),
        'sampling': tar.QBCB,
        'combined': tar.AnyOf(tar.Kneedle(), tar.FixedDepth(75)),
        'bound': tar.Oracle,
    }
    rows = tar.evaluate('tar:demo', 'run:synthetic-review', rules, targets=0.8, looks=50).per_topic
    early = rows[rows['stop'] < rows['n_ranked']]
    on_looks = (early['stop'] % 50 == 1).groupby(early['rule']).all()
    assert on_looks.to_dict() == {name: name != 'bound' for name in rules}
    assert set(rows['looks'][rows['rule'] != 'bound']) == {'every 50'}


@pytest.mark.parametrize(('looks', 'costs'), [(1, [0.733, 0.685]), (200, [0.795, 0.743])])
def test_validity_has_a_price_at_equal_looks(mirror, looks, costs):
    result = tar.evaluate(*WATERLOO, [tar.AnytimeRecall, tar.CMHHeuristic], targets=0.9, looks=looks, unjudged='drop')
    assert result.overview['mean_review_fraction'].tolist() == pytest.approx(costs, abs=0.001)


def test_the_tail_is_shuffled_counted_and_given_no_credit():
    qrels = trajectory([1] + [0] * 79 + [1] * 20).assign(docno=[f'd{n:03}' for n in range(100)]).drop(columns='rank')
    run = qrels[['qid', 'docno']][:10].assign(rank=range(10))
    shuffled, again, reseeded, by_id = (
        tar.evaluate(qrels, run, tar.Oracle, targets=0.5, **options)
        for options in ({}, {}, {'ranking_seed': 1}, {'tail': 'docno'})
    )
    assert by_id.per_topic['stop'].item() == 90 and shuffled.per_topic['stop'].item() < 75
    assert shuffled.trajectory.equals(again.trajectory) and not shuffled.trajectory.equals(reseeded.trajectory)
    assert shuffled.per_topic['appended'].item() == 90
    assert shuffled.ranking_summary[['appended_share', 'ap']].iloc[0].tolist() == pytest.approx([0.9, 1 / 21])
    assert '90.0%' in repr(shuffled) and 'ppended' in repr(shuffled)


def test_pooled_qrels_do_not_shrink_the_collection():
    run = trajectory([0] * 992).drop(columns='label')
    qrels = trajectory([1, 0] * 20).drop(columns='rank')
    with pytest.raises(ValueError, match="unjudged='irrelevant'"):
        tar.evaluate(qrels, run, tar.Oracle)
    row = tar.evaluate(qrels, run, tar.Oracle, targets=1, unjudged='irrelevant').per_topic.iloc[0]
    assert (row['collection_size'], row['review_fraction']) == (992, 39 / 992)


def test_a_few_unranked_documents_fail_no_score_rule(mirror):
    result = tar.evaluate('tar:clef2017', 'run:Waterloo/B-rank-normal', tar.SDTraining, targets=0.9, unjudged='drop')
    assert result.per_topic['appended'].sum() > 0 and result.per_topic['error'].isna().all()


def test_a_failed_task_is_not_printed_as_a_miss():
    with pytest.warns(UserWarning, match='failed'):
        result = tar.evaluate(trajectory([1, 0, 0]), rules=[tar.Oracle, tar.Quant], targets=0.9)
    [line] = [line for line in repr(result).splitlines() if 'Quant ' in line and 'estimator' in line]
    assert 'failed' in line and '0.0%' not in line


def test_no_rule_fires_inside_the_priors_of_a_finished_review():
    review = trajectory([1] + [0] * 30 + [1] * 10 + [0] * 20).assign(prior=np.arange(61) < 31)
    plain = trajectory([1, 0, 0], 'without priors')
    rows = tar.evaluate([review, plain], rules=tar.ConsecutiveIrrelevant(5), targets=0.9).per_topic
    assert rows[['stop', 'recall']].to_numpy().tolist() == [[46, 1], [3, 1]]


def test_a_users_rule_that_reads_its_own_target_gets_each_one():
    class Careless(tar.StoppingRule):
        target_recall: Target

        def judge(self, seen, target):
            return {'fired': seen.n >= 10 * self.target_recall}

    rows = tar.evaluate(trajectory([1] * 10), rules=Careless, targets=[0.5, 0.8]).per_topic
    assert rows['stop'].tolist() == [5, 8]


def test_export_replaces_only_an_earlier_report(tmp_path):
    result = tar.evaluate(trajectory([1, 0]), rules=tar.Oracle)
    for name in 'summary.csv', 'paper.tex', 'notes.md', 'notes.txt':
        result.export(result.export(tmp_path / name))
        (tmp_path / name).write_text('title,included\nMy work,1\n')
        with pytest.raises(ValueError, match='Choose another name'):
            result.export(tmp_path / name)
        assert pd.read_csv(tmp_path / name)['title'].tolist() == ['My work']


def test_a_report_says_that_the_oracle_is_misled_by_a_reviewer_who_errs():
    options = {'targets': 1, 'reviewer': tar.NoisyReviewer(miss=0.5)}
    result = tar.evaluate(trajectory([1] * 20 + [0]), rules=tar.Oracle, **options)
    assert result.overview['rate'].item() == 0 and 'even an offline bound can miss' in result.report()
    assert 'offline bound' not in tar.evaluate(trajectory([1] * 20 + [0]), rules=tar.Kneedle, **options).report()
