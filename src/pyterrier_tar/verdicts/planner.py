"""Choosing between reading one more abstract and declaring a verdict."""

from __future__ import annotations

import dataclasses
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..replay.parameters import NATURAL, Instance, Number
from ..stats.arrays import Floats
from ..stats.beliefs import reading_risk
from .observation_model import ObservationModel, distributions

DEPTH = Number(0, 100, whole=True)
MAX_BELIEFS = 200_000
"""The largest search that the exact planner will make for one decision."""
MIN_GAIN = 1e-12
"""Reading must beat declaring by more than this, so a tie never pays for a report."""


@dataclasses.dataclass(eq=False)
class Planner:
    """The choice between paying for a report and declaring a verdict. A subclass writes ``reads``.

    Parameters
    ----------
    model : ObservationModel
        How reports depend on the true verdict.
    cost : float
        The cost of one report, in the units of ``loss``.
    depth : int
        The most reports that a plan looks ahead. The planner plans afresh after each.
    loss : array, optional
        ``loss[d][h]`` is the loss of declaring verdict ``d`` when ``h`` is true. The default is 1 for any error.
    """

    model: ObservationModel = dataclasses.field(repr=False)
    cost: float = 0.05
    depth: int = 3
    loss: Any = dataclasses.field(default=None, repr=False)

    def __post_init__(self) -> None:
        Instance(ObservationModel, 'an ObservationModel').check('model', self.model)
        self.cost, self.depth = Number(0).check('cost', self.cost), DEPTH.check('depth', self.depth)
        count = len(self.model.verdicts)
        self.loss = 1 - np.eye(count) if self.loss is None else np.array(self.loss, dtype=float)
        if self.loss.shape != (count, count) or not np.isfinite(self.loss).all():
            raise ValueError(f'loss must be {count} rows (declared verdict) of {count} numbers (true verdict).')

    def reads(self, belief: Floats, remaining: int) -> bool:
        """Whether to pay for the next report.

        Parameters
        ----------
        belief : array
            The chance of each verdict.
        remaining : int
            The number of reports left in the ranking.
        """
        raise NotImplementedError(f'{type(self).__name__} must define reads(self, belief, remaining).')

    def verdict(self, belief: ArrayLike) -> str:
        """The verdict of least expected loss; the first, if several tie.

        Parameters
        ----------
        belief : array
            The chance of each verdict.
        """
        return self.model.verdicts[int((self.loss @ self.checked(belief)).argmin())]

    def declaring_risk(self, belief: ArrayLike) -> float:
        """The expected loss of declaring the best verdict now.

        Parameters
        ----------
        belief : array
            The chance of each verdict.
        """
        return float((self.loss @ self.checked(belief)).min())

    def horizon(self, remaining: int) -> int:
        """How many reports a plan may count on.

        Parameters
        ----------
        remaining : int
            The number of reports left in the ranking.
        """
        return min(self.depth, NATURAL.check('remaining', remaining))

    def checked(self, belief: ArrayLike) -> Floats:
        """A belief as an array, refused unless it holds one probability for each verdict.

        Parameters
        ----------
        belief : array
            The chance of each verdict.
        """
        return distributions(belief, self.model.prior.shape, 'belief')


class ExactPlanner(Planner):
    """Reads only if the best plan of at most ``depth`` reports beats declaring now. Experimental.

    A search of more than 200,000 beliefs for each decision is refused.

    Parameters
    ----------
    model : ObservationModel
        How reports depend on the true verdict.
    cost : float
        The cost of one report, in the units of ``loss``.
    depth : int
        The most reports that a plan looks ahead. The planner plans afresh after each.
    loss : array, optional
        ``loss[d][h]`` is the loss of declaring verdict ``d`` when ``h`` is true. The default is 1 for any error.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        size = math.comb(self.depth + len(self.model.reports), self.depth)  # Each count of the reports is one belief.
        if size > MAX_BELIEFS:
            raise ValueError(
                f'depth={self.depth} means searching {size:,} beliefs for each decision, and the limit is '
                f'{MAX_BELIEFS:,}. Lower depth, or merge some kinds of report.'
            )

    def reading_risk(self, belief: ArrayLike, remaining: int) -> float:
        """The expected loss plus cost of reading on and then acting at best; infinite if nothing can be read.

        Parameters
        ----------
        belief : array
            The chance of each verdict.
        remaining : int
            The number of reports left in the ranking.
        """
        horizon = self.horizon(remaining)
        return reading_risk(self.checked(belief), self.model.likelihood, self.loss, self.cost, horizon)

    def reads(self, belief: Floats, remaining: int) -> bool:
        return self.reading_risk(belief, remaining) < self.declaring_risk(belief) - MIN_GAIN


class ReadAll(Planner):
    """The baseline that reads a ranking to its end, whatever the cost. Cut the ranking to read a fixed number.

    Parameters
    ----------
    model : ObservationModel
        How reports depend on the true verdict.
    cost : float
        The cost of one report, in the units of ``loss``.
    depth : int
        The most reports that a plan looks ahead. The planner plans afresh after each.
    loss : array, optional
        ``loss[d][h]`` is the loss of declaring verdict ``d`` when ``h`` is true. The default is 1 for any error.
    """

    def reads(self, belief: Floats, remaining: int) -> bool:
        return remaining > 0
