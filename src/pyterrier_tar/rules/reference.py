"""A rule described for people, from its declaration and its docstring."""

import inspect

from ..replay.facts import PROMISES
from ..replay.rule import StoppingRule
from .discovery import needs


def declared_facts(rule_class: type[StoppingRule]) -> dict[str, str]:
    """What a rule declares about itself, by heading. Headings with nothing to say are left out."""
    facts = rule_class.facts
    entries = {
        'Stops when': facts.stops_when,
        'Test': facts.equation,
        'Promise': f'{facts.promise} ({PROMISES[facts.promise]})',
        'Assumption': facts.assumption,
        'Needs': ', '.join(needs(rule_class)),
        'Source': f'{facts.source} <{facts.url}>' if facts.url else facts.source,
    }
    return {heading: text for heading, text in entries.items() if text}


def describe_rule(rule_class: type[StoppingRule]) -> str:
    """The rule's signature, facts and docstring as plain text."""
    facts = '\n'.join(f'{heading}: {text}' for heading, text in declared_facts(rule_class).items())
    signature = f'{rule_class.__name__}{inspect.signature(rule_class)}'
    return '\n\n'.join([signature, facts, inspect.cleandoc(rule_class.__doc__ or '')]).rstrip()
