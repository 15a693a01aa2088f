"""How many relevant documents a collection holds, judged from a uniform sample drawn without replacement."""

import dataclasses
from typing import Any

import numpy as np
from scipy.special import ndtri

from .exact import ceil, floor
from .search import first_true
from .urns import PRECISION, hypergeom_cdf


@dataclasses.dataclass(frozen=True)
class Tally:
    """``relevant`` documents among ``drawn`` from a collection of ``size``. The first two may be arrays."""

    relevant: Any
    drawn: Any
    size: int

    @property
    def estimate(self) -> Any:
        """The sample's rate, scaled to the collection."""
        return self.size * self.relevant / self.drawn

    @property
    def standard_error(self) -> Any:
        """Of the estimate, with the finite population correction; NaN for fewer than two draws."""
        rate = np.divide(self.relevant, self.drawn)
        return self.size * np.sqrt(rate * (1 - rate) / (self.drawn - 1) * (1 - self.drawn / self.size))

    def upper(self, interval: str, confidence: float, least: Any, most: Any) -> Any:
        """The upper limit of a two-sided interval, held between ``least`` and ``most``; ``least`` wins a conflict."""
        most = np.maximum(least, most)
        if interval == 'normal':
            limit = self.estimate + _z(confidence) * self.standard_error
            return np.clip(ceil(np.nan_to_num(limit, nan=self.size)), least, most)
        tail = (1 - confidence) / 2 * (1 + PRECISION)

        def next_is_ruled_out(total: Any) -> Any:
            return hypergeom_cdf(self.relevant, self.size, np.minimum(total + 1, self.size), self.drawn) <= tail

        return first_true(next_is_ruled_out, least, most)

    def lower(self, interval: str, confidence: float, least: Any, most: Any) -> Any:
        """The lower limit: what the upper limit on the irrelevant documents leaves."""
        irrelevant = Tally(self.drawn - self.relevant, self.drawn, self.size)
        bounds = self.size - np.maximum(least, most), self.size - least
        return self.size - irrelevant.upper(interval, confidence, *bounds)


def normal_sample_size(size: int, total: float, half_width: float, confidence: float) -> int:
    """The draws that give the normal interval this half-width if the collection holds ``total`` relevant documents."""
    unlimited = _z(confidence) ** 2 * total * (size - total) * size / (max(size - 1, 1) * half_width**2)
    return min(max(int(ceil(unlimited / (1 + unlimited / size))), 2), size)


def exact_sample_size(size: int, total: float, half_width: float, confidence: float) -> int:
    """Draws that give the exact interval this half-width if they hold their share of ``total``, rounded up."""

    def narrow(drawn: Any) -> Any:
        tally = Tally(ceil(drawn * total / size), drawn, size)
        limits = ('exact', confidence, 0, size)
        return tally.upper(*limits) - tally.lower(*limits) <= floor(2 * half_width)

    return int(first_true(narrow, 1, size))


def _z(confidence: float) -> float:
    return ndtri((1 + confidence) / 2)
