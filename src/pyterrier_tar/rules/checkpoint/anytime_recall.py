"""The question of the CMH test, answered validly at any number of looks."""

from ...replay import ARRAY_BLOCK, Count, Facts, Floats, Judgement, Probability, Seen, Size, StoppingRule, Target
from ...stats.anytime import Windows


class AnytimeRecall(StoppingRule):
    """Stops below the target with probability at most ``alpha``, however often it looks, if its assumption holds.

    The assumption is that at every step, given the review so far and the true number of relevant documents, the next
    document is at least as likely to be relevant as a random unreviewed one. The labels cannot confirm this, and a
    ranker that is good on average can break it: one that puts 88% of the relevant documents first and the rest last has
    an AUC of 0.88, and is stopped at 88% recall.

    Its traces give ``recall_lower_bound`` and ``missed_upper_bound``, which hold at every step at once, and
    ``dry_run_needed``, the number of further irrelevant documents in a row that would make it fire.

    Parameters
    ----------
    alpha : float
        The largest chance of a stop below the target that is accepted.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.AnytimeRecall(0.9).stop_report(reviews)['stop'].tolist()
    [1607, 610, 12, 288]
    """

    target_recall: Target
    collection_size: Size = None
    alpha: Probability = 0.05
    batch_size: Count = 1
    initial_documents: Count = 1

    block = ARRAY_BLOCK
    monotone = True
    facts = Facts(
        'checkpoint',
        'anytime',
        'the anytime p-value for a missed target is at most alpha',
        'm = floor(r_n / target) + 1 - r_n; q_w = P(so few relevant in window w | m left), w = 0 being the dry run; '
        'p = min(q_0 / (1 - q_0^(1/m)) / 0.9, 70 m (m + 1) min_w q_w); p <= alpha',
        source='This package, after Callaghan and Müller-Hansen (2020)',
        assumption='At every step, given the review so far and the true number of relevant documents, the next '
        'document is at least as likely to be relevant as a random unreviewed one. A high AUC does not ensure this.',
        statistic=('anytime_pvalue', 'anytime_alpha'),
    )

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        windows = Windows(seen.hits, seen.n, seen.found, seen.pool.size, priors=seen.credited - seen.found)
        if not seen.explaining:
            return {'fired': windows.holds(target, self.alpha)}
        holds, recall, missed, needed = windows.evidence(target, self.alpha)
        return {
            'anytime_pvalue': windows.pvalue(target),
            'anytime_alpha': self.alpha,
            'recall_lower_bound': recall,
            'missed_upper_bound': missed,
            'dry_run_needed': needed,
            'fired': holds,
        }
