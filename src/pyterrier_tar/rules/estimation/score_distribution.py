"""Cutting a scored ranking at a quantile of a Gaussian fitted to the scores of relevant documents."""

from dataclasses import KW_ONLY
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ...replay.facts import Facts, Input
from ...replay.fitted import FittedRule
from ...replay.parameters import Natural, Target
from ...replay.rule import ARRAYS, Judgement
from ...replay.sample import Sample, keyed_rng
from ...replay.topic import Topic
from ...replay.views import Pool, Seen
from ...stats.arrays import Floats, Ints
from ...stats.controls import triangular_draws
from ...stats.exact import NOISE
from ..control.base import ControlRule
from ..control.controls import Fraction, random_order, require_complete, sample_at, sample_of, sample_size
from ..sources import Source
from .fixed_scores import IMPUTED, fixed_scores

LI_KANOULAS = Source(
    source='Li and Kanoulas (2020), after Hollmann and Eickhoff (2017)', url='https://doi.org/10.1145/3411755'
)
INPUTS = (Input('score', 'Use a ranker that scores the whole pool, such as BM25.', ahead=True), IMPUTED)
STOPS_WHEN = "the next document's score is below the cutoff"
EQUATION = 'x = (score - mean) / sd over the pool; x_(n+1) < relevant_mean + relevant_sd * NormalQuantile(1 - target)'
STATISTIC = ('next_score', 'score_cutoff')


class Gaussian(NamedTuple):
    """A fit to standardised scores. ``sd`` is NaN unless two of them differ."""

    mean: float
    sd: float
    effective_size: float


class SDTraining(FittedRule):
    """Learns where relevant documents score from finished reviews by the same ranker, and screens no sample."""

    target_recall: Target

    block = ARRAYS
    inputs = INPUTS
    facts = Facts(
        'estimation',
        'estimator',
        STOPS_WHEN,
        EQUATION,
        assumption='Standardised scores of relevant documents follow one Gaussian across topics.',
        statistic=STATISTIC,
        **LI_KANOULAS,
    )

    def learn(self, topics: list[Topic]) -> tuple[Gaussian, frozenset[str]]:
        relevant = np.concatenate([[], *(_standardised(Pool(self, topic))[topic.labels] for topic in topics)])
        relevant = relevant[np.isfinite(relevant)]
        fit = _fit(relevant, np.ones(len(relevant)))
        if np.isnan(fit.sd):
            raise ValueError(
                'SDTraining needs training topics with at least two relevant documents of different score.'
            )
        return fit, frozenset(topic.qid for topic in topics)

    def checkpoints(self, pool: Pool) -> Ints:
        if pool.qid in self.model[1]:
            raise ValueError(f'Topic {pool.qid!r} was used to fit SDTraining. Replay topics that it has not seen.')
        return _before_the_end(pool)

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        return _cut(seen, self.model[0], target)


class SDSampling(ControlRule):
    """Fits the Gaussian to the relevant documents of a screened sample, all of which is charged.

    An ``inclusion_probability`` column in ``control`` weights a sample that is not uniform. With ``control=None`` the
    rule makes ``sample_fraction`` of the pool's size in draws: uniform, or triangular, which favours the top.
    """

    control: pd.DataFrame | None
    target_recall: Target
    _: KW_ONLY
    sample_fraction: Fraction = 0.1
    sampling: Literal['uniform', 'triangular'] = 'uniform'
    seed: Natural = 0

    uniform_only = False
    inputs = INPUTS
    facts = Facts(
        'estimation',
        'estimator',
        STOPS_WHEN,
        EQUATION,
        assumption='Scores of relevant documents are Gaussian, and the sample is random.',
        statistic=STATISTIC,
        **LI_KANOULAS,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sampling != 'uniform' and self.control is not None and 'inclusion_probability' not in self.control:
            raise ValueError(
                'A triangular sample needs the inclusion_probability column that tar.sample_control gave it.'
            )

    def draw(self, topic: Topic, target: float) -> Sample:
        draws = sample_size(topic, self.sample_fraction)
        if self.sampling == 'uniform':
            return sample_at(topic, random_order(self, topic, target)[:draws], weights=np.ones(draws))
        require_complete(self, topic)
        offsets, chances = triangular_draws(len(topic), draws, keyed_rng(topic.qid, float(target), self.seed))
        return sample_at(topic, offsets + 1, weights=1 / chances)

    def checkpoints(self, pool: Pool) -> Ints:
        depths, sample = _before_the_end(pool), sample_of(pool)
        if not sample.positions.all():
            missing = np.asarray(sample.docnos)[sample.positions.argmin()]
            raise ValueError(
                f'Control {missing!r} of topic {pool.qid!r} is not in the ranking, so it has no score. '
                'Draw the sample from the ranked pool with tar.sample_control.'
            )
        return depths

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        sample = sample_of(seen.pool)
        relevant = _standardised(seen.pool)[sample.positions[sample.labels] - 1]
        fit = _fit(relevant, sample.notes['weights'][sample.labels])
        obstacle = {'reason': 'the sample lacked two relevant documents of different score'} if np.isnan(fit.sd) else {}
        return {'positive_controls': len(relevant), **_cut(seen, fit, target), **obstacle}


def _before_the_end(pool: Pool) -> Ints:
    """A cutoff that keeps the whole ranking is a full review, not a firing."""
    _standardised(pool)
    return np.arange(1, pool.length)


def _standardised(pool: Pool) -> Floats:
    return pool.once('standardised', lambda: _standardise(pool))


def _standardise(pool: Pool) -> Floats:
    """The pool's scores at mean 0 and standard deviation 1; NaN if they are all the same."""
    scores = fixed_scores(pool, 'score', 'score')
    if pool.truncated:
        raise ValueError(
            f'A score distribution needs the whole pool, but topic {pool.qid!r} ranks only {pool.length} of its '
            f'{pool.size} documents. Use a ranker that scores them all.'
        )
    rises = scores[1:] > scores[:-1]
    if rises.any():
        raise ValueError(
            f'The score of topic {pool.qid!r} rises at position {rises.argmax() + 2}. A score distribution needs one '
            "model's scores, ranked from the highest down."
        )
    if scores[0] == scores[-1]:
        return np.full(len(scores), np.nan)
    return (scores - scores.mean()) / scores.std()


def _fit(scores: Floats, weights: Floats) -> Gaussian:
    if not len(scores):
        return Gaussian(np.nan, np.nan, 0.0)
    shares = weights / weights.sum()
    mean = shares @ scores
    sd = np.sqrt(shares @ (scores - mean) ** 2)
    return Gaussian(mean, sd if sd > NOISE else np.nan, 1 / (shares @ shares))


def _cut(seen: Seen, fit: Gaussian, target: Floats) -> Judgement:
    following, cutoff = _standardised(seen.pool)[seen.n], fit.mean + fit.sd * ndtri(1 - target)
    return {
        'relevant_mean': fit.mean,
        'relevant_sd': fit.sd,
        'effective_size': fit.effective_size,
        'next_score': following,
        'score_cutoff': cutoff,
        'fired': following < cutoff - NOISE,
    }
