"""The figures that were fitted to the library of public reviews. ``scripts/track_record`` writes their file."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...stats.missing import CONFIDENCES, TARGETS, MissingModel, first_obstacle, outside_range, place_on, work_signals
from .saved import read_settings

FORMAT = {'format': 'pyterrier_tar.TrackRecord', 'version': 1}
FIGURES = Path(__file__).with_name('track_record.json')
UNREAD_OFFSET = 0.01
"""The work is fitted as ``log(share unread + UNREAD_OFFSET)``, which stays finite for a pool that is read in full."""


class LibraryRecord(NamedTuple):
    """How rules did on the library's ``reviews``, at this ``target`` and ``confidence``, asked after every record.

    ``reached`` and ``read`` give, by the rule's name, the share of reviews that reached the target and the mean share
    read. TrackRecord judged each review with a fit that left it out.
    """

    reviews: int
    target: float
    confidence: float
    reached: dict[str, float]
    read: dict[str, float]


class Work(NamedTuple):
    """Records to screen: the median, and a range that held eight reviews in ten."""

    low: int
    likely: int
    high: int


def model_for(qid: str | None = None) -> MissingModel:
    """The fit to the whole library or, for a review in it, the fit to all the others."""
    figures = _figures()
    fitted = figures['left_out'].get(figures['copies'].get(qid, qid), figures['whole'])
    fields: dict[str, Any] = {name: np.array(one) if isinstance(one, list) else one for name, one in fitted.items()}
    return MissingModel(**fields)


def why_uncalibrated(target: float, confidence: float) -> str:
    """Why the library has no record at these settings, or an empty text if it has."""
    if not TARGETS[0] <= target <= TARGETS[-1]:
        return f'the library covers only targets from {TARGETS[0]:.0%} to {TARGETS[-1]:.0%}'
    if confidence > CONFIDENCES[-1]:
        return f'the library has too few reviews for a confidence above {CONFIDENCES[-1]:.0%}'
    return ''


def library_record(target: float, confidence: float) -> LibraryRecord | None:
    """The record at the next calibrated target and confidence up, or ``None`` if ``why_uncalibrated`` has a reason."""
    if why_uncalibrated(target, confidence):
        return None
    figures, row, column = _figures(), place_on(CONFIDENCES, confidence), place_on(TARGETS, target)
    reached, read = (
        {rule: table[row if len(table) > 1 else 0][column] for rule, table in figures[measure].items()}
        for measure in ('reached', 'read')
    )
    return LibraryRecord(len(figures['left_out']), float(TARGETS[column]), float(CONFIDENCES[row]), reached, read)


def why_outside_library(size: int, relevant: int) -> str:
    """Why a review of this size, with so many relevant, is unlike those in the library, or an empty text."""
    if reason := first_obstacle(outside_range(size, np.array([relevant]))).item():
        return reason
    min_found = model_for().min_found
    return f'the library says too little about fewer than {min_found} relevant records' if relevant < min_found else ''


def likely_work(size: int, relevant: int, target: float, confidence: float) -> dict[str, Work]:
    """The records that ``AnytimeRecall``, ``TrackRecord`` and ``FiniteTarget`` would have screened, by name.

    TrackRecord is left out where it would not fire. The other two are given for any review, from the nearest that the
    library holds.
    """
    signals, work = work_signals(size, relevant, target, confidence), {}
    for rule, coefficients in _figures()['work'].items():
        if rule != 'TrackRecord' or not (why_uncalibrated(target, confidence) or why_outside_library(size, relevant)):
            screened = size * (1 + UNREAD_OFFSET - np.exp(np.array(coefficients) @ signals))
            work[rule] = Work(*sorted(np.ceil(screened.clip(target * relevant, size)).astype(int).tolist()))
    return work


@functools.cache
def _figures() -> dict[str, Any]:
    return read_settings(FIGURES, FORMAT)
