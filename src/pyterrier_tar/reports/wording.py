"""Rows as the text of a table."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from .markup import Section

Row = Mapping[Any, Any]
Cells = dict[str, Callable[[Row], Any]]
"""Each column's heading, and how to get its cell from a row."""


def tabulate(title: str, note: str, rows: Iterable[Row], cells: Cells) -> list[Section]:
    """A section with a column for each of ``cells``, or none if there are no rows. Blank columns are left out."""
    rows = list(rows)
    columns = {name: [str(cell(row)) for row in rows] for name, cell in cells.items()}
    return [Section(title, note, {name: own for name, own in columns.items() if any(own)})] if rows else []


def setting_cells(rows: Sequence[Row]) -> Cells:
    """The columns that say what a row is about. The dataset is named only if there are several."""
    several = len({row['dataset'] for row in rows}) > 1
    return {
        'Dataset': lambda row: row['dataset'] if several else '',
        'Ranker': lambda row: row['ranker'],
        'Rule': lambda row: row.get('rule', ''),
        'Target': lambda row: f'{row["target"]:g}' if 'target' in row else '',
    }


def number(value: float, layout: str) -> str:
    """A number, or a blank for a missing one."""
    return '' if math.isnan(value) else format(value, layout)


def percent(value: float) -> str:
    """A share as a percentage."""
    return number(value, '.1%')


def interval(value: float, low: float, high: float) -> str:
    """A share with its interval, if it has one."""
    return percent(value) + ('' if math.isnan(low) else f' ({100 * low:.1f} to {100 * high:.1f})')
