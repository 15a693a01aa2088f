"""Where each rule stops on each order, when all are asked after every record."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from orders import Order, weighted
from tqdm.auto import tqdm

import pyterrier_tar as tar
from pyterrier_tar.replay import Topic
from pyterrier_tar.stats.exact import ceil
from pyterrier_tar.stats.missing import CONFIDENCES, TARGETS, MissingModel, Progress

RULES_OF_THUMB: dict[str, Callable[[int], tar.StoppingRule]] = {
    '50 in a row': lambda size: tar.ConsecutiveIrrelevant(50),
    '100 in a row': lambda size: tar.ConsecutiveIrrelevant(100),
    '5% in a row': lambda size: tar.ConsecutiveIrrelevant(int(ceil(0.05 * size))),
    'half screened': lambda size: tar.FixedDepth(size // 2),
    '2399': lambda size: tar.Rule2399(),
    'Oracle': lambda size: tar.Oracle(0.95),
}
"""The rules that take no confidence, each built from the size of the pool."""

RULES_WITH_CONFIDENCE: dict[str, Callable[[float, int], tar.StoppingRule]] = {
    'CMH': lambda confidence, seed: tar.CMHHeuristic(0.95, alpha=1 - confidence),
    'AnytimeRecall': lambda confidence, seed: tar.AnytimeRecall(0.95, alpha=1 - confidence),
    'FiniteTarget': lambda confidence, seed: tar.FiniteTarget(0.95, confidence, seed),
}


def as_topic(order: Order) -> Topic:
    """The order as the rules read it, opened by its relevant priors."""
    prior = np.arange(order.priors + order.size) < order.priors
    labels = prior.copy()
    labels[order.priors + order.hits - 1] = True
    return Topic(order.review, labels, columns={'prior': prior}, collection_size=len(labels))


def outcomes(order: Order, stops: np.ndarray, controls: np.ndarray | int = 0) -> dict[str, np.ndarray]:
    """What stopping at ``stops`` gives for each of ``TARGETS``. Priors, and ``controls`` past the stop, are charged."""
    found = order.priors + order.hits.searchsorted(stops, 'right')
    included = np.sort(order.included or [])
    lost = len(included) - included.searchsorted(stops, 'right')
    return {
        'target': TARGETS,
        'reached': found >= ceil(TARGETS * order.relevant),
        'read': (order.priors + stops + controls) / (order.priors + order.size),
        'recall': found / order.relevant,
        'missed': order.relevant - found,
        'included_lost': np.full(len(stops), np.nan) if order.included is None else lost,
    }


def track_record_outcomes(order: Order, model: MissingModel, confidences=CONFIDENCES) -> pd.DataFrame:
    progress, frames = Progress(order.hits, np.arange(1, order.size + 1), order.size, order.priors), []
    for confidence in confidences:
        stops = 1 + np.argmax(model.fires(progress, TARGETS[:, None], confidence) | (progress.n == order.size), axis=1)
        frames.append(pd.DataFrame({'rule': 'TrackRecord', 'confidence': confidence} | outcomes(order, stops)))
    return pd.concat(frames)


def other_outcomes(order: Order) -> pd.DataFrame:
    """The other rules, through the package's own replay. Each order gets its own random sample."""
    topic, frames = as_topic(order), []
    rules = {(name, 0.0): build(len(topic)) for name, build in RULES_OF_THUMB.items()}
    for name, build in RULES_WITH_CONFIDENCE.items():
        rules |= {(name, confidence): build(confidence, order.checksum) for confidence in CONFIDENCES}
    for (name, confidence), rule in rules.items():
        report = rule.every(1).replay([topic], TARGETS).report()
        controls = np.asarray(report.get('control_cost', 0) - report.get('control_overlap', 0))
        stops = report['stop'].to_numpy() - order.priors
        frames.append(pd.DataFrame({'rule': name, 'confidence': confidence} | outcomes(order, stops, controls)))
    return pd.concat(frames)


def described(orders: list[Order], frames: list[pd.DataFrame]) -> pd.DataFrame:
    """One frame for each order, joined, with what describes the order in every row."""
    facts = pd.DataFrame(
        {
            'review': order.review,
            'dataset': order.dataset,
            'ranker': order.ranker,
            'seed': order.seed,
            'size': order.size + order.priors,
            'relevant': order.relevant,
            'included': np.nan if order.included is None else len(order.included),
        }
        for order in orders
    )
    repeated = facts.loc[facts.index.repeat([len(frame) for frame in frames])].reset_index(drop=True)
    return repeated.join(pd.concat(frames, ignore_index=True))


def all_outcomes(orders: list[Order], models: dict[str, MissingModel]) -> pd.DataFrame:
    """Every rule at every target and confidence, on each order. ``models`` holds the fit to use for each review."""
    frames = [
        pd.concat([track_record_outcomes(order, models[order.review]), other_outcomes(order)])
        for order in tqdm(orders, 'Replaying')
    ]
    return described(orders, frames)


def means(rows: pd.DataFrame, by: list[str], columns: list[str]) -> pd.DataFrame:
    """The means of some columns within each group, each review weighing the same."""
    rows = weighted(rows)
    values, groups = rows[columns].astype(float), [rows[name] for name in by]
    sums, weights = (part.mul(rows['weight'], axis=0).groupby(groups).sum() for part in (values, values.notna()))
    return sums / weights
