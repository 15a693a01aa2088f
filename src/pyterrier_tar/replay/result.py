"""The one result of a replay, of which every public table is a view."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..stats.arrays import Array, Ints
from .parameters import NATURAL
from .topic import Topic
from .walk import Outcome, join, outcomes

REPORT = ('qid', 'stop', 'fired', 'n_ranked', 'control_cost', 'control_overlap')
LONG = 2000


class Replay:
    """Where a rule stopped on each topic for each target: ``outcomes[topic][target]``.

    Tables have a ``target`` column if targets were asked for; otherwise the rule's own target is used.
    """

    def __init__(
        self,
        rule: Any,
        topics: list[Topic],
        targets: list[float] | None,
        frame: pd.DataFrame | None,
        horizon: int | None = None,
    ):
        self.rule, self.topics, self.targets = rule, topics, targets
        self._frame = frame
        self._targets = targets or [rule.target()]
        self.outcomes: list[list[Outcome]] = [outcomes(rule, topic, self._targets, horizon) for topic in topics]

    def __iter__(self) -> Iterator[tuple[Topic, float, Outcome]]:
        """Each topic, target (NaN for none) and outcome."""
        for topic, results in zip(self.topics, self.outcomes, strict=True):
            for target, outcome in zip(self._targets, results, strict=True):
                yield topic, target, outcome

    def __repr__(self) -> str:
        return f'Replay of {self.rule!r}\n{self.report()}'

    def reviewed(self, target: float | None = None) -> pd.DataFrame:
        """The rows up to each stop, in review order.

        If the rule screened controls, ``outside_controls`` says how many of them lie outside these rows.
        """
        chosen = self.for_target(target)
        frame = self.rows([np.arange(outcome.stop) for outcome in chosen])
        if any(outcome.sample for outcome in chosen):
            frame['outside_controls'] = np.repeat(
                [one.outside_controls for one in chosen], [one.stop for one in chosen]
            )
        return frame

    def for_target(self, target: float | None = None) -> list[Outcome]:
        """Each topic's outcome for one of the targets."""
        if target not in self._targets and (target is not None or len(self._targets) > 1):
            raise ValueError(f'Choose one of the replayed targets, {self._targets}, not {target!r}.')
        index = 0 if target is None else self._targets.index(target)
        return [results[index] for results in self.outcomes]

    def rows(self, offsets: list[Ints]) -> pd.DataFrame:
        """Rows of the input, given for each topic as offsets from 0 in review order."""
        pairs = list(zip(self.topics, offsets, strict=True))
        if self._frame is None:
            parts = [topic.frame().take(own) for topic, own in pairs]
            return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=['qid', 'rank', 'label'])
        rows = [_frame_rows(topic.rows, own) for topic, own in pairs]
        chosen = np.concatenate(rows) if rows else np.arange(0)
        if len(chosen) > LONG and (np.diff(chosen) == 1).all():  # pandas 3 shares a slice's memory until it is changed
            return self._frame.iloc[chosen[0] : chosen[-1] + 1].reset_index(drop=True)
        frame = self._frame.take(chosen)
        frame.index = pd.RangeIndex(len(frame))
        return frame

    def report(self) -> pd.DataFrame:
        """One row a stop. The cost is ``stop + control_cost - control_overlap``."""
        return pd.DataFrame(self._report())

    def trace(self) -> pd.DataFrame:
        """The report, with the rule's figures at the last checkpoint judged and the reason for the stop."""
        details, reasons = [], []
        for _, target, outcome in self:
            walk, look = outcome.walk, outcome.look
            row = {'evaluated_checkpoint': walk.schedule.item(look), **walk.figures(look, target)} if look >= 0 else {}
            reasons.append(self._reason(outcome, row.pop('reason', None)))
            details.append(row)
        report = self._report()
        controls = {name: report.pop(name) for name in REPORT[-2:]}
        found = np.array([topic.found(outcome.stop) for topic, _, outcome in self], dtype=np.int64)
        head = {**report, 'relevant_seen': found, **controls}
        names = dict.fromkeys(name for row in details for name in row if name not in head)
        rest = {name: _column([row.get(name, np.nan) for row in details]) for name in names}
        return pd.DataFrame({**head, **rest, 'reason': np.array(reasons, dtype=object)})

    def calculations(self, index: int | None = None) -> pd.DataFrame:
        """One row for each checkpoint judged within the first ``index`` documents (default: up to the stop)."""
        parts = [self._calculations(topic, target, outcome, index) for topic, target, outcome in self]
        if not parts:
            return pd.DataFrame(columns=['qid', 'requested_index', 'index', 'evaluated', 'fired', 'equation'])
        columns = parts[0] if len(parts) == 1 else join(parts, [len(part['fired']) for part in parts])
        fired = columns.pop('fired')
        equation = np.array([self.rule.facts.equation], dtype=object).repeat(len(fired))
        return pd.DataFrame({**columns, 'fired': fired.astype(bool), 'equation': equation})

    def _report(self) -> dict[str, Array]:
        qids, targets, counts = [], [], []
        for topic, target, outcome in self:
            controls = len(outcome.sample or ())
            qids.append(topic.qid)
            targets.append(target)
            counts.append((outcome.stop, outcome.fired, len(topic), controls, controls - outcome.outside_controls))
        columns = dict(zip(REPORT[1:], np.array(counts, dtype=np.int64).reshape(-1, 5).T, strict=True))
        columns['fired'] = columns['fired'].astype(bool)
        return {
            'qid': np.array(qids, dtype=object),
            **({'target': np.array(targets)} if self.targets else {}),
            **columns,
        }

    def _reason(self, outcome: Outcome, own: str | None) -> str:
        if outcome.fired:
            return self.rule.facts.stops_when if own is None else own
        if outcome.look < 0:
            return 'the ranking ended before the first checkpoint'
        return 'no checkpoint fired' + ('' if own is None else f'; at the last one, {own}')

    def _calculations(self, topic: Topic, target: float, outcome: Outcome, index: int | None) -> dict[str, Array]:
        depth = outcome.stop if index is None else NATURAL.check('index', index)
        if not min(outcome.stop, 1) <= depth <= len(topic):
            raise ValueError(f'index must be from 1 to {len(topic)}, the length of topic {topic.qid!r}, not {index}.')
        walk = outcome.walk
        looks = np.arange(min(outcome.look + 1, int(walk.schedule.searchsorted(depth, 'right'))))
        count = max(len(looks), 1)
        columns: dict[str, Array] = {'qid': np.array([topic.qid], dtype=object).repeat(count)}
        if self.targets:
            columns['target'] = np.full(count, target)
        columns['requested_index'] = np.full(count, depth)
        if not len(looks):
            upcoming = walk.planned[:1] if len(walk.planned) else np.full(1, np.nan)
            unreached = np.zeros(1, dtype=bool)
            return columns | {'index': np.full(1, depth), 'evaluated': unreached, 'next_checkpoint': upcoming,
                              'fired': unreached}  # fmt: skip
        depths = walk.schedule[looks]
        columns |= {'index': depths, 'evaluated': np.ones(count, dtype=bool), 'relevant_seen': topic.found(depths)}
        return columns | walk.explain(looks, target)


def _column(values: list[Any]) -> Array:
    numeric = all(issubclass(kind, int | float | np.number | np.bool_) for kind in set(map(type, values)))
    return np.array(values) if numeric else np.fromiter(values, dtype=object, count=len(values))


def _frame_rows(rows: Any, offsets: Ints) -> Ints:
    return offsets + rows.start if isinstance(rows, slice) else rows[offsets]
