"""What was screened for each topic, pieced together from a rule's output, its report and its controls."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..pools.columns import as_labels, as_whole_numbers, few, require_columns, require_distinct, text_ids
from ..pools.ids import Ids
from ..replay.sample import Sample
from ..replay.topic import Topic
from ..stats.arrays import Array
from .qrels import Judged, documents

REPORT = dict.fromkeys(('qid', 'control_cost', 'control_overlap'), 'Pass rule.stop_report(ranked).')
NOTHING = np.array([], dtype=object)


class Review(NamedTuple):
    """The first ``stop`` documents of a ranking were screened, and the ``others`` beside them.

    ``cost`` also counts controls that are known only by their number. ``prefix_found`` leaves out every control.
    """

    topic: Topic
    stop: int
    cost: int
    prefix_found: int
    others: Sample | None = None


def read_reviews(
    topics: list[tuple[Topic, Judged]], reviewed: pd.DataFrame, report: pd.DataFrame | None, control: Any
) -> list[Review]:
    """Each topic's review. Its cost is the most that any of the frames declares, so controls count once."""
    prefixes = {qid: (rows, docnos) for qid, rows, docnos in documents(reviewed, 'reviewed')}
    qids = [topic.qid for topic, _ in topics]
    if strays := prefixes.keys() - qids:
        raise ValueError(f'reviewed holds topics that are not ranked: {few(sorted(strays))}. Pass the same ranking.')
    controls = {} if control is None else {qid: docnos for qid, _, docnos in documents(control, 'control')}
    if controls and qids and controls.keys().isdisjoint(qids):
        raise ValueError(f'control holds none of the ranked topics, only {few(list(controls))}. Check its qid column.')
    outside = outside_controls(reviewed)
    reported = {} if report is None else _reported(report, qids)
    in_prefix = as_labels(reviewed['in_prefix'], 'in_prefix') if 'in_prefix' in reviewed.columns else None
    reviews = []
    for topic, judged in topics:
        rows, docnos = prefixes.get(topic.qid, (slice(0), NOTHING))
        screened = controls.get(topic.qid, NOTHING)
        if in_prefix is not None:  # the output of WithControls
            docnos, screened = docnos[in_prefix[rows]], np.concatenate((screened, docnos[~in_prefix[rows]]))
        declared = len(docnos) + int(outside[rows].max(initial=0))
        if report is not None:
            declared = max(declared, _reported_cost(topic.qid, len(docnos), *reported[topic.qid]))
        reviews.append(_review(topic, judged, docnos, screened, declared))
    return reviews


def outside_controls(frame: pd.DataFrame) -> Array:
    """For each row of a rule's output, how many controls of its topic were screened beyond the output."""
    if 'outside_controls' not in frame.columns:
        return np.zeros(len(frame), dtype=np.int64)
    return as_whole_numbers(frame['outside_controls'], 'outside_controls')


def _review(topic: Topic, judged: Judged, reviewed: Array, control: Array, declared: int) -> Review:
    ranked: Ids = topic.memo[Ids]
    stop, found = _prefix(topic, judged, ranked.values, reviewed)
    others, lists = None, [judged.ids]
    if len(control) or stop < len(reviewed):
        lists.append(Ids(pd.unique(np.concatenate((reviewed[stop:], control)))))
        others = beyond(_locate(topic, judged, lists[-1]), stop)
    cost = max(declared, stop + len(others or ()))
    topic.collection_size = topic.collection_size or ranked.count_with(*lists)
    if cost > topic.collection_size:
        raise ValueError(
            f'Topic {topic.qid!r} has a collection of {topic.collection_size}, but {cost} documents were screened. '
            'Pass collection_size, the number of documents in the whole collection.'
        )
    return Review(topic, stop, cost, found, others)


def _prefix(topic: Topic, judged: Judged, ranked: Array, reviewed: Array) -> tuple[int, int]:
    """How many rows were reviewed if they are the top of the ranking, else 0; and how many of them are relevant."""
    if np.array_equal(reviewed, ranked[: len(reviewed)]):
        return len(reviewed), int(topic.found(len(reviewed)))
    require_distinct(reviewed, topic.qid, 'the reviewed rows')
    if unranked := set(reviewed).difference(ranked):
        raise ValueError(
            f'reviewed holds documents that topic {topic.qid!r} does not rank: {few(sorted(unranked))}. '
            'Use the same ids in both; documents screened apart from the ranking belong in control.'
        )
    return 0, len(judged.relevant.intersection(reviewed))


def _locate(topic: Topic, judged: Judged, screened: Ids) -> Sample:
    """Where some screened documents are ranked, and which are relevant."""
    sample = Sample(topic.positions(screened.values), screened.among(judged.relevant))
    if not sample.positions.any() and judged.irrelevant and not screened.among(set(judged.ids.values)).any():
        raise ValueError(f'control and topic {topic.qid!r} have no document in common. Use the same docno in both.')
    return sample


def beyond(sample: Sample, stop: int) -> Sample:
    """The part of a sample that is not in the first ``stop`` documents."""
    outside = sample.outside(stop)
    return Sample(sample.positions[outside], sample.labels[outside])


def _reported(report: pd.DataFrame, qids: Iterable[str]) -> dict[str, tuple[int | None, int]]:
    """Each topic's stop, if the report gives it, and its controls beyond the stop."""
    require_columns(report, REPORT, 'report')
    cost, overlap = (as_whole_numbers(report[name], name) for name in ('control_cost', 'control_overlap'))
    if ((overlap < 0) | (overlap > cost)).any():
        raise ValueError("control_overlap must be from 0 to control_cost. Pass the rule's stop_report unchanged.")
    stops = as_whole_numbers(report['stop'], 'stop').tolist() if 'stop' in report.columns else [None] * len(cost)
    rows = zip(stops, (cost - overlap).tolist(), strict=True)
    reported = dict(zip(text_ids(report['qid'], 'qid').tolist(), rows, strict=True))
    if len(reported) < len(cost):
        raise ValueError('report has several rows for one topic. Keep one target, or use tar.replay_metrics(replay).')
    if absent := [qid for qid in qids if qid not in reported]:
        raise ValueError(f'report has no row for {few(absent)}. Pass the stop_report of the same ranking.')
    return reported


def _reported_cost(qid: str, rows: int, stop: int | None, outside: int) -> int:
    if stop is not None and rows != stop:
        raise ValueError(
            f'report stops topic {qid!r} at {stop}, but reviewed holds {rows} of its documents. '
            'Take both from the same rule and ranking.'
        )
    return rows + outside
