"""A Bayesian count of the relevant documents left."""

from ...replay import Facts, Floats, Ints, Judgement, Pool, Seen, StoppingRule
from ...replay.parameters import Count, Positive, Probability, Size, Target
from ...stats.counts import beta_binomial_cdf
from ...stats.exact import at_least, fewest_missed


class BetaBinomial(StoppingRule):
    """Stops once a Bayesian count of the relevant documents left is probably small enough.

    It takes the rest of the collection to be as rich as the prefix, so on a good ranking it stops late. Reaching the
    end of the collection is a full review, not a firing.

    Parameters
    ----------
    confidence : float
        The posterior probability of having reached the target that is required.
    alpha : float
        The first shape of the beta prior on the share of relevant documents.
    beta : float
        Its second shape.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.BetaBinomial(0.8).stop_report(reviews)['stop'].tolist()
    [2400, 650, 12, 300]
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
        source='Fletcher (pyterrier-tar)',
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
