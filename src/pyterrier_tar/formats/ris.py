"""RIS files, read as a table and written from one."""

import re
from collections.abc import Collection

import pandas as pd

from .files import File, check_records, open_text
from .tables import Table, read_table

START = re.compile(r'^TY  -', re.MULTILINE)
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
    with open_text(file) as text:
        ris = START.search(text.read(2000))
    return read_ris(file) if ris else read_table(file, names)


def read_ris(file: File) -> Table:
    """One row a record, with the columns of ``TAGS``. Repeated tags are joined."""
    import rispy

    with open_text(file) as stream:
        text = stream.read()
    starts = len(START.findall(text))
    check_records(starts, file.name)
    mapping = {tag: name for name, tags in TAGS.items() for tag in tags}
    entries = rispy.loads(
        text,
        mapping={'TY': 'type', **mapping},
        list_tags=list(mapping),
        skip_unknown_tags=True,
        delimiter_tags_mapping={},
    )
    if len(entries) != starts:
        raise ValueError(f'{file.name} starts {starts} records but ends {len(entries)} with "ER  -". Export it again.')
    joins = [(name, '; ' if name == 'authors' else ' ') for name in TAGS]
    rows = [[join.join(entry.get(name, ())) for name, join in joins] for entry in entries]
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
