"""A finished experiment in its folder: the manifest, and the frames that it names."""

import os
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd

from ..reports.markup import to_csv
from .data import ReplayDataset
from .packing import read_packed
from .store import Store, read_manifest, write_text

FRAMES = ('trajectory', 'qrels', 'control', 'decisions')


def write_archive(store: Store, datasets: list[ReplayDataset], results: pd.DataFrame, settings: dict[str, Any]) -> None:
    """Replace the folder's result."""
    kept: set[str] = set()

    def keep(frames: dict[str, pd.DataFrame | None]) -> dict[str, str]:
        names = {name: store.keep_frame(frame) for name, frame in frames.items() if frame is not None}
        kept.update(names.values())
        return names

    entries = [
        {
            'name': data.name,
            'ranker': data.ranker,
            'metadata': data.metadata,
            'frames': keep({name: getattr(data, name) for name in FRAMES}),
            'artifacts': keep(dict(data.artifacts)),
        }
        for data in datasets
    ]
    store.publish({'settings': settings, 'datasets': entries, 'frames': keep({'per_topic': results})}, kept)
    write_text(store.folder / 'results.csv', to_csv(results))


def read_archive(directory: str | os.PathLike[str]) -> tuple[list[ReplayDataset], pd.DataFrame, dict[str, Any]]:
    """What ``write_archive`` was given."""
    folder = Path(directory).expanduser()
    manifest = read_manifest(folder)
    if 'frames' not in manifest:
        raise ValueError(f'The experiment in {folder} has not finished. Repeat the call that started it, to resume.')

    def read(names: dict[str, str]) -> dict[str, Any]:
        return {name: read_packed(folder / 'frames' / f'{Path(digest).name}.npz') for name, digest in names.items()}

    try:
        datasets = [
            ReplayDataset(
                one['name'],
                one['ranker'],
                metadata=one['metadata'],
                artifacts=read(one['artifacts']),
                **read(one['frames']),
            )
            for one in manifest['datasets']
        ]
        return datasets, read(manifest['frames'])['per_topic'], manifest['settings']
    except (FileNotFoundError, EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile) as error:
        raise ValueError(f'{folder} is damaged ({error}). Repeat the call that wrote it, to restore it.') from error
