"""The work of an experiment. A task is one rule on one topic, for one target and seed, and gives one row."""

import dataclasses
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..metrics.stopping import outcome_metrics
from ..replay.sample import merge_samples
from ..replay.walk import Outcome
from .data import Case
from .plans import Built, Plan
from .store import Row


class Job(NamedTuple):
    """The tasks that one built rule serves: what a worker is sent, and what is logged as one line."""

    plan: Plan
    topics: list[Case]
    training: list[Case]
    targets: list[float]
    seed: int

    def perform(self) -> list[Row]:
        """A row for each task. One that fails gets a row with an ``error``."""
        try:
            built = self.plan.build(self.topics[0], self.training, self.targets[0], self.seed)
        except Exception as error:
            return [self._failure(topic, target, error) for topic in self.topics for target in self.targets]
        return [row for topic in self.topics for row in self._replay(built, topic, self.targets)]

    def _replay(self, built: Built, topic: Case, targets: list[float]) -> list[Row]:
        try:
            outcomes = built.rule.replay([topic], None if built.keeps_target else targets).outcomes[0]
        except Exception as error:
            if len(targets) == 1:
                return [self._failure(topic, targets[0], error)]
            return [row for target in targets for row in self._replay(built, topic, [target])]
        about = {'promise': built.promise, 'repetitions': built.repetitions, 'qid': topic.qid, 'seed': self.seed}
        return [about | _scores(topic, outcome, target) for target, outcome in zip(targets, outcomes, strict=True)]

    def _failure(self, topic: Case, target: float, error: Exception) -> Row:
        known = {
            'n_ranked': len(topic),
            'collection_size': topic.collection_size,
            'relevant_total': topic.relevant_total,
        }
        about = {'qid': topic.qid, 'target': target, 'seed': self.seed}
        return about | known | {'error': f'{type(error).__name__}: {error}'}


@dataclasses.dataclass
class Unit:
    """One rule on topics that are scored together, with its rows so far. ``key`` digests all that they depend on."""

    plan: Plan
    topics: list[Case]
    training: list[Case]
    key: str
    rows: dict[tuple[str, float, int], Row] = dataclasses.field(default_factory=dict)

    def add(self, rows: list[Row]) -> None:
        """Take finished rows."""
        self.rows.update(((row['qid'], row['target'], row['seed']), row) for row in rows)

    def cells(self, qid: str, targets: list[float], seeds: list[int]) -> Iterator[tuple[str, float, int]]:
        """A topic's tasks, as far as they are known: the first seed's row tells whether a factory is repeated."""
        for target in targets:
            repetitions = self.plan.repetitions or self.rows.get((qid, target, seeds[0]), {}).get('repetitions')
            yield from ((qid, target, seed) for seed in (seeds if repetitions == 'seeds' else seeds[:1]))

    def jobs(self, targets: list[float], seeds: list[int]) -> list[Job]:
        """The work that is left."""
        missing: dict[int, dict[float, None]] = {}
        for topic in self.topics:
            for qid, target, seed in self.cells(topic.qid, targets, seeds):
                if (qid, target, seed) not in self.rows:
                    missing.setdefault(seed, {})[target] = None
        return [
            Job(self.plan, self.topics, self.training, group, seed)
            for seed, wanted in missing.items()
            for group in ([list(wanted)] if self.plan.one_pass else [[target] for target in wanted])
        ]


def _scores(topic: Case, outcome: Outcome, target: float) -> dict[str, Any]:
    if topic.control is not None:
        own = [] if outcome.sample is None else [outcome.sample]
        outcome.walk.pool.sample = merge_samples([*own, topic.control], {})
    metrics = outcome_metrics(topic, outcome, target)
    controls, outside = len(outcome.sample or ()), outcome.outside_controls
    unfired, complete = not outcome.fired, metrics['cost'] >= topic.collection_size
    return {
        'target': target,
        'stop': int(outcome.stop),
        'fired': bool(outcome.fired),
        'n_ranked': len(topic),
        'control_cost': controls,
        'control_overlap': controls - outside,
        **metrics,
        'relevant_total': topic.relevant_total,
        'additional_control_cost': outside,
        'recall_shortfall': 0.0 if metrics['reliable'] is True else target - metrics['recall'],
        'full_review_fallback': unfired and complete,
        'history_exhausted': unfired and not complete and outcome.stop == len(topic),
    }
