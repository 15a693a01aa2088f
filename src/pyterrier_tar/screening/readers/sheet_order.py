"""Whether spreadsheets show the order of screening, and how that is known."""

import pandas as pd

from ...formats.cells import IRRELEVANT, RELEVANT
from ..facts import GIVEN, Fact, guessed_order
from ..model import Screening
from ..order import sorted_by_decision
from ..settings import Settings
from .sheets import RANKS, Sheet

ADD_ORDER = 'If a column has the time or position of each decision, name it with `order_column`.'
SORTED = f'The rows are sorted by decision, or nearly so. {ADD_ORDER}'
FEWEST_SURE = 4
"""Fewer sure records than this, among more doubtful ones, may well stand first by chance."""


def order_fact(sheet: Sheet, settings: Settings) -> Fact:
    """How the order is known. A rank that differs from the rows may be a model's last ranking, so it must be named."""
    if settings.order_column:
        return GIVEN
    if not sheet.order_name:
        return guessed_order('The rows are taken to be in screening order.')
    statement = f'The column {sheet.order_name!r} is taken to give the screening order, lowest first.'
    if sheet.order_name in RANKS and not sheet.in_row_order:
        advice = 'If it does, name it with `order_column`. If the rows are in screening order, delete that column.'
        return Fact('guessed', statement, 'order_column', advice)
    return guessed_order(statement)


def ordered_votes(sheets: list[Sheet], votes: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The votes with steps that can be compared, and why there are none, if there are none.

    Files without times have one order only if one of them holds every screened record.
    """
    if all(sheet.timed for sheet in sheets):
        return votes, ''
    cast = votes[votes['vote'].notna()]
    fullest = int(votes.groupby('sheet')['vote'].count().idxmax())
    if len(sheets) > 1 and not cast['docno'].isin(cast['docno'][cast['sheet'] == fullest]).all():
        return votes, f'The files do not show in which order the screeners took their turns. {ADD_ORDER}'
    sheet, votes = sheets[fullest], votes.assign(step=votes['step'].where(votes['sheet'] == fullest))
    if not sheet.order_name:
        records = votes[votes['sheet'] == fullest].sort_index(kind='stable').drop_duplicates('docno')
        decided = records['docno'].isin(cast['docno']).to_numpy()
        if (decided[1:] > decided[:-1]).any():
            row = sheet.table.numbers[int(records['step'].iloc[int(decided.argmin())])]
            return votes, f'Row {row} is unscreened but later rows are not, so the rows may be sorted. {ADD_ORDER}'
    return votes, ''


def looks_sorted(review: Screening, sheet: Sheet, settings: Settings) -> bool:
    """Whether the order is that of a sort by decision.

    Times are trusted, and so is a column that the user named, unless it merely numbers the rows: that may have been
    done after a sort. Doubtful records may have been sorted with the relevant, with the irrelevant, or apart.
    """
    if sheet.timed or (settings.order_column and not sheet.in_row_order):
        return False
    decided = review.decided
    votes = decided['vote'][decided['set_aside'] != 'prior'].to_numpy()
    kept, sure = votes > IRRELEVANT, votes[(votes == RELEVANT) | (votes == IRRELEVANT)] == RELEVANT
    return sorted_by_decision(kept) or (sure.sum() >= min(FEWEST_SURE, kept.sum() / 2) and sorted_by_decision(sure))
