import pickle

import ir_measures
import numpy as np
import pandas as pd
import pyterrier as pt
import pyterrier.testing
import pytest
from scipy import stats

import pyterrier_tar as tar

QRELS = pd.DataFrame({'qid': '1', 'docno': ['9', '10', '2', '30', '4'], 'label': [0, 2, 0, 1, 0]})


def ranking(docnos, qid='1', **columns):
    return pd.DataFrame({'qid': qid, 'docno': docnos, 'rank': range(len(docnos)), **columns})


TestCompleteConforms = pt.testing.transformer_test_class(lambda: tar.Complete('tar:demo'))
TestLabelConforms = pt.testing.transformer_test_class(lambda: tar.Label(QRELS))


@pytest.mark.filterwarnings('ignore:Dropped')
@pytest.mark.parametrize('seed', range(20))
def test_completing_and_labelling_follow_their_definitions(seed):
    rng = np.random.default_rng(seed)
    pools = {qid: list(map(str, rng.permutation(200)[: rng.integers(2, 40)])) for qid in 'abc'}
    labels = {
        (qid, docno): int(rng.random() < 0.3 and docno != pool[0]) for qid, pool in pools.items() for docno in pool
    }
    runs = {qid: rng.permutation([*pool[: rng.integers(1, 40)], 'stray']).tolist() for qid, pool in pools.items()}
    qrels = pd.DataFrame([(*key, label) for key, label in labels.items()], columns=['qid', 'docno', 'label'])
    run = pd.concat(ranking(docnos, qid) for qid, docnos in runs.items()).sample(frac=1, random_state=seed)
    result = (tar.Complete(qrels, tail='docno') >> tar.Label(qrels))(run)
    for qid, pool in pools.items():
        order = [docno for docno in runs[qid] if docno in pool] + sorted(set(pool) - set(runs[qid]))
        expected = [[docno, rank, labels[qid, docno], len(pool)] for rank, docno in enumerate(order)]
        assert (
            result[result['qid'] == qid][['docno', 'rank', 'label', 'collection_size']].to_numpy().tolist() == expected
        )


def test_other_columns_follow_their_rows_and_the_input_is_unchanged():
    run = ranking(['4', '9'], query='moss', batch=[7, 8], features=[np.ones(2), np.zeros(2)], score=[3.5, 2.0])[::-1]
    before = run.copy()
    completed = tar.Complete(QRELS)(run)
    assert completed['query'].tolist() == ['moss'] * 5
    assert completed['batch'][:2].tolist() == [7, 8] and completed['features'][0].tolist() == [1, 1]
    assert completed[['batch', 'features', 'original_score']][2:].isna().all(axis=None)
    assert completed['score'].tolist() == [3.5, 2, 1, 0, -1]
    assert completed['score_imputed'].tolist() == [False, False, True, True, True]
    pd.testing.assert_frame_equal(tar.Complete(QRELS)(completed), completed)
    tar.Label(QRELS)(run)
    pd.testing.assert_frame_equal(run, before)


@pytest.mark.parametrize(
    ('scores', 'genuine'),
    [
        ([3, 2, 1], True),
        ([3e20, 2e20, 1e20], True),
        ([5, 5, 0], True),
        ([1, 0, 0], True),
        ([-1, -2, -2], True),
        ([0, 0, 0], False),
        ([1, 3, 2], False),
        ([2, np.nan, 1], False),
        ([np.inf, 2, 1], False),
    ],
)
def test_experiments_see_the_order_of_the_ranks(scores, genuine):
    completed = tar.Complete(QRELS, tail='docno')(ranking(['10', '2', '9'], score=scores))
    assert pt.Evaluate(completed, QRELS, [ir_measures.AP])['AP'] == pytest.approx((1 / 1 + 2 / 4) / 2)
    assert (np.diff(completed['score'].to_numpy(np.float32)) < 0).all()
    assert completed['score_imputed'].tolist() == [not genuine] * 3 + [True] * 2
    np.testing.assert_array_equal(completed['original_score'][:3], scores)
    if genuine:
        assert completed['score'][:3].tolist() == pytest.approx(scores)


def test_text_ranks_and_mixed_id_types_are_understood():
    run = pd.DataFrame({'qid': [1, '1', 1.0], 'docno': [30, '9', 2.0], 'rank': ['10', '2', '1']})
    assert tar.Complete(QRELS, tail='docno')(run)['docno'].tolist() == ['2', '9', '30', '10', '4']
    assert tar.Label(QRELS)(run)['label'].tolist() == [1, 0, 0]


def test_what_is_dropped_and_appended_is_reported():
    run = ranking(['x', '4'])
    assert tar.Complete(QRELS).report(run).to_numpy().tolist() == [['1', 1, 1, 4, 5]]
    with pytest.warns(UserWarning, match="Dropped 1 ranked documents that are outside the pools of '1'"):
        assert tar.Complete(QRELS[['qid', 'docno']], tail='docno')(run)['docno'].tolist() == ['4', '10', '2', '30', '9']


def test_a_truncated_ranking_gets_the_size_of_its_pool_and_keeps_its_own():
    assert tar.Label(QRELS)(ranking(['10']))['collection_size'].tolist() == [5]
    assert tar.Label(QRELS)(ranking(['10'], collection_size=70))['collection_size'].tolist() == [70]


def test_a_size_is_not_invented():
    labelled = tar.Label(QRELS[QRELS['docno'] == '30'])(ranking(['x', '30']))
    assert labelled['label'].tolist() == [0, 1] and 'collection_size' not in labelled
    with pytest.warns(UserWarning, match='not in the qrels'):
        assert 'collection_size' not in tar.Label(QRELS)(ranking(['x', '30']))


def test_a_stray_document_enlarges_a_datasets_pool():
    with pytest.warns(UserWarning, match='not in the qrels'):
        labelled = tar.Label('tar:demo')(ranking(['x', 'demo-02-0000'], 'demo-02'))
    assert labelled['collection_size'].tolist() == [501, 501]


@pytest.mark.parametrize('stage', [tar.Complete, tar.Label])
@pytest.mark.parametrize(
    ('qrels', 'run', 'message'),
    [
        (QRELS, ranking(['9'], '2'), "Topic '2' is not in the qrels"),
        (QRELS, ranking(['d9', 'd2']), "no document in common.*'d9'.*'9'"),
        (QRELS, ranking(['9', 9]), "'9' appears more than once in the ranking"),
        (QRELS, ranking(['9', 'x', 'x']), "'x' appears more than once in the ranking"),
        (QRELS, ranking(['9', None]), 'docno is missing'),
        (QRELS, ranking(['9']).drop(columns='docno'), "needs a 'docno' column"),
        (pd.concat([QRELS, QRELS.assign(label=0)]), ranking(['9']), 'both relevant and irrelevant'),
        (QRELS.assign(label=[1, 0, -1, 0, 0]), ranking(['9']), 'not been screened yet'),
        (QRELS.assign(label=[1, 0, None, 0, 0]), ranking(['9']), 'not screened yet'),
        (QRELS.assign(label=[1, 2, 2, 2, 1]), ranking(['9']), 'only 1 and 2'),
        ('clef2017', ranking(['9']), 'tar:clef2017'),
        (None, ranking(['9']), 'dataset must be'),
    ],
)
def test_mismatches_are_refused(stage, qrels, run, message):
    with pytest.raises(ValueError, match=message):
        stage(qrels)(run)


def test_complete_refuses_what_hides_the_pool_or_the_order():
    with pytest.raises(ValueError, match='list only relevant documents'):
        tar.Complete(QRELS.assign(label=1))(ranking(['9']))
    with pytest.raises(ValueError, match='Rank 0 appears more than once'):
        tar.Complete(QRELS)(ranking(['9', '2'], rank=0))
    with pytest.raises(ValueError, match='score must be a number'):
        tar.Complete(QRELS)(ranking(['9', '2'], score=['high', 'low']))


def test_any_object_with_qrels_serves():
    class Own:
        def get_qrels(self, variant=None):
            return QRELS.assign(label=[1, 0, 0, 0, 0]) if variant else QRELS

    assert [tar.Label(Own(), variant)(ranking(['9']))['label'][0] for variant in (None, 'other')] == [0, 1]
    with pytest.raises(ValueError, match='leave it out for a frame'):
        tar.Label(QRELS, 'content')(ranking(['9']))


def test_a_pipeline_pickles_prints_and_is_tuned():
    demo = pt.get_dataset('tar:demo')
    run, label = demo.get_results(), tar.Label(demo)
    label.set_parameter('variant', 'content')
    pipeline = pickle.loads(pickle.dumps(tar.Complete('tar:demo') >> label))
    assert pipeline(run)['label'].sum() == demo.get_qrels('content')['label'].sum()
    assert (repr(label), repr(tar.Complete(QRELS))) == (
        "Label(dataset=tar:demo (synthetic), variant='content')",
        'Complete(dataset=<5 rows>)',
    )
    assert len(pipeline(run.head(2).to_dict('records'))) == 531 and pipeline([]) == []


def test_inspection_needs_no_data(tmp_path, monkeypatch):
    monkeypatch.setenv('PYTERRIER_TAR_MIRROR', str(tmp_path))
    pipeline = tar.Complete('tar:synergy-plus') >> tar.Label('tar:synergy-plus') >> tar.CMHHeuristic(0.9)
    outputs = pt.inspect.transformer_outputs(pipeline, ['qid', 'query', 'docno', 'rank', 'score'])
    assert {'query', 'label', 'collection_size', 'score_imputed'} <= set(outputs)


def test_complete_rankings_is_strict_and_passes_nothing_else_on():
    completed = tar.complete_rankings(QRELS, ranking(['4'], score=1.0, label=1), tail='docno')
    assert completed.to_numpy().tolist() == [
        ['1', docno, rank, rank > 0] for rank, docno in enumerate(['4', '10', '2', '30', '9'])
    ]
    with pytest.raises(ValueError, match='outside the pool'):
        tar.complete_rankings(QRELS, ranking(['4', 'x']))
    with pytest.raises(ValueError, match="lacks '2'"):
        tar.complete_rankings(pd.concat([QRELS, QRELS.assign(qid='2')]), ranking(['4']))


NUMBERED = pd.DataFrame({'qid': '1', 'docno': [f'{n:03}' for n in range(992)], 'label': [0] * 972 + [1] * 20})


def test_the_tail_is_a_seeded_shuffle():
    def order(qrels, **options):
        return tar.Complete(qrels, **options)(ranking(['500']))['docno'].tolist()

    assert order(NUMBERED) == order(NUMBERED[::-1], seed=0) != order(NUMBERED, seed=1)
    assert order(NUMBERED)[0] == '500' and sorted(order(NUMBERED)) == NUMBERED['docno'].tolist()
    depths = [order(NUMBERED, seed=seed).index('991') for seed in range(100)]
    assert stats.kstest(depths, stats.uniform(1, 991).cdf).pvalue > 0.01


def test_appended_rows_stay_marked_and_the_rankers_scores_stay_genuine():
    completed = tar.Complete(QRELS)(ranking(['4', '9'], score=[2.0, 1.0]))
    for frame in completed, tar.Complete(QRELS)(completed.head(3)):
        assert frame['appended'].tolist() == frame['score_imputed'].tolist() == [False, False, True, True, True]


def test_pooled_qrels_do_not_shrink_the_collection():
    run, pooled = ranking(NUMBERED['docno'].tolist()), NUMBERED.tail(40)
    with pytest.raises(ValueError, match=r"952 of the 992 ranked documents.*unjudged='irrelevant'"):
        tar.Complete(pooled)(run)
    with pytest.raises(ValueError, match='92 of the 992'):
        tar.Complete(NUMBERED.tail(900))(run)
    with pytest.raises(ValueError, match='952 of the 992'):
        tar.Complete(pooled[['qid', 'docno']])(run)
    for qrels in pooled, pooled.query('label > 0'):
        labelled = (tar.Complete(qrels, unjudged='irrelevant') >> tar.Label(qrels))(run)
        assert labelled['label'].tolist() == NUMBERED['label'].tolist() and set(labelled['collection_size']) == {992}
    assert len(tar.Complete(pooled, unjudged='drop')(run)) == 40


def test_one_repeat_is_found_among_very_many_documents():
    pool = pd.DataFrame({'qid': 'q', 'docno': [*range(150_000), 77]})
    assert len(tar.Complete(pool.head(150_000))(pool.head(1).assign(rank=0))) == 150_000
    with pytest.raises(ValueError, match="'77' appears more than once"):
        tar.Complete(pool)(pool.head(1).assign(rank=0))
