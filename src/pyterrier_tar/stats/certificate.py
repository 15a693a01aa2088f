"""Certificates of recall from a random sample, for any fixed ranking. Proofs are in ``docs/guarantees.md``."""

import math
from typing import Any, NamedTuple

import numpy as np

from .arrays import Bools, Ints
from .exact import at_least, fewest_missed
from .search import first_true
from .urns import hypergeom_logpmf


class Certificate(NamedTuple):
    """Whether the target is certified, and if not, how many more draws would do it were none of them relevant."""

    holds: bool
    needed: int


def draws_needed(size: int, ends: Ints, found: Ints, target: float, alpha: float) -> Ints:
    """How many draws from ``size`` documents certify each prefix, if they show nothing relevant beyond it.

    A prefix ``ends`` at a position and holds ``found`` relevant documents. It needs no draw if too few follow it.
    """
    missed = fewest_missed(found, target)
    distinct, inverse = np.unique(np.minimum(missed, size), return_inverse=True)
    return np.where(missed > size - ends, 0, _fewest_draws(size, 0, distinct, alpha)[inverse])


def certified_prefixes(hits: Ints, draws: Ints, start: int, target: float, alpha: float) -> tuple[Ints, Ints]:
    """The prefixes tried from ``start`` on, of which the last is certified, and the draws that each needs.

    ``draws`` gives every position's turn in the random order, from 1. A prefix grows to the first relevant document
    beyond it that is among its draws.
    """
    ends = np.concatenate(([start], hits[hits > start]))
    needed = draws_needed(len(draws), ends, hits.searchsorted(ends, 'right'), target, alpha)
    tried = [0]
    for index, draw in enumerate(draws[ends[1:] - 1].tolist(), 1):
        if draw <= needed[tried[-1]]:
            tried.append(index)
    return ends[tried], needed[tried]


def remainder_evidence(found: int, unscreened: int, labels: Any, target: float, alpha: float) -> Certificate:
    """Judge the first draws, with these ``labels``, of a random order of the documents that a review left unscreened.

    The review had ``found`` relevant documents, and relevant draws count as found too.
    """
    drawn, sampled = len(labels), int(np.count_nonzero(labels))
    missed = fewest_missed(found + sampled, target)
    needed = max(int(_fewest_draws(unscreened, sampled, missed, alpha)) - drawn, 0)
    return Certificate(not needed, needed)


def _fewest_draws(size: int, sampled: int, missed: Any, alpha: float) -> Ints:
    """The fewest draws, ``sampled`` of them relevant, that are ``1 / alpha`` times likelier if no more are left than if
    ``missed`` are. With none sampled, they are the fewest that pass over ``missed`` with probability at most alpha."""

    def enough(draws: Ints) -> Bools:
        some_left, none_left = (hypergeom_logpmf(sampled, size, sampled + left, draws) for left in (missed, 0))
        return at_least(math.log(alpha), some_left - none_left)

    return first_true(enough, sampled, np.maximum(size - missed + 1, sampled))
