"""Rules typed on a command line, such as ``IPHyperbolic(process=cox)``. They are parsed, and nothing is executed."""

import ast
import dataclasses
import difflib
from collections.abc import Iterable
from typing import Any

from ..replay.rule import StoppingRule
from ..rules.discovery import needs, rule_classes

LONGEST = 2000
WORDS = {'true': True, 'false': False, 'none': None}
ANY_TARGET = 0.95
"""Stands in until the experiment sets each of its own."""

USUAL = {
    'FixedRound': ['FixedRound(5)'],
    'FixedDepth': ['FixedDepth(fraction=0.3)'],
    'FixedFound': ['FixedFound(50)'],
    'SAFE': ['SAFE(estimated_relevant=0)'],
    **{name: [name, f'{name}(process=cox)'] for name in ('PoissonPoint', 'IPHyperbolic', 'IPExponential', 'IPAPPrior')},
}
"""What ``all`` takes for a rule that needs settings, or has a well-known variant."""


def parse_rules(texts: Iterable[str]) -> dict[str, StoppingRule]:
    """Each rule under the text that gave it. ``all`` stands for every rule that needs only labels."""
    expanded = [one for text in texts for one in (label_only() if text.lower() == 'all' else [text.strip()])]
    return {text: parse_rule(text) for text in expanded}


def parse_rule(text: str) -> StoppingRule:
    """A rule's name, with any settings in brackets. A bare word is text, and a rule may hold other rules."""
    try:
        tree = ast.parse(text if len(text) <= LONGEST else '', mode='eval').body
    except (SyntaxError, MemoryError, RecursionError):
        raise ValueError(f'{text[:80]!r} is not a rule; write one like IPHyperbolic(process=cox).') from None
    return _rule(tree)


def label_only() -> list[str]:
    """The rules that read nothing but labels, with usual settings for those that need some."""
    plain = [name for name, cls in rule_classes().items() if name in USUAL or _reads_only_labels(cls)]
    return [text for name in plain for text in USUAL.get(name, [name])]


def _reads_only_labels(cls: type[StoppingRule]) -> bool:
    unaided = set(needs(cls)) <= {'collection_size', 'round column'} and cls.facts.family != 'control'
    return unaided and all(declared.name == 'round' for declared in cls.inputs)


def _rule(node: ast.expr) -> StoppingRule:
    call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
    cls = _rule_class(ast.unparse(call.func))
    values = list(map(_value, call.args))
    settings = {keyword.arg or '**': _value(keyword.value) for keyword in call.keywords}
    names = [field.name for field in dataclasses.fields(cls) if field.init]
    if 'target_recall' in (*names[: len(values)], *settings):
        raise ValueError(f'Give the target of {cls.__name__} with --targets, and its other settings by name.')
    supplied = {'target_recall': ANY_TARGET, getattr(cls, 'frame_parameter', ''): None}
    try:
        return cls(*values, **{name: supplied[name] for name in names[len(values) :] if name in supplied} | settings)
    except TypeError as error:
        raise ValueError(f'{error}. "pyterrier-tar rules {cls.__name__}" lists its settings.') from None


def _rule_class(name: str) -> type[StoppingRule]:
    classes = {known.lower(): cls for known, cls in rule_classes().items()}
    if name.lower() not in classes:
        near = [classes[known].__name__ for known in difflib.get_close_matches(name.lower(), classes, 1)]
        hint = f' Did you mean {near[0]}?' if near else ''
        raise ValueError(f'There is no rule {name!r}.{hint} "pyterrier-tar rules" lists them.')
    return classes[name.lower()]


def _value(node: ast.expr) -> Any:
    if isinstance(node, ast.Call) or (isinstance(node, ast.Name) and node.id in rule_classes()):
        return _rule(node)
    if isinstance(node, ast.Name):
        return WORDS.get(node.id.lower(), node.id)
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        raise ValueError(f'{ast.unparse(node)!r} is not a number, a word or a rule; put text in quotes.') from None
