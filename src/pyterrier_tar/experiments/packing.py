"""Frames as ``.npz`` archives of plain arrays and JSON, which open without pickle."""

import json
import math
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from ..stats.arrays import Array


def pack(frame: pd.DataFrame) -> dict[str, Array]:
    """The members of the archive: a JSON ``header``, and the numbers of column ``i`` as ``c<i>``."""
    members: dict[str, Array] = {}
    header = []
    for number, (name, column) in enumerate(frame.items()):
        values, about = np.asarray(column.array), {'name': name, 'dtype': str(column.dtype)}
        if values.dtype != object:
            members[f'c{number}'] = values
        elif pd.api.types.infer_dtype(values) == 'string':
            codes, texts = pd.factorize(values)
            members[f'c{number}'] = codes.astype(np.int32)
            about['texts'] = texts.tolist()
        else:
            about['cells'] = _pack_cells(values.tolist(), f'c{number}', members)
        header.append(about)
    return members | {'header': np.frombuffer(json.dumps(header, default=plain).encode(), dtype=np.uint8)}


def write_packed(members: dict[str, Array], file: IO[bytes]) -> None:
    """Write what ``pack`` returned."""
    np.savez(file, **members)  # type: ignore[arg-type]


def read_packed(path: Path) -> pd.DataFrame:
    """The frame in an archive."""
    with np.load(path, allow_pickle=False) as archive:
        members = dict(archive)
    columns = {}
    for number, about in enumerate(json.loads(members['header'].tobytes())):
        if 'texts' in about:
            values = np.array([*about['texts'], None], dtype=object)[members[f'c{number}']]
        elif 'cells' in about:
            values = np.fromiter((_unpack_cell(cell, members) for cell in about['cells']), dtype=object)
        else:
            values = members[f'c{number}']
        columns[about['name']] = pd.Series(values, dtype=None if about['dtype'] == 'str' else about['dtype'])
    return pd.DataFrame(columns)


def plain(value: Any) -> Any:
    """What JSON holds in place of a value that it has no type for."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return None if value is pd.NA else str(value)


def _pack_cells(cells: list[Any], prefix: str, members: dict[str, Array]) -> list[Any]:
    """Arrays go end to end into one member for each dtype, and an array that rows share goes in once."""
    places: dict[int, dict[str, Any]] = {}
    parts: dict[str, list[Array]] = {}
    ends: dict[str, int] = {}
    for cell in cells:
        if isinstance(cell, np.ndarray) and id(cell) not in places:
            if cell.dtype == object:
                places[id(cell)] = {'$objects': cell.tolist()}
                continue
            member = f'{prefix}-{cell.dtype.name}'
            start = ends.get(member, 0)
            places[id(cell)] = {'$array': [member, start, cell.shape]}
            parts.setdefault(member, []).append(cell.ravel())
            ends[member] = start + cell.size
    members |= {member: np.concatenate(arrays) for member, arrays in parts.items()}
    return [places.get(id(cell), cell) for cell in cells]


def _unpack_cell(cell: Any, members: dict[str, Array]) -> Any:
    if isinstance(cell, dict) and '$array' in cell:
        member, start, shape = cell['$array']
        return members[member][start : start + math.prod(shape)].reshape(shape)
    return np.array(cell['$objects'], dtype=object) if isinstance(cell, dict) and '$objects' in cell else cell
