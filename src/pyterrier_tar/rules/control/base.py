"""The base class of rules that read a screened sample."""

from functools import cached_property
from typing import Any, ClassVar

import pandas as pd

from ...pools.columns import text_id, text_ids
from ...replay import ARRAY_BLOCK, Array, Sample, StoppingRule, Topic
from .controls import NO_CONTROLS, ControlSet, read_controls, screened_sample


class ControlRule(StoppingRule):
    """A rule whose first argument is a screened sample, or ``None`` for it to draw one by its ``seed``.

    Each target gets a sample of its own, so ``judge`` sees one target at a time.

    Parameters
    ----------
    control : DataFrame or None
        The screened sample, with ``qid``, ``docno`` and ``label``, as drawn by ``sample_control``. Every topic needs
        rows. With ``None``, the rule draws its own from a complete ranking. Either way every control is charged.
    """

    block = ARRAY_BLOCK
    frame_parameter: ClassVar[str] = 'control'
    uniform_only: ClassVar[bool] = True

    def _draw(self, topic: Topic, target: float) -> Sample:
        """The sample to screen when the user gave none."""
        raise NotImplementedError(f'{type(self).__name__} must define _draw(self, topic, target).')

    def __post_init__(self) -> None:
        if not self.draws:
            self.control_cost()  # This reads the frame, so that a bad one is refused at once.

    @classmethod
    def template(cls, target: float) -> StoppingRule:
        settings: dict[str, Any] = {cls.frame_parameter: None, 'target_recall': target}
        return cls(**settings)

    @property
    def draws(self) -> bool:
        """Whether the rule draws its own sample."""
        return getattr(self, self.frame_parameter) is None

    def parameters(self) -> dict[str, Any]:
        """The constructor's arguments, less the seed if nothing is drawn: one sample is not a repeated experiment."""
        return {name: value for name, value in super().parameters().items() if self.draws or name != 'seed'}

    def sample(self, topic: Topic, target: float) -> Sample:
        if self.draws:
            return self._draw(topic, target)
        if topic.qid not in self._controls:
            raise ValueError(
                f'The {self.frame_parameter} frame has no row for topic {topic.qid!r}; its qids start '
                f'{list(self._controls)[:3]}. Use the same qid in both, or leave the topic out.'
            )
        return screened_sample(self, topic, self._controls)

    def screened_controls(self) -> list[pd.DataFrame]:
        return [] if self.draws else [getattr(self, self.frame_parameter)]

    def control_cost(self, qid: str | int | None = None) -> int:
        """How many controls were screened.

        Parameters
        ----------
        qid : str, optional
            The topic to count. By default, all are counted.

        Returns
        -------
        int
            The number of rows in the screened sample.
        """
        topics = self._controls if qid is None else [qid]
        return sum(len(self._control_docnos(topic)) for topic in topics)

    def control_overlap(self, qid: str | int, ranked: pd.DataFrame, stop: int) -> int:
        """How many of a topic's controls a review of its ranking reads anyway.

        Parameters
        ----------
        qid : str
            The topic.
        ranked : DataFrame
            Its ranking, with ``docno``, in review order.
        stop : int
            The number of rows reviewed.

        Returns
        -------
        int
            The number of controls in those rows.
        """
        return len(set(self._control_docnos(qid)) & set(text_ids(ranked['docno'], 'docno')[:stop]))

    def _control_docnos(self, qid: str | int) -> Array:
        return self._controls.get(text_id(qid, 'qid'), NO_CONTROLS).docnos

    @cached_property
    def _controls(self) -> dict[str, ControlSet]:
        if self.draws:
            raise ValueError(f'{self!r} draws its controls while it replays; stop_report(trajectory) gives their cost.')
        return read_controls(getattr(self, self.frame_parameter), self.frame_parameter, self.uniform_only)
