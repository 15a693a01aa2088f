import numpy as np
import pytest

import pyterrier_tar as tar
from pyterrier_tar.integrations.tarexp import TARexpStopper

tarexp = pytest.importorskip('tarexp')


def workflow(collection, stopper):
    from scipy import sparse
    from sklearn.linear_model import LogisticRegression
    from tarexp import component

    vectors, labels = collection
    dataset = tarexp.SparseVectorDataset.from_sparse(sparse.csr_matrix(vectors)).setLabels(labels.astype(bool))
    parts = component.SklearnRanker(LogisticRegression), component.PerfectLabeler(), component.RelevanceSampler()
    seeds = [labels.argmax(), labels.argmin()]
    combined = component.combine(*parts, stopper)()
    return tarexp.OnePhaseTARWorkflow(dataset, combined, seed_doc=seeds, batch_size=20, random_seed=0)


def finish(run):
    for _ in run:
        pass
    return run


@pytest.fixture(scope='module')
def whole_review(collection):
    run = workflow(collection, tarexp.component.FixedRoundStoppingRule(29))
    scores = {ledger.n_rounds: run.latest_scores for ledger in run}
    return tar.import_tarexp(run.ledger, saved_scores=scores)


@pytest.mark.parametrize(
    'rule',
    [
        tar.AnytimeRecall(0.8),
        tar.CMHHeuristic(0.8, batch_size=20),
        tar.ConsecutiveIrrelevant(30),
        tar.TARexpBudget(),
        tar.Quant(0.8),
        tar.SALTau(0.7, min_documents=50),
    ],
    ids=repr,
)
def test_a_workflow_halts_after_the_round_in_which_the_replay_stops(collection, whole_review, rule):
    scored = rule.clone(score_snapshots=whole_review.score_snapshots) if hasattr(rule, 'score_snapshots') else rule
    assert scored.stop_report(whole_review.trajectory)['fired'].item()
    expected = scored.transform(whole_review.trajectory)['round'].max()
    assert 1 < finish(workflow(collection, TARexpStopper(rule))).n_rounds == expected < 29


def test_a_saved_workflow_resumes_with_its_stopper(collection, tmp_path):
    run = workflow(collection, TARexpStopper('ConsecutiveIrrelevant(30)'))
    next(run), next(run)
    resumed = tarexp.OnePhaseTARWorkflow.load(run.save(tmp_path), run.dataset)
    assert np.array_equal(finish(resumed).ledger.annotated, finish(run).ledger.annotated)
    assert not run.ledger.isDone
