"""JSON-lines files, read one record at a time from a folder or an archive."""

import contextlib
import functools
import json
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any, TypeVar

T = TypeVar('T')

MAX_RECORD_BYTES = 1 << 28
"""The most bytes in one record; a review of MS² takes about a million."""

ARCHIVE_ERRORS = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError)


def read_records(source: Path, name: str, parse: Callable[[dict[str, Any]], T]) -> Iterator[T]:
    """``parse`` of each record of the file ``name``, wherever it lies in a folder, a zip file or a tar file."""
    try:
        with _opened(source, name) as file:
            for number, line in enumerate(iter(functools.partial(file.readline, MAX_RECORD_BYTES), b''), 1):
                if line.strip():
                    yield _parsed(line, parse, f'Line {number} of {name} in {source}')
    except ARCHIVE_ERRORS as error:
        raise ValueError(f'{source} is not a sound zip or tar archive. Download it again, or give a folder.') from error


def _parsed(line: bytes, parse: Callable[[dict[str, Any]], T], place: str) -> T:
    if len(line) == MAX_RECORD_BYTES:
        raise ValueError(f'{place} is longer than the {MAX_RECORD_BYTES >> 20} MiB that a record may take.')
    try:
        return parse(json.loads(line))
    except KeyError as error:
        raise ValueError(f'{place} lacks the field {error}; give the original release of the data.') from error
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f'{place} is not a record in the documented layout: {error}') from error


@contextlib.contextmanager
def _opened(source: Path, name: str) -> Iterator[IO[bytes]]:
    if source.is_dir():
        paths = [str(path) for path in source.rglob(name)]
        with Path(_only(paths, source, name)).open('rb') as file:
            yield file
    elif zipfile.is_zipfile(source):
        with zipfile.ZipFile(source) as zipped:
            members = [member for member in zipped.namelist() if PurePosixPath(member).name == name]
            with zipped.open(_only(members, source, name)) as member:
                yield member
    else:
        with tarfile.open(source) as tarred:
            members = [entry.name for entry in tarred if entry.isfile() and PurePosixPath(entry.name).name == name]
            extracted: Any = tarred.extractfile(_only(members, source, name))
            yield extracted


def _only(found: list[str], source: Path, name: str) -> str:
    if len(found) != 1:
        raise ValueError(f'{source} must hold one file named {name}, but holds {len(found)}.')
    return found[0]
