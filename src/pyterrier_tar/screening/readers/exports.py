"""``read_screening``: find out which tool wrote a file, and hand it to that tool's reader."""

import dataclasses
import os
import zipfile
from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import Any

from ...formats.files import File, check_file, open_archive, redact
from ...formats.ris import TAGS, read_records
from ...formats.tables import WORKBOOKS, Table
from . import asreview_export, covidence, eppi, rayyan, spreadsheet, worklists
from .asreview_project import read_project
from .ledger import read_ledger
from .screening import Screening
from .spreadsheet import Columns

KNOWN_COLUMNS = [
    name for reader in (asreview_export, covidence, eppi, rayyan, spreadsheet, worklists) for name in reader.COLUMNS
]
SUFFIXES = ('.csv', '.tsv', '.tab', '.ris', '.json', '.asreview', '.zip', '.pgz', *WORKBOOKS)
MAX_FILES = 10_000


def read_screening(path: str | os.PathLike[str], collection_size: int | None = None, **options: Any) -> Screening:
    """Read a screening tool's export, which may be a file, a folder or a zip archive. The file is never changed.

    ``collection_size`` counts all records, screened or not; give it where the export may leave some out. A plain
    spreadsheet takes ``label_column``, ``order_column``, ``id_column``, ``prior_column``, ``relevant_values``,
    ``irrelevant_values`` and ``unscreened_values``. ``day_first`` settles dates such as 02/03/2026.
    """
    path = Path(path).expanduser()
    try:
        screening = _read_path(path, Columns(**options))
    except ValueError as error:
        error.args = (redact(str(error)),)
        raise
    name = redact(path.resolve().name if path.is_dir() else path.stem)
    notes = tuple(map(redact, screening.notes))
    return dataclasses.replace(screening, name=name, notes=notes).sized(collection_size)


def _read_path(path: Path, columns: Columns) -> Screening:
    if path.suffix.lower() == '.pgz' or any(path.glob('*ledger.pgz')) or any(path.glob('it_*/*ledger.pgz')):
        return read_ledger(path)
    if path.is_dir():
        files = _exports(((file.relative_to(path), file) for file in path.rglob('*')), path.name)
        for file in files:
            check_file(file)
        return _read_files(files, path.name, columns)
    check_file(path)
    if path.suffix.lower() not in ('.zip', '.asreview'):
        return _read_file(path, columns)
    with open_archive(path, path.name) as archive:
        if 'project.json' in archive.namelist():
            return read_project(path)
        members = ((PurePath(member), zipfile.Path(archive, member)) for member in archive.namelist())
        return _read_files(_exports(members, path.name), path.name, columns)


def _exports(entries: Iterable[tuple[PurePath, Any]], name: str) -> list[Any]:
    """The files that could be exports, without those that a system or an open spreadsheet leaves about."""
    files = []
    for count, (place, file) in enumerate(entries, 1):
        if count > MAX_FILES:
            raise ValueError(f'{name} holds more than {MAX_FILES:,} files. Give the export itself.')
        if place.suffix.lower() in SUFFIXES and not any(part.startswith(('.', '~$')) for part in place.parts):
            files.append(file)
    return sorted(files, key=str)


def _read_files(files: list[File], name: str, columns: Columns) -> Screening:
    def named(part: str) -> list[File]:
        return [file for file in files if part in file.name.lower()]

    if stages := [file for file in files if covidence.STAGE_FILE.search(file.name)]:
        return covidence.read_covidence(stages)
    if len(logs := named('customizations') or named('log.')) == 1 and len(files) > 1:
        articles = named('articles') or [file for file in files if file is not logs[0]]
        if len(articles) == 1:
            return rayyan.read_rayyan(_table(articles[0], columns), _table(logs[0], columns), columns.day_first)
    chosen = (named('metadata.json') and named('labels.csv')) or files
    if len(chosen) != 1:
        listed = ', '.join(file.name for file in chosen[:5])
        raise ValueError(
            f'{name} holds {f"several files ({listed})" if chosen else "no export"}. Give the one to read.'
        )
    return _read_path(chosen[0], columns) if isinstance(chosen[0], Path) else _read_file(chosen[0], columns)


def _read_file(file: File, columns: Columns) -> Screening:
    suffix = PurePath(file.name).suffix.lower()
    if suffix in ('.asreview', '.zip', '.pgz'):
        raise ValueError(f'{file.name} lies inside an archive. Unpack that, and give {file.name} itself.')
    if suffix in ('.xls', '.ods', '.numbers'):
        raise ValueError(f'Save {file.name} as xlsx or CSV, and give that file.')
    if suffix == '.json':
        return eppi.read_coding_report(file)
    if covidence.STAGE_FILE.search(file.name) and not columns.label_column:
        return covidence.read_covidence([file])
    return _read_table(_table(file, columns), columns)


def _table(file: File, columns: Columns) -> Table:
    return read_records(file, [*KNOWN_COLUMNS, *columns.names()])


def _read_table(table: Table, columns: Columns) -> Screening:
    ris = table.header == list(TAGS)
    table = asreview_export.notes_as_columns(table) if ris else table
    tool = _tool(table)
    if worklists.is_worklist(table):
        return worklists.read_worklist(table, _worklist_votes(table, tool, columns))
    if columns.label_column or not (tool or ris):
        return spreadsheet.read_spreadsheet(table, columns, tool)
    if tool == 'ASReview':
        return asreview_export.read_asreview(table, columns.day_first)
    if tool == 'Rayyan':
        articles, log = (None, table) if rayyan.is_log(table) else (table, None)
        return rayyan.read_rayyan(articles, log, columns.day_first)
    if all(name in table for name in eppi.PROGRESS_COLUMNS):
        return eppi.read_progress(table)
    raise ValueError(
        f'{table.name} holds no screening decisions. From Covidence, give the folder of stage files under their '
        'exported names. From EPPI-Reviewer, give the JSON coding report.'
    )


def _tool(table: Table) -> str:
    """The tool that wrote a table, or nothing."""
    if asreview_export.is_asreview(table):
        return 'ASReview'
    if rayyan.is_log(table) or rayyan.is_articles(table):
        return 'Rayyan'
    if ('ShortTitle' in table and 'ID' in table and 'Included' in table) or all(
        name in table for name in eppi.PROGRESS_COLUMNS
    ):
        return 'EPPI-Reviewer'
    return 'Covidence' if 'Covidence #' in table else ''


def _worklist_votes(table: Table, tool: str, columns: Columns) -> Any:
    """A worklist's decisions, from the tool that it was screened in, or else as they were typed."""
    if tool == 'ASReview':
        return asreview_export.asreview_votes(table)
    if tool == 'Rayyan':
        return rayyan.rayyan_votes(table)
    return columns.votes(table if 'decision' in table or columns.label_column else worklists.noted_decisions(table))
