"""Print the figures in docs/guarantees.md: what each guarantee costs on CLEF runs, and where each promise ends.

Every rule may stop after any document, so the costs compare like with like.
"""

import itertools

import numpy as np
import pandas as pd
import pyterrier as pt

import pyterrier_tar as tar

RUNS = [
    'Waterloo/B-rank-normal',
    'UOS/sis.TMAL30Q_BM25',
    'Padua/ims_iafapc_m10p5f0t0p2m10',
    'IIIT/run1',
    'QUT/result_bool_es_test',
]


def cell(rules: list[tar.StoppingRule], topics: list[tar.Topic]) -> str:
    """The mean share of the pool screened, samples included, and how often the prefix reached the target."""
    costs, reached = [], []
    for rule in rules:
        for topic, target, outcome in rule.replay(topics):
            costs.append((outcome.stop + outcome.outside_controls) / len(topic))
            reached.append(topic.found(outcome.stop) >= target * len(topic.hits) - 1e-9)
    return f'{np.mean(costs):.1%} ({np.mean(reached):.0%})'


def clef_runs(target: float = 0.9, samples: int = 50) -> pd.DataFrame:
    """Each rule on CLEF 2017 runs, over the topics that have something relevant."""
    dataset, rows = pt.get_dataset('tar:clef2017'), []
    rules = {
        'Oracle': [tar.Oracle(target)],
        'CMHHeuristic': [tar.CMHHeuristic(target, batch_size=1)],
        'AnytimeRecall': [tar.AnytimeRecall(target)],
        'FiniteTarget': [tar.FiniteTarget(target, seed=seed) for seed in range(samples)],
        'QBCB': [tar.QBCB(None, target, seed=seed) for seed in range(samples)],
    }
    for run in RUNS:
        ranked = (tar.Complete(dataset) >> tar.Label(dataset))(dataset.get_results(run))
        topics = [topic for topic in tar.read_topics(ranked) if len(topic.hits)]
        rows.append({'run': run, 'topics': len(topics)} | {name: cell(one, topics) for name, one in rules.items()})
    return pd.DataFrame(rows)


def synthetic_orders(target: float = 0.9, pools: int = 2000) -> pd.DataFrame:
    """Pools of 1,000 documents with 50 relevant, in orders that keep or break the assumption of ``AnytimeRecall``."""
    rng = np.random.default_rng(0)

    def among(count: int, start: int, end: int) -> np.ndarray:
        return start + rng.choice(end - start, count, replace=False)

    orders = {
        'good': lambda: np.r_[among(45, 0, 150), among(5, 150, 1000)],
        'random': lambda: among(50, 0, 1000),
        '44 first and 6 last': lambda: np.r_[0:44, 994:1000],
    }
    rules = [tar.CMHHeuristic(target, batch_size=1), tar.AnytimeRecall(target), tar.FiniteTarget(target)]
    rows = []
    for name, hits in orders.items():
        topics = [tar.Topic(str(qid), np.isin(np.arange(1000), hits()), collection_size=1000) for qid in range(pools)]
        rows.append({'order': name} | {type(rule).__name__: cell([rule], topics) for rule in rules})
    return pd.DataFrame(rows)


def erring_reviewers(target: float = 0.9, repeats: int = 20) -> pd.DataFrame:
    """How often the true recall reaches the target on the Waterloo order, if the reviewer misses relevant ones."""
    dataset = pt.get_dataset('tar:clef2017')
    ranked = (tar.Complete(dataset) >> tar.Label(dataset))(dataset.get_results(RUNS[0]))
    truth = {topic.qid: topic.labels for topic in tar.read_topics(ranked)}
    calibrated = {qid: tar.Calibrated(target).fit(ranked[ranked['qid'] != qid]) for qid in truth}
    rows = []
    for miss, seed in itertools.product((0, 0.05, 0.1), range(repeats)):
        for topic in tar.read_topics(tar.NoisyReviewer(miss=miss, seed=seed)(ranked)):
            rules = [tar.AnytimeRecall(target), tar.FiniteTarget(target, seed=seed), tar.QBCB(None, target, seed=seed)]
            for rule in [*rules, calibrated[topic.qid]]:
                [outcome] = rule.replay([topic]).for_target()
                recall = (topic.labels & truth[topic.qid])[: outcome.stop].sum() / truth[topic.qid].sum()
                rows.append({'miss': miss, 'rule': type(rule).__name__, 'reached': recall >= target - 1e-9})
    return pd.DataFrame(rows).pivot_table('reached', 'miss', 'rule', sort=False).map('{:.0%}'.format).reset_index()


if __name__ == '__main__':
    for table in (clef_runs(), synthetic_orders(), erring_reviewers()):
        print(table.to_string(index=False), end='\n\n')
