"""Dates, times and positions as they are written in a table's cells."""

import re

import numpy as np
import pandas as pd

from ..stats.arrays import Floats
from .cells import VOTES, as_numbers_or_nan, describe_cell

_SHORT_DATE = re.compile(
    r'(?:[^\W\d]+\.?,? )?(?:(?P<before>\d\d?:[\d:]+(?: ?[AaPp][Mm])?),? )?'  # A weekday and a time may come first.
    r'(?P<first>\d\d?)[/.-] ?(?P<second>\d\d?|[A-Za-z]{3})[/.-] ?(?P<year>\d{4}|\d\d)\b,?(?P<after>.*)'
)
_TIME_FORMATS = ('ISO8601', '%Y-%m-%d %I:%M:%S %p', '%Y-%m-%d %I:%M %p', '%d %b %Y %H:%M:%S', 'mixed')
"""Tried in turn on the cells that are still unread, since the last is slow."""
_SERIAL_DAYS = (30_000, 80_000)
"""A spreadsheet's day numbers from 1982 to 2119."""
_SERIAL_EPOCH = 25_569
"""A spreadsheet's number for 1 January 1970."""


class AmbiguousDates(ValueError):
    """Dates give one order with the day first, and another with the month first."""


def as_times(column: pd.Series, day_first: bool | None) -> Floats:
    """Each cell in seconds, or NaN if it is empty. Plain numbers pass through, so a column of ranks works too.

    Dates such as 02/03/2026 are read both ways. They are refused only if both work and give different orders.
    """
    codes, texts = pd.factorize(column)
    texts = pd.Series(texts, dtype=object)
    blank = texts.str.lower().isin([word for word, vote in VOTES.items() if np.isnan(vote)]).to_numpy()
    # The first few cells show whether this is a column of numbers, which saves reading every date as one.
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
            f'{describe_cell(column, unread[0][codes])}, which is not a full date or a number like the others. '
            'Use the file as it was exported.'
        )
    if not unread[-1].any() and (readings[0].argsort(kind='stable') != readings[-1].argsort(kind='stable')).any():
        cell = describe_cell(column, ~blank[codes])
        raise AmbiguousDates(f'{cell}, and the order depends on whether the day or the month comes first.')
    return readings[0][codes]


def reads_two_ways(column: pd.Series) -> bool:
    """Whether the dates are like 02/03/2026, and none of them shows whether the day or the month comes first."""
    dates = (date for date in map(_SHORT_DATE.match, column.unique()) if date and date['second'].isdigit())
    pairs = {(int(date['first']), int(date['second'])) for date in dates}
    return all(max(pair) <= 12 for pair in pairs) and any(first != second for first, second in pairs)


def _seconds_of_numbers(numbers: Floats) -> Floats:
    known = numbers[~np.isnan(numbers)]
    serial = len(known) and _SERIAL_DAYS[0] < known.min() and known.max() < _SERIAL_DAYS[1]
    return ((numbers - _SERIAL_EPOCH) * 86_400).round() if serial else numbers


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
