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

from .facts import Facts

PARAMETER = re.compile(r'^\*?(\w[\w, ]*) : .*(?:\n    .*)+', re.MULTILINE)
SECTION = re.compile(r'\n\n(?=\w+\n-+\n)')


def completed_docstring(rule: type, facts: Facts) -> str:
    """A rule's docstring with its source, and with the parameters that it leaves to its bases or to the list above."""
    texts = [inspect.cleandoc(text or '') for text in (__doc__, *(base.__doc__ for base in rule.__mro__[::-1]))]
    found = [match for text in texts for match in PARAMETER.finditer(text)]
    described = {name: match[0] for match in found for name in match[1].split(', ')}
    names = [name for name in inspect.signature(rule).parameters if name in described]
    entries = '\n'.join(dict.fromkeys(described[name] for name in names))
    description, *sections = SECTION.split(texts[-1])
    parameters = [f'Parameters\n----------\n{entries}'] if entries else []
    source = [f'References\n----------\n{facts.source}. {facts.url}'.rstrip()] if facts.source else []
    others = [section for section in sections if not section.startswith('Parameters')]
    return '\n\n'.join([description, *parameters, *source, *others])
