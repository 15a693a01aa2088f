"""Worklist files: unscreened records in random order, each marked with its draw and the counts of the review.

The marks make a worklist self-contained, and survive sorting, deleted rows and a trip through a screening tool.
"""

import csv
import dataclasses
import re
from pathlib import Path

import numpy as np
import pandas as pd

from ...formats.cells import IRRELEVANT, inert
from ...formats.files import check_records, redact
from ...formats.ris import ris_text
from ...formats.tables import Table
from ...stats.arrays import Floats
from .screening import Draw, Screening, assemble

VERSION = 1
COLUMNS = ('draw', 'decision', 'notes')
SUFFIXES = ('.csv', '.ris')

_NAME = 'pyterrier-tar worklist'
_MARK = re.compile(rf'{_NAME} v(\d+) draw (\d+) ' + ' '.join(rf'{name} (\d+)' for name in Draw._fields), re.IGNORECASE)


def write_records(path: Path, records: pd.DataFrame, draw: Draw) -> None:
    """Write records, already in random order, to a file that does not exist yet."""
    state = ' '.join(f'{name} {value}' for name, value in draw._asdict().items())
    numbers = range(1, len(records) + 1)
    records = records.map(redact).assign(notes=[f'{_NAME} v{VERSION} draw {number} {state}' for number in numbers])
    if path.suffix.lower() == '.ris':
        text, encoding = ris_text(records.assign(notes=records['notes'] + '; decision:')), 'utf-8'
    else:
        records = records.map(inert)
        records.insert(0, 'decision', '')
        records.insert(0, 'draw', numbers)
        text = records.to_csv(index=False, lineterminator='\r\n', quoting=csv.QUOTE_NONNUMERIC)
        encoding = 'utf-8-sig'  # without the mark, Excel garbles accents
    try:
        with path.open('x', encoding=encoding, newline='') as file:
            file.write(text)
    except FileExistsError:
        raise ValueError(f'{path} exists, and may hold decisions. Choose another name for the worklist.') from None


def is_worklist(table: Table) -> bool:
    """Whether any row has a worklist's mark, or the columns are a worklist's."""
    return ('draw' in table and 'decision' in table) or any(_NAME in note.lower() for note in table.first('notes'))


def noted_decisions(table: Table) -> Table:
    """The decisions of a RIS worklist, typed into each record's notes as in ``decision: yes``."""
    words = table.first('notes').str.extract(r'(?i)decision: *(not \w+|(?!pyterrier)[\w?]*)', expand=False).fillna('')
    return Table(table.name, ['decision'], [[word] for word in words], table.numbers)


def read_worklist(table: Table, votes: Floats) -> Screening:
    """The whole review: the counts when the list was drawn, and a record for each draw, screened or not."""
    numbers, draw = _marks(table)
    drawn = np.full(draw.total - draw.screened, np.nan)
    drawn[numbers - 1] = pd.Series(votes).groupby(numbers).transform('mean')
    places = np.arange(1, len(drawn) + 1)
    sample = assemble('worklist', places, drawn, whole=True, steps=places.astype(float))
    return dataclasses.replace(
        sample,
        total=draw.total,
        screened=draw.screened + len(sample.decided),
        relevant=draw.relevant + int((drawn > IRRELEVANT).sum()),
        doubtful=draw.doubtful + sample.doubtful,
        records=sample.records.sort_index(),
        unordered='A worklist holds only the random sample.',
        draw=draw,
    )


def _marks(table: Table) -> tuple[np.ndarray, Draw]:
    marks = [_MARK.search(note) for note in table.first('notes')]
    if not marks or not all(marks):
        row = table.numbers[marks.index(None)] if marks else 2
        raise ValueError(f'Row {row} of {table.name} lacks the worklist mark in its notes. Leave that column as it is.')
    fields = [mark.groups() for mark in marks if mark]
    if {own[0] for own in fields} != {str(VERSION)}:
        raise ValueError(f'{table.name} was written by a later version of pyterrier_tar. Upgrade to read it.')
    states = {own[2:] for own in fields}
    draw, numbers = Draw(*map(int, min(states))), np.array([int(own[1]) for own in fields])
    check_records(draw.total, table.name)
    if len(states) > 1 or not 1 <= numbers.min() <= numbers.max() <= draw.total - draw.screened:
        raise ValueError(f'{table.name} mixes rows of different worklists, or its notes were edited.')
    return numbers, draw
