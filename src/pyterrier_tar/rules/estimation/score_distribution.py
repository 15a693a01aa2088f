"""Cutting a scored ranking at a quantile of a Gaussian fitted to the scores of relevant documents."""

import dataclasses
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ...pools.columns import as_numbers
from ...pools.rankings import require_whole
from ...replay import ARRAY_BLOCK, Facts, FittedRule, Floats, Input, Ints, Judgement, Pool, Sample, Seen, Topic
from ...replay.parameters import Fraction, Natural, Target
from ...stats.controls import triangular_draws
from ...stats.exact import NOISE
from ...stats.seeds import keyed_rng
from ..control.base import ControlRule
from ..control.controls import random_order, require_complete, sample_at, sample_of, sample_size

INPUTS = (Input('score', 'Use a ranker that scores the whole pool, such as BM25.', ahead=True, placeholders='nan'),)
MAX_UNSCORED = 0.05
"""The largest share of a pool that may lack a score. A ranker that omits more has cut its distribution short."""


class Gaussian(NamedTuple):
    """A fit to standardised scores. ``sd`` is NaN unless two of them differ."""

    mean: float
    sd: float
    effective_size: float


class SDTraining(FittedRule):
    """Cuts a ranking at the score above which finished reviews found the target's share of their relevant documents.

    Call ``fit`` with those reviews first; it screens no sample. It needs one model's falling scores, which it
    standardises for each topic, and fits a Gaussian to those of the relevant documents. Up to 5% of a pool may be
    unscored, at the end of the ranking. Ties at the cutoff are kept, and so is the top document.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> rule = tar.SDTraining(0.9).fit(reviews.query('qid == "shallow"'))
    >>> rule.stop_report(reviews.query('qid == "steep"'))['stop'].item()
    835
    """

    target_recall: Target

    block = ARRAY_BLOCK
    inputs = INPUTS
    facts = Facts(
        'estimation',
        'estimator',
        "the next document's score is below the cutoff",
        'x = (score - mean) / sd over the pool; x_(n+1) < relevant_mean + relevant_sd * NormalQuantile(1 - target)',
        source='Li and Kanoulas (2020), after Hollmann and Eickhoff (2017)',
        url='https://doi.org/10.1145/3411755',
        assumption='Standardised scores of relevant documents follow one Gaussian across topics.',
        statistic=('next_score', 'score_cutoff'),
    )

    def learn(self, topics: list[Topic]) -> tuple[Gaussian, frozenset[str]]:
        relevant = np.concatenate([[], *(_standardised(Pool(self, topic))[topic.labels] for topic in topics)])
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
    """Like ``SDTraining``, but fits the Gaussian to the relevant documents of a screened sample of the same topic.

    An ``inclusion_probability`` column in ``control`` weights a sample that is not uniform, of any design. The trace's
    ``effective_size`` is the number of unweighted positives that the fit is worth.

    Parameters
    ----------
    sample_fraction : float
        The number of draws in a sample that the rule draws, as a share of the collection.
    sampling : {'uniform', 'triangular'}
        How the rule draws. The triangular design, which is this package's own, favours the top of the ranking.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.SDSampling(None, 0.9).stop_report(reviews)['stop'].tolist()
    [423, 215, 12, 300]
    """

    control: pd.DataFrame | None
    target_recall: Target
    _: dataclasses.KW_ONLY
    sample_fraction: Fraction = 0.1
    sampling: Literal['uniform', 'triangular'] = 'uniform'
    seed: Natural = 0

    uniform_only = False
    inputs = INPUTS
    facts = dataclasses.replace(SDTraining.facts, assumption='Relevant scores are Gaussian, and the sample is random.')

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sampling != 'uniform' and self.control is not None and 'inclusion_probability' not in self.control:
            raise ValueError(
                'A triangular sample needs the inclusion_probability column that tar.sample_control gave it.'
            )

    def _draw(self, topic: Topic, target: float) -> Sample:
        draws = sample_size(topic, self.sample_fraction)
        if self.sampling == 'uniform':
            return sample_at(topic, random_order(self, topic, target, self.seed)[:draws], weights=np.ones(draws))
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
    _standardised(pool)  # Bad scores are refused even if no checkpoint is reached.
    return np.arange(1, pool.length)


def _standardised(pool: Pool) -> Floats:
    return pool.once('standardised', lambda: _read_scores(pool))


def _read_scores(pool: Pool) -> Floats:
    """The pool's scores at mean 0 and standard deviation 1; NaN if they are all the same.

    The few documents that a ranker left out follow the rest, and get minus infinity: they are below any cutoff.
    """
    column = pool.column('score')
    if pool.truncated:
        require_whole(pool.qid, pool.length, pool.size, 'A score distribution needs the whole pool')
    unscored = np.count_nonzero(pd.isna(column))
    if unscored > MAX_UNSCORED * pool.length:
        raise ValueError(
            f'{unscored} of the {pool.length} scores of topic {pool.qid!r} are missing or placeholders, and a score '
            f'distribution allows at most {MAX_UNSCORED:.0%}. Use a ranker that scores the whole pool, such as BM25.'
        )
    scores = as_numbers(column[: pool.length - unscored], f'score of topic {pool.qid!r}').astype(float)
    rises = scores[1:] > scores[:-1]
    if rises.any():
        raise ValueError(
            f'The score of topic {pool.qid!r} rises at position {rises.argmax() + 2}. A score distribution needs one '
            "model's scores, ranked from the highest down."
        )
    if scores[0] == scores[-1]:
        return np.full(pool.length, np.nan)
    return np.append((scores - scores.mean()) / scores.std(), np.full(unscored, -np.inf))


def _fit(scores: Floats, weights: Floats) -> Gaussian:
    scores, weights = scores[np.isfinite(scores)], weights[np.isfinite(scores)]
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
