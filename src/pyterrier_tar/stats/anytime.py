"""A test of recall that stays valid however often it is asked. The proof is in ``docs/guarantees.md``."""

from typing import Any, NamedTuple

import numpy as np

from .arrays import Bools, Floats, Ints
from .exact import fewest_missed
from .search import first_true
from .urns import PRECISION, hypergeom_logpmf

SPANS = np.array([0, 3, 12, 48, 192, 768, 2**62])
"""How many relevant documents each window reaches back over. The first is the dry run; the last, the whole review."""

WINDOW_SHARE = 0.1
"""The share of alpha that goes to the windows, which bound recall at every level. The dry run has the rest."""


class Evidence(NamedTuple):
    """What a review shows. ``recall`` is a lower confidence bound, and ``missed`` an upper one on the relevant left.

    ``needed`` is how many more irrelevant documents in a row would make ``holds`` true.
    """

    holds: bool
    recall: float
    missed: int
    needed: int


class Windows:
    """The closing stretches of a review as of each depth ``n``. Targets, as a column vector, broadcast against them.

    ``found`` counts the ``hits`` within each depth. ``priors`` is added to the number credited as found: it
    counts relevant documents from outside the ordered review, less any hits that may turn out to be irrelevant.
    """

    def __init__(self, hits: Ints, n: Ints, found: Ints, size: int, priors: int | Ints = 0):
        self.found, self.left = found + priors, size - n
        self.inside = np.minimum(SPANS[:, None, None], found)
        self.lengths = n - np.concatenate(([0], hits))[found - self.inside]

    def pvalue(self, target: Any, further: Any = 0) -> Floats:
        """The anytime p-value of a recall below ``target``, after ``further`` irrelevant documents."""
        missed = fewest_missed(self.found, target)
        tails = self._tails(missed, further)
        with np.errstate(divide='ignore'):
            dry_run = tails[0] / (1 - tails[0] ** (1 / missed)) / (1 - WINDOW_SHARE)
        return np.minimum(np.minimum(dry_run, _window_pvalue(tails, missed)), 1)

    def holds(self, target: Any, alpha: float, further: Any = 0) -> Bools:
        """Whether recall below ``target`` is ruled out, after ``further`` irrelevant documents."""
        return _below(self.pvalue(target, further), alpha)

    def evidence(self, target: Any, alpha: float) -> tuple[Bools, Floats, Ints, Ints]:
        """The fields of ``Evidence``, as arrays."""
        holds, fewest = self.holds(target, alpha), fewest_missed(self.found, target)
        ruled_out = first_true(
            lambda missed: _below(_window_pvalue(self._tails(missed), missed), alpha),
            np.where(holds, 1, fewest + 1),
            np.minimum(np.where(holds, fewest, self.left + 1), self.left + 1),
        )
        most = self.found + ruled_out - 1
        recall = np.where(most > 0, self.found / np.maximum(most, 1), 1.0)
        needed = first_true(lambda further: self.holds(target, alpha, further), 0, np.where(holds, 0, self.left))
        return holds, recall, ruled_out - 1, needed

    def _tails(self, missed: Ints, further: Any = 0) -> Floats:
        """For each window, at least the chance that random order gives it so few hits, were ``missed`` still left."""
        left, lengths, inside = self.left - further, self.lengths + further, self.inside
        possible = missed <= left
        missed = np.minimum(missed, left)
        mass = np.exp(hypergeom_logpmf(inside, self.left + self.lengths, missed + inside, lengths)).clip(1e-300)
        # Each lower count's mass is at most this share of the one above it, so a geometric series bounds the tail.
        fall = inside * (left - missed) / ((missed + 1.0) * (lengths - inside + 1))
        return possible * mass / np.maximum(1 - fall, mass)


def anytime_evidence(hits: Ints, n: int, size: int, target: float, alpha: float, priors: int = 0) -> Evidence:
    """Judge a review of ``n`` documents out of ``size``, with relevant ones at ``hits``, as of its last document."""
    windows = Windows(np.asarray(hits, dtype=np.int64), np.array([n]), np.array([len(hits)]), size, priors)
    return Evidence._make(column.item() for column in windows.evidence(target, alpha))


def _window_pvalue(tails: Floats, missed: Ints) -> Floats:
    return tails.min(axis=0) * missed * (missed + 1.0) * len(SPANS) / WINDOW_SHARE


def _below(pvalue: Floats, alpha: float) -> Bools:
    return pvalue <= alpha * (1 - PRECISION)
