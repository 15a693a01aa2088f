"""The engine: walks one topic's checkpoints and finds where a rule first fires."""

import itertools
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..pools.rankings import join_arrays
from ..stats.arrays import Array, Bools, Floats, Ints
from ..stats.search import BRANCHES, first_firings
from .priors import evidence, placed_in_ranking, without_doubtful
from .procedure import Judgement, Procedure
from .sample import Sample, due_by, merge_samples
from .schedules import delayed_looks, grid
from .topic import Topic
from .trace_columns import spread, stack
from .views import Pool, Seen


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
        """The same outcome in the ranks that the user gave. A walk itself counts the topic without its priors."""
        topic = self.walk.topic
        if topic.origin is None:
            return self
        ran_out = self.stop == len(topic) and not self.fired
        stop = len(topic.as_given) if ran_out else int(topic.origin.to_ranking(self.stop))
        return self._replace(stop=stop, sample=placed_in_ranking(self.sample, topic))


def outcomes(rule: Procedure, topic: Topic, targets: list[float], horizon: int | None = None) -> list[Outcome]:
    """Replay one topic, as far as ``horizon``. Targets that share a sample, or need none, share one walk."""
    counted = evidence(topic)
    horizon = None if horizon is None else int(counted.to_evidence(horizon))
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
    stop right there. But it cannot stop on a prior, or between the depths that ``rule.every`` allows, so a verdict may
    have to wait. For each look, ``places`` holds its place in ``schedule``, and ``stops`` the depth at which the review
    stops if it fires.
    """

    def __init__(self, rule: Procedure, topic: Topic, sample: Sample | None):
        self.rule, self.topic = rule, topic
        self.pool = Pool(rule, topic, sample)
        self.planned: Ints = np.asarray(rule.checkpoints(self.pool), dtype=np.int64)
        if np.count_nonzero(self.planned[1:] < self.planned[:-1]):
            raise ValueError(f'The checkpoints of {type(rule).__name__} must be in rising order.')
        self.schedule = self.planned[: self.planned.searchsorted(len(topic), 'right')]
        self.places, self.stops = self._looks()
        self._has_doubts = len(topic.doubts) > 0 and rule.facts.promise != 'offline bound'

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

        The looks are judged in spans. Usually each span is one look. For a monotone rule, all the looks between two
        relevant documents are one span, which is searched only if its end fires.
        """
        first = last = np.arange(start, end)
        if self.rule.monotone and end - start > BRANCHES:
            found = self.topic.found(self.schedule[self.places[start:end]])
            first = start + np.diff(found, prepend=-1).nonzero()[0]
            last = np.append(first[1:], end) - 1
        return first_firings(self._fired, first, last, targets, self.rule.block)

    def checkpoints(self, looks: Ints) -> Ints:
        """The depth of the checkpoint judged at each look, counted in the ranking that the user gave."""
        depths = self.schedule[self.places[looks]]
        return depths if self.topic.origin is None else self.topic.origin.to_ranking(depths)

    def explain(self, looks: Ints, target: float) -> dict[str, Array]:
        """The rule's columns at some looks."""
        judged = ((self.judgement(block, target), len(block)) for block in self._blocks(looks))
        return stack([{name: spread(values, size) for name, values in columns.items()} for columns, size in judged])

    def judgement(self, block: Ints, target: float) -> Judgement:
        """All that the rule says at one block of looks."""
        return self._judge(block, block, np.array([target]), explaining=True)

    def statistic(self, looks: Ints, target: float) -> list[Array]:
        """The deciding value and its threshold at some looks, as the rule's facts name them; NaN if it gave none."""
        depths = self.checkpoints(looks)
        columns = {'index': depths, 'relevant_seen': self.topic.as_given.found(depths)} | self.explain(looks, target)
        return [columns.get(name, np.full(len(looks), np.nan)) for name in self.rule.facts.statistic or ()]

    def latest(self, depths: Ints, target: float) -> Bools:
        """For each of ``depths``, whether the rule fired at its latest stop up to there. Looks can share a stop."""
        latest_stops = np.append(-1, self.stops)[self.stops.searchsorted(depths, 'right')]
        looks = np.arange(self.stops.searchsorted(latest_stops[0]), self.stops.searchsorted(latest_stops[-1], 'right'))
        firings = [block[self._fired(block, block, np.array([target]))[0]] for block in self._blocks(looks)]
        return np.isin(latest_stops, self.stops[join_arrays(firings, np.int64)])

    def _looks(self) -> tuple[Ints, Ints]:
        """Each look's place in ``schedule``, and the depth at which it would stop the review."""
        has_priors = 'prior' in self.topic.columns and self.topic.as_given.flags('prior').any()
        if not (has_priors or self.rule.look_every):
            return np.arange(len(self.schedule)), self.schedule
        depths = grid(len(self.topic), 1, self.rule.look_every or 1)
        return delayed_looks(self.schedule, depths[~self.topic.flags('prior')[depths - 1]])

    def _blocks(self, looks: Ints) -> Iterator[Ints]:
        size = self.rule.block
        return (looks[start : start + size] for start in range(0, len(looks), size))

    def _fired(self, first: Ints, last: Ints, targets: Floats) -> Bools:
        """Whether each span fires, with a row for each target."""
        fired = np.empty((len(targets), len(last)), dtype=bool)
        fired[:] = self._judge(first, last, targets, explaining=False)['fired']
        return fired

    def _judge(self, first: Ints, last: Ints, targets: Floats, explaining: bool) -> Judgement:
        """Judge each span of looks at the depth of its ``last``, under the number of its ``first``.

        A monotone rule is never readier to fire than that, so a span that does not fire holds no look that does.

        With doubtful records, the rule must fire both if they are all relevant and if none is.
        """
        block = self.schedule, self.schedule[self.places[last]], self.places[first]
        judged = self._ask(Seen(self.pool, self.topic, *block, explaining), targets)
        if not self._has_doubts:
            return judged
        sceptical = Seen(self._pool_without_doubtful, without_doubtful(self.topic), *block, explaining=False)
        holds = self._ask(sceptical, targets)['fired']
        return {**judged, 'fired_without_doubtful': holds, 'fired': np.logical_and(judged['fired'], holds)}

    @cached_property
    def _pool_without_doubtful(self) -> Pool:
        return Pool(self.rule, without_doubtful(self.topic), self.pool.sample)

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
