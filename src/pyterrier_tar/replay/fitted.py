"""The base class of rules that learn from finished reviews."""

from typing import Any, ClassVar

import pyterrier as pt
from typing_extensions import Self

from .rule import StoppingRule, Trajectories
from .topic import Topic


class FittedRule(StoppingRule, pt.Estimator):
    """A rule that must be fitted first. A subclass writes ``learn`` and reads its result as ``self.model``."""

    folds: ClassVar[int | None] = 5
    """How many folds ``evaluate`` cross-validates over; ``None`` leaves out one topic at a time."""

    fit_survives: ClassVar[tuple[str, ...]] = ()
    """The parameters that can be changed without discarding the fit."""

    def learn(self, topics: list[Topic]) -> Any:
        """Return what the rule keeps from finished reviews."""
        raise NotImplementedError(f'{type(self).__name__} must define learn(self, topics).')

    def fit(
        self, topics_or_res_tr: Trajectories, qrels_tr: Any = None, topics_or_res_va: Any = None, qrels_va: Any = None
    ) -> Self:
        """Fit on complete rankings, labelled from ``qrels_tr`` if they have no labels. No validation set is read."""
        if qrels_tr is not None and 'label' not in getattr(topics_or_res_tr, 'columns', ['label']):
            topics_or_res_tr = pt.tar.Label(qrels_tr)(topics_or_res_tr)
        topics = self.topics(topics_or_res_tr)
        for topic in topics:
            if len(topic) < (topic.collection_size or 0):
                raise ValueError(
                    f'{type(self).__name__} is fitted on finished reviews, but topic {topic.qid!r} ranks only '
                    f'{len(topic)} of its {topic.collection_size} documents. Put tar.Complete(dataset) before it.'
                )
        self.model_ = self.learn(topics)
        return self

    @property
    def fitted(self) -> bool:
        """Whether the rule holds a fit for its present parameters."""
        return 'model_' in vars(self)

    @property
    def model(self) -> Any:
        """What ``learn`` returned."""
        if not self.fitted:
            raise ValueError(
                f'{type(self).__name__} is not fitted. Call fit(trajectories) with finished reviews of other topics; '
                'changing a parameter discards the fit.'
            )
        return self.model_

    def __setattr__(self, name: str, value: Any) -> None:
        kept = {'model_': self.model_} if name in self.fit_survives and self.fitted else {}
        super().__setattr__(name, value)
        vars(self).update(kept)
