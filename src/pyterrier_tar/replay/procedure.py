"""The methods that a rule's author writes, and the engine calls."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar, cast

from ..stats.arrays import Floats, Ints
from .facts import Declaration
from .sample import Sample
from .schedules import grid
from .topic import Topic
from .views import Pool, Seen

Judgement = Mapping[str, Any]

ARRAY_BLOCK = 8192
"""The ``block`` of a rule whose judgement is cheap array arithmetic."""


class Procedure(Declaration):
    """The part of a rule that decides: when it looks, what it samples, and its one judgement."""

    block: ClassVar[int] = 1
    """The most checkpoints in one call of ``judge``. At 1, later labels are out of reach. Above it, each entry must
    depend on its own prefix alone, which ``check_rule`` tests."""

    monotone: ClassVar[bool] = False
    """Whether more irrelevant documents, or an earlier ``look``, can never withdraw a firing. The engine then judges a
    dry stretch at its end, and looks inside only if that fires."""

    look_every = cast(int | None, None)
    """How many documents lie between looks, if ``every`` has set that."""

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        """Say whether to stop at each of a block of checkpoints.

        Parameters
        ----------
        seen : Seen
            The review so far.
        target : array
            The recall targets as a column vector, so that one pass serves them all. Use it in place of
            ``self.target_recall``.

        Returns
        -------
        dict
            ``fired``, and any columns for the traces. Each must broadcast to targets by checkpoints.
        """
        raise NotImplementedError(f'{type(self).__name__} must define judge(self, seen, target).')

    def checkpoints(self, pool: Pool) -> Ints:
        """Say when to judge. The default is after ``initial_documents``, and then every ``batch_size``.

        For a copy made by ``every``, the default is its looks from ``initial_documents`` on.

        Parameters
        ----------
        pool : Pool
            The topic, without its labels.

        Returns
        -------
        array of int
            The numbers of documents reviewed, in rising order.
        """
        first = getattr(self, 'initial_documents', 1)
        if self.look_every is None:
            return grid(pool.length, first, getattr(self, 'batch_size', 1))
        return grid(pool.length, first + (1 - first) % self.look_every, self.look_every)

    def sample(self, topic: Topic, target: float) -> Sample | None:
        """Screen documents apart from the ranking. The default is to screen none.

        Parameters
        ----------
        topic : Topic
            The topic, with all its labels. Every label that matters to the result must be in the sample.
        target : float
            The recall target.

        Returns
        -------
        Sample or None
            The documents screened, which are charged as review cost.
        """
        return None

    def unfired_stop(self, pool: Pool, schedule: Ints) -> int:
        """Say where the review ends if no checkpoint fires. The default is the end of the ranking.

        Parameters
        ----------
        pool : Pool
            The topic, without its labels.
        schedule : array of int
            The checkpoints that lie within the ranking.

        Returns
        -------
        int
            The number of documents reviewed.
        """
        return pool.length
