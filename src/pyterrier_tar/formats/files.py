"""Users' files: the limits on them, their text, and the members of their archives."""

import contextlib
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, TypeAlias

File: TypeAlias = Path | zipfile.Path

MAX_BYTES = 2 * 10**9
MAX_UNPACKED_BYTES = 4 * 10**9
MAX_RECORDS = 2_000_000

_ADDRESS = re.compile(r'(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+')


def check_file(path: Path) -> None:
    """Refuse a path that is no file, or a file past the limit."""
    if not path.is_file():
        raise ValueError(f'There is no file at {path}.')
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f'{path.name} is larger than the limit of {MAX_BYTES / 1e9:g} GB.')


def check_records(count: int, name: str) -> None:
    """Refuse more records than the limit."""
    if count > MAX_RECORDS:
        raise ValueError(f'{name} holds more than the limit of {MAX_RECORDS:,} records.')


def open_text(file: File) -> IO[str]:
    """A file as UTF-8 text. Other encodings lose their accents, but none of their decisions, ids or times."""
    return file.open(encoding='utf-8-sig', errors='replace')


@contextlib.contextmanager
def open_archive(source: Path | IO[bytes], name: str) -> Iterator[zipfile.ZipFile]:
    """A zip archive that unpacks to no more than the limit. Damage to it becomes a ``ValueError``."""
    try:
        with zipfile.ZipFile(source) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError(f'{name} unpacks to more than the limit of {MAX_UNPACKED_BYTES / 1e9:g} GB.')
            if any(member.flag_bits & 1 for member in archive.infolist()):
                raise ValueError(f'{name} is protected by a password. Unpack it, and give the folder.')
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise ValueError(f'{name} is damaged or incomplete ({error}). Export it again.') from error


def redact(text: str) -> str:
    """The text without its e-mail addresses."""
    return _ADDRESS.sub('[e-mail address]', text) if '@' in text else text
