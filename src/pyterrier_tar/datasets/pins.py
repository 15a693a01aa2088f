"""Where each public file lives and what it must hash to. The facts are in ``pins.csv``."""

import csv
import dataclasses
import functools
import hashlib
from importlib import resources
from pathlib import Path
from urllib.parse import unquote

CHUNK = 1 << 20


@dataclasses.dataclass(frozen=True)
class Pin:
    """A remote file. ``checksum`` is ``<hashlib algorithm>:<hex>``, or ``git:<hex>`` for a git blob id.

    ``kind`` says what the file holds, ``name`` which topic, run or label level, and ``split`` which topics.
    """

    url: str
    checksum: str
    kind: str = ''
    name: str = ''
    split: str = ''

    @property
    def location(self) -> str:
        """The file's place in a mirror or the cache: ``<host>/<path>``."""
        return unquote(self.url.partition('://')[2])

    def matches(self, path: Path) -> bool:
        """Whether ``path`` holds this file, undamaged."""
        algorithm, _, expected = self.checksum.partition(':')
        digest = hashlib.sha1(b'blob %d\0' % path.stat().st_size) if algorithm == 'git' else hashlib.new(algorithm)
        with path.open('rb') as file:
            while chunk := file.read(CHUNK):
                digest.update(chunk)
        return digest.hexdigest() == expected


@functools.cache
def pins(dataset: str, kind: str | None = None) -> tuple[Pin, ...]:
    """A dataset's files, or those of one kind."""
    if kind is not None:
        return tuple(pin for pin in pins(dataset) if pin.kind == kind)
    lines = resources.files(__package__).joinpath('pins.csv').read_text('utf-8').splitlines()
    return tuple(Pin(**row) for row in csv.DictReader(lines) if row.pop('dataset') == dataset)


@functools.cache
def pins_by_name(dataset: str, kind: str | None = None) -> dict[str, Pin]:
    """The same files, by the topic or run that each holds."""
    return {pin.name: pin for pin in pins(dataset, kind)}
