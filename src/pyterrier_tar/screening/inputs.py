"""Reviews that come without a file: typed counts, batch counts, or a trajectory."""

import dataclasses
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..formats.cells import MAYBE
from ..formats.files import check_records
from ..pools.columns import as_labels
from ..replay.parameters import COUNT, NATURAL
from ..replay.topic import read_topics
from .readers.batches import from_batches
from .readers.screening import Screening, assemble

FLAGS = ('prior', 'doubtful')


def from_counts(screened: Any, relevant: Any, dry_run: int | None = None, priors: Any = ()) -> Screening:
    """A review known by its totals and, if given, the irrelevant records since its last relevant one.

    ``priors`` are the labels of any priors among the screened.
    """
    screened, relevant = COUNT.check('screened', screened), NATURAL.check('relevant', relevant)
    check_records(screened, 'The review')
    run = NATURAL.check('dry_run', dry_run or 0)
    if relevant > screened:
        raise ValueError(f'relevant is {relevant:,}, which is more than the {screened:,} screened.')
    if run > (most := screened - relevant - (len(priors) - sum(priors))):
        raise ValueError(f'dry_run is {run:,}, but only {most:,} irrelevant records were screened, priors aside.')
    sizes, found = [len(priors), screened - len(priors) - run, run], [sum(priors), relevant - sum(priors), 0]
    screening = from_batches('typed counts', np.array(sizes), np.array(found), opening_prior=True)
    if dry_run is None:
        return dataclasses.replace(screening, batched=False, unordered='Totals say nothing of the order.')
    return screening


def from_batch_counts(batches: Iterable[tuple[int, int]]) -> Screening:
    """A review known by the records screened and found relevant in each batch, earliest first."""
    counts = []
    for number, batch in enumerate(batches, 1):
        if np.shape(batch) != (2,):
            raise ValueError(f'Batch {number} must be a pair, screened and relevant, not {batch!r}.')
        size, relevant = (NATURAL.check(f'A count in batch {number}', count) for count in batch)
        check_records(size, f'Batch {number}')
        if relevant > size:
            raise ValueError(f'Batch {number} has {relevant:,} relevant among {size:,} screened; give screened first.')
        counts.append((size, relevant))
    return from_batches('batch counts', *np.array(counts, dtype=np.int64).reshape(-1, 2).T)


def from_trajectory(frame: pd.DataFrame) -> Screening:
    """One review's screened records, with any ``prior`` and ``doubtful`` flags."""
    topics = read_topics(frame, FLAGS)
    if len(topics) != 1:
        raise ValueError(f'check takes one review at a time, but the trajectory has {len(topics)} qids.')
    topic = topics[0]
    prior, doubtful = (name in topic.columns and as_labels(topic.columns[name], name) for name in FLAGS)
    places = np.arange(len(topic))
    votes = np.where(doubtful, MAYBE, topic.labels)
    screening = assemble('trajectory', places, votes, whole=True, steps=places.astype(float), prior=prior)
    return dataclasses.replace(screening, total=topic.collection_size, name=topic.qid)
