"""From a reader's votes to a ``Screening``. The cautious readings that all tools share are made here, once."""

import dataclasses
import string
from typing import Any

import numpy as np
import pandas as pd

from ...formats.cells import IRRELEVANT, MAYBE, RELEVANT
from ...formats.times import AmbiguousDates, as_times
from ...stats.arrays import Array, Bools, Floats
from ..identity import value_codes
from ..model import Screening, unread_exclusions
from ..order import MINUTE, in_bulk, in_grouped_stretch, in_sorted_stretch, never_offered, time_unit
from ..origins import READ, Fact, Grounds, guessed_bulk, guessed_order
from ..settings import SettingError
from ..team import count_team, screener_names

OPTIONAL_COLUMNS = {
    'step': np.nan,
    'time': np.nan,
    'screener': '',
    'model': '',
    'set_aside': '',
    'superseded': False,
}
GROUPED_BY = ('year', 'journal', 'database')
SORTED_BY = ('year', 'journal', 'import', 'title', 'authors')

_DIGITS = string.digits.encode()


def read_times(column: pd.Series, day_first: bool | None) -> Floats:
    """Each cell in seconds, or NaN if it is empty. Plain numbers pass through."""
    try:
        return as_times(column, day_first)
    except AmbiguousDates as error:
        raise SettingError(f'{error} Say which with `day_first`.') from None


def lists_unscreened_and_excluded(votes: Floats) -> bool:
    """Whether the votes show both of the kinds of record that a filtered export usually lacks."""
    return bool(np.isnan(votes).any() and (votes == IRRELEVANT).any())


def assemble(
    source: str,
    votes: pd.DataFrame,
    *,
    size: Fact | None,
    facts: Grounds | None = None,
    clues: pd.DataFrame | None = None,
    unordered: str = '',
    one_at_a_time: bool = False,
    notes: tuple[str, ...] = (),
    duplicates: int = 0,
    **fields: Any,
) -> Screening:
    """Make a ``Screening`` from what a reader found.

    Parameters
    ----------
    source : str
        The kind of file.
    votes : DataFrame
        A row for each vote, and one with a ``vote`` of NaN for each unscreened record. Rows with the same ``docno``
        are one record. The index points into ``clues`` and ``details()``. ``step`` orders the votes, and may have ties
        and gaps. ``time`` (in seconds), ``screener``, ``model``, ``set_aside`` and ``superseded`` are optional too.
    size : Fact or None
        How it is known that the file lists every record. With ``None`` it may well not, and the total is unknown.
    facts : Grounds, optional
        The origin of the other facts, if they were not all read.
    clues : DataFrame, optional
        The result of ``table_clues``, with a column ``import`` if the tool numbers records as it imports them.
    unordered : str
        Why there is no ``step``.
    one_at_a_time : bool
        Whether the file shows that the tool offered each record on its own, which rules out bulk actions.
    notes, duplicates, **fields
        As for ``Screening``.
    """
    if votes.empty:
        raise ValueError(f'There are no records to read ({source}).')
    facts = (facts or Grounds())._replace(size=size or READ)
    votes = votes.assign(**{name: value for name, value in OPTIONAL_COLUMNS.items() if name not in votes})
    votes = votes.assign(record=pd.factorize(votes['docno'])[0], screener=screener_names(votes['screener']))
    cast = votes[votes['vote'].notna()].reset_index(drop=True)
    if len(cast) and cast['step'].isna().all():
        unordered = unordered or 'No decision has a time or a position.'
    if not one_at_a_time:
        cast = _with_bulk_set_aside(cast)
        if facts.order == READ and time_unit(cast['time'].to_numpy()) >= MINUTE:
            facts = facts._replace(order=guessed_order('The times have no seconds, so bulk actions may not show.'))
    records = _records(votes, cast)
    decided = records['vote'].notna()
    if not unordered:
        _set_aside(records, decided & records['step'].isna(), 'untimed')
    if clues is not None:
        clues = clues.reindex(records.index, fill_value='')
        notes = (*notes, *_report_duplicates(records, clues))
        if not unordered:
            _set_aside_sorted_stretches(records, clues)
            if 'import' in clues and size != READ:  # Where the size is read, the tool cannot add records to a review.
                by_import = _sort_keys(clues['import'], 'import').argsort(kind='stable')
                _set_aside(records, decided & bool(never_offered(decided.to_numpy()[by_import])), 'update')
    if facts.bulk == READ and not unordered:
        facts = facts._replace(bulk=guessed_bulk(int(unread_exclusions(records).sum())))
    review = Screening(
        source,
        records.drop(columns=['step', 'maybe']),
        total=len(records) if size else None,
        screened=int(decided.sum()) if size or (records['vote'] == IRRELEVANT).any() else None,
        relevant=int((records['vote'] > IRRELEVANT).sum()),
        doubtful=int(records['doubtful'].sum()),
        maybe=int(records['maybe'].sum()),
        conflicts=int((records['vote'].between(IRRELEVANT, RELEVANT, 'neither') & ~records['maybe']).sum()),
        facts=facts,
        unordered=unordered,
        team=count_team(cast[~cast['superseded']], int(decided.sum())),
        duplicates=duplicates,
        **fields,
    )
    if not review.batched and (ties := _mixed_ties(records)):
        notes = (*notes, f'Ties in the order that mix decisions, read with the relevant last: {ties:,}.')
    return dataclasses.replace(review, notes=notes)


def _with_bulk_set_aside(cast: pd.DataFrame) -> pd.DataFrame:
    """Tools repeat one decision on each row of a group of duplicates, so only one of those rows is timed."""
    timed = cast[cast['time'].notna()].drop_duplicates(['record', 'screener', 'time'])
    bulk = timed.index[in_bulk(timed['time'].to_numpy(), timed['screener'].to_numpy())]
    return cast.assign(set_aside=cast['set_aside'].mask(cast.index.isin(bulk) & (cast['set_aside'] == ''), 'bulk'))


def _records(votes: pd.DataFrame, cast: pd.DataFrame) -> pd.DataFrame:
    """One row a record, at the place of its first vote. Votes that differ average to a doubtful one."""
    listed = votes.drop_duplicates('record')
    standing = cast[~cast['superseded']]
    first = cast.sort_values('step', kind='stable').drop_duplicates('record').set_index('record')
    records = first[['step', 'time', 'screener', 'model', 'set_aside']].reindex(listed['record'])
    records = records.fillna(dict.fromkeys(['screener', 'model', 'set_aside'], ''))
    records.loc[cast['record'][cast['set_aside'] == 'prior'], 'set_aside'] = 'prior'
    records['vote'] = standing.groupby('record')['vote'].mean()
    records['maybe'] = records.index.isin(standing['record'][standing['vote'] == MAYBE])
    records['doubtful'] = records['vote'].between(IRRELEVANT, RELEVANT, 'neither')
    records['repeat'] = False
    records['docno'] = listed['docno'].to_numpy()
    records.index = listed.index
    return records.take(np.lexsort((records['vote'], records['step'], records['vote'].isna())))


def _set_aside(records: pd.DataFrame, chosen: 'pd.Series | Bools', reason: str) -> None:
    """Set aside the chosen decisions. One that is set aside already keeps its reason."""
    if chosen.any():
        records['set_aside'] = records['set_aside'].mask(chosen & (records['set_aside'] == ''), reason)


def _report_duplicates(records: pd.DataFrame, clues: pd.DataFrame) -> list[str]:
    """Find the records that share a title or DOI, or have no title and share an id.

    A repeat is no evidence, and a relevant record is credited only once, and only if its copies agree.
    """
    repeats = np.zeros(len(records), dtype=bool)
    for name in clues.columns.intersection(['title', 'doi', 'untitled id']):
        codes = value_codes(clues[name], loosely=name != 'untitled id')
        repeat = pd.Series(codes).duplicated().to_numpy() & (codes >= 0)
        repeats |= repeat
        if repeat.any():
            disputed = (records['vote'].groupby(codes).transform('min') < RELEVANT) & (codes >= 0)
            records['doubtful'] |= (repeat | disputed) & (records['vote'] > IRRELEVANT)
    if not repeats.any():
        return []
    records['repeat'] = repeats
    _set_aside(records, repeats & records['vote'].notna(), 'repeat')
    examples = ', '.join(records['docno'][repeats][:3])
    return [
        f'Likely duplicates, with the title, DOI or id of another record, that were not merged: {repeats.sum():,} '
        f'(such as {examples}).'
    ]


def _set_aside_sorted_stretches(records: pd.DataFrame, clues: pd.DataFrame) -> None:
    """Look along the whole order, and along each screener's own, since two sorted lists may be interleaved."""
    offered = np.flatnonzero(records['vote'].notna() & (records['set_aside'] == ''))
    screeners = pd.factorize(records['screener'].to_numpy()[offered])[0]
    orders = [offered, *([offered[screeners.argsort(kind='stable')]] if screeners.any() else [])]
    for name in dict.fromkeys((*GROUPED_BY, *SORTED_BY)):
        if name not in clues:
            continue
        known = (clues[name] != '').to_numpy()
        values = _sort_keys(clues[name], name)
        codes = pd.factorize(values)[0] if name in GROUPED_BY else None
        flagged = np.zeros(len(records), dtype=bool)
        for order in orders:
            with_value = order[known[order]]
            follows = np.zeros(len(with_value), dtype=bool)
            if name in SORTED_BY:
                follows |= in_sorted_stretch(values[with_value])
            if codes is not None:
                shares = np.bincount(codes)[codes[with_value]] / max(known.sum(), 1)
                follows |= in_grouped_stretch(codes[with_value], shares)
            # A record without a value goes with the one before it, as a sorted list keeps the blanks at its end.
            flagged[order] |= np.append(False, follows)[known[order].cumsum()]
        _set_aside(records, flagged, name)


def _sort_keys(texts: pd.Series, name: str) -> Array:
    """Values that compare as a spreadsheet would sort them. Titles lose their digits, which may only count the rows."""
    codes, distinct = pd.factorize(texts.to_numpy())
    if name == 'import':
        return np.array([text.rjust(24) for text in distinct], dtype=object)[codes]
    dropped = _DIGITS if name in ('title', 'authors') else b''
    return np.array([text.casefold().encode(errors='ignore').translate(None, dropped) for text in distinct], object)[
        codes
    ]


def _mixed_ties(records: pd.DataFrame) -> int:
    steps, found = records['step'].to_numpy(), records['vote'].to_numpy() > IRRELEVANT
    return int(((steps[1:] == steps[:-1]) & found[1:] & ~found[:-1]).sum())
