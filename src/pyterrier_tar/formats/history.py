"""A review's recorded history: its rounds, its models' scores and its controls."""

import dataclasses
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..pools.columns import as_labels, as_numbers, as_whole_numbers, require_columns, require_distinct, text_ids
from ..pools.rankings import check_size, topic_docnos
from ..replay.parameters import SIZE, for_topic
from ..replay.topic import TRAJECTORY, read_topics
from .cells import as_numbers_or_nan
from .files import check_file
from .tables import column_key, read_table

EVENTS = TRAJECTORY | {
    'docno': 'It names the document.',
    'label': 'It is 1 for relevant and 0 for irrelevant.',
    'round': 'It numbers the batch in which the document was reviewed.',
}
SNAPSHOTS = {'qid': '', 'docno': '', 'index': 'It is how many documents had been reviewed by then.', 'score': ''}
COUNTED_COLUMNS = ('rank', 'round', 'index', 'collection_size')
CONTROLS = {'qid': '', 'docno': '', 'label': EVENTS['label']}
CONVERTERS: dict[Any, Callable[[Any, str], Any]] = {
    **dict.fromkeys(('qid', 'docno'), text_ids),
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
    sizes, trajectory = SIZE.check('collection_size', collection_size), _typed(events)
    topics = read_topics(trajectory, ())
    trajectory = pd.concat([trajectory.iloc[topic.rows] for topic in topics], ignore_index=True)
    if sizes is not None:
        size_of = {
            one.qid: check_size(for_topic(sizes, one.qid, 'collection_size'), len(one), one.qid) for one in topics
        }
        trajectory['collection_size'] = trajectory['qid'].map(size_of)
    snapshots = _side_table(score_snapshots, SNAPSHOTS, 'score_snapshots', trajectory)
    controls = _side_table(control, CONTROLS, 'control', trajectory)
    for qid, _, docnos in topic_docnos(controls, 'control'):
        require_distinct(docnos, qid, 'the controls')
    return ReviewHistory(trajectory, _rounds(trajectory), snapshots, controls, dict(metadata or {}))


def _read(path: str | os.PathLike[str], columns: dict[str, str]) -> pd.DataFrame:
    file = Path(path).expanduser()
    check_file(file)
    table = read_table(file, columns)
    known = {column_key(name): name for name in (*columns, *CONVERTERS)}
    frame = pd.DataFrame({known.get(column_key(name), name): table[name] for name in table.header if name})
    for name in frame.columns.intersection([*COUNTED_COLUMNS, 'score', 'label']):
        numbers = as_numbers_or_nan(frame[name].astype(object), whole=name in COUNTED_COLUMNS)
        if not np.isnan(numbers).any():  # Otherwise the text stays, for the message that names the cell.
            frame[name] = numbers
    return frame.mask(frame == '').reset_index(drop=True)


def _typed(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with ids as text, and the other known columns as numbers."""
    converted = {name: convert(frame[name], name) for name, convert in CONVERTERS.items() if name in frame}
    return frame.reset_index(drop=True).assign(**converted)


def _side_table(frame: pd.DataFrame | None, columns: dict[str, str], name: str, events: pd.DataFrame) -> pd.DataFrame:
    """The scores or the controls, checked; or a frame without rows if there are none."""
    if frame is None:
        return pd.DataFrame(columns=list(columns), dtype=float)
    require_columns(frame, columns, name)
    frame = _typed(frame)
    if unknown := set(frame['qid'].unique()) - set(events['qid'].unique()):
        raise ValueError(f'{name} names topic {min(unknown)!r}, which the review history does not hold.')
    return frame


def _rounds(trajectory: pd.DataFrame) -> pd.DataFrame:
    """Each round's size, and the ``index`` at which it ends. The trajectory must be in review order."""
    falls = trajectory['round'] < trajectory.groupby('qid')['round'].shift(fill_value=0)
    if falls.any():
        qid = trajectory['qid'][falls].iloc[0]
        raise ValueError(f'The rounds of topic {qid!r} must be 0 or more, and not fall as rank rises.')
    rounds = trajectory.groupby(['qid', 'round'], sort=False).size().reset_index(name='batch_size')
    rounds.insert(2, 'index', rounds.groupby('qid')['batch_size'].cumsum())
    return rounds
