"""Decisions and numbers as they are written in a table's cells."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from ..stats.arrays import Floats
from .files import redact

RELEVANT, MAYBE, IRRELEVANT, UNSCREENED = 1.0, 0.5, 0.0, np.nan

SPELLINGS = {
    RELEVANT: '1, yes, y, true, relevant, include, included',
    MAYBE: 'maybe, unsure, unclear, uncertain, conflict, ?',
    IRRELEVANT: '0, no, n, false, irrelevant, not relevant, exclude, excluded',
    UNSCREENED: ', na, n/a, nan, null, unscreened, not screened, not vetted, unseen, not seen',
}
VOTES = {word: vote for vote, words in SPELLINGS.items() for word in words.split(', ')}

_FORMULA = re.compile(r'[\t\r]|\s*[=+@-]')
_THOUSANDS = r"[-+]?[1-9]\d{0,2}(?:(?:[X '’]\d\d)*(?:[X '’]\d{3})+)"
"""A number in groups, Western or Indian. X stands for whichever of the point and the comma is not the decimal mark."""


def spelling(value: object) -> str:
    """A cell in one form, so that ``'Yes'`` is ``'yes'`` and ``'1.0'`` is ``'1'``."""
    text = ' '.join(unicodedata.normalize('NFKC', str(value)).casefold().replace('_', ' ').split())
    text = text.replace('−', '-').rstrip('.')
    try:
        return f'{float(text.replace(",", ".")):.15g}'
    except ValueError:
        return text


def inert(value: object) -> object:
    """A cell that a spreadsheet will not run: text that could start a formula gets a leading apostrophe."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def vocabulary_of(values: Iterable[object], vote: float) -> dict[str, float]:
    """The entries of a vocabulary in which each of ``values`` means ``vote``."""
    return {spelling(value): vote for value in values}


def as_votes(column: pd.Series, vocabulary: Mapping[str, float] = VOTES, advice: str = 'Correct the cell.') -> Floats:
    """Each cell's decision. A word outside the vocabulary is refused, since either guess could be unsafe."""
    codes, words = pd.factorize(column)
    for word in words:
        if spelling(word) not in vocabulary:
            raise ValueError(f'{describe_cell(column, column == word)}, which is not a known decision. {advice}')
    return np.array([vocabulary[spelling(word)] for word in words], dtype=float)[codes]


def as_numbers_or_nan(column: pd.Series, whole: bool = False) -> Floats:
    """Each cell's number, or NaN. The column as a whole shows whether a point or a comma is its decimal mark.

    In a column such as ``5, 7, 1.234`` it does not. That is refused, unless the numbers must be ``whole``.
    """
    plain = pd.to_numeric(column, errors='coerce').to_numpy(float, copy=True)
    maybe_grouped = column[(np.abs(plain) >= 1) & (np.abs(plain) < 1000)].str.contains(r'\.\d{3}$')
    if (np.isfinite(plain) | (column == '')).all() and not maybe_grouped.any():
        return plain
    texts = column.str.normalize('NFKC').str.strip().str.replace('−', '-')
    point, comma = _with_decimal_mark(texts, '.', ','), _with_decimal_mark(texts, ',', '.')
    either = np.where(np.isnan(point), comma, point)
    two_ways = np.abs(point - comma) > 0
    if not two_ways.any():
        return either
    needs_point, needs_comma = (np.isnan(comma) & ~np.isnan(point)).any(), (np.isnan(point) & ~np.isnan(comma)).any()
    if needs_point != needs_comma:
        return point if needs_point else comma
    as_thousands = np.where(np.abs(comma) > np.abs(point), comma, either)
    # A program that writes 2 without decimals does not write 1.250 with a final zero, so that mark groups thousands.
    if whole or (texts[two_ways].str.endswith('0').any() and texts.str.fullmatch(r'[-+]?\d+').any()):
        return as_thousands
    if (point.argsort(kind='stable') == comma.argsort(kind='stable')).all():
        return either
    raise ValueError(
        f'{describe_cell(column, two_ways)}, where the mark could set off thousands or decimals. '
        'Save the column without thousands separators, and with the same number of decimals in each row.'
    )


def _with_decimal_mark(texts: pd.Series, decimal: str, separator: str) -> Floats:
    grouped = texts.str.fullmatch(_THOUSANDS.replace('X', separator) + rf'(?:[{decimal}]\d*)?', na=False)
    plain = texts.mask(grouped, texts[grouped].str.replace(f"[{separator} '’]", '', regex=True))
    plain = plain.mask(plain.str.contains(separator, regex=False, na=False), '').str.replace(decimal, '.')
    numbers = pd.to_numeric(plain, errors='coerce').to_numpy(float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def as_counts(column: pd.Series) -> Floats:
    """A column of whole numbers from 0, which may have separators between their thousands."""
    counts = as_numbers_or_nan(column, whole=True)
    wrong = ~(counts >= 0) | (counts % 1 > 0)
    if wrong.any():
        raise ValueError(f'{describe_cell(column, wrong)}, which is not a whole number. Correct the cell.')
    return counts


def describe_cell(column: pd.Series, wrong: 'pd.Series | np.ndarray') -> str:
    """The first ``wrong`` cell with its row and column, to open a message."""
    at = int(np.argmax(wrong))
    return f'Row {column.index[at]} has {redact(column.iloc[at])[:60]!r} under {column.name!r}'
