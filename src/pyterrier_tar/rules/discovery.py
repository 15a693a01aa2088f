"""The catalogue: every rule in the package, described from its declaration."""

import dataclasses
import functools
import importlib
import pkgutil

import pandas as pd

from .. import rules
from ..replay.facts import PROMISES
from ..replay.fitted import FittedRule
from ..replay.parameters import OneOf
from ..replay.rule import StoppingRule

FAMILIES = ('trajectory', 'checkpoint', 'control', 'estimation', 'learned', 'combined')


@functools.cache
def rule_classes() -> dict[str, type[StoppingRule]]:
    """Each class under ``rules/`` that declares its own facts, by name."""
    found = []
    for entry in pkgutil.walk_packages(rules.__path__, f'{rules.__name__}.'):
        for value in vars(importlib.import_module(entry.name)).values():
            is_rule = isinstance(value, type) and issubclass(value, StoppingRule)
            if is_rule and value.__module__ == entry.name and 'facts' in vars(value):
                found.append(value)
    return {cls.__name__: cls for cls in sorted(found, key=lambda cls: FAMILIES.index(cls.facts.family))}


def catalogue(family: str | None = None, promise: str | None = None) -> pd.DataFrame:
    """Every rule with its family, promise, inputs and source; optionally only one ``family`` or ``promise``."""
    OneOf((None, *FAMILIES)).check('family', family)
    OneOf((None, *PROMISES)).check('promise', promise)
    keep = [
        family in (None, cls.facts.family) and promise in (None, cls.facts.promise) for cls in rule_classes().values()
    ]
    return _entries().copy() if all(keep) else _entries()[keep].reset_index(drop=True)


@functools.cache
def _entries() -> pd.DataFrame:
    rows = [
        {
            'rule': name,
            'family': cls.facts.family,
            'promise': cls.facts.promise,
            'promise_means': PROMISES[cls.facts.promise],
            'needs': ', '.join(needs(cls)) or '-',
            'stops_when': cls.facts.stops_when,
            'assumption': cls.facts.assumption,
            'source': cls.facts.source,
            'source_url': cls.facts.url,
        }
        for name, cls in rule_classes().items()
    ]
    return pd.DataFrame(rows)


def needs(cls: type[StoppingRule]) -> list[str]:
    """What a rule must be given beside labels and a target."""
    defaults = {field.name: field.default for field in dataclasses.fields(cls) if field.init}
    required = [name for name, value in defaults.items() if value is dataclasses.MISSING and name != 'target_recall']
    columns = [defaults.get(one.parameter or '', one.name) for one in cls.inputs if not one.optional]
    return [
        *required,
        *(['collection_size'] if 'collection_size' in defaults and 'fraction' not in defaults else []),
        *(f'{column} column' for column in columns if column is not None),
        *(['fit'] if issubclass(cls, FittedRule) else []),
    ]
