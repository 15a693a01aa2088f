"""Finished reviews, which ``evaluate`` replays in their own order: exports and labelled frames."""

import dataclasses
import os
from pathlib import Path
from typing import Any

import pandas as pd

from ..pools.columns import group_rows, require_columns, text_ids
from ..replay.topic import TRAJECTORY
from ..screening.readers.exports import read_screening
from ..screening.readers.screening import Screening
from .data import ReplayDataset, listed_datasets
from .pools import chosen_topics


def finished_reviews(given: Any, topics: Any, ranker: str | None) -> list[ReplayDataset]:
    """The datasets to replay, or none if ``given`` has still to be ranked. Several reviews become topics of one."""
    items = list(given) if isinstance(given, list | tuple) else [given]
    if items and all(isinstance(item, ReplayDataset) for item in items):
        datasets = listed_datasets(items)
    elif items and all(map(_is_review, items)):
        datasets = [ReplayDataset('finished reviews', ranker or 'recorded order', _joined(list(map(_frame, items))))]
    else:
        return []
    return datasets if topics is None else [_narrowed(data, topics) for data in datasets]


def _is_review(item: Any) -> bool:
    if isinstance(item, str):
        return ':' not in item or Path(item).exists()  # a dataset id is provider:name
    if isinstance(item, pd.DataFrame):
        return 'rank' in item
    return isinstance(item, os.PathLike | Screening)


def _frame(review: Any) -> pd.DataFrame:
    if isinstance(review, str | os.PathLike):
        if not Path(review).exists():
            raise ValueError(f"There is no file {str(review)!r}. Give an export, or a dataset id such as 'tar:demo'.")
        review = read_screening(review)
    return review.completed() if isinstance(review, Screening) else review


def _joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    seen: set[str] = set()
    for frame in frames:
        require_columns(frame, TRAJECTORY, 'A finished review')
        qids = set(group_rows(frame['qid']))
        if qids & seen:
            raise ValueError(f'Two reviews are named {min(qids & seen)!r}. Rename one file, or change its qid.')
        seen |= qids
    return pd.concat(map(_sized, frames), ignore_index=True)


def _sized(frame: pd.DataFrame) -> pd.DataFrame:
    """A frame that gives no size is its whole collection."""
    if 'collection_size' in frame:
        return frame
    return frame.assign(collection_size=frame.groupby(text_ids(frame['qid'], 'qid'))['rank'].transform('size'))


def _narrowed(data: ReplayDataset, topics: Any) -> ReplayDataset:
    qids = text_ids(data.trajectory['qid'], 'qid')
    keep = pd.Index(qids).isin(chosen_topics(list(dict.fromkeys(qids)), topics))
    return dataclasses.replace(data, trajectory=data.trajectory[keep])
