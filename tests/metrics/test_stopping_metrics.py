import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from reviews import quick_start, random_labels, trajectory

import pyterrier_tar as tar

POOL = trajectory(np.isin(np.arange(1, 21), [1, 2, 5, 9, 17]))
HEAD = POOL.head(8)


def literal(ranking, screened, relevant, size, target, prices):
    """The definitions, on lists and sets."""
    total, found, cost = len(relevant), len(screened & relevant), len(screened)
    needed, missed = math.ceil(Fraction(str(target)) * total), total - found
    ranks = [rank for rank, docno in enumerate(ranking, 1) if docno in relevant]
    second, rest = [], [docno for docno in ranking if docno not in screened]
    while found + sum(second) < needed and rest:
        second.append(rest.pop(0) in relevant)
    counts = found, cost - found, sum(second), len(second) - sum(second)
    return {
        'recall': found / total,
        'cost': cost,
        'review_fraction': cost / size,
        'reliable': found >= needed,
        'oracle_stop': ranks[needed - 1] if needed <= len(ranks) else math.nan,
        'loss_er': (missed / total) ** 2 + (100 / size * cost / (total + 100)) ** 2,
        'total_cost_uniform': cost + 2 * (size - cost) * missed / total,
        'total_cost_weighted': cost + sum(2 * (size - cost) / 2**i for i in range(1, missed)),
        'total_cost_2018': cost - 20 * found + 20 * missed + 20 * len(relevant.intersection(ranking) - screened),
        'two_phase_cost': np.dot(counts, prices) if found + sum(second) >= needed else math.nan,
    }


@pytest.mark.parametrize('seed', range(80))
def test_any_rows_and_controls_follow_the_definitions(seed):
    rng = np.random.default_rng(seed)
    pool = trajectory([1, *random_labels(seed), 0])
    ranked = pool.head(rng.choice([len(pool), len(pool) // 2 + 1]))
    reviewed = ranked.head(rng.integers(len(ranked) + 1)) if seed % 3 else ranked.sample(frac=0.3, random_state=rng)
    control = pool.sample(frac=rng.choice([0, 0.2]), random_state=rng)
    target, prices = float(rng.choice([0.07, 0.55, 0.9, 1])), rng.integers(1, 9, 4)
    shuffled = ranked.sample(frac=1, random_state=rng)
    row = tar.stopping_metrics(shuffled, reviewed, pool, target, control=control, unit_costs=prices).iloc[0]
    relevant, screened = set(pool.docno[pool.label > 0]), {*reviewed.docno, *control.docno}
    expected = literal(ranked.docno.tolist(), screened, relevant, len(pool), target, prices)
    assert row[list(expected)].to_dict() == pytest.approx(expected, nan_ok=True)
    assert row.prefix_recall == reviewed.label.sum() / len(relevant)


def test_quick_start():
    ranked, rule = quick_start(), tar.Kneedle()
    qrels = ranked.loc[ranked.label > 0, ['qid', 'docno', 'label']]
    row = tar.stopping_metrics(ranked, rule(ranked), qrels, target_recall=0.95, report=rule.stop_report(ranked)).iloc[0]
    assert (row.cost, round(row.recall, 3), row.reliable, row.collection_size) == (2001, 0.947, False, 6000)


def test_worked_examples():
    row = tar.stopping_metrics(POOL, HEAD, POOL, 0.8).iloc[0]
    assert row[['total_cost_uniform', 'total_cost_weighted', 'total_cost_2018']].tolist() == [17.6, 20, 28]
    assert row[['relative_error', 'excess_cost', 'norm_threshold']].tolist() == pytest.approx([0.25, -1, 0.4])
    costs = [tar.stopping_metrics(POOL, POOL.head(4), POOL, target).two_phase_cost[0] for target in (0.6, 0.7, 0.8, 1)]
    assert costs == [5, 9, 9, 17]


def test_controls_are_charged_once_however_they_are_declared():
    ranked = quick_start()
    control = ranked.sample(1500, random_state=0)
    rule = tar.QBCB(control, 0.8)
    reviewed, report = rule(ranked), rule.stop_report(ranked)
    rows, reviewed = reviewed, reviewed[reviewed.in_prefix]
    bare = reviewed[['qid', 'docno']]
    cost = len({*reviewed.docno, *control.docno})
    assert cost > len(reviewed)
    for given in bare, rows:
        for extra in {'report': report}, {'control': control}, {'report': report, 'control': control}, {}:
            if given is not bare or extra:
                row = tar.stopping_metrics(ranked, given, ranked, 0.8, **extra).iloc[0]
                assert (row.cost, row.prefix_recall) == (cost, reviewed.label.sum() / 207)
    whole = tar.stopping_metrics(ranked, reviewed, ranked, 0.8, report, control)
    assert whole.recall[0] == rows.label.sum() / 207 > whole.prefix_recall[0]
    pd.testing.assert_frame_equal(
        tar.replay_metrics(rule.replay(ranked)).drop(columns=['target', 'stop', 'fired']), whole
    )


def test_replay_metrics_has_a_row_for_each_topic_and_target():
    ranked = pd.concat([POOL, trajectory([0, 1, 1, 0], 'b')])
    metrics = tar.replay_metrics(tar.Oracle(0.9).replay(ranked, [0.5, 1]))
    expected = [['q', 0.5, 5], ['q', 1, 17], ['b', 0.5, 2], ['b', 1, 3]]
    assert metrics[['qid', 'target', 'cost']].to_numpy().tolist() == expected
    aimless = tar.FixedDepth(8).replay(POOL)
    assert tar.replay_metrics(aimless).reliable.isna().all()
    assert tar.replay_metrics(aimless, 0.6).reliable.tolist() == [True]


def test_a_topic_with_nothing_relevant_is_in_no_mean():
    ranked = pd.concat([POOL, trajectory([0] * 10, 'empty')])
    metrics = tar.stopping_metrics(ranked, HEAD, ranked, 0.8)
    assert (metrics.reliable.mean(), metrics.recall.mean(), metrics.n_relevant.tolist()) == (0, 0.6, [5, 0])
    assert metrics[~metrics.reliable].qid.tolist() == ['q']
    frontier = tar.stopping_frontier(ranked, HEAD, ranked, [0.6, 0.8])
    columns = ['reliability', 'mean_excess_cost', 'mean_review_fraction', 'topics', 'zero_relevant_topics']
    assert frontier[columns].to_numpy().tolist() == [[1, 3, 0.4, 1, 1], [0, -1, 0.4, 1, 1]]


def test_no_rows_give_the_same_columns():
    nothing = POOL.head(0)
    assert list(tar.stopping_metrics(nothing, nothing, nothing, 0.9)) == list(tar.stopping_metrics(POOL, HEAD, POOL, 1))
    assert list(tar.ranking_metrics(nothing, nothing)) == list(tar.ranking_metrics(POOL, POOL))


def test_text_ranks_mixed_ids_and_ir_measures_names():
    clean = POOL.assign(qid='1', docno=[str(number) for number in range(20)])
    ranked = clean.assign(qid=[1, '1'] * 10, docno=range(20), rank=clean['rank'].astype(str))[::-1]
    qrels = clean.rename(columns={'qid': 'query_id', 'docno': 'doc_id', 'label': 'relevance'})
    messy = tar.stopping_metrics(ranked, clean.head(8).assign(qid=1.0), qrels, 0.8)
    pd.testing.assert_frame_equal(messy, tar.stopping_metrics(clean, clean.head(8), clean, 0.8))
    pd.testing.assert_frame_equal(tar.ranking_metrics(ranked, qrels), tar.ranking_metrics(clean, clean))


def test_the_collection_is_the_argument_then_the_column_then_all_that_is_ranked_or_judged():
    def size(ranked, qrels, **options):
        return tar.stopping_metrics(ranked, HEAD, qrels, 0.8, **options).collection_size[0]

    assert size(HEAD, POOL) == 20
    assert size(HEAD, POOL[POOL.label > 0].assign(label=[1, 2, 1, 2, 2])) == 10
    assert size(HEAD.assign(collection_size=30), POOL) == 30
    assert size(HEAD.assign(collection_size=30), POOL, collection_size={'q': 40}) == 40


def test_a_truncated_history_is_not_scored_against_its_own_labels():
    history = HEAD.assign(collection_size=20)
    with pytest.raises(ValueError, match='recall is unknown'):
        tar.stopping_metrics(history, history, history, 0.8)
    for replay in tar.FixedDepth(8).replay(history), tar.CMHHeuristic(0.8, 20).replay(HEAD):
        with pytest.raises(ValueError, match='ranks only 8 of its 20'):
            tar.replay_metrics(replay, 0.8)
        assert tar.replay_metrics(replay, 0.8, POOL)[['recall', 'review_fraction']].iloc[0].tolist() == [0.6, 0.4]


def test_a_topic_missing_from_the_run_is_named():
    with pytest.warns(UserWarning, match="not scored: 'absent'"):
        tar.stopping_metrics(POOL, HEAD, pd.concat([POOL, trajectory([1], 'absent')]), 0.8)


REPORT = pd.DataFrame({'qid': ['q'], 'stop': 8, 'control_cost': 3, 'control_overlap': 1})


@pytest.mark.parametrize(
    ('change', 'message'),
    [
        ({'qrels': POOL.assign(label=POOL.label - 1)}, 'not been screened yet'),
        ({'qrels': POOL.assign(label=POOL.label.where(POOL.label > 0))}, 'holds nothing'),
        ({'qrels': POOL.assign(label=POOL.label + 1)}, 'only 1 and 2'),
        ({'qrels': POOL.assign(qid='other')}, 'not in the qrels'),
        ({'qrels': POOL.assign(docno='x' + POOL.docno)}, 'no document in common'),
        ({'qrels': pd.concat([POOL, POOL.head(1).assign(label=0)])}, 'both relevant and irrelevant'),
        ({'ranked': pd.concat([POOL, POOL]).assign(rank=range(40))}, 'more than once in the ranking'),
        ({'reviewed': pd.concat([HEAD, HEAD])}, 'more than once in the reviewed'),
        ({'reviewed': HEAD.assign(qid='other')}, 'not ranked'),
        ({'reviewed': HEAD.assign(docno=range(8))}, 'does not rank'),
        ({'control': HEAD.assign(qid='other')}, 'none of the ranked topics'),
        ({'control': HEAD.assign(docno=range(8))}, 'no document in common'),
        ({'report': REPORT.assign(stop=9)}, 'same rule and ranking'),
        ({'report': REPORT.assign(qid='other')}, 'no row for'),
        ({'report': pd.concat([REPORT, REPORT])}, 'several rows'),
        ({'report': REPORT.assign(control_overlap=4)}, 'from 0 to control_cost'),
        ({'collection_size': 19}, 'holds 20 documents'),
        ({'ranked': HEAD, 'collection_size': 9}, '2 more that are relevant'),
        ({'target_recall': 95}, 'use 0.95'),
        ({'unit_costs': (1, 1)}, 'four numbers'),
    ],
)
def test_refusals(change, message):
    with pytest.raises(ValueError, match=message):
        tar.stopping_metrics(**{'ranked': POOL, 'reviewed': HEAD, 'qrels': POOL, 'target_recall': 0.8} | change)


def test_both_ways_of_scoring_infer_the_same_size():
    ranked = trajectory([1, 0, 1, 0, 0, 0, 0, 0, 0, 0])
    unranked = trajectory([1] + [0] * 7).assign(docno=list('stuvwxyz'))
    qrels, rule = pd.concat([ranked.head(3), unranked]), tar.FixedDepth(5)
    from_frames = tar.stopping_metrics(ranked, rule(ranked), qrels, 0.9)
    assert from_frames[['collection_size', 'review_fraction', 'recall']].iloc[0].tolist() == [18, 5 / 18, 2 / 3]
    pd.testing.assert_frame_equal(tar.replay_metrics(rule.replay(ranked), 0.9, qrels)[from_frames.columns], from_frames)


@pytest.mark.parametrize('qrels', [pd.concat([POOL, POOL]), POOL[POOL.label > 0].assign(label=[1, 2, 1, 2, 2])])
def test_label_accepts_the_qrels_that_the_metrics_accept(qrels):
    assert tar.Label(qrels)(POOL.drop(columns='label'))['label'].tolist() == POOL['label'].tolist()
    assert tar.stopping_metrics(POOL, HEAD, qrels, 0.8).recall[0] == 0.6


def test_labels_that_contradict_the_qrels_are_refused():
    careless = POOL.assign(label=POOL.label.where(POOL['rank'] != 1, 0))
    for score in (
        lambda: tar.stopping_metrics(careless, careless.head(8), POOL, 0.8),
        lambda: tar.stopping_metrics(POOL, careless.head(8), POOL, 0.8),
        lambda: tar.stopping_frontier(careless, HEAD[['qid', 'docno']], POOL, [0.8]),
        lambda: tar.replay_metrics(tar.FixedDepth(8).replay(careless), 0.8, POOL),
    ):
        with pytest.raises(ValueError, match="disagree on 1 of its documents, such as 'd1'"):
            score()
    unscreened_tail = POOL.assign(label=POOL.label.where(POOL['rank'] < 8))
    assert tar.stopping_metrics(unscreened_tail, HEAD, POOL, 0.8).recall[0] == 0.6


def test_a_document_that_the_reviewer_rejected_is_not_found():
    noisy = POOL.assign(true_label=POOL.label, label=np.isin(np.arange(1, 21), [1, 3, 5, 9]).astype(int))
    rule = tar.FixedDepth(8)
    for metrics in (
        tar.stopping_metrics(noisy, rule(noisy), POOL, 0.6),
        tar.replay_metrics(rule.replay(noisy), 0.6, POOL),
        tar.replay_metrics(rule.replay(noisy), 0.6),
    ):
        names = ['recall', 'believed_recall', 'reliable', 'n_relevant', 'oracle_stop']
        assert metrics[names].iloc[0].tolist() == [2 / 5, 3 / 4, False, 5, 9]


def test_a_ranking_that_lacks_one_document_is_not_whole():
    with pytest.raises(ValueError, match='ranks only 20 of its 21'):
        tar.replay_metrics(tar.FixedDepth(8).replay(POOL.assign(collection_size=21)), 0.8)


def test_a_control_that_is_neither_ranked_nor_judged_belongs_to_the_collection():
    control = pd.DataFrame({'qid': 'q', 'docno': ['d19', 'x']})
    row = tar.stopping_metrics(POOL, HEAD, POOL, 0.8, control=control).iloc[0]
    assert (row.cost, row.collection_size) == (10, 21)
