"""Frame columns as checked arrays. Every frame that enters the package is read through these functions."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyterrier as pt

from ..stats.arrays import Array, Bools, Ints
from .ids import arrow_keys, may_repeat, text_keys

FEW = 600
"""Up to this many ids, a set is faster than sorted keys."""

UNLABELLED = (
    'If these documents have not been screened yet, leave their rows out and give collection_size. '
    'If they are unjudged in the qrels of a finished review, attach the labels with tar.Label(qrels).'
)


class MissingColumnError(pt.validate.InputValidationError, ValueError):
    """A frame lacks a column. PyTerrier's inspection reads ``modes``; people read the message."""

    def __str__(self) -> str:
        return str(self.args[0])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.args[0], self.modes)


def require_columns(frame: Any, advice: Mapping[str, str], reader: Any) -> None:
    """Check that ``frame`` has each column in ``advice``, which says how to get it. ``reader`` names who asks."""
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(f'{reader} needs a DataFrame with columns {", ".join(advice)}, not {type(frame).__name__}.')
    present = frame.columns
    if not present.is_unique:
        raise ValueError(f'{reader} got a frame with two columns named {present[present.duplicated()][0]!r}.')
    missing = [name for name in advice if name not in present]
    if missing:
        try:
            pt.validate.columns(frame, includes=list(advice))
        except pt.validate.InputValidationError as error:
            lines = [f'{reader} needs a {name!r} column.' for name in missing]
            lines += filter(None, dict.fromkeys(advice[name] for name in missing))
            raise MissingColumnError(' '.join(lines), error.modes) from None


def text_id(value: Any, name: str) -> str:
    """An id as text, so that ``1``, ``1.0`` and ``'1'`` are the same."""
    if isinstance(value, str):
        return str(value)
    if value is None or value is pd.NA or value != value:
        raise ValueError(f'A {name} is missing; every row needs one.')
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral) and float(value).is_integer():
        if abs(float(value)) >= 2**53:
            raise ValueError(f'The {name} {value!r} is a float too large to be exact; read ids as text.')
        return str(int(float(value)))
    return str(value)


def text_ids(column: Any, name: str) -> Array:
    """A column or sequence of ids as an object array of text. Do not write to it."""
    values = _values(column)
    if values.dtype.kind in 'iu':
        return np.array(list(map(str, values.tolist())), dtype=object)
    if values.dtype == object and pd.api.types.infer_dtype(values, skipna=False) == 'string':
        return values
    return np.array([text_id(value, name) for value in values.tolist()], dtype=object)


def as_numbers(column: Any, name: str, advice: str = '') -> Array:
    """A column of finite numbers, which may be spelled as text."""
    values = _values(column)
    if values.dtype.kind in 'iub':
        return values
    parsed = values if values.dtype.kind == 'f' else pd.to_numeric(pd.Series(values), errors='coerce').to_numpy(float)
    if not np.isfinite(parsed).all():
        row = int(np.isfinite(parsed).argmin())
        found = 'nothing' if pd.isna(values[row]) else repr(values[row : row + 1].tolist()[0])
        raise ValueError(f'{name} must be a number in every row, but row {row + 1} holds {found}. {advice}'.strip())
    return parsed


def as_whole_numbers(column: Any, name: str, advice: str = '') -> Ints:
    """A column of whole numbers."""
    values = as_numbers(column, name, advice)
    if values.dtype.kind == 'f' and (values % 1).any():
        raise ValueError(f'{name} must be a whole number, not {values[(values % 1).argmax()]:g}. {advice}'.strip())
    return values.astype(np.int64, copy=False)


def as_labels(column: Any, name: str = 'label') -> Bools:
    """Which rows are relevant. Codings that cannot be read safely are refused."""
    values = as_whole_numbers(column, name, f'Use 0 for irrelevant and 1 for relevant. {UNLABELLED}')
    lowest = values.min(initial=2)
    if lowest < 0:
        raise ValueError(f'{name} is {lowest} in row {values.argmin() + 1}, and may not be negative. {UNLABELLED}')
    if lowest == 1 and values.max() == 2:
        raise ValueError(
            f'{name} holds only 1 and 2, which would make every document relevant. '
            'Recode it as 0 for irrelevant and 1 for relevant.'
        )
    return values > 0


def keyed_ids(column: pd.Series, name: str) -> tuple[Any, Any]:
    """Ids, and their ``text_keys`` if those help. Integers and Arrow text stay as they are, as conversion is slow."""
    values = column.array
    if _is_arrow_text(values):
        return values, arrow_keys(values) if len(values) > FEW else None
    values = np.asarray(values)
    if values.dtype.kind in 'iu':
        return values, None
    if len(values) > FEW and (keys := text_keys(values)) is not None:
        return values, keys
    return text_ids(values, name), None


def group_rows(column: Any) -> dict[str, slice | Ints]:
    """Each qid, as text and in order of first appearance, with its rows in frame order."""
    if not len(column):
        return {}
    values = column.array if isinstance(column, pd.Series) else column
    values = values if _is_arrow_text(values) else _values(values)
    starts = _changes(values)
    names = text_ids(values[starts], 'qid')
    bounds = [*starts.tolist(), len(column)]
    groups: dict[str, slice | Ints] = dict(zip(names.tolist(), map(slice, bounds, bounds[1:]), strict=True))
    if len(groups) == len(names):
        return groups
    codes, qids = pd.factorize(names)
    if (codes[1:] >= codes[:-1]).all():
        bounds = [*starts[codes.searchsorted(np.arange(len(qids)))].tolist(), len(column)]
        return dict(zip(qids.tolist(), map(slice, bounds, bounds[1:]), strict=True))
    codes = codes.repeat(np.diff(bounds))
    return dict(
        zip(qids.tolist(), np.split(codes.argsort(kind='stable'), np.bincount(codes).cumsum()[:-1]), strict=True)
    )


def require_distinct(docnos: Any, qid: str, where: str = 'the ranking', keys: Any = None) -> None:
    """Refuse a document that is listed twice for one topic. Distinct ``keys`` from ``keyed_ids`` settle it sooner."""
    if keys is None and len(docnos) > FEW:
        keys = text_keys(docnos)
    if may_repeat(docnos if keys is None else keys) and (repeats := docnos[pd.Index(docnos).duplicated()]).size:
        raise ValueError(
            f'Document {str(repeats[0])!r} appears more than once in {where} of topic {qid!r}; keep one row.'
        )


def few(names: list[str]) -> str:
    """The first few names, for a message."""
    return (', '.join(map(repr, names[:3])) or 'nothing') + (f' and {len(names) - 3} more' if len(names) > 3 else '')


def _is_arrow_text(values: Any) -> bool:
    dtype: Any = getattr(values, 'dtype', None)
    return getattr(dtype, 'storage', None) == 'pyarrow' and dtype.type is str and not values.isna().any()


def _changes(values: Any) -> Ints:
    """The first row, and each whose id may differ from the one before."""
    if not isinstance(values, np.ndarray):
        differs = np.asarray(values[1:] != values[:-1], dtype=bool)
    else:
        if values.dtype == object:  # rows of one topic mostly share one string, so compare addresses first
            addresses = np.frombuffer(values.tobytes(), dtype=np.intp)
            shared = 2 * np.count_nonzero(addresses[1:] == addresses[:-1]) >= len(values) - 1
            values = addresses if shared else text_ids(values, 'qid')
        differs = values[1:] != values[:-1]
    return np.concatenate(([0], differs.nonzero()[0] + 1))


def _values(column: Any) -> Array:
    if isinstance(column, pd.Series | pd.Index):
        return np.asarray(column.array)
    return np.asarray(column) if hasattr(column, 'dtype') else np.array(list(column), dtype=object)
