"""A stop whose threshold is calibrated on finished reviews, by split conformal prediction."""

import functools
import json
import numbers
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from typing_extensions import Self

from ...replay.facts import Facts
from ...replay.fitted import FittedRule
from ...replay.parameters import TARGET, Constraint, Count, Number, OrNone, Probability, Size, Target
from ...replay.rule import Judgement
from ...replay.topic import Topic
from ...replay.views import Pool, Seen, collection_size
from ...stats.arrays import Bools, Floats, Ints
from ...stats.conformal import shortfall_risk, threshold_rank, yield_score
from ...stats.exact import NOISE, ceil

Score = Callable[[Bools, int, float], float]

FORMAT = {'format': 'pyterrier_tar.Calibrated', 'version': 1}
SAVED = ('target_recall', 'confidence', 'looks')
POSITION = Number(1, 10**7, whole=True)
"""A size or position in a saved file. The limit keeps a damaged one from exhausting memory."""


class ScoreFunction(Constraint):
    """Anything that can be called."""

    def check(self, name: str, value: Any) -> Any:
        if not callable(value):
            raise ValueError(f'{name} must be a function of (labels, collection_size, target), not {value!r}.')
        return value

    def refused(self) -> list[Any]:
        return ['cmh']


class Finished(NamedTuple):
    """All that calibration needs of a finished review."""

    size: int
    hits: tuple[int, ...]


class Calibrated(FittedRule):
    """Stops once a score passes nearly every score at which stopping would have failed in past reviews.

    ``score(labels, collection_size, target)`` gets the labels reviewed so far, and returns a number that rises with
    safety, or NaN for no opinion. If it is learned, train it on topics apart from those passed to ``fit``. The rule is
    asked at ``looks`` evenly spaced shares of the collection. One fit serves every target.
    """

    target_recall: Target
    confidence: Probability = 0.95
    score: Annotated[Score | None, OrNone(ScoreFunction())] = None
    looks: Count = 100
    collection_size: Size = None

    folds = None
    block = 50
    facts = Facts(
        'learned',
        'calibrated',
        'the score is above the threshold calibrated on past reviews',
        'w_t = highest score of calibration topic t while below target; '
        'threshold = the ceil((T + 1) confidence)-th smallest of w_1, ..., w_T; score > threshold',
        'This package, after split conformal prediction',
        assumption='The new topic and its ranker are exchangeable with the calibration topics and theirs.',
        statistic=('calibrated_score', 'calibrated_threshold'),
    )

    def learn(self, topics: list[Topic]) -> dict[str, Finished]:
        reviews = {topic.qid: Finished(len(topic), tuple(topic.hits.tolist())) for topic in topics}
        if len(reviews) < len(topics):
            raise ValueError('A topic appears twice among the calibration topics. Keep one ranking of each.')
        for topic in topics:
            if (size := collection_size(self, topic) or 0) > len(topic):
                raise ValueError(
                    f'Calibrated is fitted on finished reviews, but topic {topic.qid!r} ranks only {len(topic)} of its '
                    f'{size} documents. Complete its ranking, or give collection_size for each topic.'
                )
        return self._accept(reviews)

    @property
    def shortfall_risk(self) -> float:
        """At most the chance that this many calibration topics gave a threshold whose own coverage is too low."""
        return shortfall_risk(len(self.model), self.confidence)

    def threshold(self, target: float | None = None) -> float:
        """The score to pass, for the rule's own target or another."""
        reviews = self.model.values()
        target = self.target_recall if target is None else TARGET.check('target', target)
        if target not in self._thresholds:
            worst = _cached_worst if self.score is None else _worst
            scores = sorted(worst(self.score, review, self.looks, target) for review in reviews)
            self._thresholds[target] = scores[threshold_rank(len(scores), self.confidence) - 1]
        return self._thresholds[target]

    def checkpoints(self, pool: Pool) -> Ints:
        if pool.qid in self.model:
            raise ValueError(
                f'Calibrated was fitted on topic {pool.qid!r}, so it promises nothing there, under any ranker. Fit it '
                'on the other topics, as tar.evaluate does; if this is a different review, give it its own qid.'
            )
        return _schedule(pool.size, self.looks)

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        targets = target.ravel().tolist()
        scores = np.array([_scores(self.score, seen.hits, seen.n, seen.pool.size, one) for one in targets])
        thresholds = np.array([[self.threshold(one)] for one in targets])
        return {
            'calibrated_score': scores,
            'calibrated_threshold': thresholds,
            'calibration_topics': len(self.model),
            'shortfall_risk': self.shortfall_risk,
            'fired': (scores > thresholds) & ~np.isclose(scores, thresholds, NOISE, 0),  # a tie must not fire
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the settings, and each calibration topic's size and relevant positions, as JSON."""
        topics = {qid: review._asdict() for qid, review in self.model.items()}
        settings = {name: getattr(self, name) for name in SAVED}
        saved = FORMAT | settings | {'own_score': self.score is not None, 'topics': topics}
        Path(path).write_text(json.dumps(saved), encoding='utf-8')

    @classmethod
    def load(cls, path: str | os.PathLike[str], score: Score | None = None, collection_size: Size = None) -> Self:
        """Read what ``save`` wrote. The threshold is derived afresh, so it always matches the ``score`` in use."""
        try:
            saved = json.loads(Path(path).read_bytes())
            if {key: saved[key] for key in FORMAT} != FORMAT:
                raise ValueError(f'it is version {saved["version"]} of {saved["format"]}')
            settings, own_score = {name: saved[name] for name in SAVED}, saved['own_score']
            reviews = {qid: _finished(**review) for qid, review in saved['topics'].items()}
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise ValueError(
                f'{path} is not a file that Calibrated.save writes ({error}). Fit and save again.'
            ) from None
        if own_score and score is None:
            raise ValueError(f'{path} was saved with a score of your own. Pass that function as score.')
        rule = cls(score=score, collection_size=collection_size, **settings)
        rule.model_ = rule._accept(reviews)
        return rule

    def _accept(self, reviews: dict[str, Finished]) -> dict[str, Finished]:
        """Refuse too few reviews, and forget the thresholds of any earlier fit."""
        if threshold_rank(len(reviews), self.confidence) > len(reviews):
            fewest = max(ceil(self.confidence / (1 - self.confidence)), 1)
            raise ValueError(
                f'Calibrated needs at least {fewest} finished topics for confidence {self.confidence:g}, but got '
                f'{len(reviews)}. Give more topics or lower confidence; AnytimeRecall and FiniteTarget need none.'
            )
        self._thresholds: dict[float, float] = {}
        return reviews


def _finished(size: Any, hits: Any) -> Finished:
    review = Finished(POSITION.check('size', size), tuple(sorted({POSITION.check('hits', hit) for hit in hits})))
    if max(review.hits, default=0) > review.size:
        raise ValueError('a relevant position lies beyond its topic')
    return review


def _schedule(size: int, looks: int) -> Ints:
    looks = min(looks, size)
    return -(-size * np.arange(1, looks + 1, dtype=np.int64) // looks)


def _scores(score: Score | None, hits: Ints, n: Ints, size: int, target: float) -> Floats:
    if score is None:
        return yield_score(hits, n, size, target)
    labels = np.zeros(size, dtype=bool)
    labels[hits - 1] = True
    values = [score(labels[:depth].copy(), size, target) for depth in n.tolist()]
    for value in values:
        if not isinstance(value, numbers.Real):
            raise ValueError(f'score must return one number, not {type(value).__name__}.')
    return np.array(values, dtype=float)


def _worst(score: Score | None, review: Finished, looks: int, target: float) -> float:
    """The highest score at a checkpoint where recall was below target; minus infinity if there is none."""
    hits, n = np.array(review.hits, dtype=np.int64), _schedule(review.size, looks)
    failing = n[hits.searchsorted(n, 'right') < ceil(target * len(hits))]
    blocks = [failing[start : start + Calibrated.block] for start in range(0, len(failing), Calibrated.block)]
    scores = [_scores(score, hits, block, review.size, target) for block in blocks]
    return float(np.fmax.reduce(np.concatenate([[-np.inf], *scores])))


_cached_worst = functools.lru_cache(maxsize=1 << 14)(_worst)  # leaving one topic out asks for each many times
