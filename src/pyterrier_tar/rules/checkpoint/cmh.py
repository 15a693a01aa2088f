"""Callaghan and Müller-Hansen's hypergeometric test."""

from typing import Any

from ...replay.facts import Facts
from ...replay.parameters import Count, Positive, Probability, Size, Target
from ...replay.rule import Judgement, StoppingRule
from ...replay.views import Seen
from ...stats.arrays import Floats, Ints
from ...stats.urns import PRECISION, cmh_pvalues

P_VALUE = 'K = floor(r_n / target) + 1; p = min_a P(Hypergeometric(N - a, K - r_a, n - a) <= r_n - r_a)'
ASSUMPTION = 'The ranker picks relevant documents at least as often as chance would.'


class CMHHeuristic(StoppingRule):
    """Tests, at each checkpoint, the hypothesis that recall is below target.

    No allowance is made for repeated tests, so the chance of a false stop can exceed ``alpha``; ``AnytimeRecall``
    answers the same question with a guarantee. ``bias`` is the odds with which the ranker favours relevant documents.
    """

    target_recall: Target
    collection_size: Size = None
    alpha: Probability = 0.05
    bias: Positive = 1.0
    batch_size: Count = 200
    initial_documents: Count = 1

    monotone = True
    facts = Facts(
        'checkpoint',
        'estimator',
        'the p-value for a missed target is below alpha',
        f'{P_VALUE}; p < alpha',
        'Callaghan and Müller-Hansen (2020)',
        'https://doi.org/10.1186/s13643-020-01521-4',
        ASSUMPTION,
        ('cmh_pvalue', 'cmh_alpha'),
    )

    @property
    def block(self) -> int:  # type: ignore[override]
        return 64 if self.bias == 1 else 1

    def level(self, look: Ints) -> Any:
        """The significance level of each test."""
        return self.alpha

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        level = self.level(seen.look)
        ceiling = 1.0 if seen.explaining else level
        p = cmh_pvalues(seen.hits, seen.n, seen.found, seen.pool.size, target, self.bias, ceiling)
        return {'cmh_pvalue': p, 'cmh_alpha': level, 'fired': p < level * (1 - PRECISION)}


class AnytimeCMH(CMHHeuristic):
    """Spreads ``alpha`` over the checkpoints. The p-value is not exactly calibrated, so this is still no guarantee."""

    facts = Facts(
        'checkpoint',
        'estimator',
        "the p-value for a missed target is below this checkpoint's share of alpha",
        f'{P_VALUE}; p < alpha / (k (k + 1)) at the k-th checkpoint',
        'Fletcher (pyterrier-tar)',
        assumption=ASSUMPTION,
        statistic=('cmh_pvalue', 'cmh_alpha'),
    )

    def level(self, look: Ints) -> Any:
        return self.alpha / ((look + 1) * (look + 2))
