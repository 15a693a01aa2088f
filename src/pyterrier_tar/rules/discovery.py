"""The catalogue: every rule of this package and of installed plug-ins, described from its declaration."""

import dataclasses
import functools
import importlib
import importlib.metadata
import pkgutil
import warnings
from types import ModuleType
from typing import TypeGuard

import pandas as pd

from .. import rules
from ..replay import FittedRule, StoppingRule
from ..replay.facts import PROMISES
from ..replay.parameters import OneOf

FAMILIES = ('trajectory', 'checkpoint', 'control', 'estimation', 'learned', 'combined')

ENTRY_POINT_GROUP = 'pyterrier_tar.rules'
"""An installed package lists a rule class here, or a module of them."""


def is_rule_class(value: object) -> TypeGuard[type[StoppingRule]]:
    """Whether a value is a class of stopping rules."""
    return isinstance(value, type) and issubclass(value, StoppingRule)


@functools.cache
def rule_classes() -> dict[str, type[StoppingRule]]:
    """Each rule by name: ours by family, and then those of plug-ins."""
    modules = pkgutil.walk_packages(rules.__path__, f'{rules.__name__}.')
    ours = [cls for module in modules for cls in _rules_in(importlib.import_module(module.name))]
    classes = {cls.__name__: cls for cls in sorted(ours, key=lambda cls: FAMILIES.index(cls.facts.family))}
    for entry in importlib.metadata.entry_points(group=ENTRY_POINT_GROUP):
        try:
            classes |= _plugged_in(entry.load(), classes)
        except Exception as error:  # one broken plug-in must not take every other rule with it
            warnings.warn(f'The plug-in {entry.name} = {entry.value} is left out: {error}', stacklevel=2)
    return classes


def catalogue(family: str | None = None, promise: str | None = None) -> pd.DataFrame:
    """List the stopping rules, including those that installed packages add.

    Parameters
    ----------
    family : str, optional
        Only this family, such as ``'trajectory'``, ``'checkpoint'``, ``'control'``, ``'estimation'`` or ``'learned'``.
    promise : str, optional
        Only the rules that make this promise, such as ``'anytime'`` or ``'certificate'``.

    Returns
    -------
    DataFrame
        Each rule's name, family and promise, what it ``needs`` beside labels, when it stops, and its source.

    Examples
    --------
    >>> tar.catalogue(promise='offline bound')['rule'].tolist()
    ['Oracle']
    """
    table = pd.DataFrame(map(_entry, rule_classes().values()))
    for column, wanted, known in (('family', family, table['family'].unique()), ('promise', promise, PROMISES)):
        if OneOf((None, *known)).check(column, wanted):
            table = table[table[column] == wanted]
    return table.reset_index(drop=True)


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


def _rules_in(module: ModuleType) -> list[type[StoppingRule]]:
    """The rules that a module defines. A class without facts of its own is only a base for others."""
    defined = (value for value in vars(module).values() if is_rule_class(value) and value.__module__ == module.__name__)
    return [cls for cls in defined if 'facts' in vars(cls)]


def _plugged_in(loaded: object, taken: dict[str, type[StoppingRule]]) -> dict[str, type[StoppingRule]]:
    classes = _rules_in(loaded) if isinstance(loaded, ModuleType) else [loaded] if is_rule_class(loaded) else []
    if not classes:
        raise ValueError('it is neither a class derived from tar.StoppingRule nor a module of such classes with facts.')
    by_name = {name.lower(): cls for name, cls in taken.items()}
    for cls in classes:
        if by_name.get(cls.__name__.lower(), cls) is not cls:
            raise ValueError(f'another rule is already named {cls.__name__}.')
    return {cls.__name__: cls for cls in classes}


def _entry(cls: type[StoppingRule]) -> dict[str, str]:
    return {
        'rule': cls.__name__,
        'family': cls.facts.family,
        'promise': cls.facts.promise,
        'promise_means': PROMISES[cls.facts.promise],
        'needs': ', '.join(needs(cls)) or '-',
        'stops_when': cls.facts.stops_when,
        'assumption': cls.facts.assumption,
        'source': cls.facts.source,
        'source_url': cls.facts.url,
    }
