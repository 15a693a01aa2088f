"""Tables that people keep themselves: a spreadsheet, metagear's files, a buscar table, or SYNERGY's labels.

Several screeners may have a column each, a row each or a file each.
"""

import dataclasses
from collections.abc import Sequence
from pathlib import PurePath

import numpy as np
import pandas as pd

from ...formats.cells import IRRELEVANT, MAYBE, RELEVANT, as_counts, as_votes
from ...formats.headings import IDS as USUAL_IDS
from ...formats.headings import LABELS
from ...formats.tables import Table
from ...stats.arrays import Array, Floats
from ..facts import GIVEN, READ, Fact, Facts, guessed_order, guessed_size
from ..identity import record_numbers, usable_ids
from ..model import Screening
from ..order import sorted_by_decision
from ..settings import Settings
from .assembly import assemble, read_times
from .decisions import Decisions, is_joint, read_decisions
from .descriptions import CLUES, DETAILS, table_clues, table_details

TIMES = ('screened at', 'timestamp', 'screened on', 'date screened', 'screening date', 'decision date', 'labeled at')
ORDERS = ('order', 'screening order', *TIMES, 'rank', 'position')
IMPORT_NUMBERS = ('Covidence #', 'STUDY_ID', 'key')
IDS = (*USUAL_IDS, *IMPORT_NUMBERS)
SCREENERS = ('screener', 'reviewer', 'reviewers', 'rater', 'screened by', 'user')
OTHERS = ('seen', 'prior', 'doubtful', 'qid', 'collection_size', 'time', 'abstract', 'notes', '')
COLUMNS = (*LABELS, *ORDERS, *IDS, *SCREENERS, 'seen', 'prior', 'title', 'abstract')

FOOTER_ROWS = 2
"""So few rows without a decision may be notes under the table, and are no sign that it lists every record."""

EARLIEST_TIME, LATEST_TIME = 1e8, 5e9
"""1973 and 2128, in seconds. Smaller numbers are positions, and not times."""

ADD_ORDER = 'If a column has the time or position of each decision, name it with `order_column`.'
CAUTIOUS_IDENTITY = Fact('guessed')
UNMATCHED_SCREENERS = Fact(
    'guessed',
    "No title or repeated id shows which of the screeners' rows are one record, so each row is taken as a record.",
    'id_column',
    'Name the column that identifies each record with `id_column`.',
)


@dataclasses.dataclass
class Sheet:
    """One table's records, without the rows that are marked as duplicates or are notes under it.

    ``order_name`` is the column that ``steps`` came from, or empty for the order of the rows.
    """

    table: Table
    decisions: Decisions
    ids: Array
    screeners: Array
    steps: Floats
    times: Floats
    order_name: str
    set_aside: Array


def read_spreadsheet(tables: Sequence[Table], settings: Settings, sorted_by: str = '') -> Screening:
    """Read one table, or one for each screener. ``sorted_by`` names the tool, if any, that chose the rows' order."""
    first = tables[0]
    synergy = 'label_included' in first and 'openalex_id' in first and not settings.label_column
    sorted_by = 'SYNERGY' if synergy else sorted_by
    sheets = [_read_sheet(table, settings, sorted_by, len(tables) > 1) for table in tables]
    clues = table_clues(*(sheet.table for sheet in sheets))
    rows = _rows(sheets, clues, bool(settings.id_column))
    clues['untitled id'] = rows['id'].where(clues.get('title', rows['id'].str[:0]) == '', '')
    if any(name in first for name in IMPORT_NUMBERS):
        clues['import'] = np.concatenate([sheet.table.first(*IMPORT_NUMBERS) for sheet in sheets])
    votes = _votes(sheets, rows)
    unordered = _why_unordered(sheets, votes, sorted_by)
    if len(sheets) > 1 and not all(_is_timed(sheet.steps) for sheet in sheets):
        votes['step'] = votes['step'].where(votes['sheet'] == _fullest_sheet(votes))
    decided = votes.groupby('docno', sort=False)['vote'].count() > 0
    listed = (~decided).sum() > min(FOOTER_ROWS, len(decided) / 10)
    facts = Facts(
        identity=CAUTIOUS_IDENTITY if settings.id_column or _can_match(rows, clues) else UNMATCHED_SCREENERS,
        decisions=max((sheet.decisions.fact for sheet in sheets), key=lambda fact: fact.origin == 'guessed'),
        order=GIVEN if settings.order_column else _guessed_order(sheets[0].order_name),
    )
    tool = 'metagear' if 'STUDY_ID' in first and any(name in first for name in ('REVIEWERS', 'REVIEWERS_A')) else ''
    source = 'SYNERGY labels' if synergy else 'buscar table' if 'seen' in first else 'spreadsheet'
    review = assemble(
        'metagear files' if tool else source,
        votes.drop(columns='sheet').assign(**({'step': np.nan} if unordered else {})),
        size=READ if synergy else guessed_size('rows may have been left out of it') if listed else None,
        facts=facts._replace(order=READ) if unordered else facts,
        clues=clues,
        unordered=unordered,
        notes=tuple(dict.fromkeys(note for sheet in sheets for note in sheet.decisions.notes)),
        duplicates=max(int(sheet.decisions.duplicate.sum()) for sheet in sheets)
        + int(rows.duplicated(['docno', 'screener']).sum()),
        tool=tool,
        full_text=sheets[0].decisions.full_text if len(sheets) == 1 and rows['docno'].is_unique else None,
        details=table_details(*(sheet.table for sheet in sheets)),
    ).confirmed(priors=settings.priors)
    if len(sheets) > 1:
        review = _as_a_file_each(review, tables)
    if 'collection_size' in first:
        review = review.confirmed(int(as_counts(sheets[0].table['collection_size']).max()))
    if not review.unordered and not _has_own_order(sheets[0]) and _looks_sorted(review):
        reason = f'The rows are sorted by decision, or nearly so. {ADD_ORDER}'
        return dataclasses.replace(review, unordered=reason, facts=review.facts._replace(order=READ))
    return review


def _as_a_file_each(review: Screening, tables: Sequence[Table]) -> Screening:
    """Files that name no screener and never differ may be copies of one sheet, so they show no double screening."""
    named = all(any(name in table for name in SCREENERS) for table in tables)
    copies = not named and review.team and review.team.agreement == 1
    note = 'never differ, and may be copies' if copies else "are read as one screener's each"
    note = f'These files {note}: {", ".join(table.name for table in tables)}.'
    return dataclasses.replace(review, team=None if copies else review.team, notes=(note, *review.notes))


def _read_sheet(table: Table, settings: Settings, sorted_by: str, one_of_several: bool) -> Sheet:
    if table.first('qid').nunique() > 1:
        raise ValueError(f'{table.name} holds more than one qid. Give one review at a time.')
    table = _without_footnotes(table)
    decisions = _decisions(table, settings)
    if decisions.duplicate.any():
        kept = np.flatnonzero(~decisions.duplicate)
        table = table.take(kept)
        decisions = decisions._replace(votes={name: votes[kept] for name, votes in decisions.votes.items()})
    decided = ~np.isnan(list(decisions.votes.values())).all(axis=0)

    def column(named: str | None, *usual: str) -> pd.Series:
        return table[named] if named else table.first(*usual)

    order_name = settings.order_column or next((name for name in ORDERS if name in table and not sorted_by), '')
    steps = np.arange(len(table), dtype=float)
    if order_name:
        steps = read_times(table[order_name].where(decided, ''), settings.day_first)
    clock = table.first(*TIMES, 'time')
    times = steps
    if not _is_timed(steps) and clock.str.contains(r'\d[-/. ].*\d:\d\d').any():
        times = read_times(clock.where(decided, ''), settings.day_first)
    times = np.where(times > LATEST_TIME, times / 1000, times)  # Some programs count milliseconds.
    screeners = column(settings.screener_column, *SCREENERS).to_numpy()
    if one_of_several:
        screeners = np.where(screeners == '', PurePath(table.name).stem, screeners)
    return Sheet(
        table,
        decisions,
        usable_ids(column(settings.id_column, *IDS)),
        screeners,
        steps,
        np.where(_is_timed(times) & (times < LATEST_TIME), times, np.nan),
        order_name,
        np.where(as_votes(column(settings.prior_column, 'prior')) == RELEVANT, 'prior', '').astype(object),
    )


def _without_footnotes(table: Table) -> Table:
    """A last row with one cell filled is a note, if that cell is a sentence and stands where the records have an id."""
    ids, end = table.first(*IDS).tolist(), len(table)
    while end > 1 and ' ' in ids[end - 1] and ' ' not in ids[0] and sum(map(bool, table.rows[end - 1])) == 1:
        end -= 1
    return table.take(range(end)) if end < len(table) else table


def _decisions(table: Table, settings: Settings) -> Decisions:
    """The decisions. In a buscar table, labels on the rows that are not ``seen`` are gold labels, and are not read."""
    described = (name for names in (CLUES | DETAILS).values() for name in names)
    explained = (*described, *ORDERS, *IDS, *SCREENERS, *OTHERS, *settings.named_columns)
    if 'seen' not in table:
        decisions = read_decisions(table, settings, explained)
        doubtful = as_votes(table.first('doubtful')) == RELEVANT  # A trajectory that was saved as a file has this.
        return decisions._replace(votes={name: np.where(doubtful, MAYBE, v) for name, v in decisions.votes.items()})
    seen = as_votes(table['seen']) == RELEVANT
    decisions = read_decisions(table.take(np.flatnonzero(seen)), settings, explained)
    votes = pd.DataFrame(decisions.votes, index=np.flatnonzero(seen)).reindex(range(len(table)))
    if (undecided := seen & votes.isna().all(axis=1).to_numpy()).any():
        row = table.numbers[int(undecided.argmax())]
        raise ValueError(f'Row {row} of {table.name} is marked as seen, but has no decision.')
    return decisions._replace(votes={name: votes[name].to_numpy() for name in votes}, duplicate=undecided)


def _rows(sheets: list[Sheet], clues: pd.DataFrame, ids_given: bool) -> pd.DataFrame:
    """The rows of all the sheets, end to end. A record's ``docno`` is its id if no other has it, or else its row."""
    names = {'id': 'ids', 'screener': 'screeners', 'step': 'steps', 'time': 'times', 'set_aside': 'set_aside'}
    columns = {name: np.concatenate([getattr(sheet, field) for sheet in sheets]) for name, field in names.items()}
    titles = clues['title'] if 'title' in clues else pd.Series('', index=clues.index)
    screeners = np.array([name.casefold() for name in columns['screener']], dtype=object)
    records = record_numbers(columns['id'], titles, screeners, ids_given)
    firsts = np.unique(records, return_index=True)[1]
    places = [
        f'row {number}' + (f' of {sheet.table.name}' if len(sheets) > 1 else '')
        for sheet in sheets
        for number in sheet.table.numbers
    ]
    ids = pd.Series(columns['id'][firsts], dtype=object)
    docnos = np.where((ids == '') | ids.duplicated(keep=False), np.array(places, dtype=object)[firsts], ids)
    numbers = np.repeat(np.arange(len(sheets)), [len(sheet.table) for sheet in sheets])
    return pd.DataFrame(columns | {'docno': docnos[records], 'sheet': numbers})


def _can_match(rows: pd.DataFrame, clues: pd.DataFrame) -> bool:
    """Whether two screeners' rows for one record would be seen to belong together."""
    one_screener = rows['screener'][rows['screener'] != ''].nunique() < 2
    return one_screener or not rows['docno'].is_unique or ('title' in clues and (clues['title'] != '').mean() > 0.5)


def _votes(sheets: list[Sheet], rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each cell of each decision column. With several columns, each is a screener's, unless it is joint."""
    parts = []
    for number, sheet in enumerate(sheets):
        listed = rows[rows['sheet'] == number].drop(columns='id')
        personal = [name for name in sheet.decisions.votes if not is_joint(name)]
        for name, votes in sheet.decisions.votes.items():
            screener = listed['screener'] if len(personal) < 2 else '' if is_joint(name) else name
            parts.append(listed.assign(vote=votes, screener=screener))
    return pd.concat(parts)


def _guessed_order(order_name: str) -> Fact:
    if order_name:
        return guessed_order(f'The column {order_name!r} is taken to give the screening order, lowest first.')
    return guessed_order('The rows are taken to be in screening order.')


def _why_unordered(sheets: list[Sheet], votes: pd.DataFrame, sorted_by: str) -> str:
    """Why the sheets give no order, or nothing if they give one."""
    if sorted_by and not sheets[0].order_name:
        return f'{sorted_by} does not write its rows in screening order.'
    if all(_is_timed(sheet.steps) for sheet in sheets):
        return ''
    number = _fullest_sheet(votes)
    sheet, screened = sheets[number], votes['docno'][votes['vote'].notna()]
    if len(sheets) > 1 and screened.nunique() > screened[votes['sheet'][votes['vote'].notna()] == number].nunique():
        return f'The files do not show in which order the screeners took their turns. {ADD_ORDER}'
    records = votes[votes['sheet'] == number].sort_index(kind='stable').drop_duplicates('docno')
    decided = records['docno'].isin(screened).to_numpy()
    if not sheet.order_name and (decided[1:] > decided[:-1]).any():
        row = sheet.table.numbers[int(records['step'].iloc[int(decided.argmin())])]
        return f'Row {row} is unscreened but later rows are not, so the rows may be sorted. {ADD_ORDER}'
    return ''


def _fullest_sheet(votes: pd.DataFrame) -> int:
    return int(votes.groupby('sheet')['vote'].count().idxmax())


def _is_timed(steps: Floats) -> bool:
    return bool(np.fmin.reduce(steps, initial=np.inf) > EARLIEST_TIME)


def _has_own_order(sheet: Sheet) -> bool:
    """Whether the order is more than that of the rows. A column that merely numbers them may date from after a sort."""
    steps = sheet.steps[~np.isnan(sheet.steps)]
    return _is_timed(steps) or bool((steps[1:] < steps[:-1]).any())


def _looks_sorted(review: Screening) -> bool:
    """Doubtful records may have been sorted with the relevant, with the irrelevant, or apart."""
    decided = review.decided
    votes = decided['vote'][decided['set_aside'] != 'prior'].to_numpy()
    sure = votes[(votes == RELEVANT) | (votes == IRRELEVANT)]
    mostly_sure = 2 * (sure == RELEVANT).sum() >= (votes > IRRELEVANT).sum()
    return sorted_by_decision(votes > IRRELEVANT) or (
        (mostly_sure or (sure == RELEVANT).sum() >= 4) and sorted_by_decision(sure == RELEVANT)
    )
