"""The rule reference, written from the rules' declarations.

``python -m pyterrier_tar.rules.reference > docs/rules.md`` renews the page.
"""

import inspect

from ..replay.rule import StoppingRule
from .discovery import FAMILIES, needs, rule_classes

INTRODUCTION = """# Rule reference

This page is generated from the rules' declarations by `python -m pyterrier_tar.rules.reference`.
[Choosing a rule](choosing-a-rule.md) compares them, and [Guarantees](guarantees.md) explains the promises. Papers
are cited for credit; most were known through their released code or second-hand, as [Evidence](evidence.md) records.

In the equations, `n` documents are reviewed, `r_n` of them are relevant, and the collection holds `N`, of which `R` are
relevant. `collection_size` is one number or a mapping from qid to number, and may be left out when the frame has a
`collection_size` column. A rule with `batch_size` is asked after `initial_documents` and then after each whole batch.
"""


def describe_rule(cls: type[StoppingRule]) -> str:
    """One rule's entry, as Markdown."""
    facts = cls.facts
    source = f'[{facts.source}]({facts.url})' if facts.url else facts.source
    rows = {
        'Stops when': facts.stops_when,
        'Test': facts.equation and f'`{facts.equation}`',
        'Promise': facts.promise,
        'Assumption': facts.assumption,
        'Needs': ', '.join(needs(cls)),
        'Source': source,
    }
    listed = '\n'.join(f'- **{name}:** {text}' for name, text in rows.items() if text)
    return '\n\n'.join([f'### {cls.__name__}', f'`{_signature(cls)}`', *_descriptions(cls), listed])


def reference_page() -> str:
    """Every rule's entry, by family."""
    classes = rule_classes().values()
    parts = [INTRODUCTION.rstrip()]
    for family in FAMILIES:
        parts.append(f'## {family.capitalize()} rules')
        parts += [describe_rule(cls) for cls in classes if cls.facts.family == family]
    return '\n\n'.join(parts)


def _descriptions(cls: type) -> list[str]:
    """The rule's docstring, then those of the procedures that it is a variant of."""
    family = [base for base in cls.__mro__ if base.__module__.startswith(f'{__package__}.')]
    shown = [base for base in family if base is cls or 'facts' not in vars(base)]
    return [inspect.cleandoc(base.__doc__ or '').replace('``', '`') for base in shown]


def _signature(cls: type) -> str:
    parameters = inspect.signature(cls.__init__).parameters  # type: ignore[misc]
    bare = [one.replace(annotation=one.empty) for name, one in parameters.items() if name != 'self']
    return f'{cls.__name__}{inspect.Signature(bare)}'


if __name__ == '__main__':
    print(reference_page())
