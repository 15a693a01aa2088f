"""Rules made of other rules."""

import dataclasses
from collections.abc import Collection, Iterator
from typing import Any, ClassVar

import numpy as np

from ..replay.facts import PROMISES, Facts, Input
from ..replay.rule import ARRAYS, Judgement, StoppingRule
from ..replay.sample import Sample, merge_samples
from ..replay.topic import Topic
from ..replay.views import Pool, Seen
from ..replay.walk import Walk
from ..stats.arrays import Floats, Ints


class Combination(StoppingRule):
    """Asks its members at their own checkpoints; between them, a member's latest verdict stands.

    Each member keeps its own target unless the replay names targets. All their controls are charged, each once.
    """

    rules: tuple[StoppingRule, ...]

    block = ARRAYS
    variadic = True
    needs_all: ClassVar[bool]

    def __init__(self, *rules: StoppingRule):
        self.rules = rules
        self.__post_init__()

    def __post_init__(self) -> None:
        if not self.rules or not all(isinstance(rule, StoppingRule) for rule in self.rules):
            raise ValueError(f'{type(self).__name__} takes one or more configured rules, not {self.rules!r}.')
        promises = sorted((rule.facts.promise for rule in self.rules), key=list(PROMISES).index)
        promise = promises[-1] if self.needs_all or promises[-1] == 'offline bound' else promises[0]
        if not self.needs_all and len(promises) > 1 and promise in ('calibrated', 'anytime', 'certificate'):
            promise = 'estimator'  # the members' chances of a false stop add up
        object.__setattr__(self, 'facts', dataclasses.replace(type(self).facts, promise=promise))

    @property
    def aims(self) -> bool:
        return any(rule.aims for rule in self.rules)

    def columns(self) -> Iterator[tuple[str, Input]]:
        return (column for rule in self.rules for column in rule.columns())

    def sample(self, topic: Topic, target: float) -> Sample:
        """The members' controls, with each member's own walk in the notes. A walk answers only for past depths."""
        walks = [Walk(rule, topic, rule.sample(topic, rule.target(target))) for rule in self.rules]
        return merge_samples([walk.pool.sample for walk in walks if walk.pool.sample is not None], {'walks': walks})

    def checkpoints(self, pool: Pool) -> Ints:
        return np.unique(np.concatenate([walk.planned for walk in _walks(pool)]))

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        verdicts = {
            f'{type(rule).__name__}_{number}_fired': walk.latest(seen.n, rule.target(target.item()))
            for number, (rule, walk) in enumerate(zip(self.rules, _walks(seen.pool), strict=True), 1)
        }
        count, required = np.sum(list(verdicts.values()), axis=0), len(self.rules) if self.needs_all else 1
        return {**verdicts, 'rules_fired': count, 'rules_required': required, 'fired': count >= required}

    def apply_attributes(self, **changes: Any) -> 'Combination':
        """PyTerrier's hook for copying a transformer."""
        return self.clone(**changes)

    def spelled(self, omit: Collection[str] = ()) -> str:
        return f'{type(self).__name__}({", ".join(rule.spelled(omit) for rule in self.rules)})'


class AnyOf(Combination):
    """Stops with the first member to fire, so it promises no more than the weakest, and never a guarantee."""

    needs_all = False
    facts = Facts('combined', 'heuristic', 'one of its rules has fired', statistic=('rules_fired', 'rules_required'))


class AllOf(Combination):
    """Stops when all members say so at once, so it keeps the promise of the strongest."""

    needs_all = True
    facts = Facts('combined', 'heuristic', 'all of its rules say stop', statistic=('rules_fired', 'rules_required'))


def _walks(pool: Pool) -> list[Walk]:
    return pool.sample.notes['walks'] if pool.sample is not None else []
