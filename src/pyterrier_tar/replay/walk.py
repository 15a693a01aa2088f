"""The engine: walks one topic's checkpoints and finds where a rule first fires."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..stats.arrays import Array, Bools, Floats, Ints
from .priors import evidence, placed_in_ranking, without_doubtful
from .procedure import Judgement, Procedure
from .sample import Sample, due_by, merge_samples
from .schedules import grid
from .topic import Topic
from .views import Pool, Seen

BRANCHES = 16
"""Into how many parts a dry stretch is cut while searching it for the first firing."""


class Outcome(NamedTuple):
    """Where a rule stopped on one topic for one target.

    ``look`` is the last look of ``walk`` that was judged, or -1 for none. ``sample`` holds the controls charged.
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

    def figures(self, target: float) -> dict[str, Any]:
        """The depth of the last checkpoint judged and the rule's figures there; nothing if none was judged."""
        if self.look < 0:
            return {}
        look = np.array([self.look])
        figures = {'evaluated_checkpoint': self.walk.checkpoints(look), **self.walk.judgement(look, target)}
        return {name: np.asarray(values).item() for name, values in figures.items()}

    def reason(self, stated: str | None) -> str:
        """Why the review ended where it did. ``stated`` is the reason that the last judgement gave, if any."""
        if self.fired:
            return stated or self.walk.rule.facts.stops_when
        if self.look < 0:
            return 'the ranking ended before the first checkpoint'
        return 'no checkpoint fired' + (f'; at the last one, {stated}' if stated else '')

    def charged(self, controls: Sample) -> 'Outcome':
        """The same stop, charged also for controls that were screened whatever the rule."""
        return self._replace(sample=merge_samples([self.sample, controls]))

    def in_ranking(self) -> 'Outcome':
        """A walk's outcome, which counts a topic's evidence, in the ranks that the user gave."""
        counted = self.walk.topic
        if counted.origin is None:
            return self
        ran_out = self.stop == len(counted) and not self.fired
        stop = len(counted.origin.topic) if ran_out else int(counted.origin.to_ranking(self.stop))
        return self._replace(stop=stop, sample=placed_in_ranking(self.sample, counted))


def outcomes(rule: Procedure, topic: Topic, targets: list[float], horizon: int | None = None) -> list[Outcome]:
    """Replay one topic, as far as ``horizon``. Targets that share a sample, or need none, share one walk."""
    counted = evidence(topic)
    if counted.origin is not None and horizon is not None:
        horizon = int(counted.origin.to_evidence(np.array(horizon)))
    results: list[Outcome] = []
    try:
        samples = [rule.sample(counted, target) for target in targets]
        for sample, pairs in itertools.groupby(zip(samples, targets, strict=True), key=lambda pair: pair[0]):
            results += Walk(rule, counted, sample).outcomes(np.array([target for _, target in pairs]), horizon)
    except ValueError as error:
        if counted.origin is None or counted.origin.in_order == len(counted):
            raise
        note = 'The irrelevant priors in mid-review were moved to the end of the ranking, as they are no evidence.'
        raise ValueError(f'{error} ({note})') from error
    return [result.in_ranking() for result in results]


class Walk:
    """One rule on one topic's evidence, which is the topic without its priors.

    A *checkpoint* is a depth at which the rule asks to be judged. ``planned`` holds all of them, and ``schedule`` those
    within the ranking.

    A *look* is a checkpoint that is judged, numbered from 0. Usually every checkpoint is a look, and the review can
    stop right there. But it cannot stop on a prior, or between the depths that ``rule.every`` allows. A verdict then
    waits for the next allowed depth, and is dropped if a newer checkpoint comes first. For each look, ``judged`` holds
    its place in ``schedule``, and ``stops`` the depth at which the review stops if it fires.
    """

    def __init__(self, rule: Procedure, topic: Topic, sample: Sample | None):
        self.rule, self.topic = rule, topic
        self.pool = Pool(rule, topic, sample)
        self.planned: Ints = np.asarray(rule.checkpoints(self.pool), dtype=np.int64)
        if np.count_nonzero(self.planned[1:] < self.planned[:-1]):
            raise ValueError(f'The checkpoints of {type(rule).__name__} must be in rising order.')
        self.schedule = self.planned[: self.planned.searchsorted(len(topic), 'right')]
        self.judged, self.stops = self._looks()
        doubted = len(topic.doubts) and rule.facts.promise != 'offline bound'
        self._sceptical_pool = Pool(rule, without_doubtful(topic), sample) if doubted else None

    @classmethod
    def beside(cls, pool: Pool, rule: Procedure, sample: Sample | None) -> 'Walk':
        """The walk of another rule over the topic of ``pool``."""
        return cls(rule, pool._topic, sample)

    def outcomes(self, targets: Floats, horizon: int | None = None) -> list[Outcome]:
        """The stop for each target. Looks past ``horizon`` are not judged."""
        count = len(self.stops) if horizon is None else int(self.stops.searchsorted(horizon, 'right'))
        return [self.outcome(look, count) for look in self.first_firing(0, count, targets)]

    def outcome(self, firing: int, count: int) -> Outcome:
        """The stop at the look that is ``firing``; or, if that is -1, after ``count`` looks that did not fire."""
        fired = firing >= 0
        stop = int(self.stops[firing] if fired else self.rule.unfired_stop(self.pool, self.schedule))
        return Outcome(stop, fired, firing if fired else count - 1, self, due_by(self.pool.sample, stop))

    def first_firing(self, start: int, end: int, targets: Floats) -> list[int]:
        """For each target, the first look from ``start`` up to ``end`` that fires, or -1.

        Each look is a span of its own, except that a monotone rule's looks between two relevant documents are one span.
        """
        first = last = np.arange(start, end)
        if self.rule.monotone and end - start > BRANCHES:
            found = self.topic.found(self.schedule[self.judged[start:end]])
            first = start + np.diff(found, prepend=-1).nonzero()[0]
            last = np.append(first[1:], end) - 1
        return self._first_firing(first, last, targets)

    def checkpoints(self, looks: Ints) -> Ints:
        """The depth of the checkpoint judged at each look, counted in the ranking that the user gave."""
        depths = self.schedule[self.judged[looks]]
        return depths if self.topic.origin is None else self.topic.origin.to_ranking(depths)

    def explain(self, looks: Ints, target: float) -> dict[str, Array]:
        """The rule's columns at some looks."""
        judged = ((self.judgement(block, target), len(block)) for block in self._blocks(looks))
        return stack([{name: spread(values, size) for name, values in columns.items()} for columns, size in judged])

    def judgement(self, block: Ints, target: float) -> Judgement:
        """All that the rule says at one block of looks."""
        return self._judge(block, block, np.array([target]), explaining=True)

    def latest(self, depths: Ints, target: float) -> Bools:
        """Whether the rule fired at the latest depth that it checked, as of each of ``depths``."""
        checked = np.append(-1, self.stops)[self.stops.searchsorted(depths, 'right')]
        looks = np.arange(self.stops.searchsorted(checked[0]), self.stops.searchsorted(checked[-1], 'right'))
        firings = [block[self._fired(block, block, np.array([target]))[0]] for block in self._blocks(looks)]
        return np.isin(checked, self.stops[np.concatenate([looks[:0], *firings])])

    def _looks(self) -> tuple[Ints, Ints]:
        """``judged`` and ``stops``."""
        has_priors = 'prior' in self.topic.columns and (self.topic.origin or self.topic.flags('prior').any())
        if not (has_priors or self.rule.look_every):
            return np.arange(len(self.schedule)), self.schedule
        allowed = grid(len(self.topic), 1, self.rule.look_every or 1)
        allowed = allowed[~self.topic.flags('prior')[allowed - 1]]
        waits_for = allowed.searchsorted(self.schedule)
        newest_waiting = self.schedule[waits_for.searchsorted(waits_for, 'right') - 1]
        judged = ((waits_for < len(allowed)) & (self.schedule == newest_waiting)).nonzero()[0]
        return judged, allowed[waits_for[judged]]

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
        """The first look that fires in a span whose end did, found by cutting it into shorter spans."""
        if low == high:
            return int(low)
        step = (high - low) // BRANCHES + 1
        first = np.arange(low, high + 1, step)
        return self._first_firing(first, np.minimum(first + step - 1, high), np.array([target]))[0]

    def _blocks(self, looks: Ints) -> Iterator[Ints]:
        size = self.rule.block
        return (looks[start : start + size] for start in range(0, len(looks), size))

    def _fired(self, first: Ints, last: Ints, targets: Floats) -> Bools:
        """Whether each span fires, with a row for each target."""
        fired = np.empty((len(targets), len(last)), dtype=bool)
        fired[:] = self._judge(first, last, targets, explaining=False)['fired']
        return fired

    def _judge(self, first: Ints, last: Ints, targets: Floats, explaining: bool) -> Judgement:
        """Judge each span at its most favourable: at the depth of its ``last`` look, numbered as its ``first``.

        With doubtful records, the rule must fire both if they are all relevant and if none is.
        """
        block = self.schedule, self.schedule[self.judged[last]], self.judged[first]
        judged = self._ask(Seen(self.pool, *block, explaining), targets)
        if self._sceptical_pool is None:
            return judged
        holds = self._ask(Seen(self._sceptical_pool, *block, explaining=False), targets)['fired']
        return {**judged, 'fired_without_doubtful': holds, 'fired': np.logical_and(judged['fired'], holds)}

    def _ask(self, seen: Seen, targets: Floats) -> Judgement:
        with np.errstate(all='ignore'):  # NaN is how a rule says "no estimate".
            judged = self.rule.judge(seen, targets[:, None])
        fired = judged.get('fired') if hasattr(judged, 'get') else None
        if np.asarray(fired).dtype.kind not in 'biu':  # As a truth value, NaN would stop the review.
            raise ValueError(
                f"{type(self.rule).__name__}.judge must return a dict in which 'fired' is true or false, "
                "such as {'fired': seen.dry_run >= 50}."
            )
        return judged


def stack(parts: list[dict[str, Array]]) -> dict[str, Array]:
    """Put judged columns end to end, with NaN where a part lacks a column."""
    if len(parts) == 1:
        return parts[0]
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
