"""Tables that no screening tool wrote: a reviewer's own spreadsheet, a buscar table, or SYNERGY's labels."""

import dataclasses
from collections.abc import Iterable

import numpy as np

from ...formats.cells import IRRELEVANT, RELEVANT, UNSCREENED, VOTES, as_counts, as_times, as_votes, spelled
from ...formats.tables import Table
from ...stats.arrays import Floats
from .screening import Screening, assemble, table_details

LABELS = ('label', 'decision', 'relevant', 'relevance', 'included', 'include', 'label_included', 'screening decision')
ORDERS = ('order', 'screening order', 'rank', 'position', 'screened at', 'timestamp')
IDS = ('docno', 'record_id', 'id', 'openalex_id')
COLUMNS = (*LABELS, *ORDERS, *IDS, 'seen', 'prior', 'title', 'abstract')
FOOTER_ROWS = 2  # so few rows without a decision may be notes under the table, and are no sign that it lists everything
ROW_COUNT = 'The table is taken to list every record. If there are more, give --total.'
NAME_ORDER = 'Add a column that numbers the records as they were screened, and name it with --order-column.'


@dataclasses.dataclass(frozen=True)
class Columns:
    """How to read a spreadsheet, where the usual names and words do not apply."""

    label_column: str | None = None
    order_column: str | None = None
    id_column: str | None = None
    prior_column: str | None = None
    relevant_values: Iterable[object] = ()
    irrelevant_values: Iterable[object] = ()
    unscreened_values: Iterable[object] = ()
    day_first: bool | None = None

    def names(self) -> list[str]:
        """The columns that were named."""
        return [name for name in (self.label_column, self.order_column, self.id_column, self.prior_column) if name]

    def votes(self, table: Table) -> Floats:
        """The decisions in the named column, or in the only one with a usual name."""
        usual = [name for name in LABELS if name in table]
        if not self.label_column and len(usual) != 1:
            raise ValueError(
                f'{table.name} is not a known export, and {"more than one" if usual else "none"} of its columns '
                f'{table.header} looks like the decision. Name it with --label-column (label_column in Python). '
                'Text files must be saved as UTF-8.'
            )
        vocabulary = dict(VOTES)
        given = {RELEVANT: self.relevant_values, IRRELEVANT: self.irrelevant_values, UNSCREENED: self.unscreened_values}
        for vote, values in given.items():
            vocabulary |= spelled([values] if isinstance(values, str | int) else values, vote)
        advice = 'Say what it means with --relevant-values, --irrelevant-values or --unscreened-values.'
        return as_votes(table[self.label_column or usual[0]], vocabulary, advice)


def read_spreadsheet(table: Table, columns: Columns, sorted_by: str = '') -> Screening:
    """Read a table with one decision a row. ``sorted_by`` names the tool, if any, that chose the order of its rows."""
    if table.first('qid').nunique() > 1:
        raise ValueError(f'{table.name} holds more than one qid. Give one review at a time.')
    synergy = 'label_included' in table and 'openalex_id' in table and not columns.label_column
    buscar = 'seen' in table
    votes = _seen_votes(table, columns) if buscar else columns.votes(table)
    ids = table[columns.id_column] if columns.id_column else table.first(*IDS)
    steps, note = _order(table, columns, votes, 'SYNERGY' if synergy else sorted_by)
    listed = np.isnan(votes).sum() > min(FOOTER_ROWS, len(votes) / 10)
    prior = table[columns.prior_column] if columns.prior_column else table.first('prior')
    screening = assemble(
        'SYNERGY labels' if synergy else 'buscar table' if buscar else 'spreadsheet',
        [id_ or f'row {row}' for row, id_ in ids.items()],
        votes,
        whole=bool(synergy or listed),
        steps=steps,
        prior=as_votes(prior) == RELEVANT,
        notes=(note,) * (steps is not None) + (ROW_COUNT,) * bool(listed),
        unordered=note if steps is None else '',
        details=table_details(table),
    )
    return screening.sized(int(as_counts(table['collection_size']).max())) if 'collection_size' in table else screening


def _seen_votes(table: Table, columns: Columns) -> Floats:
    """The decisions on the rows marked as seen. Labels on the others are gold labels, and are not read."""
    seen = as_votes(table['seen']) == RELEVANT
    kept = np.flatnonzero(seen).tolist()
    votes = np.full(len(table), UNSCREENED)
    votes[seen] = columns.votes(
        Table(table.name, table.header, [table.rows[at] for at in kept], [table.numbers[at] for at in kept])
    )
    if np.isnan(votes[seen]).any():
        row = table.numbers[int((seen & np.isnan(votes)).argmax())]
        raise ValueError(f'Row {row} of {table.name} is marked as seen, but has no decision.')
    return votes


def _order(table: Table, columns: Columns, votes: Floats, sorted_by: str) -> tuple[Floats | None, str]:
    """Each row's step and where it came from, or ``None`` and why not."""
    decided = ~np.isnan(votes)
    name = columns.order_column or next((name for name in ORDERS if name in table and not sorted_by), None)
    if name:
        steps = as_times(table[name].where(decided, ''), columns.day_first)
        note = f'The order comes from the column {name!r}, lowest first.'
        if columns.order_column:
            return steps, note
    elif sorted_by:
        return None, f'{sorted_by} does not write its rows in screening order.'
    else:
        steps, note = np.arange(len(table), dtype=float), 'The rows are taken to be in screening order.'
        if (decided[1:] > decided[:-1]).any():
            row = table.numbers[int(decided.argmin())]
            return None, f'Row {row} is unscreened but later rows are not, so the rows may be sorted. {NAME_ORDER}'
    in_order = votes[decided][steps[decided].argsort(kind='stable')]
    if 0 < np.count_nonzero(np.diff(in_order)) < len(np.unique(in_order)):
        return None, f'The rows are sorted by decision. {NAME_ORDER}'
    return steps, note
