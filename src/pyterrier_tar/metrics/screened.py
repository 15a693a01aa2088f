"""What was screened for each topic, pieced together from a rule's output, its report and its controls."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..pools.columns import as_labels, as_whole_numbers, quote_some, require_columns, require_distinct, text_ids
from ..pools.judgements import Coverage, Match
from ..replay.sample import Sample
from ..replay.topic import Topic
from ..stats.arrays import Array, Ints
from .topics import TRUE_LABEL, topic_docnos

REPORT = dict.fromkeys(('qid', 'control_cost', 'control_overlap'), 'Pass rule.stop_report(ranked).')
NO_DOCNOS, NO_POSITIONS = np.array([], dtype=object), np.array([], dtype=np.int64)


class ScreenedDocuments(NamedTuple):
    """The first ``stop`` documents of a topic's ranking, and the ``others`` that were screened beside them.

    ``cost`` also counts controls that are known only by their number. If the reviewed rows are not the top of the
    ranking, ``stop`` is 0, they are among the ``others``, and ``scattered`` holds their positions.
    """

    topic: Topic
    stop: int
    cost: int
    others: Sample | None = None
    scattered: Ints = NO_POSITIONS


def read_screened(
    topics: list[tuple[Topic, Match]],
    ranked: pd.DataFrame,
    reviewed: pd.DataFrame,
    report: pd.DataFrame | None,
    control: pd.DataFrame | None,
) -> list[ScreenedDocuments]:
    """What was screened for each topic. Its cost is the most that any frame declares, so controls count once."""
    outputs = {qid: (rows, docnos) for qid, rows, docnos in topic_docnos(reviewed, 'reviewed')}
    qids = [topic.qid for topic, _ in topics]
    if strays := sorted(outputs.keys() - qids):
        raise ValueError(f'reviewed holds topics that are not ranked: {quote_some(strays)}. Pass the same ranking.')
    controls = {} if control is None else {qid: docnos for qid, _, docnos in topic_docnos(control, 'control')}
    if controls and qids and controls.keys().isdisjoint(qids):
        raise ValueError(f'control holds none of the ranked topics, only {quote_some(controls)}. Check its qid column.')
    reported = {} if report is None else _reported(report, qids)
    in_prefix = as_labels(reviewed.get('in_prefix', np.ones(len(reviewed), dtype=bool)), 'in_prefix')
    truth_column = TRUE_LABEL if TRUE_LABEL in ranked else 'label'
    result = []
    for topic, match in topics:
        rows, docnos = outputs.get(topic.qid, (slice(0), NO_DOCNOS))
        prefix, beyond = docnos[in_prefix[rows]], docnos[~in_prefix[rows]]
        declared = _reported_cost(topic.qid, len(prefix), *reported.get(topic.qid, (None, 0)))
        all_controls = np.concatenate((controls.get(topic.qid, NO_DOCNOS), beyond))
        result.append(_screened(_as_reviewed(topic, match, ranked), match, prefix, all_controls, declared))
        if truth_column in reviewed:
            returned = Match(match.judgements, docnos, match.judgements.places(docnos))
            returned.require_same_labels(reviewed[truth_column].iloc[rows])
    return result


def beyond_stop(sample: Sample, stop: int) -> Sample:
    """The part of a sample that is not in the first ``stop`` documents."""
    outside = sample.outside(stop)
    return Sample(sample.positions[outside], sample.labels[outside])


def _as_reviewed(topic: Topic, match: Match, ranked: pd.DataFrame) -> Topic:
    """The topic with the labels that its reviewer gave. Unless the truth is kept apart, the qrels must agree."""
    if 'label' not in ranked:
        return topic
    match.require_same_labels(ranked.get(TRUE_LABEL, ranked['label']).iloc[topic.rows])
    if TRUE_LABEL not in ranked:
        return topic
    labels = as_labels(ranked['label'].iloc[topic.rows])
    total = int(labels.sum()) + match.missed
    return Topic(topic.qid, labels, topic.docnos, {TRUE_LABEL: match.labels}, topic.collection_size, total)


def _screened(topic: Topic, match: Match, prefix: Array, controls: Array, declared: int) -> ScreenedDocuments:
    is_top = np.array_equal(prefix, match.docnos[: len(prefix)])
    stop, scattered = (len(prefix), NO_POSITIONS) if is_top else (0, _ranked_positions(topic, prefix))
    others, size = None, match.size()
    if len(docnos := pd.unique(np.concatenate((prefix[stop:], controls)))):
        sample = Sample(topic.positions(docnos), match.judgements.labels(docnos))
        unknown = (sample.positions == 0) & (match.judgements.places(docnos) < 0)
        if unknown.all() and match.judgements.coverage is not Coverage.RELEVANT_ONLY:
            raise match.judgements.foreign_ids(docnos, 'control')
        others, size = beyond_stop(sample, stop), size + int(unknown.sum())
    cost = max(declared, stop + len(others or ()))
    topic.collection_size = topic.collection_size or size
    if cost > topic.collection_size:
        raise ValueError(
            f'Topic {topic.qid!r} has a collection of {topic.collection_size}, but {cost} documents were screened. '
            'Pass collection_size, the number of documents in the whole collection.'
        )
    return ScreenedDocuments(topic, stop, cost, others, scattered)


def _ranked_positions(topic: Topic, reviewed: Array) -> Ints:
    require_distinct(reviewed, topic.qid, 'the reviewed rows')
    positions = topic.positions(reviewed)
    if not positions.all():
        raise ValueError(
            f'reviewed holds documents that topic {topic.qid!r} does not rank: {quote_some(reviewed[positions == 0])}. '
            'Use the same ids in both; documents screened apart from the ranking belong in control.'
        )
    return positions


def _reported(report: pd.DataFrame, qids: list[str]) -> dict[str, tuple[int | None, int]]:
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
        raise ValueError(f'report has no row for {quote_some(absent)}. Pass the stop_report of the same ranking.')
    return reported


def _reported_cost(qid: str, length: int, stop: int | None, controls_beyond: int) -> int:
    if stop is not None and length != stop:
        raise ValueError(
            f'report stops topic {qid!r} at {stop}, but reviewed holds {length} of its documents. '
            'Take both from the same rule and ranking.'
        )
    return length + controls_beyond
