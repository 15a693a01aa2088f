"""Rankings as topics that can be scored: labelled, and with the size and the relevant total of their collections."""

import dataclasses
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..pools.columns import as_labels, quote_some, require_columns
from ..pools.judgements import Coverage, Match
from ..pools.qrels import Qrels
from ..pools.rankings import IDS, column_size, is_whole, require_whole, size_column, topic_docnos
from ..replay.parameters import SIZE, for_topic
from ..replay.topic import Topic, read_topics

TRUE_LABEL = 'true_label'
"""The column in which ``tar.NoisyReviewer`` keeps the truth. ``label`` is then what the reviewer said."""
EXAMPLE_TOPIC = Topic('', np.array([True, False]))
"""Scoring this gives the names of a table's columns, so that they are written only once."""


def scored_topics(trajectory: pd.DataFrame, qrels: pd.DataFrame | None = None) -> list[Topic]:
    """A trajectory's topics, for an experiment. Without ``qrels``, each ranking must be its whole collection."""
    judged = None if qrels is None else Qrels.from_frame(qrels)
    topics = read_topics(trajectory)
    scored = [scored_topic(topic, judged, topic.collection_size) for topic in topics]
    for topic, sized in zip(topics, scored, strict=True):
        is_unsized_part = not topic.collection_size and not is_whole(len(topic), sized.collection_size)
        if is_unsized_part and judged and judged.judgements(topic.qid).coverage is Coverage.RELEVANT_ONLY:
            raise ValueError(
                f'Topic {topic.qid!r} is ranked in part, and its qrels list only relevant documents, so its size is '
                'unknown. Pass qrels with the irrelevant documents too, or add a collection_size column.'
            )
    return scored


def scored_topic(topic: Topic, qrels: Qrels | None, size: int | None) -> Topic:
    """A copy of a labelled topic with its collection's size and relevant total. ``size`` is the stated size, if any."""
    if qrels is None:
        if topic.relevant_total is None:
            advice = 'Pass qrels for the whole collection; for a review still under way, use tar.check.'
            require_whole(topic.qid, len(topic), size, 'Without qrels, recall is unknown for a part', advice)
        total = topic.relevant_total or len(topic.hits)
        return dataclasses.replace(topic, collection_size=size or len(topic), relevant_total=total)
    if topic.docnos is None:
        raise ValueError(f"Topic {topic.qid!r} needs a 'docno' column, to match its documents with the qrels.")
    match = qrels.judgements(topic.qid).match(topic.docnos)
    match.require_same_labels(topic.columns.get(TRUE_LABEL, topic.labels))
    _require_judged_beyond(match, topic.collection_size)
    return dataclasses.replace(topic, collection_size=match.size(size), relevant_total=len(topic.hits) + match.missed)


def true_topic(topic: Topic) -> Topic:
    """The topic as it truly went: a relevant document counts only if the reviewer kept it."""
    if TRUE_LABEL not in topic.columns:
        return topic
    truth = as_labels(topic.columns[TRUE_LABEL], TRUE_LABEL)
    unranked = (topic.relevant_total or len(topic.hits)) - len(topic.hits)
    total = int(truth.sum()) + unranked
    return Topic(topic.qid, topic.labels & truth, collection_size=topic.collection_size, relevant_total=total)


def matched_topics(ranked: pd.DataFrame, qrels: pd.DataFrame, collection_size: Any) -> list[tuple[Topic, Match]]:
    """Each ranked topic, labelled from the qrels, with its ``rows``. It has a size only if one was stated."""
    given_sizes, judged = SIZE.check('collection_size', collection_size), Qrels.from_frame(qrels)
    require_columns(ranked, IDS, 'ranked')
    sizes, row_numbers, pairs = size_column(ranked), np.arange(len(ranked)), []
    for qid, rows, docnos in topic_docnos(ranked, 'ranked', ordered=True):
        match, size = judged.judgements(qid).match(docnos), for_topic(given_sizes, qid, 'collection_size')
        if size is None and sizes is not None:
            size = column_size(sizes[rows], qid)
            _require_judged_beyond(match, size)
        total = match.judgements.relevant_total
        pairs.append((Topic(qid, match.labels, docnos, {}, size and match.size(size), total, row_numbers[rows]), match))
    if absent := sorted(judged.topics.keys() - {topic.qid for topic, _ in pairs}):
        warnings.warn(
            f'The qrels hold topics that are not ranked, and so not scored: {quote_some(absent)}.', stacklevel=3
        )
    return pairs


def topic_table(rows: list[dict[str, Any]], columns: Iterable[str]) -> pd.DataFrame:
    """A frame of rows that begin with ``qid``. ``columns`` are the others that it has when there are no rows."""
    table = pd.DataFrame(rows) if rows else pd.DataFrame(columns=['qid', *columns], dtype=float).astype({'qid': object})
    return table.astype({'reliable': 'boolean'}) if 'reliable' in table else table


def _require_judged_beyond(match: Match, size: int | None) -> None:
    """Refuse to score part of a review against its own labels, which would always give full recall."""
    length = len(match.docnos)
    if not is_whole(length, size) and not match.missed and len(match.judgements) == length:
        raise ValueError(
            f'The qrels of topic {match.judgements.qid!r} judge only the {length} ranked documents out of {size}, so '
            'recall is unknown. Pass qrels for the whole collection; for a review still under way, use tar.check.'
        )
