"""Continuous active learning, and the forms of it that sampling and capture-recapture rules need."""

import dataclasses
import itertools
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar

import numpy as np

from ..extras import require
from ..replay.parameters import COUNT, Constraint, Count, OrNone
from ..replay.schedules import growing_batches
from ..stats.arrays import Floats
from .learner import Learner, best, logistic_regression
from .mixed import MixedReview
from .simulation import Records, ReviewState, Simulator

MOST_CELLS = 1 << 28
"""The most documents times rounds that a record may hold: 1 GiB."""


class Classifiers(Constraint):
    """A scikit-learn classifier that can rank, or with ``several`` a list of them."""

    def __init__(self, several: bool = False):
        self.several = several

    def check(self, name: str, value: Any) -> Any:
        if self.several and not (isinstance(value, list | tuple) and value):
            raise ValueError(f'{name} must be a list of scikit-learn classifiers, not {value!r}.')
        for one in value if self.several else [value]:
            if isinstance(one, type) or not (hasattr(one, 'predict_proba') or hasattr(one, 'decision_function')):
                raise ValueError(
                    f'{name} takes scikit-learn classifiers with predict_proba or decision_function, '
                    f'such as LogisticRegression(), not {one!r}.'
                )
        return value


class Rounds:
    """What every form shares: batch sizes, the main model, and its scores after each round."""

    def __init__(self, simulator: 'CAL', review: ReviewState):
        self.learner = Learner(review)
        self.sizes = simulator.batch_sizes(review.size)
        self._review = review
        self._estimator = logistic_regression() if simulator.estimator is None else simulator.estimator
        self._keep = simulator.keep_scores and hasattr(self._estimator, 'predict_proba')
        self._kept: list[Floats] = []

    def __iter__(self) -> Iterator[Floats]:
        """The scores by which each round chooses. The model is refitted once the caller has added that round."""
        scores = self.learner.scores(self._estimator, self._review.known)
        while not self._review.finished:
            yield scores
            scores = self.learner.scores(self._estimator, self._review.known)
            if self._keep:
                self._kept.append(scores.astype(np.float32))

    def records(self) -> Records:
        """``round_scores``, if the model gave probabilities."""
        return {'round_scores': np.column_stack(self._kept)} if self._keep else {}


class CAL(Simulator):
    """Reads the best unread documents, refits, and repeats. Batches grow by a tenth from 1, unless given a size.

    Entry ``k`` of ``round_scores`` is a document's probability under the model fitted once round ``k`` was read.
    """

    estimator: Annotated[Any, OrNone(Classifiers())] = None
    batch_size: Annotated[int | None, OrNone(COUNT)] = None
    keep_scores: bool = True

    other_records: ClassVar[bool] = False
    """Whether something besides the scores is recorded for each round."""

    def run(self, review: ReviewState) -> Records:
        rounds = Rounds(self, review)
        for scores in rounds:
            batch = best(scores, review.ranked, next(rounds.sizes))
            review.add_round(batch)
            review.read(batch)
        return rounds.records()

    def batch_sizes(self, size: int) -> Iterator[int]:
        """The size of each batch. Growing batches double once they pass the pool's size, as only draws can."""
        if self.batch_size is None:
            sizes = growing_batches(size).tolist()
            return itertools.chain(sizes, (sizes[-1] << doubling for doubling in itertools.count(1)))
        if (self.keep_scores or self.other_records) and size * size > MOST_CELLS * self.batch_size:
            raise ValueError(
                f'With batch_size={self.batch_size}, the records of {size} documents for every round would pass 1 GiB. '
                f'Use a batch_size of {size * size // MOST_CELLS + 1} or more'
                + ('.' if self.other_records else ', or keep_scores=False.')
            )
        return itertools.repeat(self.batch_size)


class AutoStopCAL(CAL):
    """Draws each batch with replacement from the whole pool, with a chance proportional to ``log((N + 1) / rank)``.

    A round draws batches until one holds a new document. For each round, ``sampling_probability`` is a document's
    chance in one draw, and ``round_draws`` is how often it was drawn. Draws reach the whole pool only if batches grow.
    """

    batch_size: None = dataclasses.field(default=None, init=False, repr=False)

    def run(self, review: ReviewState) -> Records:
        rounds = Rounds(self, review)
        prior = np.log((review.size + 1) / np.arange(1, review.size + 1))
        chances, draws = [], []
        for scores in rounds:
            chance = (prior / prior.sum())[np.argsort(-scores, kind='stable').argsort()]
            drawn = np.zeros(review.size, dtype=np.int64)
            while not drawn[~review.ranked].any():
                drawn += review.rng.multinomial(next(rounds.sizes), chance)
            new = ((drawn > 0) & ~review.ranked).nonzero()[0]
            new = new[(review.rng.exponential(size=len(new)) / drawn[new]).argsort()]  # the order of first draws
            review.add_round(new)
            review.read(new)
            chances.append(chance.astype(np.float32))
            draws.append(drawn.astype(np.int32))
        records = {'sampling_probability': np.column_stack(chances), 'round_draws': np.column_stack(draws)}
        return rounds.records() | records


class StratifiedCAL(CAL):
    """S-CAL: each round ranks a stratum of the best documents, and reads at most ``sample_size`` of them at random.

    ``in_sample`` marks the documents read, and ``inclusion_probability`` is their share of the stratum.
    """

    sample_size: Count = 30

    def run(self, review: ReviewState) -> Records:
        rounds = Rounds(self, review)
        inclusion = np.empty(review.size)
        for scores in rounds:
            stratum = best(scores, review.ranked, next(rounds.sizes))
            sample = review.rng.choice(stratum, min(self.sample_size, len(stratum)), replace=False)
            inclusion[stratum] = len(sample) / len(stratum)
            review.add_round(stratum)
            review.read(sample)
        return rounds.records() | {'inclusion_probability': inclusion, 'in_sample': review.known}


class CommitteeCAL(CAL):
    """Each member picks a batch and learns from its own picks alone; one more member picks at random.

    A document is read once, whoever picks it, and a round lasts until someone picks a new one. For each round,
    ``capture_count`` is how many members have picked a document so far. ``estimator`` only gives ``round_scores``.
    """

    members: Annotated[Any, OrNone(Classifiers(several=True))] = None

    other_records = True

    def run(self, review: ReviewState) -> Records:
        rounds = Rounds(self, review)
        members = self.members or default_members()
        picked = np.zeros((len(members) + 1, review.size), dtype=bool)
        counts = []
        for _ in rounds:
            scores = [rounds.learner.scores(member, own) for member, own in zip(members, picked, strict=False)]
            scores.append(review.rng.random(review.size))
            while not (new := (picked.any(axis=0) & ~review.ranked).nonzero()[0]).size:
                size = next(rounds.sizes)
                for own_scores, own in zip(scores, picked, strict=True):
                    own[best(own_scores, own, size)] = True
            review.add_round(review.rng.permutation(new))
            review.read(new)
            counts.append(picked.sum(axis=0, dtype=np.int16))
        return rounds.records() | {'capture_count': np.column_stack(counts), 'committee_size': len(picked)}


def default_members() -> list[Any]:
    """Four quick classifiers that rank differently."""
    bayes, linear = require('sklearn.naive_bayes', 'learn'), require('sklearn.linear_model', 'learn')
    perceptron = linear.SGDClassifier(loss='perceptron', max_iter=5, tol=None)
    hinge = linear.SGDClassifier(max_iter=5, tol=None)
    return [logistic_regression(), bayes.MultinomialNB(), hinge, perceptron]


SIMULATORS: dict[str, type[Simulator]] = {
    'cal': CAL,
    'cal-autostop': AutoStopCAL,
    'cal-scal': StratifiedCAL,
    'cal-committee': CommitteeCAL,
    'mixed': MixedReview,
}
"""The names that ``evaluate`` accepts as rankers."""
