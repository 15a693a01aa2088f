"""RIS files, read as a table and written from one."""

import itertools
from collections.abc import Collection, Iterable, Iterator

import pandas as pd

from .files import File, check_records, open_text
from .tables import Table, read_table

START = 'TY  -'
TAGS = {
    'title': ('TI', 'T1'),
    'abstract': ('AB', 'N2'),
    'authors': ('AU', 'A1'),
    'year': ('PY', 'Y1'),
    'doi': ('DO',),
    'key': ('AN',),
    'id': ('ID',),
    'notes': ('N1',),
}


def read_records(file: File, names: Collection[str]) -> Table:
    """A RIS file, or a table whose header holds some of ``names``."""
    ris = file.name.lower().endswith('.ris')
    if file.name.lower().endswith('.txt'):  # as EndNote saves RIS, and Excel saves tab-separated text
        with open_text(file) as text:
            ris = any(line.startswith(START) for line in itertools.islice(text, 5))
    return read_ris(file) if ris else read_table(file, names)


def read_ris(file: File) -> Table:
    """One row a record, with the columns of ``TAGS``. Repeated tags are joined."""
    import rispy

    mapping = {'TY': 'type'} | {tag: name for name, tags in TAGS.items() for tag in tags}
    parser = rispy.RisParser(mapping=mapping, list_tags=['AU', 'A1', 'N1'], skip_unknown_tags=True)
    starts = 0

    def lines(text: Iterable[str]) -> Iterator[str]:
        nonlocal starts
        for line in itertools.filterfalse(str.isspace, text):
            if line.startswith(START):
                starts += 1
                check_records(starts, file.name)
            yield line

    with open_text(file) as text:
        try:
            entries = parser.parse_lines(lines(text))
        except KeyError as error:
            raise ValueError(f'Record {starts} of {file.name} has a line without a tag. Export it again.') from error
    if len(entries) != starts:
        raise ValueError(f'{file.name} starts {starts} records but ends {len(entries)} with "ER  -". Export it again.')
    for entry in entries:
        entry['authors'], entry['notes'] = '; '.join(entry.get('authors', ())), ' '.join(entry.get('notes', ()))
    rows = [tuple(map(entry.get, TAGS, itertools.repeat(''))) for entry in entries]
    return Table(file.name, list(TAGS), rows, range(1, len(rows) + 1))


def ris_text(records: pd.DataFrame) -> str:
    """Records with columns among ``TAGS``, as RIS. Line breaks in a value are closed up, so it cannot start a tag."""
    import rispy

    entries = []
    for record in records.to_dict('records'):
        entry: dict[str, str | list[str]] = {name: ' '.join(text.split()) for name, text in record.items() if text}
        for name in {'authors', 'notes'} & set(entry):
            entry[name] = str(entry[name]).split('; ')
        entries.append(entry)
    return str(rispy.dumps(entries))
