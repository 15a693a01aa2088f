"""The base class of rules that read a screened sample."""

from functools import cached_property
from typing import Any, ClassVar

import pandas as pd

from ...pools.columns import text_id, text_ids
from ...replay.rule import ARRAYS, StoppingRule
from ...replay.sample import Sample
from ...replay.topic import Topic
from .controls import NOTHING, Screened, read_controls, screened_sample


class ControlRule(StoppingRule):
    """A rule whose first argument is a screened sample, or ``None`` for it to ``draw`` one by its ``seed``.

    Each target gets a sample of its own, so ``judge`` sees one target at a time.
    """

    block = ARRAYS
    frame_parameter: ClassVar[str] = 'control'
    uniform_only: ClassVar[bool] = True

    def draw(self, topic: Topic, target: float) -> Sample:
        """The sample to screen when the user gave none."""
        raise NotImplementedError(f'{type(self).__name__} must define draw(self, topic, target).')

    def __post_init__(self) -> None:
        if not self.draws:
            self.control_cost()  # reads the frame, so that a bad one is refused at once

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
        return self.draw(topic, target) if self.draws else screened_sample(self, topic, self._controls)

    def control_cost(self, qid: Any = None) -> int:
        """How many controls were screened, for one topic or for all."""
        return sum(len(own.labels) for own in (self._controls.values() if qid is None else [self._screened(qid)]))

    def control_overlap(self, qid: Any, ranked: pd.DataFrame, stop: int) -> int:
        """How many of a topic's controls are in the first ``stop`` rows of its ranking, given in review order."""
        return len(set(self._screened(qid).docnos) & set(text_ids(ranked['docno'], 'docno')[:stop]))

    def _screened(self, qid: Any) -> Screened:
        return self._controls.get(text_id(qid, 'qid'), NOTHING)

    @cached_property
    def _controls(self) -> dict[str, Screened]:
        if self.draws:
            raise ValueError(f'{self!r} draws its controls while it replays; stop_report(trajectory) gives their cost.')
        return read_controls(getattr(self, self.frame_parameter), self.frame_parameter, self.uniform_only)
