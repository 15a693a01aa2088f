"""The least review that reaches a target."""

import dataclasses

from ...replay import ARRAY_BLOCK, Facts, Floats, Ints, Judgement, Pool, Seen, StoppingRule, grid
from ...replay.parameters import CountByTopic, Target, for_topic
from ...stats.exact import ceil
from ..sources import STEVENSON_BIN_HEZAM


class Oracle(StoppingRule):
    """Knows how many documents are relevant, and stops at the first depth that reaches the target.

    Parameters
    ----------
    relevant_total : int or mapping, optional
        The number of relevant documents, as one number or one for each qid. A ranking that leaves documents out needs
        it.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.Oracle(0.9).stop_report(reviews)['stop'].tolist()
    [609, 309, 7, 0]
    """

    target_recall: Target
    _: dataclasses.KW_ONLY
    relevant_total: CountByTopic | None = None

    block = ARRAY_BLOCK
    facts = Facts(
        'trajectory',
        'offline bound',
        'true recall has reached the target',
        'r_n >= ceil(target * R)',
        statistic=('relevant_seen', 'required_relevant'),
        **STEVENSON_BIN_HEZAM,
    )

    def checkpoints(self, pool: Pool) -> Ints:
        return grid(pool.length, 1 if self._total(pool) else 0)

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        total = self._total(seen.pool)
        required = ceil(target * total)
        fired = seen.found + seen.pool.prior_hits >= required
        return {'complete_relevant_total': total, 'required_relevant': required, 'fired': fired}

    def _total(self, pool: Pool) -> int:
        given, counted = for_topic(self.relevant_total, pool.qid, 'relevant_total'), pool.relevant_total
        if given is None and counted is None:
            raise ValueError(
                f'Topic {pool.qid!r} ranks {pool.length} of its {pool.size} documents, so its labels do not give the '
                'number relevant. Pass relevant_total, or put tar.Complete(dataset) before the rule.'
            )
        if given is not None and given < (counted or 0):
            raise ValueError(f'relevant_total is {given} for topic {pool.qid!r}, but {counted} are labelled relevant.')
        return (counted or 0) if given is None else given
