"""A rule beside a review that is under way.

The monitor walks a topic in which every label that is not yet known is irrelevant. A judgement never sees past its
checkpoint, so it gives the verdict that a replay of the finished review would.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..pools.columns import as_labels
from ..stats.arrays import Bools
from .live_review import LiveReview
from .priors import evidence, placed_in_ranking
from .procedure import Procedure
from .sample import Sample, merge_samples
from .topic import Topic
from .walk import Outcome, Walk


def require_live(rule: Procedure) -> None:
    """Refuse a rule that no review under way can use."""
    if rule.facts.promise == 'offline bound':
        raise ValueError(f'{rule!r} reads every label of a finished review, so it cannot run live.')


class ControlQueue:
    """A sample's ranked controls, in the order in which they fall due. Rows that ``known`` marks later are skipped."""

    def __init__(self, sample: Sample, known: Bools):
        due = sample.due_depths
        waiting = ((sample.positions > 0) & ~known[sample.positions - 1]).nonzero()[0]
        order = waiting[due[waiting].argsort(kind='stable')]
        self._rows, self._due, self._known = sample.positions[order] - 1, due[order], known

    def first(self) -> tuple[int, float]:
        """The row of the next control, and the depth at which it is due, which is infinite if none is left."""
        while len(self._rows) and self._known[self._rows[0]]:
            self._rows, self._due = self._rows[1:], self._due[1:]
        return (self._rows[0], self._due[0]) if len(self._rows) else (-1, np.inf)


class Monitor:
    """A rule that takes labels as they come, and stops where its replay would. ``rule.monitor`` makes one.

    ``screened`` and ``found`` count the labels given and the relevant among them. ``samples`` says whether the rule
    chooses some of the records itself, so that each label must be that of ``next_record``.

    Parameters
    ----------
    rule : StoppingRule
        The rule, which the monitor copies.
    topic : Topic
        The review's size and whatever is known of its ranking. Its labels are not read.
    """

    def __init__(self, rule: Procedure, topic: Topic):
        require_live(rule)
        self.rule, self.screened, self.found = rule.clone(), 0, 0
        self._review = LiveReview(self.rule, topic)
        self._judged_depth = -1  # The looks have been judged up to this depth of the evidence.
        self._outcome: Outcome | None = None
        self.samples = bool(self._walk.pool.sample)
        if self.samples and topic.docnos is None:
            raise ValueError(
                f'{rule!r} screens a sample, so it chooses some of the records. Give monitor(ranking=...) the fixed '
                'ranking of the whole collection, and screen each monitor.next_record.'
            )
        self._advance()

    def update(
        self, label: ArrayLike, *, prior: ArrayLike = False, doubtful: ArrayLike = False, **columns: ArrayLike
    ) -> bool:
        """Take the next label, or the next several, and say whether to stop.

        For a rule that needs rounds, each call is one round, unless the ranking has a ``round`` column.

        Parameters
        ----------
        label : int or list of int
            1 for relevant and 0 for irrelevant. With a ranking, it is the label of ``next_record``.
        prior : bool or list of bool
            Whether the record was decided beforehand or in bulk, and not by reading the next one in order.
        doubtful : bool or list of bool
            Whether a record labelled 1 is only a Maybe.
        **columns
            A value, or one for each label, of any other column that the rule reads as the review goes.

        Returns
        -------
        bool
            True once the rule has fired or nothing is left to screen. It then stays true.
        """
        labels = as_labels(np.ravel(list(label) if isinstance(label, Iterator) else label))
        review, topic_before = self._review, self._review.topic
        given = review.checked_columns(labels, {'prior': prior, 'doubtful': doubtful}, columns)
        only_priors = 'prior' in given and given['prior'].all()
        if self.samples and len(labels) != 1 and not only_priors:
            raise ValueError(f'{self.rule!r} chooses each record from the labels so far, so give them one at a time.')
        review.add(review.known_depth if only_priors else self._next_row(), labels, given)
        self.screened += len(labels)
        self.found += int(labels.sum())
        if review.topic is not topic_before or (self.samples and labels.any()):  # A relevant record can alter a sample.
            for stale in ('_walk', '_controls'):
                vars(self).pop(stale, None)
        finished = review.known_depth == len(review.topic)
        if finished or not only_priors:  # No rule stops on a prior.
            self._advance()
        return self.stopped

    @property
    def stopped(self) -> bool:
        """Whether the rule has fired, or nothing is left to screen."""
        return self._outcome is not None

    @property
    def fired(self) -> bool:
        """Whether the rule has fired."""
        return self._outcome is not None and self._outcome.fired

    @property
    def stop(self) -> int | None:
        """The depth at which a replay stops, which may lie inside the last batch of labels; ``None`` until then."""
        return None if self._outcome is None else self._outcome.stop

    @property
    def next_record(self) -> str | None:
        """The ``docno`` to screen next, in the ranking or in the rule's sample; ``None`` once stopped."""
        if self._review.topic.docnos is None:
            raise ValueError('The monitor knows the records only if you give monitor(ranking=...) with a docno column.')
        return None if self.stopped else self._review.topic.docnos[self._next_row()]

    @property
    def figures(self) -> dict[str, Any]:
        """The rule's figures at the last checkpoint judged, as in a row of ``stop_trace``; none before the first."""
        return self._latest().figures(self.rule.target())

    @property
    def statistic(self) -> tuple[float, float] | None:
        """The deciding value and its threshold at the last checkpoint judged, if the rule's facts name them."""
        latest = self._latest()
        if latest.look < 0 or not self.rule.facts.statistic:
            return None
        value, threshold = latest.walk.statistic(np.array([latest.look]), self.rule.target())
        return value.item(), threshold.item()

    @property
    def reason(self) -> str:
        """Why the review has stopped, or has not."""
        latest = self._latest()
        if latest.look < 0 and not self.stopped:
            return 'no checkpoint has been judged yet'
        return latest.reason(self.figures.get('reason'))

    def __repr__(self) -> str:
        verdict = 'stop' if self.stopped else 'keep screening'
        return f'{self.rule!r} after {self.screened:,} records, {self.found:,} relevant: {verdict} ({self.reason})'

    @cached_property
    def _walk(self) -> Walk:
        counted = evidence(self._review.topic)
        return Walk(self.rule, counted, self.rule.sample(counted, self.rule.target()))

    @cached_property
    def _controls(self) -> ControlQueue:
        sample = placed_in_ranking(self._walk.pool.sample, self._walk.topic)
        return ControlQueue(sample or merge_samples([]), self._review.known)

    def _evidence_depth(self) -> int:
        """How much of the evidence is known without a gap."""
        return int(self._walk.topic.to_evidence(self._review.known_depth))

    def _next_row(self) -> int:
        """The row of a control that is due, or else the first row without a label."""
        if not self.samples or self.stopped:
            return self._review.known_depth
        row, due = self._controls.first()
        return row if due <= self._evidence_depth() else self._review.known_depth

    def _advance(self) -> None:
        """Judge each look for which the ranking, and every control that is due, is now known."""
        if self.stopped:
            return
        walk, (_, next_due) = self._walk, self._controls.first()
        depth = int(min(self._evidence_depth(), next_due - 1))
        start, end = walk.stops.searchsorted([self._judged_depth, depth], 'right').tolist()
        [look] = walk.first_firing(start, end, np.array([self.rule.target()]))
        self._judged_depth = max(self._judged_depth, depth)
        if look >= 0 or depth >= self.rule.unfired_stop(walk.pool, walk.schedule):
            self._outcome = walk.outcome(look, end).in_ranking()

    def _latest(self) -> Outcome:
        """The stop, or else the outcome that the looks so far would give if the review ended here."""
        return self._outcome or self._walk.outcome(-1, int(self._walk.stops.searchsorted(self._judged_depth, 'right')))
