"""Certificates of recall from a random sample, for any ranking. The proofs are in ``docs/guarantees.md``."""

import math
from typing import Any, NamedTuple

import numpy as np

from .arrays import Bools
from .exact import fewest_missed
from .search import first_true
from .urns import PRECISION, hypergeom_logpmf


class Certificate(NamedTuple):
    """Whether the target is certified, and if not, how many more draws would do it were none of them relevant."""

    holds: bool
    needed: int


def remainder_evidence(found: int, unscreened: int, labels: Any, target: float, alpha: float) -> Certificate:
    """Judge the first draws, with these ``labels``, of a random order of the documents that a review left unscreened.

    The review had ``found`` relevant documents, and relevant draws count as found too.
    """
    drawn, sampled = len(labels), int(np.count_nonzero(labels))
    missed = int(fewest_missed(found + sampled, target))

    def certified(draws: Any) -> Bools:
        hidden, none = (hypergeom_logpmf(sampled, unscreened, sampled + left, draws) for left in (missed, 0))
        return hidden - none <= math.log(alpha) - PRECISION

    needed = int(first_true(certified, drawn, max(unscreened - missed + 1, drawn))) - drawn
    return Certificate(not needed, needed)
