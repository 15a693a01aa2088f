"""Bron et al.'s capture-recapture rule, for a committee whose members pick documents apart from one another."""

from typing import Annotated, Literal, NamedTuple

import numpy as np

from ...pools.columns import as_whole_numbers
from ...replay import ARRAY_BLOCK, Array, Facts, Floats, Input, Ints, Judgement, Pool, Seen
from ...replay.parameters import Column, Count, Number, Probability, Target
from ...stats.exact import at_least
from ...stats.recapture import chao, chao_unseen, rivest
from ..records import ROUND
from ..snapshots import RecordRule

RANKER_ADVICE = "The 'cal-committee' ranker, tar.CommitteeCAL, records it."
COMMITTEE_SIZE = Number(3, 100, whole=True)
NEVER = np.iinfo(np.int64).max
"""The depth of a capture that does not happen."""


class Captures(NamedTuple):
    """For each document: one count, a count for each of the rounds with these ``ends``, or its depths of capture."""

    rows: Array
    ends: Ints | None = None


class Chao(RecordRule):
    """Estimates the unfound relevant documents from how many of those found only one or two rankers picked.

    The rankers form a committee, whose members pick documents apart from one another. If captures are counted for each
    round, as ``CommitteeCAL`` records them, the checks are at the ends of rounds from ``initial_documents`` on, and
    none fires until a relevant document has been captured twice.

    While few relevant documents have been found, the estimate is unstable and the rule can stop far too early.

    Parameters
    ----------
    capture_column : str
        The column with how many members picked each document: a count for each round, or one count. One count must not
        include captures made after the first checkpoint that reads it.
    capture_history_column : str, optional
        A column that lists the depths at which each document was captured, in place of ``capture_column``.
    estimate : {'point', 'upper'}
        ``'point'`` is the authors' Optimistic criterion. ``'upper'``, their Conservative one, takes the upper limit of
        an interval. With no document captured twice, its variance squares ``2 f1 - 1``, the wider of two known forms.
    confidence : float
        The level of that interval.
    estimator : {'chao', 'rivest'}
        ``'rivest'`` fits the frequencies of all capture counts by Poisson regression, and takes the profile-likelihood
        estimate.
    committee_size : int, optional
        The number of members, which ``'rivest'`` needs. By default the ``committee_size`` column gives it.

    Examples
    --------
    >>> review = pd.DataFrame({'qid': 'q', 'rank': range(5), 'label': 1, 'capture_count': [3, 2, 2, 1, 1]})
    >>> trace = tar.Chao(0.8, initial_documents=5).stop_trace(review)
    >>> trace['estimated_unseen'].item(), trace['fired'].item()
    (1.0, True)
    """

    target_recall: Target
    batch_size: Count = 100
    initial_documents: Count = 100
    capture_column: Column = 'capture_count'
    capture_history_column: Column | None = None
    estimate: Literal['point', 'upper'] = 'point'
    confidence: Probability = 0.95
    estimator: Literal['chao', 'rivest'] = 'chao'
    committee_size: Annotated[int, COMMITTEE_SIZE] | None = None

    inputs = (
        Input('count', f'It is how many members picked each document. {RANKER_ADVICE}', 'capture_column', ahead=True),
        Input('history', 'It lists the depths at which a document was captured.', 'capture_history_column', ahead=True),
        Input('committee_size', f'Or pass committee_size. {RANKER_ADVICE}', ahead=True, optional=True),
        ROUND,
    )
    facts = Facts(
        'estimation',
        'estimator',
        'the relevant documents found reach the target share of the capture-recapture total',
        'unseen = f1^2 / (2 f2), or f1 (f1 - 1) / 2 if f2 = 0; r_n > 0 and r_n >= target (r_n + unseen)',
        source='Bron et al. (2025)',
        url='https://doi.org/10.1145/3724116',
        assumption='The members pick independently. The estimate is a lower bound on the total.',
        statistic=('relevant_seen', 'required_relevant'),
    )

    @property
    def block(self) -> int:  # type: ignore[override]
        return ARRAY_BLOCK if self.estimator == 'chao' else 1

    def checkpoints(self, pool: Pool) -> Ints:
        ends = pool.once('captures', lambda: self._read_captures(pool)).ends
        return super().checkpoints(pool) if ends is None else ends[ends >= self.initial_documents]

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        captures = seen.pool.once('captures', lambda: self._read_captures(seen.pool))
        frequencies = self._frequencies(seen, captures)
        once, twice = frequencies[0], frequencies[1]
        if self.estimator == 'chao' and self.estimate == 'point' and not seen.explaining:
            total: Floats = seen.found + chao_unseen(once, twice)
            lower = upper = total
        elif self.estimator == 'chao':
            total, lower, upper = chao(seen.found, once, twice, self.confidence)
        else:
            total, lower, upper = np.array(rivest(tuple(frequencies[:, 0].tolist()), self.confidence))[:, None]
        required = target * (total if self.estimate == 'point' else upper)
        has_evidence = seen.found > (0 if captures.ends is None else once)
        return {
            'singletons': once,
            'doubletons': twice,
            'estimated_unseen': total - seen.found,
            'estimated_total_lower': lower,
            'estimated_total_upper': upper,
            'required_relevant': required,
            'fired': has_evidence & at_least(seen.found, required),
        }

    def _frequencies(self, seen: Seen, captures: Captures) -> Ints:
        """For k from 1, how many relevant documents had been captured exactly k times at each checkpoint."""
        members = 2 if self.estimator == 'chao' else self._members(seen.pool)
        k, rows = np.arange(2, members + 2)[:, None], captures.rows[seen.hits - 1]
        # ``depths`` has a row for each k from 2, with the depth from which each relevant document has k captures.
        if captures.ends is not None:
            depths = np.append(captures.ends, NEVER)[(rows < k[..., None]).sum(axis=2)]
        elif self.capture_history_column is not None:
            depths = rows.T.take(k[:, 0] - 1, axis=0, mode='clip')
        else:
            depths = NEVER * (rows < k)
        depths = np.maximum(depths, seen.hits)
        depths.sort()
        at_least_k = np.array([seen.found, *(reached.searchsorted(seen.n, 'right') for reached in depths)])
        if self.estimator == 'rivest' and at_least_k[-1].any():
            raise ValueError(f'A document of topic {seen.pool.qid!r} has more captures than committee_size, {members}.')
        return at_least_k[:-1] - at_least_k[1:]

    def _read_captures(self, pool: Pool) -> Captures:
        if self.capture_history_column is not None:
            return Captures(_histories(pool.column('history'), self.capture_history_column))
        name = self.capture_column
        if pool.inputs.holds_arrays('count'):
            ends, counts = pool.inputs.record('count')
            if not (counts[:, 1:] >= counts[:, :-1]).all():
                raise ValueError(f'{name} counts the captures so far, so it cannot fall from round to round.')
            return Captures(counts, ends)
        counts = as_whole_numbers(pool.column('count'), name)
        if counts.min() < 1:
            raise ValueError(f'{name} must be at least 1, as a reviewed document was picked, not {counts.min()}.')
        return Captures(counts)

    def _members(self, pool: Pool) -> int:
        return self.committee_size or COMMITTEE_SIZE.check('committee_size', pool.column('committee_size').item(0))


def _histories(column: Array, name: str) -> Ints:
    """Each row's capture depths in rising order, and then at least one ``NEVER``."""
    lengths = np.array([len(row) if isinstance(row, list | tuple | np.ndarray) else 0 for row in column])
    if not 1 <= lengths.min() <= lengths.max() <= COMMITTEE_SIZE.high:
        raise ValueError(f'{name} must hold in every row a list of the depths of its captures, from 1 to 100 of them.')
    depths = np.full((len(lengths), lengths.max() + 1), NEVER)
    depths[np.arange(lengths.max() + 1) < lengths[:, None]] = as_whole_numbers(np.concatenate(list(column)), name)
    return np.sort(depths, axis=1)
