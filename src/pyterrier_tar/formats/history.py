"""A review's recorded history: its rounds, its models' scores and its controls."""

import dataclasses
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..pools.columns import (
    as_labels,
    as_numbers,
    as_whole_numbers,
    group_rows,
    require_columns,
    require_distinct,
    text_ids,
)
from ..pools.rankings import check_size
from ..replay.parameters import SIZE, for_topic
from ..replay.topic import TRAJECTORY, Topic, read_topics
from .cells import as_numbers_or_nan
from .files import check_file
from .tables import column_key, read_table

EVENTS = TRAJECTORY | {
    'docno': 'It names the document.',
    'label': 'It is 1 for relevant and 0 for irrelevant.',
    'round': 'It numbers the batch in which the document was reviewed.',
}
SNAPSHOTS = {'qid': '', 'docno': '', 'index': 'It is how many documents had been reviewed by then.', 'score': ''}
IDS = ('qid', 'docno')
COUNTED_COLUMNS = ('rank', 'round', 'index', 'collection_size')
CONTROLS = {'qid': '', 'docno': '', 'label': EVENTS['label']}
READERS: dict[Any, Callable[[Any, str], Any]] = {
    **dict.fromkeys(IDS, text_ids),
    **dict.fromkeys(COUNTED_COLUMNS, as_whole_numbers),
    'label': lambda values, name: as_labels(values, name).astype(np.int64),
    'score': as_numbers,
}


@dataclasses.dataclass(frozen=True, eq=False)
class ReviewHistory:
    """A review as it was recorded, in the frames that rules take.

    Parameters
    ----------
    trajectory : DataFrame
        The reviewed documents in order, which rules replay.
    rounds : DataFrame
        Where each round ends, for a rule's ``review_checkpoints``.
    score_snapshots : DataFrame
        The model's scores after each round, for a rule's ``score_snapshots``.
    control : DataFrame
        The sample that was screened apart from the rounds.
    metadata : dict
        Where the history came from.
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
) -> 'ReviewHistory':
    """Read a review's history from CSV, TSV or xlsx files.

    Parameters
    ----------
    path : str or Path
        A table of ``qid``, ``docno``, ``rank``, ``label`` and ``round``, with a row for each reviewed document.
    scores : str or Path, optional
        A table of ``qid``, ``docno``, ``index`` and ``score``: the model's scores after ``index`` documents.
    control : str or Path, optional
        A table of ``qid``, ``docno`` and ``label`` for a control sample.
    collection_size : int or dict, optional
        The number of documents in each topic, reviewed or not.

    Returns
    -------
    ReviewHistory
        The checked history.
    """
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
) -> 'ReviewHistory':
    """Check a review's history that is already in frames.

    Parameters
    ----------
    events : DataFrame
        ``qid``, ``docno``, ``rank``, ``label`` and ``round``, with a row for each reviewed document.
    score_snapshots : DataFrame, optional
        ``qid``, ``docno``, ``index`` and ``score``: the model's scores after ``index`` documents.
    control : DataFrame, optional
        ``qid``, ``docno`` and ``label`` for a control sample.
    metadata : dict, optional
        Anything to keep with the history.
    collection_size : int or dict, optional
        The number of documents in each topic, reviewed or not.

    Returns
    -------
    ReviewHistory
        The checked history.
    """
    require_columns(events, EVENTS, 'A review history')
    if not len(events):
        raise ValueError('The review history holds no reviewed documents.')
    sizes, columns = SIZE.check('collection_size', collection_size), _typed(events)
    trajectory = pd.DataFrame(columns)
    topics = read_topics(trajectory, ['round'])
    trajectory = trajectory.take(np.r_[tuple(topic.rows for topic in topics)]).reset_index(drop=True)
    if sizes is not None:
        size_of = {
            one.qid: check_size(for_topic(sizes, one.qid, 'collection_size'), len(one), one.qid) for one in topics
        }
        trajectory['collection_size'] = trajectory['qid'].map(size_of)
    snapshots = _side_table(score_snapshots, SNAPSHOTS, 'score_snapshots', topics)
    controls = _side_table(control, CONTROLS, 'control', topics)
    for qid, rows in group_rows(controls['qid']).items():
        require_distinct(text_ids(controls['docno'], 'docno')[rows], qid, 'the controls')
    return ReviewHistory(
        trajectory, _rounds(topics), pd.DataFrame(snapshots), pd.DataFrame(controls), dict(metadata or {})
    )


def _read(path: str | os.PathLike[str], columns: dict[str, str]) -> pd.DataFrame:
    file = Path(path).expanduser()
    check_file(file)
    table = read_table(file, columns)
    known = {column_key(name): name for name in (*columns, *READERS)}
    frame = pd.DataFrame({known.get(column_key(name), name): table[name] for name in table.header if name})
    for name in frame.columns.intersection([*COUNTED_COLUMNS, 'score', 'label']):
        numbers = as_numbers_or_nan(frame[name].astype(object), whole=name in COUNTED_COLUMNS)
        if not np.isnan(numbers).any():  # Otherwise the text stays, for the message that names the cell.
            frame[name] = numbers
    return frame.mask(frame == '').reset_index(drop=True)


def _typed(frame: pd.DataFrame) -> dict[str, Any]:
    """A frame's columns, with ids as text and the known ones as numbers."""
    columns = {}
    for name, values in frame.items():
        read = READERS.get(name)
        columns[name] = values.array if read is None else read(values, name)
    return columns


def _side_table(frame: pd.DataFrame | None, names: dict[str, str], name: str, topics: list[Topic]) -> dict[str, Any]:
    if frame is None:
        return dict.fromkeys(names, np.zeros(0))
    require_columns(frame, names, name)
    columns = _typed(frame)
    unknown = group_rows(columns['qid']).keys() - {topic.qid for topic in topics}
    if unknown:
        raise ValueError(f'{name} names topic {min(unknown)!r}, which the review history does not hold.')
    return columns


def _rounds(topics: list[Topic]) -> pd.DataFrame:
    parts = []
    for topic in topics:
        rounds = topic.columns['round']
        if rounds[0] < 0 or (rounds[1:] < rounds[:-1]).any():
            raise ValueError(f'The rounds of topic {topic.qid!r} must be 0 or more, and not fall as rank rises.')
        edges = np.concatenate(([0], (rounds[1:] != rounds[:-1]).nonzero()[0] + 1, [len(topic)]))
        parts.append((np.full(len(edges) - 1, topic.qid, object), rounds[edges[:-1]], edges[1:], np.diff(edges)))
    columns = map(np.concatenate, zip(*parts, strict=True))
    return pd.DataFrame(dict(zip(('qid', 'round', 'index', 'batch_size'), columns, strict=True)))
