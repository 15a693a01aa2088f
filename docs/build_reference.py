"""Writes rules.md and api.md, beside this file, from the docstrings: ``python docs/build_reference.py``."""

import collections
import functools
import importlib
import inspect
import re
from pathlib import Path

import docstring_parser

import pyterrier_tar as tar
from pyterrier_tar.rules.discovery import FAMILIES, rule_classes
from pyterrier_tar.rules.reference import declared_facts

GENERATED = (
    'This page is generated from the docstrings by `python docs/build_reference.py`; `help()` shows the same text.'
)
RULES_INTRODUCTION = f"""# Rule reference

{GENERATED}
[Choosing a rule](choosing-a-rule.md) compares the rules, and [Guarantees](guarantees.md) explains their promises.
Every rule also has the methods of [`StoppingRule`](api.md#stoppingrule).

In a test, `n` documents have been reviewed and `r_n` of them are relevant. The collection holds `N`, of which `R` are
relevant."""
API_INTRODUCTION = f"""# Reference

{GENERATED}
The rules have [a page of their own](rules.md). The examples assume `import pyterrier_tar as tar`,
`import pyterrier as pt`, `import pandas as pd` and `import numpy as np`."""

SECTIONS = {
    'Checking a review': ('screening',),
    'Experiments': ('experiments',),
    'Datasets and files': ('datasets', 'formats', 'pools'),
    'Rankers and stages': ('rankers',),
    'Measures': ('metrics',),
    'Reports and figures': ('reports', 'plots'),
    'Working with rules': ('rules', 'integrations'),
    'Writing a rule': ('replay', 'testing', 'stats'),
    'Verdict stopping': ('verdicts',),
}
"""The headings of api.md, each with the subpackages whose names it lists."""


def public_objects():
    """Each public class and function, under the name by which users reach it from ``tar``."""
    found = {name: getattr(tar, name) for name in tar.__all__}
    for module in ('decision', 'scifact', 'testing'):
        members = importlib.import_module(f'pyterrier_tar.{module}')
        found |= {f'{module}.{name}': getattr(members, name) for name in members.__all__}
    return {name: value for name, value in found.items() if inspect.isclass(value) or inspect.isfunction(value)}


def public_members(cls):
    """The methods and properties that a class adds to its public bases, and to those of other libraries."""
    public = set(public_objects().values())
    # The tools that a stopper extends may not be installed, and the page must not depend on that.
    bases = [base for base in cls.__mro__ if not base.__module__.startswith(('tarexp', 'asreview'))]
    documented_elsewhere = [
        base for base in bases[1:] if base in public or not base.__module__.startswith('pyterrier_tar')
    ]
    members = {}
    for name in sorted({name for base in bases for name in vars(base)}):
        if not name.startswith('_') and not any(hasattr(base, name) for base in documented_elsewhere):
            member = getattr(cls, name)
            if inspect.isroutine(member) or is_property(member):
                members[name] = member
    return members


def is_property(member):
    return isinstance(member, property | functools.cached_property)


def parameter_names(value):
    """The parameters that a caller may pass."""
    return [name for name in inspect.signature(value).parameters if name not in ('self', 'cls')]


def parsed(value):
    """An object's docstring, in its sections."""
    return docstring_parser.parse(inspect.getdoc(value) or '', docstring_parser.DocstringStyle.NUMPYDOC)


def described_parameters(value):
    """What the docstring says of each parameter and attribute."""
    return {entry.arg_name: one_line(entry.description) for entry in parsed(value).params}


def one_line(text):
    return ' '.join((text or '').replace('``', '`').split())


def call(name, value):
    """The signature without annotations, which the parameters' descriptions replace."""
    parameters = inspect.signature(value).parameters
    bare = [parameters[one].replace(annotation=inspect.Parameter.empty) for one in parameter_names(value)]
    return name + re.sub(r' at 0x[0-9a-f]+', '', str(inspect.Signature(bare)))


def entry(name, value, shared=(), facts=()):
    """One class or function as Markdown. The ``shared`` pairs of parameter and description are left to a list above."""
    docstring = parsed(value)
    prose = [docstring.short_description, docstring.long_description]
    prose += [note.description for note in docstring.meta if note.args[0] in ('notes', 'warnings')]
    parameters = [pair for pair in described_parameters(value).items() if pair not in shared]
    returned = [one_line(one.description) for one in docstring.many_returns]
    example = '\n'.join(filter(None, (text for one in docstring.examples for text in (one.snippet, one.description))))
    parts = [
        f'### {name}',
        f'`{call(name, value)}`',
        *(text.replace('``', '`') for text in prose if text),
        '\n'.join(f'- **{heading}:** {text}' for heading, text in facts),
        parameter_table(parameters),
        returned and f'**Returns:** {" ".join(returned)}',
        method_list(value) if inspect.isclass(value) else '',
        example and f'```pycon\n{example}\n```',
    ]
    return '\n\n'.join(filter(None, parts))


def parameter_table(pairs):
    rows = [f'| `{name}` | ' + description.replace('|', r'\|') + ' |' for name, description in pairs]
    return '\n'.join(['| Name | Meaning |', '| --- | --- |', *rows]) if rows else ''


def method_list(cls):
    lines = []
    for name, member in public_members(cls).items():
        usage = name if is_property(member) else call(name, member)
        lines.append(f'- `.{usage}`: {one_line(parsed(member).short_description)}')
    return '\n'.join(lines)


def rules_page():
    """Every rule by family. A parameter that three or more rules describe alike is described once, at the top."""
    classes = {name: cls for name, cls in rule_classes().items() if cls.__module__.startswith('pyterrier_tar.')}
    uses = collections.Counter(pair for cls in classes.values() for pair in described_parameters(cls).items())
    shared = {}
    for (name, description), count in uses.most_common():
        if count >= 3:
            shared.setdefault(name, description)
    parts = [
        RULES_INTRODUCTION,
        '## Common parameters',
        'A rule lists one of these only if it means something else there.',
    ]
    parts.append(parameter_table(sorted(shared.items())))
    for family in FAMILIES:
        members = {name: cls for name, cls in classes.items() if cls.facts.family == family}
        parts += [f'## {family.capitalize()} rules'] if members else []
        for name, cls in members.items():
            facts = declared_facts(cls) | {'Promise': cls.facts.promise}
            facts = [(heading, f'`{text}`' if heading == 'Test' else text) for heading, text in facts.items()]
            parts.append(entry(name, cls, shared.items(), facts))
    return '\n\n'.join(parts) + '\n'


def api_page():
    """Every public name that is not a rule, by subject."""
    heading_of = {package: heading for heading, packages in SECTIONS.items() for package in packages}
    entries = {heading: [] for heading in SECTIONS}
    for name, value in sorted(public_objects().items(), key=lambda item: item[0].lower()):
        if name not in rule_classes():
            entries[heading_of[value.__module__.split('.')[1]]].append(entry(name, value))
    parts = [text for heading, section in entries.items() for text in (f'## {heading}', *section)]
    return '\n\n'.join([API_INTRODUCTION, *parts]) + '\n'


PAGES = {'rules.md': rules_page, 'api.md': api_page}

if __name__ == '__main__':
    for file, page in PAGES.items():
        Path(__file__).with_name(file).write_text(page(), encoding='utf-8')
