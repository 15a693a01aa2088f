"""How rules are named and handed to an experiment."""

import collections
import dataclasses
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..replay.facts import PROMISES
from ..replay.parameters import OneOf
from ..replay.rule import StoppingRule
from ..replay.sample import keyed_rng
from ..replay.topic import Topic


class RuleContext:
    """What the factory of a ``RuleSpec`` is told about one task."""

    def __init__(self, trajectory: pd.DataFrame | Topic, target: float, seed: int, collection_size: int):
        self._source = trajectory
        self.target, self.seed, self.collection_size = target, seed, collection_size

    @cached_property
    def trajectory(self) -> pd.DataFrame:
        """The topic's labelled ranking. Read labels from it only for documents that the rule is charged for."""
        return self._source.frame() if isinstance(self._source, Topic) else self._source

    @property
    def qid(self) -> str:
        """The topic's id."""
        return self._source.qid if isinstance(self._source, Topic) else str(self._source['qid'].iloc[0])

    def rng(self) -> np.random.Generator:
        """A generator keyed by topic, target and seed, which draws alike in any process and in any order of tasks."""
        return keyed_rng(self.qid, float(self.target), self.seed)


@dataclasses.dataclass
class RuleSpec:
    """A rule that ``factory`` builds for each topic, target and seed.

    ``config`` records settings that the factory reads from elsewhere, such as a file; changing it recomputes the rule.
    ``promise`` classifies a rule of your own. ``repetitions`` is ``'once'`` or ``'seeds'``; by default, only a
    certificate is repeated.
    """

    name: str
    factory: Callable[[RuleContext], StoppingRule]
    config: dict[str, Any] = dataclasses.field(default_factory=dict)
    promise: str | None = None
    repetitions: str | None = None

    def __post_init__(self) -> None:
        check_name(self.name, 'rule')
        if not callable(self.factory) or _is_rule(self.factory):
            raise ValueError(
                f'The factory of {self.name!r} must be a function of a RuleContext, such as '
                'lambda context: tar.CMHHeuristic(context.target). A rule itself needs no RuleSpec.'
            )
        OneOf((None, *PROMISES)).check('promise', self.promise)
        OneOf((None, 'once', 'seeds')).check('repetitions', self.repetitions)


def check_name(name: Any, kind: str) -> str:
    """Refuse a name that is not text, or is blank."""
    if not isinstance(name, str) or not name.strip():
        raise ValueError(f'The name of a {kind} must be text that is not empty, not {name!r}.')
    return name


def named_rules(rules: Any) -> dict[str, Any]:
    """Each rule, class or ``RuleSpec`` under its name. Variants of one class are told apart by their settings."""
    if isinstance(rules, Mapping):
        pairs = [(check_name(name, 'rule'), _checked(rule)) for name, rule in rules.items()]
    else:
        many = isinstance(rules, Iterable) and not isinstance(rules, str)
        given = [_checked(rule) for rule in (rules if many else [rules])]
        uses = collections.Counter(map(_short_name, given))
        pairs = [(_short_name(rule) if uses[_short_name(rule)] == 1 else _long_name(rule), rule) for rule in given]
    if not pairs:
        raise ValueError('rules is empty; give at least one, such as [tar.Kneedle].')
    for name, count in collections.Counter(name for name, _ in pairs).items():
        if count > 1:
            raise ValueError(f'Two rules are named {name!r}. Drop one, or name them in a mapping from name to rule.')
    return dict(pairs)


def _is_rule(value: Any) -> bool:
    return isinstance(value, StoppingRule) or (isinstance(value, type) and issubclass(value, StoppingRule))


def _checked(rule: Any) -> Any:
    if not _is_rule(rule) and not isinstance(rule, RuleSpec):
        raise ValueError(
            f'{rule!r} is not a stopping rule. Give a class such as tar.Kneedle, a configured rule, '
            'or a function wrapped in tar.RuleSpec(name, function).'
        )
    return rule


def _short_name(rule: Any) -> str:
    if isinstance(rule, RuleSpec):
        return rule.name
    return rule.__name__ if isinstance(rule, type) else type(rule).__name__


def _long_name(rule: Any) -> str:
    """A rule's settings, less those that the experiment replaces."""
    if not isinstance(rule, StoppingRule):
        return _short_name(rule)
    unset = [name for name, value in rule.parameters().items() if value is None]
    return rule.spelled(['target_recall', 'collection_size', 'seed', *unset])
