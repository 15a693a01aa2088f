"""Completes a rule's docstring, so that a parameter that rules share is described once. These are the common ones:

target_recall : float
    The share of the relevant documents to find, such as 0.95.
collection_size : int or mapping, optional
    The number of documents, screened or not: one number, or one for each qid. By default the ``collection_size``
    column gives it.
batch_size : int
    The number of documents from one checkpoint to the next.
initial_documents : int
    The number of documents reviewed before the first checkpoint.
seed : int
    With the qid and the target, it fixes the sample that the rule draws. Choose it before screening.
"""

import inspect
import re
from typing import TypeVar

from ..replay import StoppingRule

Rule = TypeVar('Rule', bound=type[StoppingRule])

PARAMETER = re.compile(r'^(\w+) : .*(?:\n    .*)+', re.MULTILINE)
SECTION = re.compile(r'\n\n(?=\w+\n-+\n)')


def documented(rule: Rule) -> Rule:
    """Add to a rule's docstring its source, and the parameters that it leaves to its bases or to the list above."""
    if rule.__doc__:
        texts = [inspect.cleandoc(text or '') for text in (__doc__, *(base.__doc__ for base in rule.__mro__[::-1]))]
        described = {match[1]: match[0] for text in texts for match in PARAMETER.finditer(text)}
        entries = '\n'.join(described[name] for name in inspect.signature(rule).parameters)
        description, *sections = SECTION.split(texts[-1])
        parameters = [f'Parameters\n----------\n{entries}'] if entries else []
        source = f'References\n----------\n{rule.facts.source}. {rule.facts.url}'.rstrip()
        others = [section for section in sections if not section.startswith('Parameters')]
        rule.__doc__ = '\n\n'.join([description, *parameters, source, *others])
    return rule
