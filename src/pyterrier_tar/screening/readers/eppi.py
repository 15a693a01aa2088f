"""EPPI-Reviewer's JSON coding report, and the table of running counts on its priority-screening page."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...formats.cells import IRRELEVANT, RELEVANT, UNSCREENED, as_counts
from ...formats.files import File, check_records, open_text
from ...formats.tables import Table
from .batches import from_batches
from .screening import Screening, assemble, looks_whole, table_details

PROGRESS_COLUMNS = ('Included', 'Excluded', 'Total')
COLUMNS = (*PROGRESS_COLUMNS, 'ShortTitle')
CODE_TYPES = {'include': RELEVANT, 'exclude': IRRELEVANT}
FIELDS = ['Title', 'Abstract', 'Authors', 'Year', 'DOI']


def read_coding_report(file: File) -> Screening:
    """Read the screening code set that covers the most records."""
    try:
        with open_text(file) as text:
            report = json.load(text)
        items = [item for item in report['References'] if item.get('ItemStatus') not in ('D', 'S')]
        check_records(len(items), file.name)
        codes = [[code['AttributeId'] for code in item.get('Codes') or ()] for item in items]
        sets = [(own.get('SetName'), _votes(codes, dict(_screening_codes(own)))) for own in report['CodeSets']]
        docnos = [str(item['ItemId']) for item in items]
    except (KeyError, TypeError, AttributeError, RecursionError, json.JSONDecodeError) as error:
        raise ValueError(f'{file.name} is not a whole EPPI-Reviewer coding report ({error!r}).') from error
    sets = [(name, votes) for name, votes in sets if not np.isnan(votes).all()]
    if not sets:
        raise ValueError(f'No record in {file.name} has an Include or Exclude code. Export with the screening codes.')
    name, votes = min(sets, key=lambda one: np.isnan(one[1]).sum())
    notes = [f'The decisions are the codes of {name!r}.']
    if dropped := len(report['References']) - len(items):
        notes.append(f'Deleted and duplicate items, left out: {dropped:,}.')
    rows = [[item.get(field) or '' for field in FIELDS] for item in items]
    return assemble(
        'EPPI-Reviewer coding report',
        docnos,
        votes,
        whole=looks_whole(votes),
        notes=tuple(notes),
        unordered='Its codes carry no times. The table on the priority-screening page gives batch counts.',
        details=table_details(Table(file.name, FIELDS, rows, range(len(rows)))),
    )


def read_progress(table: Table) -> Screening:
    """Read running counts. The first round trained the model, so it counts as priors."""
    included, excluded, total = (as_counts(table[name]) for name in PROGRESS_COLUMNS)
    if (included + excluded != total).any():
        row = table.numbers[int((included + excluded != total).argmax())]
        raise ValueError(f'In row {row} of {table.name}, Included and Excluded do not add up to Total.')
    order = as_counts(table['#']).argsort() if '#' in table else np.arange(len(table))
    found, rest = (np.diff(counts[order], prepend=0).astype(int) for counts in (included, excluded))
    if (np.minimum(found, rest) < 0).any():
        raise ValueError(f'The counts in {table.name} fall from one round to the next; they must be running totals.')
    return from_batches('EPPI-Reviewer progress table', found + rest, found, opening_prior=True)


def _screening_codes(node: dict[str, Any]) -> Iterator[tuple[int, float]]:
    for code in (node.get('Attributes') or {}).get('AttributesList') or ():
        if (kind := str(code.get('AttributeType')).lower()) in CODE_TYPES:
            yield code['AttributeId'], CODE_TYPES[kind]
        yield from _screening_codes(code)


def _votes(codes: list[list[int]], meanings: dict[int, float]) -> np.ndarray:
    cast = ([meanings[code] for code in own if code in meanings] for own in codes)
    return np.array([sum(own) / len(own) if own else UNSCREENED for own in cast])
