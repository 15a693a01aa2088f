"""A Bayesian count of the relevant documents left."""

from ...replay.facts import Facts
from ...replay.parameters import Count, Positive, Probability, Size, Target
from ...replay.rule import Judgement, StoppingRule
from ...replay.views import Pool, Seen
from ...stats.arrays import Floats, Ints
from ...stats.counts import beta_binomial_cdf
from ...stats.exact import at_least, fewest_missed


class BetaBinomial(StoppingRule):
    """Takes the rest of the collection to be as rich as the prefix, so on a good ranking it stops late.

    ``alpha`` and ``beta`` are the prior's shapes. Reaching the end of the collection is a full review, not a firing.
    """

    target_recall: Target
    confidence: Probability = 0.95
    alpha: Positive = 1.0
    beta: Positive = 1.0
    batch_size: Count = 50
    initial_documents: Count = 50
    collection_size: Size = None

    block = 256
    monotone = True
    facts = Facts(
        'estimation',
        'estimator',
        'it is probable enough that few relevant documents remain',
        'P(BetaBinomial(N - n, alpha + r_n, beta + n - r_n) <= floor(r_n (1 - target) / target)) >= confidence',
        'Fletcher (pyterrier-tar)',
        assumption='Unreviewed documents are exchangeable with reviewed ones.',
        statistic=('posterior_probability', 'confidence'),
    )

    def checkpoints(self, pool: Pool) -> Ints:
        depths = super().checkpoints(pool)
        return depths[depths != pool.size]

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        remaining, allowed = seen.pool.size - seen.n, fewest_missed(seen.found, target) - 1
        chance = beta_binomial_cdf(allowed, remaining, self.alpha + seen.found, self.beta + seen.n - seen.found)
        return {
            'remaining': remaining,
            'allowed_missed': allowed,
            'posterior_probability': chance,
            'confidence': self.confidence,
            'fired': (seen.found > 0) & at_least(chance, self.confidence),
        }
