"""Users' files: the limits on them, their text, and the members of their archives."""

import contextlib
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, TypeAlias

import charset_normalizer

File: TypeAlias = Path | zipfile.Path

MAX_BYTES = 2 * 10**9
MAX_UNPACKED_BYTES = 4 * 10**9
MAX_COMPRESSION = 500
"""How many times its own size a file may unpack to, past ``ALWAYS_UNPACKED_BYTES``."""
ALWAYS_UNPACKED_BYTES = 40 * 10**6
MAX_LINE_BYTES = 2 * 10**6
MAX_RECORDS = 2_000_000
MAX_ROWS = 5_000_000
MAX_CELLS = 50_000_000

ENCODINGS = ['ascii', 'utf_8', 'utf_16', 'utf_32', 'cp1252', 'latin_1']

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


def unpacked_limit(packed_bytes: int) -> int:
    """The most bytes that a compressed file of this size may unpack to."""
    return min(MAX_UNPACKED_BYTES, max(ALWAYS_UNPACKED_BYTES, MAX_COMPRESSION * packed_bytes))


def open_text(file: File) -> IO[str]:
    """A file's text, to be read by lines. An endless line is refused before the file is loaded."""
    with file.open('rb') as stream:
        while len(block := stream.read(MAX_LINE_BYTES)) == MAX_LINE_BYTES:
            if b'\n' not in block and b'\r' not in block:
                raise ValueError(f'{file.name} has a line longer than the limit of {MAX_LINE_BYTES / 1e6:g} MB.')
    return _decoded(file)


def read_json(file: File) -> dict[str, Any]:
    """The object that a JSON file holds."""
    text = _decoded(file)
    try:
        content = json.load(text)
    except (ValueError, RecursionError) as error:
        cause = 'it is nested past the limit' if isinstance(error, RecursionError) else error
        raise ValueError(f'{file.name} is not readable JSON: {cause}. Export it again.') from None
    if not isinstance(content, dict):
        raise ValueError(f'{file.name} holds a JSON {type(content).__name__}, not an object. Export it again.')
    return content


def _decoded(file: File) -> IO[str]:
    content = file.read_bytes()
    # With a sample of one byte, the first encoding that fits the whole file wins. Judged by how the text looks, short
    # Windows files come out as Chinese or Czech, and UTF-8 with a few Greek letters as Windows.
    match = charset_normalizer.from_bytes(
        content, steps=1, chunk_size=1, threshold=100, cp_isolation=ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None or str(match)[:100].count('\0') > 2:
        raise ValueError(f'{file.name} is not text, or is cut short. Save it again as CSV UTF-8, or export it again.')
    return io.TextIOWrapper(io.BytesIO(content), 'utf-8-sig' if match.encoding == 'utf_8' else match.encoding)


@contextlib.contextmanager
def open_archive(source: Path | IO[bytes], name: str) -> Iterator[zipfile.ZipFile]:
    """A zip archive that unpacks to no more than the limit. Damage to it becomes a ``ValueError``."""
    try:
        with zipfile.ZipFile(source) as archive:
            members = archive.infolist()
            limit = unpacked_limit(sum(member.compress_size for member in members))
            if sum(member.file_size for member in members) > limit:
                raise ValueError(f'{name} unpacks to more than the limit for its size, {limit / 1e6:,.0f} MB.')
            if any(member.flag_bits & 1 for member in members):
                raise ValueError(f'{name} is protected by a password. Unpack it, and give the folder.')
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise ValueError(f'{name} is damaged or incomplete ({error}). Export it again.') from error


def redact(text: str) -> str:
    """The text without its e-mail addresses."""
    return _ADDRESS.sub('[e-mail address]', text) if '@' in text else text
