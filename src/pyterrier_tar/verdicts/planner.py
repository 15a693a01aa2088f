"""Choosing between reading one more abstract and declaring a verdict."""

import dataclasses
from typing import Any

import numpy as np

from ..replay.parameters import NATURAL, Number
from ..stats.arrays import Floats
from ..stats.beliefs import MOST_BELIEFS, reading_risk, search_size
from .model import ObservationModel, distributions

DEPTH = Number(0, 100, whole=True)
MARGIN = 1e-12
"""Reading must beat declaring by more than this, so a tie never pays for a report."""


@dataclasses.dataclass(eq=False)
class Planner:
    """The decision problem. A subclass writes ``reads``.

    A report costs ``cost``, and a plan looks at most ``depth`` reports ahead. ``loss[d, h]`` is the loss of declaring
    verdict ``d`` when ``h`` is true; the default is 1 for any error.
    """

    model: ObservationModel
    cost: float = 0.05
    depth: int = 3
    loss: Any = None

    def __post_init__(self) -> None:
        if not isinstance(self.model, ObservationModel):
            raise ValueError(f'model must be an ObservationModel, not {type(self.model).__name__}.')
        self.cost, self.depth = Number(0).check('cost', self.cost), DEPTH.check('depth', self.depth)
        count = len(self.model.verdicts)
        self.loss = 1 - np.eye(count) if self.loss is None else np.array(self.loss, dtype=float)
        if self.loss.shape != (count, count) or not np.isfinite(self.loss).all():
            raise ValueError(f'loss must be {count} rows (declared verdict) of {count} numbers (true verdict).')

    def reads(self, belief: Floats, remaining: int) -> bool:
        """Whether to pay for the next of ``remaining`` reports."""
        raise NotImplementedError(f'{type(self).__name__} must define reads(self, belief, remaining).')

    def verdict(self, belief: Any) -> str:
        """The verdict of least expected loss; the first, if several tie."""
        return self.model.verdicts[int((self.loss @ self.checked(belief)).argmin())]

    def declaring_risk(self, belief: Any) -> float:
        """The expected loss of that verdict."""
        return float((self.loss @ self.checked(belief)).min())

    def horizon(self, remaining: int) -> int:
        """How many reports a plan may count on."""
        return min(self.depth, NATURAL.check('remaining', remaining))

    def checked(self, belief: Any) -> Floats:
        """``belief`` as one probability a verdict."""
        return distributions(belief, self.model.prior.shape, 'belief')


class ExactPlanner(Planner):
    """Reads only if the best plan of at most ``depth`` reports beats declaring now. Experimental."""

    def __post_init__(self) -> None:
        super().__post_init__()
        size = search_size(len(self.model.reports), self.depth)
        if size > MOST_BELIEFS:
            raise ValueError(
                f'depth={self.depth} means searching {size:,} beliefs for each decision, and the limit is '
                f'{MOST_BELIEFS:,}. Lower depth, or merge some kinds of report.'
            )

    def reading_risk(self, belief: Any, remaining: int) -> float:
        """The expected loss plus cost of reading on and then acting at best; infinite if nothing can be read."""
        horizon = self.horizon(remaining)
        return reading_risk(self.checked(belief), self.model.likelihood, self.loss, self.cost, horizon)

    def reads(self, belief: Floats, remaining: int) -> bool:
        return self.reading_risk(belief, remaining) < self.declaring_risk(belief) - MARGIN


class ReadAll(Planner):
    """The baseline that reads a ranking to its end, whatever the cost. Cut the ranking to read a fixed number."""

    def reads(self, belief: Floats, remaining: int) -> bool:
        return remaining > 0
