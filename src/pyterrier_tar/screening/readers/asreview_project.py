"""ASReview LAB's project files, versions 1 to 3: a zip archive with the history in SQLite."""

import contextlib
import functools
import json
import re
import shutil
import sqlite3
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...formats.cells import as_times
from ...formats.files import MAX_RECORDS, check_records, open_archive, read_json
from ...formats.ris import read_records
from ...stats.arrays import Bools
from .screening import DETAILS, Screening, assemble, table_details


class Layout(NamedTuple):
    """Where a version keeps things. ``history`` is a pattern; ``store`` is empty if the records share its file."""

    version: int
    history: str
    store: str
    records: str
    results: str


_RECORDS = 'record_id, COALESCE(duplicate_of, record_id) FROM record'
_RESULTS = 'querier, classifier, time'
LAYOUTS = (  # newest first, since an upgraded project keeps its old history too
    Layout(3, r'results\.db', '', _RECORDS, _RESULTS),
    Layout(2, r'reviews/[^/]+/results\.db', 'data_store.db', _RECORDS, _RESULTS),
    Layout(
        1,
        r'reviews/[^/]+/results\.sql',
        '',
        'record_id, record_id FROM record_table',
        "NULLIF(query_strategy, 'prior'), classifier, labeling_time",
    ),
)


class Project(NamedTuple):
    """An open project, whose records are reached through the same connection as its history."""

    archive: zipfile.ZipFile
    layout: Layout
    history: str
    database: sqlite3.Connection

    def select(self, what: str, columns: list[str]) -> pd.DataFrame:
        rows = self.database.execute(f'SELECT {what} ORDER BY rowid LIMIT {MAX_RECORDS + 1}').fetchall()
        check_records(len(rows), 'The project')
        return pd.DataFrame(rows, columns=columns)

    def settings(self, member: str = 'project.json') -> Any:
        return read_json(zipfile.Path(self.archive, member))


def read_project(path: Path) -> Screening:
    """Read a project's decisions. Gold labels that its dataset may hold play no part."""
    with _open(path) as project:
        simulated = project.settings().get('mode') == 'simulate'
        records = project.select(project.layout.records, ['id', 'group'])
        columns = [name for _, name, *_ in project.database.execute('PRAGMA table_info(results)')]
        screener = 'user_id' if 'user_id' in columns else 'NULL'
        results = project.select(
            f'record_id, label, {project.layout.results}, {screener} FROM results WHERE label IN (0, 1)',
            ['id', 'vote', 'querier', 'classifier', 'time', 'screener'],
        )
    results['step'] = np.arange(len(results), dtype=float)
    results['prior'] = results['querier'].isna()
    results['imported'] = False if simulated else _imported(results)
    results.loc[results['imported'], 'step'] = results['step'][results['imported']].max()
    if results['id'].duplicated().any() or not results['id'].isin(records['id']).all():
        raise ValueError(f'The history in {path.name} does not match its records. Export the project again.')
    rows = records.merge(results, how='left', on='id')
    return assemble(
        f'ASReview {project.layout.version} {"simulation" if simulated else "project"}',
        list(map(str, rows['group'].tolist())),
        rows['vote'].to_numpy(float),
        whole=True,
        steps=rows['step'].to_numpy(float),
        prior=rows['prior'].to_numpy() == 1,
        imported=rows['imported'].to_numpy() == 1,
        notes=_models(results),
        details=functools.partial(_details, path),
        exhausted=functools.partial(_exhausted, path) if simulated else None,
    )


@contextlib.contextmanager
def _open(path: Path) -> Iterator[Project]:
    with open_archive(path, path.name) as archive, tempfile.TemporaryDirectory() as folder:
        layout, history = _layout(archive, path.name)
        try:
            with contextlib.closing(sqlite3.connect(_unpack(archive, history, Path(folder, 'history')))) as database:
                if layout.store:
                    database.execute('ATTACH ? AS store', [_unpack(archive, layout.store, Path(folder, 'store'))])
                _refuse_views(database, path.name)
                yield Project(archive, layout, history, database)
        except (sqlite3.Error, LookupError, FileNotFoundError, json.JSONDecodeError) as error:
            raise ValueError(f'{path.name} is not a readable ASReview project ({error}). Export it again.') from error


def _refuse_views(database: sqlite3.Connection, name: str) -> None:
    """A view in the place of one of ASReview's tables could run for ever."""
    for _, schema, _ in database.execute('PRAGMA database_list').fetchall():
        for (view,) in database.execute(f"SELECT lower(name) FROM {schema}.sqlite_master WHERE type = 'view'"):
            if view in ('record', 'record_table', 'results'):
                raise ValueError(f'{name} is damaged: its {view} table is a view. Export the project again.')


def _layout(archive: zipfile.ZipFile, name: str) -> tuple[Layout, str]:
    for layout in LAYOUTS:
        histories = [member for member in archive.namelist() if re.fullmatch(layout.history, member)]
        if len(histories) > 1:
            raise ValueError(f'{name} holds {len(histories)} reviews. Export a project that holds one.')
        if histories:
            return layout, histories[0]
    raise ValueError(
        f'{name} holds no screening history. If it dates from before ASReview 1, import it there and export it again.'
    )


def _unpack(archive: zipfile.ZipFile, member: str, target: Path) -> str:
    """Copy a database, with any decisions still in its write-ahead log, to a name of our choosing."""
    for suffix in ('', '-wal') if f'{member}-wal' in archive.namelist() else ('',):
        with archive.open(member + suffix) as source, Path(f'{target}{suffix}').open('wb') as copy:
            shutil.copyfileobj(source, copy)
    return str(target)


def _imported(results: pd.DataFrame) -> Bools:
    """The opening priors, if they came faster than by hand: they are then in the order of a sorted file."""
    opening = np.logical_and.accumulate(results['prior'].to_numpy(bool))
    seconds = np.floor(as_times(results['time'][opening].dropna().map(str).astype(object), None))
    return opening & (np.unique(seconds, return_counts=True)[1].max(initial=0) > 2)


def _models(results: pd.DataFrame) -> tuple[str, ...]:
    used = results[~results['prior']].fillna({'classifier': 'none'}).groupby(['classifier', 'querier'], sort=False)
    parts = [
        f'classifier {model} with query strategy {query}, {count:,}' for (model, query), count in used.size().items()
    ]
    return (f'Records chosen by {"; by ".join(parts)}.',) if parts else ()


def _details(path: Path) -> pd.DataFrame:
    with _open(path) as project:
        if project.layout.version == 1:
            dataset = zipfile.Path(project.archive, f'data/{project.settings()["dataset_path"]}')
            table = read_records(dataset, [name for names in DETAILS.values() for name in names])
            if len(table) != len(project.select(project.layout.records, ['id', 'group'])):
                raise ValueError(f'The dataset in {path.name} does not match its records. Use a CSV export instead.')
            return table_details(table)()
        columns = ', '.join(f"COALESCE(CAST({name} AS TEXT), '')" for name in DETAILS)
        details = project.select(f'{columns} FROM record', list(DETAILS))
        return details.assign(authors=['; '.join(json.loads(names or '[]') or ()) for names in details['authors']])


def _exhausted(path: Path) -> bool:
    """Whether a simulation ran until it had found every relevant record. Only ``completed`` asks."""
    with _open(path) as project:
        if project.layout.version > 1:
            left = 'record_id FROM record WHERE included IS NOT 0 AND record_id NOT IN (SELECT record_id FROM results)'
            return project.select(left, ['id']).empty
        settings = project.settings(project.history.replace('results.sql', 'settings_metadata.json'))['settings']
        return bool(settings.get('stop_if') == 'min' and project.settings()['reviews'][0]['status'] == 'finished')
