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

from ...formats.files import MAX_RECORDS, check_records, open_archive, read_json
from ...formats.ris import read_records
from ...formats.times import as_times
from ...stats.arrays import Floats
from ..model import Screening
from ..origins import READ
from .assembly import assemble
from .descriptions import DETAILS, table_details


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
    if results['id'].duplicated().any() or not results['id'].isin(records['id']).all():
        raise ValueError(f'The history in {path.name} does not match its records. Export the project again.')
    prior = results['querier'].isna()
    times = np.full(len(results), np.nan) if simulated else _seconds(results['time'])
    history = results[['id', 'vote']].assign(
        step=_steps(prior, times),
        time=times,
        screener=[
            f'user {user:.0f}' if isinstance(user, int | float) and user == user else '' for user in results['screener']
        ],
        model=_models(results).mask(prior, ''),
        set_aside=np.select([prior, results['querier'] == 'uncertainty'], ['prior', 'uncertain'], ''),
    )
    texts = ['screener', 'model', 'set_aside']
    rows = records.merge(history, how='left', on='id')
    rows[texts] = rows[texts].astype(object).fillna('')
    rows = rows.assign(docno=list(map(str, rows['group'].tolist())), vote=rows['vote'].astype(float))
    return assemble(
        f'ASReview {project.layout.version} {"simulation" if simulated else "project"}',
        rows,
        size=READ,
        clues=rows[['docno']].rename(columns={'docno': 'import'}),
        one_at_a_time=True,
        duplicates=int(rows['docno'].duplicated().sum()),
        tool=f'ASReview LAB {project.layout.version}',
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


def _seconds(times: pd.Series) -> Floats:
    """Version 1 writes its times as text, and later versions as seconds."""
    if pd.api.types.is_numeric_dtype(times):
        return times.to_numpy(float)
    return as_times(times.fillna('').map(str).astype(object), None)


def _steps(prior: pd.Series, times: Floats) -> Floats:
    """Each decision's place. Opening priors that came faster than by hand are in a sorted file's order, so they tie."""
    opening = np.logical_and.accumulate(prior.to_numpy(bool))
    imported = pd.Series(np.floor(times[opening])).value_counts().max() > 2
    return np.where(opening & imported, 0.0, np.arange(len(prior)))


def _models(results: pd.DataFrame) -> pd.Series:
    """What chose each record, in the words of a methods section."""
    models = [
        f'the {classifier} classifier with the {querier} query strategy'
        if isinstance(classifier, str)
        else f'the {querier} query strategy'
        for classifier, querier in zip(results['classifier'].tolist(), results['querier'].tolist(), strict=True)
    ]
    return pd.Series(models, dtype=object)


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
