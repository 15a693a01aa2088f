"""Callaghan and Müller-Hansen's hypergeometric test."""

from ...replay import Count, Facts, Floats, Ints, Judgement, Positive, Probability, Seen, Size, StoppingRule, Target
from ...stats.urns import PRECISION, cmh_pvalues

P_VALUE = 'K = floor(r_n / target) + 1; p = min_a P(Hypergeometric(N - a, K - r_a, n - a) <= r_n - r_a)'
ASSUMPTION = 'At every step, the next document is at least as likely to be relevant as a random unreviewed one.'


class CMHHeuristic(StoppingRule):
    """Tests, at each checkpoint, the hypothesis that recall is below the target.

    No allowance is made for repeated tests, so the chance of a false stop can exceed ``alpha``. ``AnytimeRecall``
    answers the same question with a proof, at some cost in screening.

    Parameters
    ----------
    alpha : float
        The significance level of the test.
    bias : float
        The odds with which the ranker is taken to favour relevant documents. Above 1, the test uses Wallenius's
        distribution and stops sooner.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.CMHHeuristic(0.9, batch_size=50).stop_report(reviews)['stop'].tolist()
    [1501, 601, 12, 300]
    """

    target_recall: Target
    collection_size: Size = None
    alpha: Probability = 0.05
    bias: Positive = 1.0
    batch_size: Count = 200
    initial_documents: Count = 1

    block = 64
    monotone = True
    facts = Facts(
        'checkpoint',
        'estimator',
        'the p-value for a missed target is below alpha',
        f'{P_VALUE}; p < alpha',
        source='Callaghan and Müller-Hansen (2020)',
        url='https://doi.org/10.1186/s13643-020-01521-4',
        assumption=ASSUMPTION,
        statistic=('cmh_pvalue', 'cmh_alpha'),
    )

    def _level(self, look: Ints) -> float | Floats:
        """The significance level of each test."""
        return self.alpha

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        level = self._level(seen.look)
        ceiling = 1.0 if seen.explaining else level  # A decision needs no exact p-value above the level.
        priors = seen.credited - seen.found
        p = cmh_pvalues(seen.hits, seen.n, seen.found, seen.pool.size, target, self.bias, ceiling, priors)
        return {'cmh_pvalue': p, 'cmh_alpha': level, 'fired': p < level * (1 - PRECISION)}


class AnytimeCMH(CMHHeuristic):
    """``CMHHeuristic`` with ``alpha`` spread over the checkpoints.

    The p-value is a minimum over windows and is not exactly calibrated, so this is still no guarantee.

    Parameters
    ----------
    alpha : float
        The sum of the significance levels of all the tests.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.AnytimeCMH(0.9, batch_size=50).stop_report(reviews)['stop'].tolist()
    [1901, 700, 12, 300]
    """

    facts = Facts(
        'checkpoint',
        'estimator',
        "the p-value for a missed target is below this checkpoint's share of alpha",
        f'{P_VALUE}; p < alpha / (k (k + 1)) at the k-th checkpoint',
        source='Fletcher (pyterrier-tar)',
        assumption=ASSUMPTION,
        statistic=('cmh_pvalue', 'cmh_alpha'),
    )

    def _level(self, look: Ints) -> float | Floats:
        return self.alpha / ((look + 1) * (look + 2))
