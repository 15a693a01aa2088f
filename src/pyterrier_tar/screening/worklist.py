"""A random sample of the unscreened records, and the certificate that screening it gives."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from ..formats.cells import IRRELEVANT, RELEVANT
from ..replay.parameters import NATURAL
from ..stats.certificate import remainder_evidence
from ..stats.exact import fewest_missed
from .answer import Answer
from .readers.exports import read_screening
from .readers.screening import Draw, Screening
from .readers.worklists import SUFFIXES, write_records


def write_worklist(
    source: str | os.PathLike[str] | Screening, path: str | os.PathLike[str], seed: int = 0, **options: Any
) -> Path:
    """Write an export's unscreened records in a seeded random order, as a new CSV or RIS file.

    Screen from the top and give the file to ``check``, as often as you like. The certificate holds for one worklist a
    review: drawing another after seeing the first one's decisions voids it. ``options`` go to ``read_screening``.
    """
    path, seed = Path(path).expanduser(), NATURAL.check('seed', seed)
    if path.suffix.lower() not in SUFFIXES:
        raise ValueError(f'A worklist is written as {" or ".join(SUFFIXES)}, so {path.name} must end in one of those.')
    screening = source if isinstance(source, Screening) else read_screening(source, **options)
    records = screening.records
    if screening.details is None or screening.total != len(records):
        raise ValueError(
            f'A worklist is drawn from all the unscreened records, and {screening.name} may not list them all. '
            'Give an export of the whole review.'
        )
    unscreened = records[records['vote'].isna()].sort_values('docno')
    if not len(unscreened):
        raise ValueError('Every record has been screened, so there is nothing to sample.')
    drawn = unscreened.take(np.random.default_rng(seed).permutation(len(unscreened)))
    draw = Draw(len(records), len(records) - len(drawn), screening.relevant, screening.doubtful, seed)
    write_records(path, screening.details().take(drawn.index).assign(id=drawn['docno']), draw)
    return path


def certify(screening: Screening, target: float, confidence: float) -> Answer:
    """Judge a worklist by its draws up to the first that has no decision.

    Later decisions are set aside, since records that someone chose to skip to are no random sample. A doubtful record
    counts against the certificate, but is not credited as found.
    """
    assert screening.draw is not None
    draw, votes = screening.draw, screening.records['vote'].to_numpy()
    undecided = np.isnan(votes)
    sampled = int(np.logical_and.accumulate(~undecided).sum())
    labels = votes[:sampled] > IRRELEVANT
    found = draw.relevant - draw.doubtful + int((votes[:sampled] == RELEVANT).sum())
    holds, needed = remainder_evidence(found - int(labels.sum()), len(votes), labels, target, 1 - confidence)
    left, all_found = int(undecided.sum()), screening.relevant - screening.doubtful
    missed = min(left, int(fewest_missed(found, target)) - 1) if holds else left
    holds = bool(holds or left < fewest_missed(all_found, target))  # so few are left that no sample is needed
    more = 0 if holds else int(undecided[: sampled + needed].sum())
    remarks = []
    if aside := len(screening.decided) - sampled:
        remarks.append(f'Draw {sampled + 1:,} has no decision, so those after it are not in the sample: {aside:,}.')
    if not holds:
        remarks.append(f'Screen the worklist in the order of its draws, down to draw {sampled + needed:,}.')
    remarks.append('Keep to this one worklist: drawing a new one after seeing its decisions voids the certificate.')
    recall = all_found / (all_found + missed) if missed else 1.0
    return Answer(
        holds, target, confidence, recall, missed, more, 'sample', screening, sampled=sampled, remarks=tuple(remarks)
    )
