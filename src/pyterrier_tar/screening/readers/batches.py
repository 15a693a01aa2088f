"""Reviews known only by their counts, batch by batch."""

import dataclasses

import numpy as np

from ...formats.cells import IRRELEVANT, RELEVANT
from ...formats.files import check_records
from ...stats.arrays import Ints
from .screening import Screening, assemble


def from_batches(source: str, sizes: Ints, relevant: Ints, opening_prior: bool = False) -> Screening:
    """Stand-in records for batches of these ``sizes``, in their least favourable order: the relevant last in each."""
    screened = int(sizes.sum())
    check_records(screened, 'The review')
    votes = np.repeat(
        np.tile([IRRELEVANT, RELEVANT], len(sizes)), np.column_stack((sizes - relevant, relevant)).ravel()
    )
    places = np.arange(screened)
    screening = assemble(
        source,
        places,
        votes,
        whole=False,
        steps=places.astype(float),
        prior=places < opening_prior * sizes[:1].sum(),
        unordered='Only counts are known, so the relevant records are taken to be as late as the counts allow.',
        batched=True,
    )
    return dataclasses.replace(screening, screened=screened)
