"""TARexp's forms of the knee and budget methods, which work on recorded rounds."""

from ...replay import Facts, Floats, Input, Ints, Judgement, Pool, Seen, Size, StoppingRule, round_ends
from ...stats.exact import at_least
from ...stats.knees import round_slope_ratios
from ..sources import TAREXP
from .knee import budget_columns, knee_threshold

RATIO = 'ratio = max_i (P_i / (i + 1)) / ((1 + P_(t-1) - P_i) / (t - i))'


class RoundRule(StoppingRule):
    """A rule that is asked at the end of each round after the seed round, and reads only the rounds before that one."""

    block = 256
    inputs = (
        Input(
            'round',
            'The cal ranker and read_tarexp record it; for batches of 200 after one seed, use (rank + 199) // 200.',
            ahead=True,
        ),
    )

    def checkpoints(self, pool: Pool) -> Ints:
        return round_ends(pool)[1:]

    def _round_figures(self, seen: Seen) -> tuple[Ints, Ints, Floats]:
        """The round that has ended, the relevant documents found before it, and the slope ratio."""
        rounds = seen.look + 1
        gains = seen.found_at(round_ends(seen.pool)[: rounds[-1]])
        return rounds, gains[rounds - 1], round_slope_ratios(gains, rounds)


class TARexpKnee(RoundRule):
    """TARexp's knee method, with slopes per round of the ``round`` column.

    It has no minimum depth, and a straight gain curve can fire it. ``P_i`` is the number found by the end of round
    ``i``.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.TARexpKnee().stop_report(reviews)['stop'].tolist()
    [401, 700, 12, 300]
    """

    facts = Facts(
        'trajectory',
        'heuristic',
        'the largest slope ratio over the rounds has reached its threshold',
        f'{RATIO}; ratio >= 156 - min(P_(t-1), 150)',
        statistic=('knee_slope_ratio', 'knee_threshold'),
        **TAREXP,
    )

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        rounds, found, ratio = self._round_figures(seen)
        threshold = knee_threshold(found)
        fired = at_least(ratio, threshold)
        return {'round': rounds, 'knee_slope_ratio': ratio, 'knee_threshold': threshold, 'fired': fired}


class TARexpBudget(RoundRule):
    """TARexp's budget method, with slopes per round of the ``round`` column.

    Any control documents count in the size of the collection.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.TARexpBudget().stop_report(reviews)['stop'].tolist()
    [261, 301, 12, 241]
    """

    collection_size: Size = None

    facts = Facts(
        'trajectory',
        'heuristic',
        'three quarters are reviewed, or the slope ratio over the rounds is 6 at a depth of 10 N / found',
        f'{RATIO}; n >= 0.75 N or (ratio >= 6 and floor(n / t) (t - 1) + 1 >= 10 N / P_(t-1))',
        statistic=('knee_slope_ratio', 'knee_threshold'),
        **TAREXP,
    )

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        rounds, found, ratio = self._round_figures(seen)
        return {'round': rounds, **budget_columns(seen, seen.n // rounds * (rounds - 1) + 1, found, ratio)}
