"""The engine: walks one topic's checkpoints and finds where a rule first fires."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..stats.arrays import Array, Bools, Floats, Ints
from .procedure import Judgement, Procedure
from .sample import Sample, merge_samples
from .topic import Topic
from .views import Pool, Seen

BRANCHES = 16
"""Into how many parts a dry stretch is cut while searching it for the first firing."""


class Outcome(NamedTuple):
    """Where a rule stopped on one topic for one target.

    ``look`` numbers the last checkpoint judged in ``walk``, and is -1 for none. ``sample`` holds the controls charged.
    """

    stop: int
    fired: bool
    look: int
    walk: 'Walk'
    sample: Sample | None

    @property
    def outside_controls(self) -> int:
        """The controls beyond the stop: the cost on top of the prefix."""
        return 0 if self.sample is None else int(np.count_nonzero(self.sample.outside(self.stop)))

    def charged(self, controls: Sample) -> 'Outcome':
        """The same stop, charged also for controls that were screened whatever the rule."""
        return self._replace(sample=merge_samples([self.sample, controls]))


def outcomes(rule: Procedure, topic: Topic, targets: list[float], horizon: int | None = None) -> list[Outcome]:
    """Replay one topic, as far as ``horizon``. Targets that share a sample, or need none, share one walk."""
    results: list[Outcome] = []
    samples = [rule.sample(topic, target) for target in targets]
    for sample, pairs in itertools.groupby(zip(samples, targets, strict=True), key=lambda pair: pair[0]):
        results += Walk(rule, topic, sample).outcomes(np.array([target for _, target in pairs]), horizon)
    return results


class Walk:
    """One rule on one topic. ``planned`` is all the rule's checkpoints, and ``schedule`` those within the ranking."""

    def __init__(self, rule: Procedure, topic: Topic, sample: Sample | None):
        self.rule, self.topic = rule, topic
        self.pool = Pool(rule, topic, sample)
        self.planned: Ints = np.asarray(rule.checkpoints(self.pool), dtype=np.int64)
        if (self.planned[1:] < self.planned[:-1]).any():
            raise ValueError(f'The checkpoints of {type(rule).__name__} must be in rising order.')
        self.schedule = self.planned[: self.planned.searchsorted(len(topic), 'right')]

    @classmethod
    def beside(cls, pool: Pool, rule: Procedure, sample: Sample | None) -> 'Walk':
        """The walk of another rule over the topic of ``pool``."""
        return cls(rule, pool._topic, sample)

    def outcomes(self, targets: Floats, horizon: int | None = None) -> list[Outcome]:
        """The stop for each target. Checkpoints past ``horizon`` are not judged."""
        count = len(self.schedule) if horizon is None else int(self.schedule.searchsorted(horizon, 'right'))
        if self.rule.monotone and count > BRANCHES:
            first = np.diff(self.topic.found(self.schedule[:count]), prepend=-1).nonzero()[0]
            last = np.append(first[1:], count) - 1
        else:
            first = last = np.arange(count)
        return [
            Outcome(int(self.schedule[look]), True, look, self, self.pool.sample)
            if look >= 0
            else Outcome(self.rule.unfired_stop(self.pool, self.schedule), False, count - 1, self, self.pool.sample)
            for look in self._first_firing(first, last, targets)
        ]

    def explain(self, looks: Ints, target: float) -> dict[str, Array]:
        """The rule's columns at some checkpoints."""
        parts = []
        for block in self._blocks(looks):
            judged = self._judge(block, block, np.array([target]), explaining=True)
            parts.append({name: spread(values, len(block)) for name, values in judged.items()})
        return stack(parts)

    def latest(self, depths: Ints, target: float) -> Bools:
        """Whether the rule fired at the latest depth that it checked, as of each of ``depths``."""
        checked = np.append(-1, self.schedule)[self.schedule.searchsorted(depths, 'right')]
        looks = np.arange(self.schedule.searchsorted(checked[0]), self.schedule.searchsorted(checked[-1], 'right'))
        firings = [block[self._fired(block, block, np.array([target]))[0]] for block in self._blocks(looks)]
        return np.isin(checked, self.schedule[np.concatenate([looks[:0], *firings])])

    def _first_firing(self, first: Ints, last: Ints, targets: Floats) -> list[int]:
        """For each target, the first look that fires in the spans from ``first`` to ``last``, or -1.

        A span of several looks is a dry stretch of a monotone rule. It is searched only if its end fires.
        """
        looks = [-1] * len(targets)
        waiting = list(range(len(targets)))
        for lows, highs in zip(self._blocks(first), self._blocks(last), strict=True):
            for index, fired in zip(waiting, self._fired(lows, highs, targets[waiting]), strict=True):
                searches = (self._within(lows[span], highs[span], targets[index]) for span in fired.nonzero()[0])
                looks[index] = next((look for look in searches if look >= 0), -1)
            waiting = [index for index in waiting if looks[index] < 0]
            if not waiting:
                break
        return looks

    def _within(self, low: int, high: int, target: float) -> int:
        if low == high:
            return int(low)
        step = (high - low) // BRANCHES + 1
        first = np.arange(low, high + 1, step)
        return self._first_firing(first, np.minimum(first + step - 1, high), np.array([target]))[0]

    def _blocks(self, looks: Ints) -> Iterator[Ints]:
        size = self.rule.block
        return (looks[start : start + size] for start in range(0, len(looks), size))

    def _fired(self, first: Ints, last: Ints, targets: Floats) -> Bools:
        fired = np.empty((len(targets), len(last)), dtype=bool)
        fired[:] = self._judge(first, last, targets, explaining=False)['fired']
        return fired

    def _judge(self, first: Ints, last: Ints, targets: Floats, explaining: bool) -> Judgement:
        """Judge each span at its most favourable: at the depth of its ``last`` look, counted as its ``first``."""
        seen = Seen(self.pool, self.schedule, self.schedule[last], first, explaining)
        with np.errstate(all='ignore'):  # NaN is how a rule says "no estimate"
            return self.rule.judge(seen, targets[:, None])


def stack(parts: list[dict[str, Array]]) -> dict[str, Array]:
    """Put judged columns end to end, with NaN where a part lacks a column."""
    names = dict.fromkeys(name for part in parts for name in part)
    return {
        name: np.concatenate([part[name] if name in part else np.full(len(part['fired']), np.nan) for part in parts])
        for name in names
    }


def spread(values: Any, length: int) -> Array:
    """One target's entry for each checkpoint, whatever shape the judgement's column broadcasts from."""
    values = np.asarray(values)
    if values.dtype.kind == 'U':
        values = values.astype(object)
    return values.ravel() if values.size == length else values.repeat(length)
