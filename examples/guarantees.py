"""Print the figures in docs/guarantees.md: what each guarantee costs on CLEF runs, and where each promise ends."""

import numpy as np
import pandas as pd
import pyterrier as pt

import pyterrier_tar as tar

WATERLOO = 'Waterloo/B-rank-normal'
RUNS = ['UOS/sis.TMAL30Q_BM25', 'Padua/ims_iafapc_m10p5f0t0p2m10', 'IIIT/run1', 'ECNU/run2', 'QUT/result_bool_es_test']
RULES = [tar.Oracle, tar.QBCB, tar.FiniteTarget, tar.CMHHeuristic, tar.AnytimeRecall, tar.Calibrated]


def cell(rows: pd.DataFrame) -> str:
    """The mean share of the pool reviewed and, in brackets, how often the target was reached."""
    return f'{rows.review_fraction.mean():.1%} ({rows.reliable.mean():.0%})'


def costs(dataset: str, run: str, target: float) -> dict[str, str]:
    """Each rule on one run: samples are drawn 50 times, and calibration leaves one topic out."""
    rows = tar.evaluate(dataset, f'run:{run}', RULES, targets=target, seeds=range(50), progress=False).per_topic
    rows['reliable'] = rows.prefix_recall >= target - 1e-9
    by_rule = rows.groupby('rule', sort=False)
    return {
        'run': run,
    } | {name: cell(own) for name, own in by_rule}


def outcomes(rule: tar.StoppingRule, reviews: pd.DataFrame) -> pd.DataFrame:
    """A rule's result on each of some complete reviews."""
    rows = rule.stop_trace(reviews).set_index('qid')
    recall = rows.relevant_seen / reviews.groupby('qid').label.sum()
    cost = rows.stop + rows.control_cost - rows.control_overlap
    return pd.DataFrame({'reliable': recall >= rule.target() - 1e-9, 'review_fraction': cost / rows.n_ranked})


def synthetic_orders(runs: int = 2000) -> pd.DataFrame:
    """Pools of 1,000 with 50 relevant, at target 0.8, with every rule asked after every document."""
    rng = np.random.default_rng(0)

    def among(count: int, start: int, end: int) -> np.ndarray:
        return start + rng.choice(end - start, count, replace=False)

    orders = {
        'good': lambda: np.r_[among(45, 0, 150), among(5, 150, 1000)],
        'random': lambda: among(50, 0, 1000),
        'reversed': lambda: np.r_[among(5, 0, 850), among(45, 850, 1000)],
        '11 hidden at the end': lambda: np.r_[among(39, 0, 150), 989:1000],
    }
    rules = [tar.CMHHeuristic(0.8, batch_size=1), tar.AnytimeRecall(0.8), tar.FiniteTarget(0.8)]
    rank, rows = np.arange(1000), []
    for name, hits in orders.items():
        labels = np.concatenate([np.isin(rank, hits()) for _ in range(runs)])
        reviews = pd.DataFrame(
            {'qid': np.arange(runs).astype(str).repeat(1000), 'rank': np.tile(rank, runs), 'label': labels}
        ).assign(collection_size=1000)
        rows.append({'order': name} | {type(rule).__name__: cell(outcomes(rule, reviews)) for rule in rules})
    return pd.DataFrame(rows)


def changed_ranker() -> pd.DataFrame:
    """Calibrate on the other topics under the Waterloo ranker, then stop each topic under another ranker."""
    dataset = pt.get_dataset('tar:clef2017')
    prepare = tar.Complete(dataset) >> tar.Label(dataset)
    past = prepare(dataset.get_results(WATERLOO))
    rules = {qid: tar.Calibrated(0.9).fit(past[past.qid != qid]) for qid in past.qid.unique()}
    rows = []
    for run in RUNS:
        topics = prepare(dataset.get_results(run)).groupby('qid')
        rows.append({'run': run, 'Calibrated': cell(pd.concat([outcomes(rules[qid], own) for qid, own in topics]))})
    return pd.DataFrame(rows)


if __name__ == '__main__':
    for table in (
        pd.DataFrame([costs('tar:clef2017', run, 0.9) for run in RUNS]),
        synthetic_orders(),
        changed_ranker(),
    ):
        print(table.to_string(index=False), end='\n\n')
