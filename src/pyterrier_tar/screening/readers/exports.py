"""``read_screening``: find out which tool wrote a file, and hand it to that tool's reader."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePath
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from ...formats.files import File, check_file, open_archive, redact
from ...formats.headings import LABELS
from ...formats.ris import TAGS, read_records
from ...formats.tables import WORKBOOKS, Table
from ..facts import Facts
from ..model import Screening
from ..settings import FILE_SETTINGS, SettingError, Settings
from . import abstrackr, asreview_export, covidence, eppi, rayyan, sheets, spreadsheet, worklists
from .asreview_project import read_project
from .decisions import MAX_WORDS, read_decisions
from .descriptions import DETAILS
from .ledger import read_ledger

Paths: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

TABLE_READERS = (abstrackr, asreview_export, covidence, eppi, rayyan, sheets, worklists)
KNOWN_COLUMNS = [name for reader in TABLE_READERS for name in reader.COLUMNS]
TABLE_SUFFIXES = ('.csv', '.tsv', '.tab', '.ris', '.bib', *WORKBOOKS)
PACKED_SUFFIXES = ('.asreview', '.zip', '.pgz')
MAX_FILES, MAX_SCREENERS = 10_000, 50


class Column(NamedTuple):
    """A column of a user's table. ``values`` counts each distinct value, or is empty if there are very many."""

    file: str
    name: str
    filled: int
    values: dict[str, int]


def read_screening(path: Paths, collection_size: int | None = None, **settings: Any) -> Screening:
    """Read a screening tool's export, or your own spreadsheet. The files are never changed.

    Parameters
    ----------
    path : path or list of paths
        A file, a folder or a zip archive. Several spreadsheets are read as one for each screener.
    collection_size : int, optional
        Another name for ``total``.
    **settings
        ``total`` is the number of records, screened or not. ``in_order=True`` confirms that a spreadsheet's rows are
        in screening order. ``priors`` is how many of the first records were picked by hand.
        ``bulk_checked=True`` confirms that each record excluded in bulk was judged. For a spreadsheet whose columns
        have unusual names, give ``label_column`` (a name, or one for each screener), ``order_column``, ``id_column``,
        ``screener_column`` or ``prior_column``. For unusual words, give ``relevant_values``, ``irrelevant_values``,
        ``maybe_values``, ``unscreened_values`` or ``duplicate_values``. ``day_first`` settles dates such as 02/03/2026.

    Returns
    -------
    Screening
        The counts, what was read and what was guessed, and the ``trajectory`` where the order is known.

    Examples
    --------
    >>> pd.DataFrame({'title': list('abcde'), 'decision': ['no', 'yes', 'no', '', '']}).to_csv('mine.csv')
    >>> review = tar.read_screening('mine.csv', total=5)
    >>> review.total, review.screened, review.relevant
    (5, 3, 1)
    >>> review.trajectory['label'].tolist()
    [0, 1, 0]
    """
    if unknown := sorted(settings.keys() - set(FILE_SETTINGS)):
        raise ValueError(f'There is no setting {unknown[0]!r}. The settings are {", ".join(FILE_SETTINGS)}.')
    settings['total'] = one_total(settings.get('total'), collection_size)
    chosen = Settings(**settings)
    paths = _paths(path)
    with _redacted_errors():
        screening = _read_paths(paths, chosen)
    name = paths[0].resolve().name if paths[0].is_dir() else paths[0].stem
    facts = Facts(*(fact._replace(statement=redact(fact.statement)) for fact in screening.facts))
    notes = tuple(map(redact, screening.notes))
    screening = dataclasses.replace(screening, name=redact(name), notes=notes, facts=facts, paths=tuple(paths))
    return screening.confirmed(chosen.total, chosen.in_order, chosen.priors, chosen.bulk_checked)


def one_total(total: int | None, collection_size: int | None) -> int | None:
    """The size of the review, under whichever of its two names it was given."""
    if None not in (total, collection_size) and total != collection_size:
        raise ValueError('total and collection_size are the same number; give one of them.')
    return collection_size if total is None else total


def read_finished(source: str | os.PathLike[str] | Screening) -> pd.DataFrame:
    """A finished review as a labelled ranking, for a caller that has no settings of its own to offer."""
    try:
        return (source if isinstance(source, Screening) else read_screening(source)).completed()
    except SettingError as error:
        keywords = ', '.join(f'{setting}=...' for setting in error.settings)
        advice = f' In Python, you can pass tar.read_screening(path, {keywords}) in place of the path.'
        raise ValueError(error.problem + (advice if keywords else '')) from None


def list_columns(path: Paths) -> list[Column]:
    """The columns of each table among these files, for a user to choose from."""
    with _redacted_errors(), _files(_paths(path)) as files:
        tables = [_table(file, Settings()) for file in files if _suffix(file) in (*TABLE_SUFFIXES, '.txt')]
    columns = []
    for table in tables:
        for place, name in enumerate(table.header):
            counts = table.at(place).value_counts()
            values = {redact(str(cell)): count for cell, count in counts.items()} if len(counts) <= MAX_WORDS else {}
            columns.append(Column(redact(table.name), redact(name), len(table) - int(counts.get('', 0)), values))
    return columns


@contextlib.contextmanager
def _redacted_errors() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        error.args = (redact(str(error)),)
        raise


def _paths(path: Paths) -> list[Path]:
    paths = [Path(one).expanduser() for one in ([path] if isinstance(path, str | os.PathLike) else path)]
    if not paths:
        raise ValueError('No file was given.')
    return list({path.resolve(): path for path in paths}.values())


def _suffix(file: File) -> str:
    return PurePath(file.name).suffix.lower()


def _read_paths(paths: list[Path], settings: Settings) -> Screening:
    path = paths[0]
    if len(paths) == 1 and (
        _suffix(path) == '.pgz' or any(path.glob('*ledger.pgz')) or any(path.glob('it_*/*ledger.pgz'))
    ):
        return read_ledger(path)
    with _files(paths) as files:
        packed = len(files) == 1 and _suffix(files[0]) in PACKED_SUFFIXES
        if packed and files == paths:
            return read_project(path)
        if packed and isinstance(files[0], Path):
            return _read_paths([files[0]], settings)
        return _read_files(files, path.name, settings)


@contextlib.contextmanager
def _files(paths: list[Path]) -> Iterator[list[File]]:
    """The files that were given, with each folder and archive opened. An ASReview project stays one file."""
    files: list[File] = []
    with contextlib.ExitStack() as archives:
        for path in paths:
            if path.is_dir():
                files += _exports(((file.relative_to(path), file) for file in path.rglob('*')), path.name)
                continue
            check_file(path)
            archive = _suffix(path) in ('.zip', '.asreview') and archives.enter_context(open_archive(path, path.name))
            if archive and 'project.json' not in (members := archive.namelist()):
                files += _exports(((PurePath(name), zipfile.Path(archive, name)) for name in members), path.name)
            else:
                files.append(path)
        for file in files:
            if isinstance(file, Path):
                check_file(file)
        yield files


def _exports(entries: Iterable[tuple[PurePath, File]], name: str) -> list[File]:
    """The files that could be exports, without those that a system or an open spreadsheet leaves about."""
    files = []
    for count, (place, file) in enumerate(entries, 1):
        if count > MAX_FILES:
            raise ValueError(f'{name} holds more than {MAX_FILES:,} files. Give the export itself.')
        hidden = any(part.startswith(('.', '~$')) for part in place.parts)
        if place.suffix.lower() in (*TABLE_SUFFIXES, *PACKED_SUFFIXES, '.json') and not hidden:
            files.append(file)
    if not files:
        raise ValueError(f'{name} holds no export. Give the file to read.')
    return sorted(files, key=str)


def _read_files(files: list[File], name: str, settings: Settings) -> Screening:
    def named(part: str) -> list[File]:
        return [file for file in files if part in file.name.lower()]

    stages = [file for file in files if covidence.STAGE_FILE.search(file.name)]
    if stages and not (len(files) == 1 and settings.label_column):
        return covidence.read_covidence(stages)
    if len(logs := named('customizations') or named('log.')) == 1 and len(files) > 1:
        articles = named('articles') or [file for file in files if file is not logs[0]]
        if len(articles) == 1:
            return _read_table(_table(articles[0], settings), settings, log=_table(logs[0], settings))
    files = (named('metadata.json') and named('labels.csv')) or files
    if len(files) == 1:
        return _read_file(files[0], settings)
    if len(files) <= MAX_SCREENERS and all(_suffix(file) in (*TABLE_SUFFIXES, '.txt') for file in files):
        tables = [_table(file, settings) for file in files]
        if not any(_tool(table) or _is_ris(table) or worklists.is_worklist(table) for table in tables):
            return spreadsheet.read_spreadsheet(tables, settings)
    raise ValueError(
        f'{name} holds several files ({", ".join(file.name for file in files[:5])}). '
        'Give the one to read, or only a spreadsheet for each screener.'
    )


def _read_file(file: File, settings: Settings) -> Screening:
    if _suffix(file) in PACKED_SUFFIXES:
        raise ValueError(f'{file.name} lies inside an archive. Unpack that, and give {file.name} itself.')
    if _suffix(file) in ('.xls', '.ods', '.numbers'):
        raise ValueError(f'Save {file.name} as xlsx or CSV, and give that file.')
    if _suffix(file) == '.json':
        return eppi.read_coding_report(file)
    return _read_table(_table(file, settings), settings)


def _table(file: File, settings: Settings) -> Table:
    return read_records(file, [*KNOWN_COLUMNS, *settings.named_columns])


def _is_ris(table: Table) -> bool:
    return table.header == list(TAGS)


def _read_table(table: Table, settings: Settings, log: Table | None = None) -> Screening:
    ris = _is_ris(table)
    table = asreview_export.notes_as_columns(table) if ris else table
    tool = _tool(table)
    if worklists.is_worklist(table):
        return _read_worklist(table, tool, settings)
    if settings.label_column or not (tool or ris or log):
        return spreadsheet.read_spreadsheet([table], settings, sorted_by=tool)
    if tool == 'Rayyan' and any(name in table for name in LABELS):
        raise SettingError(
            f"{table.name} has both Rayyan's decisions and a decision column of its own. Remove one of them. "
            'To read only the column, name it with `label_column`.'
        )
    if tool == 'Rayyan' or log:
        articles, log = (None, table) if rayyan.is_log(table) else (table, log)
        return rayyan.read_rayyan(articles, log, settings.day_first)
    if tool == 'ASReview':
        return asreview_export.read_asreview(table, settings.day_first)
    if tool == 'Abstrackr':
        return abstrackr.read_abstrackr(table, settings.day_first)
    if all(name in table for name in eppi.PROGRESS_COLUMNS):
        return eppi.read_progress(table)
    raise ValueError(
        f'{table.name} holds no screening decisions. From Covidence, give the folder of stage files under their '
        'exported names. From EPPI-Reviewer, give the JSON coding report.'
    )


def _tool(table: Table) -> str:
    """The tool that wrote a table, or nothing. A sheet with a tool's ids and its own decisions is no export."""
    has_label = any(name in table for name in LABELS)
    if asreview_export.is_asreview(table):
        return 'ASReview'
    if rayyan.is_log(table) or rayyan.has_decisions(table) or (rayyan.has_keys(table) and not has_label):
        return 'Rayyan'
    if abstrackr.is_abstrackr(table):
        return 'Abstrackr'
    if any(all(name in table for name in names) for names in (('ShortTitle', 'ID', 'Included'), eppi.PROGRESS_COLUMNS)):
        return 'EPPI-Reviewer'
    return 'Covidence' if 'Covidence #' in table and not has_label else ''


def _read_worklist(table: Table, tool: str, settings: Settings) -> Screening:
    """A worklist's decisions are those that were typed into it, and those of any tool that it was screened in."""
    votes = {}
    if tool == 'ASReview':
        votes[tool] = asreview_export.asreview_votes(table)
    if tool == 'Rayyan':
        votes[tool] = rayyan.rayyan_votes(table)
    if 'decision' in table or settings.label_column:
        typed = (
            table
            if not tool
            else Table(table.name, ['decision'], [[cell] for cell in table.first('decision')], table.numbers)
        )
    else:
        typed = worklists.noted_decisions(table)
    decisions = read_decisions(typed, settings, explained=('draw', 'id', 'notes', *DETAILS))
    # A duplicate of a record that was screened already adds nothing new, so it is a draw like any irrelevant one.
    typed_votes = pd.DataFrame(decisions.votes)
    typed_votes.loc[decisions.duplicate] = 0.0
    return worklists.read_worklist(table, typed_votes.assign(**votes), decisions.fact)
