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
from ..replay.parameters import SIZE, for_topic
from ..replay.topic import TRAJECTORY, Topic, check_size, read_topics
from .files import check_file, open_text
from .tables import column_key, read_table

EVENTS = TRAJECTORY | {
    'docno': 'It names the document.',
    'label': 'It is 1 for relevant and 0 for irrelevant.',
    'round': 'It numbers the batch in which the document was reviewed.',
}
SNAPSHOTS = {'qid': '', 'docno': '', 'index': 'It is how many documents had been reviewed by then.', 'score': ''}
IDS = ('qid', 'docno')
WHOLE = ('rank', 'round', 'index', 'collection_size')
CONTROLS = {'qid': '', 'docno': '', 'label': EVENTS['label']}
READERS: dict[Any, Callable[[Any, str], Any]] = {
    **dict.fromkeys(IDS, text_ids),
    **dict.fromkeys(WHOLE, as_whole_numbers),
    'label': lambda values, name: as_labels(values, name).astype(np.int64),
    'score': as_numbers,
}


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
    sizes, columns = SIZE.check('collection_size', collection_size), _typed(events)
    trajectory = pd.DataFrame(columns)
    topics = read_topics(trajectory, ['round'])
    if not all(isinstance(topic.rows, slice) for topic in topics):
        trajectory = trajectory.take(np.r_[tuple(topic.rows for topic in topics)]).reset_index(drop=True)
    if sizes is not None:
        own = [check_size(for_topic(sizes, one.qid, 'collection_size'), len(one), one.qid) for one in topics]
        trajectory['collection_size'] = np.repeat(own, [len(topic) for topic in topics])
    snapshots = _side_table(score_snapshots, SNAPSHOTS, 'score_snapshots', topics)
    controls = _side_table(control, CONTROLS, 'control', topics)
    for qid, rows in group_rows(controls['qid']).items():
        require_distinct(text_ids(controls['docno'], 'docno')[rows], qid, 'the controls')
    return ReviewHistory(
        trajectory, _rounds(topics), pd.DataFrame(snapshots), pd.DataFrame(controls), dict(metadata or {})
    )


def _read(path: str | os.PathLike[str], columns: dict[str, str]) -> pd.DataFrame:
    file = Path(path)
    check_file(file)
    plain = _read_plain(file, list(columns))
    if plain is not None:
        return plain
    rows = read_table(file, columns)
    known = {column_key(name): name for name in (*columns, *WHOLE)}
    names = [known.get(column_key(name), name) for name in rows.header if name]
    frame = pd.DataFrame({name: rows[name].to_numpy() for name in names})
    return frame.mask(frame == '')


def _read_plain(file: Path, names: list[str]) -> pd.DataFrame | None:
    """A table as a program writes it, at speed: just these columns, commas, no spaces or quotes, and every cell."""
    with open_text(file) as stream:
        text = stream.read().rstrip('\n') + '\n'
    header, *lines = text.split('\n')[:-1]
    found = header.split(',')
    if not lines or sorted(found) != sorted(names) or any(mark in text for mark in (*' \t"\0', ',,', '\n,', ',\n')):
        return None
    kinds = [(name, object if name in IDS else float) for name in found]
    try:
        rows = np.loadtxt(lines, kinds, comments=None, delimiter=',', ndmin=1)
    except ValueError:
        return None  # the general reader and the checks after it say what is wrong
    return pd.DataFrame({name: rows[name] for name in found})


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
    strangers = group_rows(columns['qid']).keys() - {topic.qid for topic in topics}
    if strangers:
        raise ValueError(f'{name} names topic {min(strangers)!r}, which the review history does not hold.')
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
