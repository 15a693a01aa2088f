"""The decision columns of a reviewer's own table: which they are, and what their words mean."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...formats.cells import IRRELEVANT, MAYBE, RELEVANT, UNSCREENED, VOTES, as_votes, spelling, vocabulary_of
from ...formats.headings import LABELS
from ...formats.tables import Table, column_key
from ...stats.arrays import Bools, Floats
from ..model import FullText
from ..origins import GIVEN, READ, Fact
from ..settings import SettingError, Settings

DUPLICATE = -1.0
WORDS = VOTES | dict.fromkeys(['duplicate', 'dup'], DUPLICATE)
BARE_WORDS = frozenset(['1', '0', 'yes', 'no', 'y', 'n', 'true', 'false', '?', 'unclear'])
"""Words that could answer any question, so that a column of them need not hold screening decisions."""

MAX_WORDS = 30
"""A column with more distinct values than this holds no decisions."""

FEWEST_SIGNS = 5
"""A pattern in fewer rows than this says nothing about what a column holds."""

_SCREENERS_OWN = re.compile(r'decision|vote|screener|reviewer|rater|consensus')
_DECISION = re.compile(rf'{_SCREENERS_OWN.pattern}|label|include(?!s)|relevan|response|screening')
_ABOUT_A_DECISION = re.compile(r'date|time|reason|note|comment|criteri|score|prob|predict|true|gold|exclu(?!.*inclu)')
_JOINT = re.compile(r'consensus|final|resol|agreed|overall')
_FULL_TEXT = re.compile(r'fulltext|^ft|stage2|phase2')


class Decisions(NamedTuple):
    """The votes in each decision column. ``duplicate`` flags the rows that are marked as duplicates."""

    votes: dict[str, Floats]
    duplicate: Bools
    fact: Fact
    notes: tuple[str, ...]
    full_text: FullText | None


def has_usual_label(table: Table) -> bool:
    """Whether a table has a decision column under one of the usual names."""
    return any(name in table for name in LABELS)


def has_own_decisions(table: Table) -> bool:
    """Whether a table has a column that is named for decisions, or for a screener and filled with decisions."""
    return has_usual_label(table) or bool(_screeners_columns(table))


def _screeners_columns(table: Table) -> list[pd.Series]:
    columns = (table.first(heading) for heading in table.header if _SCREENERS_OWN.search(column_key(heading)))
    return [column for column in columns if _is_named_for_votes(column) and _decision_words(column, WORDS)]


def is_joint(heading: str) -> bool:
    """Whether a decision column holds what the team agreed, and so is no screener's own."""
    return bool(_JOINT.search(column_key(heading)))


def read_decisions(table: Table, settings: Settings, explained: Iterable[str] = ()) -> Decisions:
    """Read the named decision columns, or else every column that evidently holds decisions.

    ``explained`` names the columns that are known to hold something else. A column that may or may not hold a second
    screener's decisions makes the result a guess.
    """
    words = _vocabulary(settings)
    passed_over = {column_key(name) for name in explained} - {column_key(name) for name in settings.label_columns}
    headings = [heading for heading in dict.fromkeys(table.header) if column_key(heading) not in passed_over]
    spoken = {heading: found for heading in headings if (found := _decision_words(table.first(heading), words))}
    later = [heading for heading in spoken if _FULL_TEXT.search(column_key(heading))]
    keys = {heading: column_key(heading) for heading in spoken if heading not in later}
    candidates = [heading for heading, key in keys.items() if not _ABOUT_A_DECISION.search(key)]
    by_name = [heading for heading in candidates if _SCREENERS_OWN.search(keys[heading])]
    evident = [heading for heading in candidates if heading in by_name or spoken[heading] - BARE_WORDS]
    likely = by_name or [heading for heading in candidates if _DECISION.search(keys[heading])][:1]
    main = [str(table[name].name) for name in settings.label_columns] or _usual_column(table) or likely
    if not main:
        raise SettingError(
            f'{table.name} is not a known export, and none of its columns is named like a decision: '
            f'{_listed(table.header)}. '
            'Name that column, or one for each screener, with `label_column`.'
        )
    stems = {_stem(heading) for heading in main}
    siblings = [heading for heading in headings if _stem(heading) in stems and _stem(heading)]
    chosen = list(dict.fromkeys([*main, *siblings, *([] if settings.label_columns else evident)]))
    votes = {heading: _column_votes(table[heading], words) for heading in chosen}
    next_stage = [] if settings.label_columns else _filled_only_for_the_kept(votes)
    votes = {heading: column for heading, column in votes.items() if heading not in next_stage}
    chosen, cells = list(votes), np.array(list(votes.values()))
    duplicate = (cells == DUPLICATE).any(axis=0) & ~(cells > IRRELEVANT).any(axis=0)
    votes = {heading: np.where(column == DUPLICATE, UNSCREENED, column) for heading, column in votes.items()}
    notes = [f'The decisions are those in {_listed(chosen)}.'] if len(chosen) > 1 else []
    if settings.label_columns and (left_out := [heading for heading in evident if heading not in chosen]):
        notes.append(f'Decisions that were not read, since other columns were named: {_listed(left_out)}.')
    highest = np.fmax.reduce(cells)
    unsure = [
        heading
        for heading in headings
        if heading not in chosen
        and (
            (heading in spoken and heading not in later)
            or _is_named_for_votes(table.first(heading))
            or _keeps_an_excluded_record(table.first(heading), highest)
        )
    ]
    fact = GIVEN if settings.label_columns else _guess(unsure, chosen) if unsure else READ
    stage = [heading for heading in later if _DECISION.search(column_key(heading)) or spoken[heading] - BARE_WORDS]
    full_text = _full_text(table[stage[0]], words) if len(stage) == 1 and stage[0] not in chosen else None
    return Decisions(votes, duplicate, fact, tuple(notes), full_text)


def _vocabulary(settings: Settings) -> dict[str, float]:
    words = dict(WORDS)
    for vote, values in (
        (RELEVANT, settings.relevant_values),
        (IRRELEVANT, settings.irrelevant_values),
        (MAYBE, settings.maybe_values),
        (UNSCREENED, settings.unscreened_values),
        (DUPLICATE, settings.duplicate_values),
    ):
        words |= vocabulary_of([values] if isinstance(values, str | int) else values, vote)
    return words


def _decision_words(column: pd.Series, words: dict[str, float]) -> set[str]:
    """The words for a vote in a column, if they make up most of its filled cells."""
    counts = column.value_counts()
    if len(counts) > MAX_WORDS:
        return set()
    votes = pd.Series([words.get(spelling(cell), np.inf) for cell in counts.index], counts.index, dtype=float)
    known = votes.between(IRRELEVANT, RELEVANT)
    if counts[known].sum() <= counts[votes == np.inf].sum():
        return set()
    return set(map(spelling, counts.index[known]))


def refuse_added_decisions(table: Table, votes: Floats) -> None:
    """Refuse an export with an added column of decisions, if that keeps a record which the tool's ``votes`` exclude."""
    for column in _screeners_columns(table):
        added = column.map({cell: WORDS.get(spelling(cell), UNSCREENED) for cell in column.unique()})
        if ((added > IRRELEVANT) & (votes == IRRELEVANT)).any():
            raise ValueError(
                f"{table.name} has the tool's decisions, and others under {column.name!r} that differ from them. "
                'Enter those in the tool and export again, or delete that column.'
            )


def _filled_only_for_the_kept(votes: dict[str, Floats]) -> list[str]:
    """The columns that pass over all of the fullest one's exclusions, as the decisions of a later stage do."""
    fullest = max(votes, key=lambda heading: np.isfinite(votes[heading]).sum())
    excluded = votes[fullest] == IRRELEVANT
    return [
        heading
        for heading, column in votes.items()
        if _stem(heading) != _stem(fullest) and excluded.sum() >= FEWEST_SIGNS and np.isnan(column[excluded]).all()
    ]


def _keeps_an_excluded_record(column: pd.Series, votes: Floats) -> bool:
    """Whether, in any language, some first word marks mostly relevant records, but an excluded one too."""
    cells, texts = pd.factorize(column)
    if len(texts) > MAX_WORDS**2:
        return False
    words = np.array([next(iter(re.findall(r'\w+|\S', text.casefold())), '') for text in texts], dtype=object)[cells]
    marked = (words != '') & ~np.isnan(votes)
    counts = pd.Series(votes[marked] > IRRELEVANT).groupby(words[marked]).agg(['sum', 'mean'])
    common = max(0.5, 1.5 * (votes > IRRELEVANT).sum() / max(np.isfinite(votes).sum(), 1))
    return bool(((counts['sum'] >= FEWEST_SIGNS) & (counts['mean'] >= common) & (counts['mean'] < 1)).any())


def _is_named_for_votes(column: pd.Series) -> bool:
    """Whether a column is filled, and named like a screener's decisions. metagear's REVIEWERS hold names."""
    key = column_key(column.name)
    other = _ABOUT_A_DECISION.search(key) or _FULL_TEXT.search(key) or key.startswith('reviewers')
    return bool(_SCREENERS_OWN.search(key) and not other and (column != '').any())


def _usual_column(table: Table) -> list[str]:
    usual = [name for name in LABELS if name in table]
    if len(usual) > 1:
        raise SettingError(
            f'{table.name} has more than one column that looks like the decision: {_listed(usual)}. '
            'Name the right one, or one for each screener, with `label_column`.'
        )
    return [str(table[name].name) for name in usual]


def _stem(heading: str) -> str:
    """A heading without the number or letter that tells screeners apart, so that "Decision 2" goes with "Decision"."""
    return column_key(re.sub(r'[\s_.#(-]*(?:\d{1,2}|(?<=[\s_.(-])[A-Za-z]\d?)\)?$', '', heading.strip()))


def _column_votes(column: pd.Series, words: dict[str, float]) -> Floats:
    advice = (
        'Say what it means with `relevant_values`, `irrelevant_values`, `maybe_values`, `unscreened_values` or '
        '`duplicate_values`.'
    )
    try:
        return as_votes(column, words, advice)
    except ValueError as error:
        raise SettingError(str(error)) from None


def _guess(unsure: list[str], chosen: list[str]) -> Fact:
    return Fact(
        'guessed',
        f'The decisions are taken from {_listed(chosen)}, but {_listed(unsure)} could hold decisions too.',
        'label_column',
        'Name each column of screening decisions with `label_column`.',
    )


def _full_text(column: pd.Series, words: dict[str, float]) -> FullText:
    votes = column.map({cell: words.get(spelling(cell), UNSCREENED) for cell in column.unique()})
    return FullText(int((votes == RELEVANT).sum()), int((votes == IRRELEVANT).sum()))


def _listed(headings: list[str]) -> str:
    return ', '.join(map(repr, headings))
