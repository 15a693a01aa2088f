"""Rules written as text, such as ``IPHyperbolic(process=cox)`` or ``myrules:Mine(window=50)``.

The text is parsed and never executed. Only a module that it names is imported.
"""

import ast
import difflib
import importlib
import re
import sys
from pathlib import Path
from typing import Any

from ..replay import StoppingRule
from ..replay.parameters import constraints
from .discovery import is_rule_class, rule_classes

MAX_LENGTH = 2000
LITERAL_WORDS = {'true': True, 'false': False, 'none': None}

MODULE_PREFIX = re.compile(r"""("[^"]*"|'[^']*')|(?:\.py)?:(?=[^\W\d])""")
"""The colon after a module's name. Quoted text is matched too, so that it can be left alone."""


def parse_rule(text: str, target: float | None = None, imports: bool = True) -> StoppingRule:
    """A rule's name, with any settings in brackets. A bare word is text, and a rule may hold other rules.

    A ``target`` is given to each rule that takes one, and the text may then not set it. Without ``imports``, only the
    rules of the catalogue can be named.
    """
    try:
        tree = ast.parse(_dotted(text.strip()) if len(text) <= MAX_LENGTH else '', mode='eval').body
    except (SyntaxError, MemoryError, RecursionError):
        raise ValueError(
            f'{text[:80]!r} is not a rule; write one like IPHyperbolic(process=cox), or myrules:Mine for myrules.py.'
        ) from None
    if not imports and any(isinstance(node, ast.Attribute) for node in ast.walk(tree)):
        raise ValueError(f'{text!r} names a module. Here, give a rule that "pyterrier-tar rules" lists.')
    return _rule(tree, target)


def find_rule_class(name: str) -> type[StoppingRule]:
    """The class that the catalogue has under a name, in any letter case, or the one that ``module:Class`` names."""
    module, _, class_name = _dotted(name).rpartition('.')
    if module:
        return _imported_class(module, class_name)
    classes = {known.lower(): cls for known, cls in rule_classes().items()}
    if name.lower() not in classes:
        near = [classes[known].__name__ for known in difflib.get_close_matches(name.lower(), classes, 1)]
        hint = f' Did you mean {near[0]}?' if near else ''
        raise ValueError(
            f'There is no rule {name!r}.{hint} "pyterrier-tar rules" lists them; name one of your own as module:Class.'
        )
    return classes[name.lower()]


def _dotted(text: str) -> str:
    return MODULE_PREFIX.sub(lambda match: match[1] or '.', text)


def _imported_class(module: str, name: str) -> type[StoppingRule]:
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # an installed command does not look here; worker processes inherit the path
    try:
        found = getattr(importlib.import_module(module), name)
    except Exception as error:
        raise ValueError(
            f'{module}:{name} could not be loaded ({type(error).__name__}: {error}). '
            'The module must be installed, or in the current folder.'
        ) from error
    if not is_rule_class(found):
        raise ValueError(f'{module}:{name} is not a rule. It must be a class derived from tar.StoppingRule.')
    return found


def _rule(node: ast.expr, target: float | None) -> StoppingRule:
    call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
    name = ast.unparse(call.func)
    cls = find_rule_class(name)
    values = [_value(argument, target) for argument in call.args]
    settings = {keyword.arg or '**': _value(keyword.value, target) for keyword in call.keywords}
    parameters = list(constraints(cls))
    supplied: dict[str, Any] = {getattr(cls, 'frame_parameter', ''): None}  # a control rule then draws its own sample
    if target is not None:
        if 'target_recall' in (*parameters[: len(values)], *settings):
            raise ValueError(f'Give the target of {cls.__name__} with --targets, and its other settings by name.')
        supplied['target_recall'] = target
    defaults = {parameter: supplied[parameter] for parameter in parameters[len(values) :] if parameter in supplied}
    try:
        return cls(*values, **defaults | settings)
    except TypeError as error:
        shown = ':'.join(name.rsplit('.', 1)) if '.' in name else cls.__name__
        raise ValueError(f'{error}. "pyterrier-tar rules {shown}" lists its settings.') from None


def _value(node: ast.expr, target: float | None) -> Any:
    if isinstance(node, ast.Call | ast.Attribute) or (isinstance(node, ast.Name) and node.id in rule_classes()):
        return _rule(node, target)
    if isinstance(node, ast.Name):
        return LITERAL_WORDS.get(node.id.lower(), node.id)
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        raise ValueError(f'{ast.unparse(node)!r} is not a number, a word or a rule; put text in quotes.') from None
