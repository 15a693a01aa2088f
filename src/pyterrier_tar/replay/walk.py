"""The engine: walks one topic's checkpoints and finds where a rule first fires."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from ..stats.arrays import Array, Bools, Floats, Ints
from .sample import Sample
from .topic import Topic
from .views import Pool, Seen

BRANCHES = 16
"""Into how many parts a dry stretch is cut while searching it for the first firing."""

KEPT = 256
"""A judgement of up to this many checkpoints is kept, to spare the traces a second one."""


class Outcome(NamedTuple):
    """Where a rule stopped on one topic for one target. ``look`` is the last checkpoint judged, or -1 for none."""

    stop: int
    fired: bool
    look: int
    walk: 'Walk'

    @property
    def sample(self) -> Sample | None:
        """The controls that the rule had screened."""
        return self.walk.pool.sample

    @property
    def outside_controls(self) -> int:
        """The controls beyond the stop: the cost on top of the prefix."""
        return 0 if self.sample is None else int(np.count_nonzero(self.sample.outside(self.stop)))


def outcomes(rule: Any, topic: Topic, targets: list[float], horizon: int | None = None) -> list[Outcome]:
    """Replay one topic, as far as ``horizon``. Targets that share a sample, or need none, share one walk."""
    results: list[Outcome] = []
    samples = [rule.sample(topic, target) for target in targets]
    for _, group in itertools.groupby(zip(samples, targets, strict=True), key=lambda pair: id(pair[0])):
        shared, own = zip(*group, strict=True)
        results += Walk(rule, topic, shared[0]).outcomes(np.array(own), horizon)
    return results


class Walk:
    """One rule on one topic."""

    def __init__(self, rule: Any, topic: Topic, sample: Sample | None):
        self.rule, self.topic = rule, topic
        self.pool = Pool(rule, topic, sample)
        self.planned: Ints = np.asarray(rule.checkpoints(self.pool), dtype=np.int64)
        if (self.planned[1:] < self.planned[:-1]).any():
            raise ValueError(f'The checkpoints of {type(rule).__name__} must be in rising order.')
        self.schedule = self.planned[: self.planned.searchsorted(len(topic), 'right')]
        self._kept: tuple[range, str, Any] = range(0), '', {}

    def outcomes(self, targets: Floats, horizon: int | None = None) -> list[Outcome]:
        """The stop for each target. Checkpoints past ``horizon`` are not judged."""
        count = len(self.schedule) if horizon is None else int(self.schedule.searchsorted(horizon, 'right'))
        if self.rule.monotone and count > BRANCHES:
            found = self.topic.found(self.schedule[:count])
            first = np.concatenate(([0], (found[1:] != found[:-1]).nonzero()[0] + 1))
            last = np.concatenate((first[1:] - 1, [count - 1]))
        else:
            first = last = np.arange(count)
        return [
            Outcome(int(self.schedule[look]), True, look, self)
            if look >= 0
            else Outcome(self.rule.unfired_stop(self.pool, self.schedule), False, count - 1, self)
            for look in self._first_firing(first, last, targets)
        ]

    def explain(self, looks: Ints, target: float) -> dict[str, Array]:
        """The rule's columns at consecutive checkpoints."""
        kept, kept_target, judged = self._kept
        if len(looks) and int(looks[0]) in kept and int(looks[-1]) in kept and str(target) == kept_target:
            return {name: _row(values, len(kept))[looks - kept.start] for name, values in judged.items()}
        blocks = []
        for start in range(0, len(looks), self.rule.block):
            block = looks[start : start + self.rule.block]
            judged = self._judge(block, block, np.array([target]), explaining=True)
            blocks.append({name: _row(values, len(block)) for name, values in judged.items()})
        if len(blocks) == 1:
            return blocks[0]
        return join(blocks, [len(block['fired']) for block in blocks])

    def figures(self, look: int, target: float) -> dict[str, Any]:
        """The rule's values at one checkpoint."""
        kept, kept_target, judged = self._kept
        if look not in kept or str(target) != kept_target:
            kept, one = range(look, look + 1), np.array([look])
            judged = self._judge(one, one, np.array([target]), explaining=True)
        at = look - kept.start
        return {
            name: values.item(at if values.size > 1 else 0) if isinstance(values, np.ndarray) else values
            for name, values in judged.items()
        }

    def _first_firing(self, first: Ints, last: Ints, targets: Floats) -> list[int]:
        """Search spans of checkpoints in order. A monotone rule's span is judged at its end before it is opened."""
        looks = [-1] * len(targets)
        waiting = list(range(len(targets)))
        for start in range(0, len(last), self.rule.block):
            lows, highs = first[start : start + self.rule.block], last[start : start + self.rule.block]
            for index, fired in zip(waiting, self._fired(lows, highs, targets[waiting]), strict=True):
                for span in fired.nonzero()[0]:
                    looks[index] = self._within(int(lows[span]), int(highs[span]), targets[index : index + 1])
                    if looks[index] >= 0:
                        break
            waiting = [index for index in waiting if looks[index] < 0]
            if not waiting:
                break
        return looks

    def _within(self, low: int, high: int, target: Floats) -> int:
        if low == high:
            return low
        step = (high - low) // BRANCHES + 1
        first = np.arange(low, high + 1, step)
        return self._first_firing(first, np.minimum(first + step - 1, high), target)[0]

    def _fired(self, first: Ints, last: Ints, targets: Floats) -> Bools:
        fired = np.empty((len(targets), len(last)), dtype=bool)
        fired[:] = self._judge(first, last, targets, explaining=False)['fired']
        return fired

    def _judge(self, first: Ints, last: Ints, targets: Floats, explaining: bool) -> Any:
        seen = Seen(self.pool, self.schedule, self.schedule[last], first, explaining)
        with np.errstate(all='ignore'):  # NaN is how a rule says "no estimate"
            judged = self.rule.judge(seen, targets[:, None])
        if not (explaining or seen.hurried) and len(targets) == 1 and last[-1] - first[0] + 1 == len(last) <= KEPT:
            self._kept = range(first[0], last[-1] + 1), str(targets.item()), judged
        return judged

    def latest(self, depths: Ints, target: float) -> Bools:
        """Whether the rule fired at the latest depth that it checked, as of each of ``depths``."""
        reached = self.schedule.searchsorted(depths, 'right')
        if not reached[-1]:
            return np.zeros(len(depths), dtype=bool)
        looks = np.arange(self.schedule.searchsorted(self.schedule[max(reached[0] - 1, 0)]), reached[-1])
        blocks = [looks[start : start + self.rule.block] for start in range(0, len(looks), self.rule.block)]
        fired = np.concatenate([self._fired(block, block, np.array([target]))[0] for block in blocks])
        return (reached > 0) & np.isin(self.schedule[reached - 1], self.schedule[looks[fired]])


def join(parts: list[dict[str, Any]], lengths: list[int]) -> dict[str, Array]:
    """Stack column sets end to end, with NaN where a part lacks a column."""
    names = dict.fromkeys(name for part in parts for name in part)
    gaps = {length: np.full(length, np.nan) for length in set(lengths)}
    return {
        name: np.concatenate([part.get(name, gaps[length]) for part, length in zip(parts, lengths, strict=True)])
        for name in names
    }


def _row(values: Any, length: int) -> Array:
    """One target's entries from a judgement's column, whatever shape it broadcasts from."""
    values = np.asarray(values, dtype=object if isinstance(values, str) else None)
    if values.dtype.kind == 'U':
        values = values.astype(object)
    return values.ravel() if values.size == length else values.repeat(length)
