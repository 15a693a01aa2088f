"""Frames as ``.npz`` archives of plain arrays and JSON, which open without pickle."""

import io
import json
import math
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..stats.arrays import Array


def pack(frame: pd.DataFrame) -> bytes:
    """The archive, whose members are a JSON ``header`` and the numbers of column ``i`` as ``c<i>``."""
    members: dict[str, Any] = {}
    header = []
    for number, (name, column) in enumerate(frame.items()):
        values, entry = np.asarray(column.array), {'name': name, 'dtype': str(column.dtype)}
        if values.dtype != object:
            members[f'c{number}'] = values
        elif pd.api.types.infer_dtype(values) == 'string':
            codes, texts = pd.factorize(values)
            members[f'c{number}'] = codes.astype(np.int32)
            entry['texts'] = texts.tolist()
        elif _is_matrix(values):
            members[f'c{number}'] = np.array(values.tolist())
        else:
            entry['cells'] = _pack_cells(values.tolist(), f'c{number}', members)
        header.append(entry)
    members['header'] = np.frombuffer(json.dumps(header, default=plain).encode(), dtype=np.uint8)
    np.savez(archive := io.BytesIO(), **members)
    return archive.getvalue()


def unpack(path: Path) -> pd.DataFrame:
    """The frame in an archive. One that is missing or fails its checksums raises ``ValueError``."""
    try:
        with zipfile.ZipFile(path) as archive:
            # Reading a member to its end is what makes zipfile test its checksum.
            members = {Path(name).stem: np.load(io.BytesIO(archive.read(name))) for name in archive.namelist()}
        header = json.loads(members['header'].tobytes())
        return pd.DataFrame({one['name']: _column(one, f'c{number}', members) for number, one in enumerate(header)})
    except Exception as error:  # A damaged archive raises errors of many kinds.
        raise ValueError(f'{path.name} cannot be read: {error}') from error


def plain(value: Any) -> Any:
    """What JSON holds in place of a value that it has no type for."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return None if value is pd.NA else str(value)


def _is_matrix(cells: Array) -> bool:
    """Whether each cell is its own array of numbers, all alike, as a simulation's scores are. Those are saved whole."""
    kinds = {(cell.shape, cell.dtype) if isinstance(cell, np.ndarray) and cell.ndim else None for cell in cells}
    return len(kinds) == 1 and None not in kinds and cells[0].dtype != object and len(set(map(id, cells))) == len(cells)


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


def _column(entry: dict[str, Any], member: str, members: dict[str, Array]) -> pd.Series:
    if 'texts' in entry:
        values = np.array([*entry['texts'], None], dtype=object)[members[member]]
    elif 'cells' in entry:
        values = np.fromiter((_unpack_cell(cell, members) for cell in entry['cells']), dtype=object)
    else:
        values = members[member] if members[member].ndim == 1 else np.fromiter(members[member], dtype=object)
    return pd.Series(values, dtype=None if entry['dtype'] == 'str' else entry['dtype'])


def _unpack_cell(cell: Any, members: dict[str, Array]) -> Any:
    if isinstance(cell, dict) and '$array' in cell:
        member, start, shape = cell['$array']
        return members[member][start : start + math.prod(shape)].reshape(shape)
    return np.array(cell['$objects'], dtype=object) if isinstance(cell, dict) and '$objects' in cell else cell
