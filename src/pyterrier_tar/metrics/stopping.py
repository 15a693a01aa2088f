"""What a stop achieved and what it cost."""

import dataclasses
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..replay.parameters import TARGET, Number, check_targets
from ..replay.result import Replay
from ..replay.topic import Topic
from ..replay.views import collection_size as rule_size
from ..replay.walk import Outcome
from ..stats.exact import NOISE
from .formulas import cost_2018, losses, penalised_costs
from .qrels import Qrels, check_room, judged_topics
from .reviews import Review, beyond, read_reviews
from .rows import rows_table

UNIT_COSTS = (1, 1, 1, 1)
FRONTIER = {
    'mean_recall': 'recall',
    'reliability': 'reliable',
    'mean_review_fraction': 'review_fraction',
    'mean_excess_cost': 'excess_cost',
    'mean_loss_er': 'loss_er',
}


def stopping_metrics(
    ranked: pd.DataFrame,
    reviewed: pd.DataFrame,
    qrels: pd.DataFrame,
    target_recall: float,
    report: pd.DataFrame | None = None,
    control: pd.DataFrame | None = None,
    collection_size: Any = None,
    *,
    unit_costs: Sequence[float] = UNIT_COSTS,
) -> pd.DataFrame:
    """One row a ranked topic: the recall, cost and losses of reading ``reviewed``.

    Controls are charged once, whether ``report``, ``control`` or the ``outside_controls`` column tells of them; only
    ``control`` names them, so only then do they add to ``recall``. Without ``collection_size``, as an argument or a
    column, the collection is every document that is ranked or judged. ``unit_costs`` prices a relevant and an
    irrelevant document before the stop, and the same after it, for ``two_phase_cost``.
    """
    target, prices = TARGET.check('target_recall', target_recall), _check_prices(unit_costs)
    reviews = read_reviews(judged_topics(ranked, qrels, collection_size), reviewed, report, control)
    return _table([review.topic.qid for review in reviews], [score(review, target, prices) for review in reviews])


def stopping_frontier(
    ranked: pd.DataFrame,
    reviewed: pd.DataFrame,
    qrels: pd.DataFrame,
    targets: Iterable[float],
    report: pd.DataFrame | None = None,
    control: pd.DataFrame | None = None,
    collection_size: Any = None,
) -> pd.DataFrame:
    """The same review scored at each target: means over the topics that have something relevant."""
    levels = check_targets(targets)
    reviews = read_reviews(judged_topics(ranked, qrels, collection_size), reviewed, report, control)
    scorable = [review for review in reviews if review.topic.relevant_total]
    scores = [[score(review, target) for review in scorable] for target in levels]
    means = {name: [_mean([row[column] for row in rows]) for rows in scores] for name, column in FRONTIER.items()}
    counts = {'topics': len(scorable), 'zero_relevant_topics': len(reviews) - len(scorable)}
    return pd.DataFrame({'target_recall': levels, **means, **counts})


def replay_metrics(
    replay: Replay, target_recall: float | None = None, qrels: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Each stop of ``rule.replay(...)`` with the columns of ``stopping_metrics``, controls included.

    ``target_recall`` scores a replay that was made without targets; the default is the rule's own. A ranking that
    leaves documents out needs ``qrels``, to count the relevant ones.
    """
    if not isinstance(replay, Replay):
        raise ValueError(f'replay_metrics needs the result of rule.replay(trajectory), not {type(replay).__name__}.')
    if target_recall is not None and replay.targets:
        raise ValueError(f'This replay already has the targets {replay.targets}; leave target_recall out.')
    asked = None if target_recall is None else TARGET.check('target_recall', target_recall)
    judgements = None if qrels is None else Qrels(qrels)
    whole = {topic: _whole(replay.rule, topic, judgements) for topic in replay.topics}
    rows = [
        {'target': asked or target, 'stop': outcome.stop, 'fired': outcome.fired}
        | outcome_metrics(whole[topic], outcome, asked or target)
        for topic, target, outcome in replay
    ]
    return _table([topic.qid for topic, _, _ in replay], rows, 'target', 'stop', 'fired')


def outcome_metrics(topic: Topic, outcome: Outcome, target: float) -> dict[str, Any]:
    """The row of ``stopping_metrics`` for one outcome. What is undefined, ``reliable`` included, is NaN."""
    stop, sample = int(outcome.stop), outcome.sample
    found = int(topic.found(stop))
    if sample is None:
        return score(Review(topic, stop, stop, found), target)
    others = beyond(sample, stop)
    return score(Review(topic, stop, stop + len(others), found, others), target)


def score(review: Review, target: float, unit_costs: Sequence[float] = UNIT_COSTS) -> dict[str, Any]:
    """Every measure of one review, as plain numbers."""
    topic, stop, cost, prefix_found, others = review
    ranked_found = found = int(topic.found(stop))
    if others is not None:
        ranked_found += int(np.count_nonzero(others.positions[others.labels]))
        found += int(np.count_nonzero(others.labels))
    listed = len(topic.hits)
    total = topic.relevant_total or listed + found - ranked_found
    size = max(topic.collection_size or len(topic), cost)
    recall = found / total if total else math.nan
    aimed = not math.isnan(target)
    needed = math.ceil(target * total - NOISE) if aimed else 0
    oracle = math.nan if needed > listed or not aimed else float(topic.hits[needed - 1]) if needed else 0.0
    left = max(needed - found, 0)
    phases = found, cost - found, left, _still_to_read(review, left) - left if aimed else math.nan
    return {
        'recall': recall,
        'cost': cost,
        'review_fraction': cost / size,
        'reliable': found >= needed if total and aimed else math.nan,
        'relative_error': abs(recall - target) / target,
        'oracle_stop': oracle,
        'excess_cost': cost - oracle,
        **losses(recall, cost, total, size),
        'threshold': cost,
        'norm_threshold': cost / size,
        **penalised_costs(cost, size - cost, total - found, total),
        'total_cost_2018': cost_2018(cost, found, listed - ranked_found, total),
        'two_phase_cost': float(sum(price * count for price, count in zip(unit_costs, phases, strict=True))),
        'prefix_recall': prefix_found / total if total else math.nan,
        'n_relevant': total,
        'collection_size': size,
    }


def _still_to_read(review: Review, wanted: int) -> float:
    """How many more documents of the ranking must be read to find ``wanted`` relevant ones."""
    if not wanted:
        return 0
    topic, stop, others = review.topic, review.stop, review.others
    ahead = topic.hits[topic.found(stop) :]
    if others is not None:
        skipped = np.sort(others.positions[others.positions > 0])
        before = skipped.searchsorted(ahead)
        ahead = (ahead - before)[before == skipped.searchsorted(ahead, 'right')]
    return int(ahead[wanted - 1]) - stop if wanted <= len(ahead) else math.nan


def _whole(rule: Any, topic: Topic, qrels: Qrels | None) -> Topic:
    """The topic with the size and the relevant total of its whole collection."""
    size = rule_size(rule, topic)
    if qrels is not None:
        judged = qrels.judged(topic.qid)
        if len(judged.relevant) < len(topic.hits):
            raise ValueError(
                f'Topic {topic.qid!r} labels more documents relevant than its qrels do; use its own qrels.'
            )
        whole = dataclasses.replace(topic, relevant_total=len(judged.relevant))
        least = max(len(judged), len(topic) + len(judged.relevant) - len(topic.hits))
        whole.collection_size = check_room(whole, size or least)
        return whole
    if topic.relevant_total is None and len(topic) < (size or 0):
        raise ValueError(
            f'Topic {topic.qid!r} ranks {len(topic)} of its {size} documents, so its labels do not give recall. '
            'Pass qrels for the whole collection, or put tar.Complete(dataset) before the rule.'
        )
    return dataclasses.replace(topic, collection_size=size)


def _check_prices(unit_costs: Any) -> list[float]:
    if np.ndim(unit_costs) != 1 or len(unit_costs) != len(UNIT_COSTS):
        raise ValueError(f'unit_costs must be four numbers, such as (10, 10, 1, 1), not {unit_costs!r}.')
    return [Number(0).check('unit_costs', price) for price in unit_costs]


def _mean(values: list[float]) -> float:
    known = [value for value in values if not math.isnan(value)]
    return sum(known) / len(known) if known else math.nan


def _table(qids: list[str], rows: list[dict[str, Any]], *first: str) -> pd.DataFrame:
    return rows_table(qids, rows, (*first, *COLUMNS))


COLUMNS = tuple(score(Review(Topic('', np.ones(1, dtype=bool)), 1, 1, 1), 1.0))
"""The names of the measures, in order."""
