"""What an export says about a review, and the cautious readings that every tool's reader shares."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...formats.cells import IRRELEVANT, RELEVANT
from ...formats.files import check_records
from ...formats.tables import Table
from ...replay.parameters import COUNT
from ...stats.arrays import Bools, Floats

BULK = 10
"""This many decisions within one second were imported or made in bulk, not read one by one."""

DETAILS = {
    'title': ('title', 'primary_title'),
    'abstract': ('abstract', 'notes_abstract'),
    'authors': ('authors', 'author'),
    'year': ('year', 'published year', 'publication_year'),
    'doi': ('doi',),
}
GIVE_SIZE = 'Give the number of records, screened or not, with --total (collection_size in Python).'


class Draw(NamedTuple):
    """The state of a review when its worklist was drawn. ``relevant`` includes the ``doubtful``."""

    total: int
    screened: int
    relevant: int
    doubtful: int
    seed: int


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Screening:
    """A review as an export records it.

    ``total``, ``screened`` and ``relevant`` count records, a group of duplicates as one. The first two are ``None``
    where the file may leave records out. ``relevant`` includes the ``doubtful``: Maybe, or in conflict. ``notes`` says
    what was done with the file. ``records`` has the screened ones first, in order if ``unordered`` gives no reason why
    that is unknown; its index points into ``details()``.
    """

    source: str
    total: int | None
    screened: int | None
    relevant: int
    doubtful: int
    records: pd.DataFrame
    notes: tuple[str, ...] = ()
    unordered: str = ''
    name: str = 'review'
    details: Callable[[], pd.DataFrame] | None = None
    batched: bool = False
    exhausted: Callable[[], bool] | None = None
    draw: Draw | None = None

    @property
    def decided(self) -> pd.DataFrame:
        """The screened rows of ``records``."""
        return self.records[self.records['vote'].notna()]

    @property
    def sequenced(self) -> bool:
        """Whether ``records`` is in screening order, or in the least favourable order that its batches allow."""
        return self.batched or not self.unordered

    @property
    def trajectory(self) -> pd.DataFrame:
        """The screened records in order, with ``prior`` and ``doubtful`` flags. Raises if the order is unknown."""
        if self.unordered:
            raise ValueError(f'The screening order of {self.name} is unknown. {self.unordered}')
        return self._frame(self.decided)

    def sized(self, collection_size: int | None) -> 'Screening':
        """The review as part of a collection of this size, which may not be smaller than the file shows."""
        if collection_size is None:
            return self
        size, shown = COUNT.check('collection_size', collection_size), self.total or len(self.records)
        check_records(size, 'The collection')
        if size < shown or (self.draw and size > shown):
            raise ValueError(
                f'The collection size is given as {size:,}, but there are {shown:,} records ({self.source}).'
            )
        if size == self.total:
            return self
        note = f'The collection size was given, not read. Records beyond the {shown:,} known count as unscreened.'
        return dataclasses.replace(self, total=size, notes=(*self.notes, note))

    def completed(self) -> pd.DataFrame:
        """Every record, ranked and labelled, for ``evaluate``: from a finished review or an ASReview simulation.

        A simulation ends at its last relevant record, so the rest follow in file order as irrelevant.
        """
        screened = len(self.trajectory)
        if self.records['imported'].any():
            raise ValueError(f'{self.name} holds imported or bulk decisions, whose screening order is lost.')
        if self.total is None:
            raise ValueError(f'{self.name} may leave out unscreened records, so it may be unfinished. {GIVE_SIZE}')
        if screened < self.total and not (self.total == len(self.records) and self.exhausted and self.exhausted()):
            raise ValueError(
                f'{self.name} is unfinished: {self.total - screened:,} of {self.total:,} records have no decision, so '
                'its recall is unknown. To ask whether it may stop, use tar.check or pyterrier-tar check.'
            )
        return self._frame(self.records)

    def _frame(self, records: pd.DataFrame) -> pd.DataFrame:
        votes = records['vote'].to_numpy()
        columns = {
            'qid': self.name,
            'docno': records['docno'].to_numpy(),
            'rank': np.arange(len(records)),
            'label': (votes > IRRELEVANT).astype(np.int64),
            'prior': records['prior'].to_numpy(),
            'doubtful': is_doubtful(votes),
        }
        return pd.DataFrame(columns | ({} if self.total is None else {'collection_size': self.total}))

    def __repr__(self) -> str:
        total, screened = ('unknown' if count is None else f'{count:,}' for count in (self.total, self.screened))
        counts = f'{self.source}: total {total}, screened {screened}, relevant {self.relevant:,}'
        return '\n- '.join(filter(None, (counts, self.unordered, *self.notes)))


def is_doubtful(votes: Any) -> Bools:
    """Which votes are Maybe, or the mean of votes that differ."""
    return np.asarray((votes > IRRELEVANT) & (votes < RELEVANT))


def looks_whole(votes: Floats) -> bool:
    """Whether there are unscreened and irrelevant rows, the two kinds that a filtered export usually lacks."""
    return bool(np.isnan(votes).any() and (votes == IRRELEVANT).any())


def in_bulk(times: Floats) -> Bools:
    """Which decisions came too fast to have been read, given that the times may be rounded to a minute or a day."""
    seconds = np.floor(times[~np.isnan(times)])
    unit = next((unit for unit in (86_400, 60) if len(np.unique(seconds)) > 1 and not (seconds % unit).any()), 1)
    _, group, sizes = np.unique(seconds, return_inverse=True, return_counts=True)
    bulk = np.zeros(len(times), dtype=bool)
    bulk[~np.isnan(times)] = sizes[group] >= BULK * unit
    return bulk


def table_details(*tables: Table) -> Callable[[], pd.DataFrame]:
    """A function that gives the bibliographic columns of the tables' rows, end to end."""

    def details() -> pd.DataFrame:
        parts = [pd.DataFrame({name: table.first(*names) for name, names in DETAILS.items()}) for table in tables]
        return pd.concat(parts, ignore_index=True)

    return details


def assemble(
    source: str,
    docnos: Any,
    votes: Floats,
    *,
    whole: bool,
    steps: Floats | None = None,
    prior: Bools | bool = False,
    imported: Bools | bool = False,
    notes: tuple[str, ...] = (),
    **fields: Any,
) -> Screening:
    """Make a ``Screening`` from one entry a row of the file. Rows with the same docno are one record.

    ``whole`` says that no record is left out. ``steps`` orders the decisions, and may have ties and gaps; without it,
    ``unordered`` must say why. ``imported`` decisions are priors whose own order is lost.
    """
    if not len(votes):
        raise ValueError(f'There are no records to read ({source}).')
    if steps is not None and np.isnan(steps).all() and not np.isnan(votes).all():
        steps, notes, fields['unordered'] = None, (), 'No decision has a time or a position.'
    rows = pd.DataFrame({'docno': np.asarray(docnos, dtype=object), 'vote': votes})
    rows['step'] = np.nan if steps is None else steps
    rows['prior'], rows['imported'] = prior, imported
    records = _merged(rows)
    decided = records['vote'].notna()
    untimed = decided & records['step'].isna() & (steps is not None)
    records['imported'] = (records['imported'] | untimed) & decided
    records['prior'] = (records['prior'] | records['imported']) & decided
    step = records['step'].fillna(np.inf).where(decided, np.inf)
    records = records.take(np.lexsort((records['vote'], step, ~decided)))
    doubtful = int(is_doubtful(records['vote']).sum())
    counted = {
        'Duplicate rows, each counted with its first: {:,}.': len(rows) - len(records),
        'Priors, which count as found but never towards an irrelevant run: {:,}.': records['prior'].sum(),
        'Of those, imported or made in bulk: {:,}.': records['imported'].sum(),
        'Decisions with no place in the order, put last: {:,}.': untimed.sum(),
        'Ties in the order that mix decisions, read with the relevant last: {:,}.': _mixed_ties(records),
        'Records marked Maybe or in conflict, counted as relevant: {:,}.': doubtful,
    }
    return Screening(
        source,
        total=len(records) if whole else None,
        screened=int(decided.sum()) if whole or (votes == IRRELEVANT).any() else None,
        relevant=int((records['vote'] > IRRELEVANT).sum()),
        doubtful=doubtful,
        records=records,
        notes=(*notes, *(text.format(count) for text, count in counted.items() if count)),
        **fields,
    )


def _merged(rows: pd.DataFrame) -> pd.DataFrame:
    """One row a docno, placed at its first decision. Votes that differ average to a doubtful one."""
    repeated = rows['docno'].duplicated()
    if not repeated.any():
        return rows
    rows = rows.assign(step=rows['step'].where(rows['vote'].notna()))
    how = {'vote': 'mean', 'step': 'min', 'prior': 'max', 'imported': 'max'}
    return rows.groupby('docno', sort=False, as_index=False).agg(how).set_index(rows.index[~repeated])


def _mixed_ties(records: pd.DataFrame) -> int:
    steps, found = records['step'].to_numpy(), records['vote'].to_numpy() > IRRELEVANT
    return int(((steps[1:] == steps[:-1]) & found[1:] & ~found[:-1]).sum())
