"""The base class of rules that learn from finished reviews."""

from __future__ import annotations

from typing import Any, ClassVar

import pandas as pd
import pyterrier as pt
from typing_extensions import Self

from ..pools.qrels import Qrels, label
from ..pools.rankings import require_whole
from .priors import evidence
from .rule import StoppingRule, Trajectories
from .topic import Topic


class FittedRule(StoppingRule, pt.Estimator):
    """A rule that must be fitted on finished reviews first. ``evaluate`` cross-validates it.

    A subclass writes ``learn``, and reads its result as ``self.model``.

    Attributes
    ----------
    folds : int or None
        How many folds ``evaluate`` cross-validates over; ``None`` leaves out one topic at a time.
    fit_survives : tuple of str
        The parameters that can be changed without discarding the fit.

    Examples
    --------
    >>> class UsualShare(tar.FittedRule):
    ...     def learn(self, topics):
    ...         return max(topic.hits.max(initial=0) / len(topic) for topic in topics)
    ...     def judge(self, seen, target):
    ...         return {'fired': seen.n >= self.model * seen.pool.size}
    >>> UsualShare().fit(tar.testing.example_reviews()).fitted
    True
    """

    folds: ClassVar[int | None] = 5
    fit_survives: ClassVar[tuple[str, ...]] = ()

    def learn(self, topics: list[Topic]) -> Any:
        """Learn from finished reviews.

        Parameters
        ----------
        topics : list of Topic
            The reviews, each with every document of its collection.

        Returns
        -------
        object
            What the rule keeps as ``self.model``.
        """
        raise NotImplementedError(f'{type(self).__name__} must define learn(self, topics).')

    def fit(
        self,
        topics_or_res_tr: Trajectories,
        qrels_tr: pd.DataFrame | None = None,
        topics_or_res_va: pd.DataFrame | None = None,
        qrels_va: pd.DataFrame | None = None,
    ) -> Self:
        """Fit the rule. The arguments have PyTerrier's names, so that a pipeline's ``fit`` reaches it.

        Parameters
        ----------
        topics_or_res_tr : DataFrame or list of Topic
            Complete rankings of finished reviews.
        qrels_tr : DataFrame, optional
            The labels, for rankings that have none.
        topics_or_res_va : DataFrame, optional
            Not read.
        qrels_va : DataFrame, optional
            Not read.

        Returns
        -------
        same class
            The rule itself.
        """
        rankings = topics_or_res_tr
        if qrels_tr is not None and isinstance(rankings, pd.DataFrame) and 'label' not in rankings:
            rankings = label(rankings, Qrels.from_frame(qrels_tr).judgements)
        topics, reason = self.topics(rankings), f'{type(self).__name__} is fitted on finished reviews'
        for topic in topics:
            require_whole(topic.qid, len(topic), topic.collection_size, reason)
        self.model_ = self.learn([evidence(topic) for topic in topics])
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
        self.__dict__.update(kept)
