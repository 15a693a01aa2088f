"""Decisions, numbers and times as they are written in a table's cells."""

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
_SHORT_DATE = re.compile(
    r'(?:[^\W\d]+\.?,? )?(?:(?P<before>\d\d?:[\d:]+(?: ?[AaPp][Mm])?),? )?'  # A weekday and a time may come first.
    r'(?P<first>\d\d?)[/.-] ?(?P<second>\d\d?|[A-Za-z]{3})[/.-] ?(?P<year>\d{4}|\d\d)\b,?(?P<after>.*)'
)
_TIME_FORMATS = ('ISO8601', '%Y-%m-%d %I:%M:%S %p', '%Y-%m-%d %I:%M %p', '%d %b %Y %H:%M:%S', 'mixed')
"""Tried in turn on the cells that are still unread, since the last is slow."""
_SERIAL_DAYS = (20_000, 80_000)
"""A spreadsheet's day numbers from 1954 to 2119."""
_THOUSANDS = r"[-+]?[1-9]\d{0,2}(?:(?:[X '’]\d\d)*(?:[X '’]\d{3})+)"
"""A number in groups, Western or Indian. X stands for whichever of the point and the comma is not the decimal mark."""


class AmbiguousDates(ValueError):
    """Dates give one order with the day first, and another with the month first."""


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
            raise ValueError(f'{_where(column, column == word)}, which is not a known decision. {advice}')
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
        f'{_where(column, two_ways)}, where the mark could set off thousands or decimals. '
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
        raise ValueError(f'{_where(column, wrong)}, which is not a whole number. Correct the cell.')
    return counts


def as_times(column: pd.Series, day_first: bool | None) -> Floats:
    """Each cell in seconds, or NaN if it is empty. Plain numbers pass through, so a column of ranks works too.

    Dates such as 02/03/2026 are read both ways. They are refused only if both work and give different orders.
    """
    codes, texts = pd.factorize(column)
    texts = pd.Series(texts, dtype=object)
    blank = texts.str.lower().isin([word for word, vote in VOTES.items() if np.isnan(vote)]).to_numpy()
    first_cells = as_numbers_or_nan(texts[~blank][:9], whole=True)
    if np.isnan(first_cells).sum() <= len(first_cells) / 2:
        readings = [_seconds_of_numbers(as_numbers_or_nan(column[~column.duplicated()]))]
    elif day_first is None and any(map(_SHORT_DATE.match, texts)):
        readings = [_seconds_of_dates(texts, True), _seconds_of_dates(texts, False)]
    else:
        readings = [_seconds_of_dates(texts, bool(day_first))]
    readings.sort(key=lambda seconds: np.isnan(seconds).sum())
    unread = [np.isnan(seconds) & ~blank for seconds in readings]
    if unread[0].any():
        raise ValueError(
            f'{_where(column, unread[0][codes])}, which is not a full date or a number like the others. '
            'Use the file as it was exported.'
        )
    if not unread[-1].any() and (readings[0].argsort(kind='stable') != readings[-1].argsort(kind='stable')).any():
        raise AmbiguousDates(
            f'{_where(column, ~blank[codes])}, and the order depends on whether the day or the month comes first.'
        )
    return readings[0][codes]


def _seconds_of_numbers(numbers: Floats) -> Floats:
    known = numbers[~np.isnan(numbers)]
    serial = len(known) and _SERIAL_DAYS[0] < known.min() and known.max() < _SERIAL_DAYS[1]
    return (numbers * 86_400).round() if serial else numbers


def _seconds_of_dates(texts: pd.Series, day_first: bool) -> Floats:
    def year_first(text: str) -> str:
        if not (date := _SHORT_DATE.match(text)):
            return text if re.search(r'\d{4}', text) else ''  # A bare time of day would be given today's date.
        year = date['year'] if len(date['year']) == 4 else f'{19 if date["year"] >= "69" else 20}{date["year"]}'
        time = f' {date["before"]}' if date['before'] else date['after']
        if date['second'].isalpha():
            return f'{date["first"]} {date["second"]} {year}{time}'
        day, month = (date['first'], date['second']) if day_first else (date['second'], date['first'])
        return f'{year}-{month:0>2}-{day:0>2}{time}' if int(month) <= 12 else ''

    full = texts.map(year_first)
    seconds = np.full(len(full), np.nan)
    for form in _TIME_FORMATS:
        left = np.isnan(seconds) & (full != '').to_numpy()
        if left.any():
            times = pd.to_datetime(full[left], format=form, errors='coerce', utc=True)
            times = times.where(times.dt.year.between(1800, 2200))
            seconds[left] = (times - pd.Timestamp(0, tz='UTC')).dt.total_seconds()
    return seconds


def _where(column: pd.Series, wrong: 'pd.Series | np.ndarray') -> str:
    at = int(np.argmax(wrong))
    return f'Row {column.index[at]} has {redact(column.iloc[at])[:60]!r} under {column.name!r}'
