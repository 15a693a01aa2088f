"""Print the figures in docs/guarantees.md: orders that keep and break the assumption of AnytimeRecall.

Every rule may stop after any document, so the costs compare like with like.
"""

import numpy as np
import pandas as pd

import pyterrier_tar as tar


def cell(rules: list[tar.StoppingRule], topics: list[tar.Topic]) -> str:
    """The mean share of the pool screened, samples included, and how often the prefix reached the target."""
    costs, reached = [], []
    for rule in rules:
        for topic, target, outcome in rule.replay(topics):
            costs.append((outcome.stop + outcome.outside_controls) / len(topic))
            reached.append(topic.found(outcome.stop) >= target * len(topic.hits) - 1e-9)
    return f'{np.mean(costs):.1%} ({np.mean(reached):.0%})'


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


if __name__ == '__main__':
    print(synthetic_orders().to_string(index=False))
