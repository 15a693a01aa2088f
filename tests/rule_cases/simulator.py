import functools

import numpy as np
import pandas as pd

import pyterrier_tar as tar

TITLE = 'topic0 topic1 topic2'


def pool(size=400, prevalence=0.15, seed=0):
    """Synthetic documents, of which the relevant use topic words more often, and their labels by docno."""
    rng = np.random.default_rng(seed)
    relevant = rng.random(size) < prevalence
    texts = [
        ' '.join(f'topic{rng.integers(12)}' if rng.random() < share else f'word{rng.integers(300)}' for _ in range(25))
        for share in np.where(relevant, 0.25, 0.04)
    ]
    documents = pd.DataFrame({'docno': [f'd{row}' for row in range(size)], 'title': '', 'text': texts})
    return documents, dict(zip(documents['docno'], relevant.astype(int), strict=True))


def review(simulator, documents, labels, qid='q', seed=0):
    """A simulated review, labelled."""
    ranking = simulator.review(qid, TITLE, documents, lambda docnos: [labels[docno] for docno in docnos], seed)
    return ranking.assign(label=ranking['docno'].map(labels))


@functools.cache
def simulated(cls):
    """Three topics under one simulator: ordinary, tiny, and with nothing relevant."""
    pools = {'ordinary': pool(), 'tiny': pool(9, 0.4), 'barren': pool(120, 0)}
    return pd.concat([review(cls(), *one, qid) for qid, one in pools.items()], ignore_index=True)


def as_snapshots(frame):
    """The long table that says what a frame's round_scores do."""
    tables = []
    for _, topic in frame.groupby('qid'):
        for number, index in enumerate(topic.groupby('round').size().cumsum()):
            scores = [float(row[number]) for row in topic['round_scores']]
            tables.append(topic[['qid', 'docno']].assign(index=index, score=scores))
    return pd.concat(tables, ignore_index=True)


def recorded(**columns):
    frame = tar.testing.example_reviews()
    return frame.assign(**{name: make(frame) for name, make in columns.items()})


def quant(cls, **settings):
    frame = simulated(tar.CAL)
    from_table = cls(0.8, score_snapshots=as_snapshots(frame), **settings)
    return [(cls(0.8, **settings), frame), (from_table, frame[['qid', 'docno', 'rank', 'label']])]


def autostop():
    fixed = recorded(sampling_probability=lambda f: f['score'] / 800, draw=lambda f: 1 + f['rank'] * 9)
    return [
        case
        for condition in ('loose', 'strict_v1', 'strict_v2')
        for case in (
            (tar.AutoStop(0.8, condition, draw_column='draw'), fixed),
            (tar.AutoStop(0.8, condition, initial_documents=1), simulated(tar.AutoStopCAL)),
        )
    ]


def scal():
    fixed = recorded(inclusion_probability=lambda f: 1 / (1 + f['round']))
    rules = tar.SCAL(0.8), tar.SCAL(0.8, stratum_column='round')
    return [(tar.SCAL(0.8), simulated(tar.StratifiedCAL)), *((rule, fixed) for rule in rules)]


def chao():
    fixed = recorded(
        capture_count=lambda f: 1 + f['rank'] % 3, history=lambda f: [[n + 1, 2 * n + 9] for n in f['rank']]
    )
    committee = simulated(tar.CommitteeCAL)
    return [
        (tar.Chao(0.7), fixed),
        (tar.Chao(0.8, capture_history_column='history', estimate='upper'), fixed),
        (tar.Chao(0.8), committee),
        (tar.Chao(0.8, estimator='rivest', estimate='upper'), committee),
    ]


def classifier_poisson():
    frame = simulated(tar.CAL)
    with_text = frame[frame['qid'] == 'ordinary'].merge(pool()[0]).drop(columns=['round', 'round_scores'])
    return [
        (tar.ClassifierPoisson(0.8), frame),
        (tar.ClassifierPoisson(0.8, tail='released'), frame),
        (tar.ClassifierPoisson(0.8, initial_fraction=0.2, check_fraction=0.4), with_text),
    ]


CASES = {
    'Quant': lambda: [(tar.Quant(0.9), None), *quant(tar.Quant)],
    'QuantCI': lambda: [(tar.QuantCI(0.8), None), *quant(tar.QuantCI, nstd=0.5)],
    'SALTau': lambda: quant(tar.SALTau, min_documents=50),
    'AutoStop': autostop,
    'SCAL': scal,
    'Chao': chao,
    'ClassifierPoisson': classifier_poisson,
}
