"""A review's recorded history: its rounds, its models' scores and its controls."""

import dataclasses
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..replay.columns import (
    as_labels,
    as_numbers,
    as_whole_numbers,
    group_rows,
    require_columns,
    require_distinct,
    text_ids,
)
from ..replay.parameters import SIZE, for_topic
from ..replay.topic import TRAJECTORY, Topic, check_size, read_topics
from .files import check_file
from .tables import column_key, read_table

EVENTS = TRAJECTORY | {
    'docno': 'It names the document.',
    'label': 'It is 1 for relevant and 0 for irrelevant.',
    'round': 'It numbers the batch in which the document was reviewed.',
}
SNAPSHOTS = {'qid': '', 'docno': '', 'index': 'It is how many documents had been reviewed by then.', 'score': ''}
WHOLE = ('rank', 'round', 'index', 'collection_size')
CONTROLS = {'qid': '', 'docno': '', 'label': EVENTS['label']}


@dataclasses.dataclass(frozen=True, eq=False)
class ReviewHistory:
    """``trajectory`` is what rules replay. ``rounds`` and ``score_snapshots`` are the ``review_checkpoints`` and
    ``score_snapshots`` of the rules that take them, and ``control`` is the sample screened apart from the rounds.
    """

    trajectory: pd.DataFrame
    rounds: pd.DataFrame
    score_snapshots: pd.DataFrame
    control: pd.DataFrame
    metadata: dict[str, Any] = dataclasses.field(default_factory=dict)


def read_review_history(
    path: str | os.PathLike[str],
    *,
    scores: str | os.PathLike[str] | None = None,
    control: str | os.PathLike[str] | None = None,
    collection_size: Any = None,
) -> ReviewHistory:
    """Read a table of ``qid, docno, rank, label, round``, with optional tables of scores and of controls."""
    return import_review_history(
        _read(path, EVENTS),
        score_snapshots=None if scores is None else _read(scores, SNAPSHOTS),
        control=None if control is None else _read(control, CONTROLS),
        metadata={'format': 'review-csv', 'source': Path(path).name},
        collection_size=collection_size,
    )


def import_review_history(
    events: pd.DataFrame,
    *,
    score_snapshots: pd.DataFrame | None = None,
    control: pd.DataFrame | None = None,
    metadata: dict[str, Any] | None = None,
    collection_size: Any = None,
) -> ReviewHistory:
    """``read_review_history`` for frames."""
    require_columns(events, EVENTS, 'A review history')
    if not len(events):
        raise ValueError('The review history holds no reviewed documents.')
    sizes = SIZE.check('collection_size', collection_size)
    trajectory = _typed(events)
    topics = read_topics(trajectory, ['round'])
    order = np.concatenate([np.r_[topic.rows] for topic in topics])
    trajectory = trajectory.take(order).reset_index(drop=True)
    if sizes is not None:
        own = [check_size(for_topic(sizes, one.qid, 'collection_size'), len(one), one.qid) for one in topics]
        trajectory['collection_size'] = np.repeat(own, [len(topic) for topic in topics])
    snapshots = _side_table(score_snapshots, SNAPSHOTS, 'score_snapshots', topics)
    controls = _side_table(control, CONTROLS, 'control', topics)
    for qid, rows in group_rows(controls['qid']).items():
        require_distinct(controls['docno'].to_numpy()[rows], qid, 'the controls')
    return ReviewHistory(trajectory, _rounds(topics), snapshots, controls, dict(metadata or {}))


def _read(path: str | os.PathLike[str], columns: dict[str, str]) -> pd.DataFrame:
    check_file(Path(path))
    table = read_table(Path(path), columns)
    known = {column_key(name): name for name in (*columns, *WHOLE)}
    names = [known.get(column_key(name), name) for name in table.header if name]
    frame = pd.DataFrame({name: table[name].to_numpy() for name in names})
    return frame.mask(frame == '')


def _typed(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with ids as text and its known columns as numbers."""
    columns = {name: text_ids(frame[name], name) for name in ('qid', 'docno')}
    columns |= {name: as_whole_numbers(frame[name], name) for name in WHOLE if name in frame}
    if 'label' in frame:
        columns['label'] = as_labels(frame['label']).astype(np.int64)
    if 'score' in frame:
        columns['score'] = as_numbers(frame['score'], 'score')
    return frame.assign(**columns)


def _side_table(frame: pd.DataFrame | None, columns: dict[str, str], name: str, topics: list[Topic]) -> pd.DataFrame:
    if frame is None:
        return pd.DataFrame(columns=list(columns))
    require_columns(frame, columns, name)
    frame = _typed(frame)
    strangers = group_rows(frame['qid']).keys() - {topic.qid for topic in topics}
    if strangers:
        raise ValueError(f'{name} names topic {min(strangers)!r}, which the review history does not hold.')
    return frame


def _rounds(topics: list[Topic]) -> pd.DataFrame:
    rows: list[tuple[str, int, int, int]] = []
    for topic in topics:
        rounds = topic.columns['round']
        if (np.diff(rounds, prepend=0) < 0).any():
            raise ValueError(
                f'The rounds of topic {topic.qid!r} must count from 0 or more, and not fall as rank rises.'
            )
        numbers, sizes = np.unique(rounds, return_counts=True)
        rows += zip([topic.qid] * len(sizes), numbers.tolist(), sizes.cumsum().tolist(), sizes.tolist(), strict=True)
    return pd.DataFrame(rows, columns=['qid', 'round', 'index', 'batch_size'])
