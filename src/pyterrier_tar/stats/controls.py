"""The sizes and designs of control samples."""

import functools
import math

import numpy as np
from scipy.special import bdtrc

from .arrays import Floats, Ints
from .exact import NOISE, ceil


@functools.lru_cache(maxsize=4096)
def certifying_rank(positives: int, target: float, confidence: float) -> int:
    """The least ``j`` with ``BinomCDF(j - 1; positives, target) >= confidence``, or ``positives + 1`` if none has."""
    tails = bdtrc(np.arange(positives), positives, target)
    return int(np.count_nonzero(tails > (1 - confidence) * (1 + NOISE))) + 1


def fewest_positives(target: float, confidence: float) -> int:
    """The fewest positive controls that have a certifying rank, for a target below 1."""
    return max(int(ceil(math.log1p(-confidence) / math.log(target))), 1)


def target_set_size(target: float, confidence: float) -> int:
    """How many sampled relevant documents the target method must find again, for a target below 1."""
    return max(int(ceil(-math.log1p(-confidence) / (1 - target))), 1)


def triangular_draws(size: int, draws: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Draw ranks with replacement, at chances that fall in a straight line from the top.

    Gives the distinct offsets from 0 in order of first draw, and the chance that each had of being drawn at all.
    """
    chance = np.arange(size, 0, -1) / (size * (size + 1) / 2)
    drawn = rng.choice(size, draws, p=chance)
    offsets = drawn[np.sort(np.unique(drawn, return_index=True)[1])]
    return offsets, 1 - (1 - chance[offsets]) ** draws
