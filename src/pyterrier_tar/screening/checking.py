"""``check``: may this review stop now? The verdict is as of the last screened record."""

import dataclasses
import os
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..formats.cells import IRRELEVANT
from ..replay.parameters import PROBABILITY, TARGET
from ..stats.anytime import anytime_evidence
from .answer import Answer
from .comparisons import compare
from .inputs import from_batch_counts, from_counts, from_trajectory
from .readers.exports import read_screening
from .readers.screening import GIVE_SIZE, Screening
from .worklist import certify

NO_ORDER = (
    'Without an order, the screening so far is no evidence. If you know how many irrelevant records you have '
    'screened in a row, give --dry-run. Or draw a random sample of the rest with --worklist.'
)


def check(
    source: str | os.PathLike[str] | Screening | pd.DataFrame | None = None,
    target: float = 0.95,
    confidence: float = 0.95,
    *,
    total: int | None = None,
    screened: int | None = None,
    relevant: int | None = None,
    dry_run: int | None = None,
    batches: Iterable[tuple[int, int]] | None = None,
    collection_size: int | None = None,
    **options: Any,
) -> Answer:
    """Say whether screening may stop, from an export, a screened worklist, one review's trajectory, or counts.

    Without a ``source``, give ``total`` with ``screened``, ``relevant`` and ``dry_run`` (the irrelevant records since
    the last relevant one), or with ``batches``, a pair of screened and relevant for each. ``dry_run`` also serves an
    export without order. ``collection_size`` is another name for ``total``; ``options`` go to ``read_screening``.
    Choose ``target`` and ``confidence`` once: the answer then stays valid however often it is asked for.
    """
    target, confidence = TARGET.check('target', target), PROBABILITY.check('confidence', confidence)
    if None not in (total, collection_size) and total != collection_size:
        raise ValueError('total and collection_size are the same number; give one of them.')
    if (source is not None) + (batches is not None) + ((screened, relevant) != (None, None)) != 1:
        raise ValueError(
            'Give one of these: an export; --screened and --relevant with --total; --batches with --total.'
        )
    if isinstance(source, str | os.PathLike):
        source = read_screening(source, **options)
    elif options:
        raise ValueError(f'{", ".join(options)} is no option of check, or applies only to a file.')
    screening = _screening(source, screened, relevant, batches)
    screening = _counted(screening.sized(collection_size if total is None else total))
    if dry_run is not None:
        screening = _with_dry_run(screening, dry_run)
    return certify(screening, target, confidence) if screening.draw else _judge(screening, target, confidence)


def _screening(source: Any, screened: Any, relevant: Any, batches: Any) -> Screening:
    if source is not None:
        return source if isinstance(source, Screening) else from_trajectory(source)
    return from_counts(screened, relevant) if batches is None else from_batch_counts(batches)


def _counted(screening: Screening) -> Screening:
    if screening.screened is None:
        raise ValueError(
            f'This {screening.source} has {screening.relevant:,} relevant records but no irrelevant one, so it does '
            'not show how many were screened. Export all the records, or type the counts.'
        )
    if screening.total is None:
        raise ValueError(
            f'The size of the collection is unknown, as records may be left out ({screening.source}: '
            f'{screening.screened:,} screened, {screening.relevant:,} relevant). {GIVE_SIZE}'
        )
    return screening


def _with_dry_run(screening: Screening, dry_run: int) -> Screening:
    if screening.sequenced or screening.draw:
        raise ValueError(f'--dry-run is only for input that has no order, so leave it out here ({screening.source}).')
    priors = screening.records['vote'][screening.records['prior']] > IRRELEVANT
    counts = from_counts(screening.screened, screening.relevant, dry_run, priors)
    return dataclasses.replace(screening, records=counts.records, unordered=counts.unordered, batched=True)


def _judge(screening: Screening, target: float, confidence: float) -> Answer:
    """The verdict of ``AnytimeRecall``.

    A doubtful record ends an irrelevant run but is not credited as found, so the verdict stands however it is resolved.
    Irrelevant priors are left out. So are the relevant ones that open the review; a later one ends a run like any hit.
    """
    decided = screening.decided
    left = (screening.total or 0) - len(decided)
    found = (decided['vote'] > IRRELEVANT).to_numpy()
    prior = decided['prior'].to_numpy() | (not screening.sequenced)
    kept = found | ~prior
    labels, opening = found[kept], int(np.logical_and.accumulate(prior[kept]).sum())
    hits, n = labels[opening:].nonzero()[0] + 1, len(labels) - opening
    credited = opening - screening.doubtful
    holds, recall, missed, more = anytime_evidence(hits, n, n + left, target, 1 - confidence, credited)
    basis = 'totals' if not screening.sequenced else 'counts' if screening.batched else 'order'
    answer = Answer(holds, target, confidence, recall, missed, more, basis, screening)
    if not left:
        return answer
    if basis == 'totals':
        return dataclasses.replace(answer, remarks=(screening.unordered, '' if holds else NO_ORDER))
    dry_run = n - int(hits.max(initial=0))
    answer = dataclasses.replace(answer, dry_run=dry_run, remarks=(screening.unordered,))
    return compare(answer, labels, dry_run) if n else answer
