"""How an experiment applies one named rule to topics: a template that it configures, or a factory that it calls."""

import dataclasses
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..replay.facts import Input
from ..replay.fitted import FittedRule
from ..replay.rule import StoppingRule
from .data import Case
from .specs import RuleContext, RuleSpec


class Built(NamedTuple):
    """A rule that is ready to replay."""

    rule: StoppingRule
    keeps_target: bool
    promise: str
    repetitions: str


class Template:
    """A rule or class. The experiment supplies its target, collection size, seed and fit."""

    def __init__(self, name: str, given: Any, target: float):
        self.name, self.identity = name, given
        self.rule: StoppingRule = _instantiate(given, target) if isinstance(given, type) else given
        members = list(_open_members(self.rule))
        self.promise: str | None = self.rule.facts.promise
        self.repetitions: str | None = 'seeds' if any('seed' in one.parameters() for one in members) else 'once'
        self.learners = [one for one in members if isinstance(one, FittedRule)]
        self.inputs: dict[str, Input] | None = dict(self.rule.columns())
        self.one_pass = not (self.learners and self.rule.aims)

    def folds(self, topics: list[Case]) -> list[tuple[list[Case], list[Case]]]:
        """The topics to score together, each group with the other topics that the rule is fitted on for it."""
        if not self.learners:
            return [([topic], []) for topic in topics]
        if len(topics) < 2:
            raise ValueError(
                f'{self.name} is fitted on other topics than the one it is scored on, so it needs at least two. '
                'Give more topics, or a rule that is already fitted.'
            )
        ordered = sorted(topics, key=lambda topic: topic.qid)
        count = min(len(ordered), *(one.folds or len(ordered) for one in self.learners))
        return [
            (ordered[fold::count], [topic for place, topic in enumerate(ordered) if place % count != fold])
            for fold in range(count)
        ]

    def build(self, topic: Case, training: list[Case], target: float, seed: int) -> Built:
        """The configured and fitted rule."""
        rule = _configure(self.rule, target, seed, training)
        return Built(rule, False, rule.facts.promise, self.repetitions or 'once')

    def describe(self) -> dict[str, Any]:
        """The manifest's entry."""
        return {'rule': repr(self.rule), 'cross_validated': bool(self.learners)}


@dataclasses.dataclass
class Factory:
    """A ``RuleSpec``. Its promise, and so whether it is repeated, may be known only once it has built a rule."""

    name: str
    identity: RuleSpec

    inputs = None
    one_pass = False

    @property
    def promise(self) -> str | None:
        """The declared promise."""
        return self.identity.promise

    @property
    def repetitions(self) -> str | None:
        """The declared repetitions."""
        return self.identity.repetitions or ('seeds' if self.promise == 'certificate' else None)

    def folds(self, topics: list[Case]) -> list[tuple[list[Case], list[Case]]]:
        """Each topic alone."""
        return [([topic], []) for topic in topics]

    def build(self, topic: Case, training: list[Case], target: float, seed: int) -> Built:
        """The factory's rule, which keeps the target that the factory gave it."""
        rule = self.identity.factory(RuleContext(topic, target, seed, topic.collection_size or len(topic)))
        if not isinstance(rule, StoppingRule):
            raise ValueError(f'The factory of {self.name!r} must return a stopping rule, not {type(rule).__name__}.')
        promise = self.promise or rule.facts.promise
        if promise != rule.facts.promise and rule.facts.family != 'custom':
            raise ValueError(
                f'{self.name!r} is declared as {promise!r}, but the promise of {type(rule).__name__} is '
                f"{rule.facts.promise!r}. Leave promise out; repetitions='seeds' repeats any rule."
            )
        return Built(rule, True, promise, self.repetitions or ('seeds' if promise == 'certificate' else 'once'))

    def describe(self) -> dict[str, Any]:
        """The manifest's entry."""
        return {'config': self.identity.config}


Plan = Template | Factory


def plan_rules(rules: dict[str, Any], target: float) -> list[Plan]:
    """A plan for each named rule."""
    return [
        Factory(name, rule) if isinstance(rule, RuleSpec) else Template(name, rule, target)
        for name, rule in rules.items()
    ]


def _instantiate(cls: type[StoppingRule], target: float) -> StoppingRule:
    try:
        return cls.template(target)
    except (TypeError, ValueError) as error:
        raise ValueError(f'{cls.__name__} needs settings, so give it as {cls.__name__}(...): {error}') from error


def _is_fitted(rule: StoppingRule) -> bool:
    return isinstance(rule, FittedRule) and rule.fitted


def _members(value: Any) -> list[StoppingRule]:
    return [one for one in (value if isinstance(value, tuple) else [value]) if isinstance(one, StoppingRule)]


def _open_members(rule: StoppingRule) -> Iterator[StoppingRule]:
    """The rule and those within it, apart from any that is fitted, which is used as it is."""
    if not _is_fitted(rule):
        yield rule
        for value in rule.parameters().values():
            for member in _members(value):
                yield from _open_members(member)


def _configure(rule: StoppingRule, target: float, seed: int, training: list[Case]) -> StoppingRule:
    if _is_fitted(rule):
        return rule
    learns = isinstance(rule, FittedRule)
    settings = {'seed': seed, 'collection_size': None} | ({'target_recall': target} if learns else {})
    changes: dict[str, Any] = {}
    for name, value in rule.parameters().items():
        if name in settings:
            changes[name] = settings[name]
        elif members := [_configure(member, target, seed, training) for member in _members(value)]:
            changes[name] = tuple(members) if isinstance(value, tuple) else members[0]
    rule = rule.clone(**changes)
    return rule.fit(training) if isinstance(rule, FittedRule) else rule
