"""An experiment's folder: one writer, an append-only log of finished tasks, and files that appear whole."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import filelock
import pandas as pd

from .fingerprint import fingerprint
from .packing import pack, plain, read_packed, write_packed

FORMAT = {'format': 'pyterrier-tar results', 'version': 1}
EXPORTS = ('summary.csv', 'REPORT.md', 'report.tex', 'report.html')
OWNED = ('tasks.jsonl', 'frames', 'rankings', 'results.csv', *EXPORTS)

Row = dict[str, Any]


class Store:
    """A folder that this process alone is writing to. With ``resume`` off, earlier work is discarded."""

    def __init__(self, folder: Path, log: IO[bytes], resume: bool):
        self.folder, self._log, self._resume = folder, log, resume

    def finished(self) -> dict[str, list[Row]]:
        """The rows logged under each key, oldest first. A line that a kill cut short is passed over."""
        rows: dict[str, list[Row]] = {}
        self._log.seek(0)
        line = b'\n'
        for line in self._log:
            with contextlib.suppress(ValueError):
                entry = json.loads(line)
                rows.setdefault(entry['key'], []).extend(entry['rows'])
        if not line.endswith(b'\n'):
            self._log.write(b'\n')
        return rows

    def record(self, key: str, rows: list[Row]) -> None:
        """Log finished tasks."""
        self._log.write(json.dumps({'key': key, 'rows': rows}, default=plain).encode() + b'\n')
        self._log.flush()

    def ranking(self, key: str) -> pd.DataFrame | None:
        """A ranking that was kept earlier."""
        path = self.folder / 'rankings' / f'{key}.npz'
        return read_packed(path) if self._resume and path.exists() else None

    def keep_ranking(self, key: str, ranking: pd.DataFrame) -> None:
        """Keep a ranking that was costly to make."""
        with replacing(self.folder / 'rankings' / f'{key}.npz') as file:
            write_packed(pack(ranking), file)

    def keep_frame(self, frame: pd.DataFrame) -> str:
        """Write a frame under the digest of its content, which is returned, so that it replaces no other."""
        members = pack(frame)
        name = fingerprint(members)
        with replacing(self.folder / 'frames' / f'{name}.npz') as file:
            write_packed(members, file)
        return name

    def publish(self, manifest: dict[str, Any], frames: set[str]) -> None:
        """Switch the folder to a new result in one step, then drop the frames that it does not use."""
        write_text(self.folder / 'manifest.json', json.dumps(FORMAT | manifest, indent=1, default=plain))
        for path in (self.folder / 'frames').glob('*.npz'):
            if path.stem not in frames:
                path.unlink()


@contextlib.contextmanager
def open_store(output: str | os.PathLike[str] | None, resume: bool = True) -> Iterator[Store | None]:
    """Take a folder for writing, or refuse it. The system releases the lock if the process is killed."""
    if output is None:
        yield None
        return
    folder = Path(output).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(filelock.FileLock(folder / '.lock', timeout=0))
        except filelock.Timeout:
            raise ValueError(f'Another run is writing to {folder}. Wait for it, or choose another folder.') from None
        _claim(folder)
        yield Store(folder, stack.enter_context((folder / 'tasks.jsonl').open('a+b' if resume else 'w+b')), resume)


def _claim(folder: Path) -> None:
    if (folder / 'manifest.json').exists():
        read_manifest(folder)
        return
    for name in OWNED:
        if (folder / name).exists():
            raise ValueError(f'{folder} holds a {name} that an experiment would overwrite. Choose another folder.')
    write_text(folder / 'manifest.json', json.dumps(FORMAT))


def read_manifest(folder: Path) -> dict[str, Any]:
    """A folder's manifest, if it is in our format."""
    try:
        manifest = json.loads((folder / 'manifest.json').read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        manifest = None
    if not isinstance(manifest, dict) or manifest.get('format') != FORMAT['format']:
        raise ValueError(
            f"{folder} is not a results folder: its manifest.json is missing, damaged or another program's. "
            'Choose another folder.'
        )
    if manifest.get('version') != FORMAT['version']:
        raise ValueError(
            f'{folder} is in results format {manifest.get("version")}, and this release knows format '
            f'{FORMAT["version"]}. Upgrade pyterrier_tar.'
        )
    return manifest


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of ``path`` once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f'.{path.name}.part')
    with partial.open('wb') as file:
        yield file
    partial.replace(path)


def write_text(path: Path, text: str) -> None:
    """Replace a text file in one step."""
    with replacing(path) as file:
        file.write(text.encode())
