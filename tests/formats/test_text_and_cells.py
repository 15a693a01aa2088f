"""Encodings, numbers, dates and reference files, as programs and people write them."""

import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest

from pyterrier_tar.formats import tables
from pyterrier_tar.formats.cells import as_counts, as_numbers_or_nan
from pyterrier_tar.formats.ris import read_records
from pyterrier_tar.formats.times import as_times

WESTERN = ['é', 'Ação', 'São João', 'l’hôpital', 'Größe', 'µg ±5°', 'Œuvre €5', '® ™', 'Større søvn', 'Björk É.']
OTHERS = ['β-blockers ≥5', 'Łódź żółć', '高血圧の治療 上不「', 'Лечение', '🙂']


@pytest.fixture
def read(tmp_path):
    def read(content, name='a.csv'):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_records(tmp_path / name, ['title', 'label'])

    return read


@pytest.mark.parametrize('encoding', ['cp1252', 'utf-8', 'utf-8-sig', 'utf-16', 'utf-32'])
@pytest.mark.parametrize('plain_rows', [0, 500])
def test_text_is_read_as_it_was_saved(read, encoding, plain_rows):
    for title in WESTERN + OTHERS * (encoding != 'cp1252'):
        table = read(('title\tlabel\r\n' + 'Plain\t0\r\n' * plain_rows + f'{title}\t1\r\n').encode(encoding), 'a.txt')
        assert table['title'].tolist() == ['Plain'] * plain_rows + [title]


@pytest.mark.parametrize('encoding', ['cp932', 'gb18030'])
def test_another_code_page_keeps_its_decisions(read, encoding):
    assert read('title,label\n高血圧,1\n治療,0\n'.encode(encoding))['label'].tolist() == ['1', '0']


@pytest.mark.parametrize('content', ['title,label\n上,1\n'.encode('utf-16')[:-1], b'\x89PNG\r\n\x1a\n\0\0\0'])
def test_what_is_not_text_is_refused(read, content):
    with pytest.raises(ValueError, match='not text, or is cut short'):
        read(content)


def test_a_long_cell_is_read_and_the_limit_of_the_csv_module_is_left_alone(read):
    before = csv.field_size_limit(10)
    try:
        assert len(read(f'title,label\n"{"Author, A; " * 20_000}.",1\n')['title'].iloc[0]) == 220_001
        assert csv.field_size_limit() == 10
    finally:
        csv.field_size_limit(before)


@pytest.mark.parametrize('limit', ['MAX_ROWS', 'MAX_CELLS'])
def test_empty_rows_count_towards_the_limits(read, monkeypatch, limit):
    monkeypatch.setattr(tables, limit, 100)
    with pytest.raises(ValueError, match='limit'):
        read('title,label\n' + ',\n' * 100)


def test_a_far_cell_of_a_workbook_counts_only_if_it_has_a_value(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(['title', 'label'])
    book.active.append(['a', 1])
    book.active['XFD1000000'].number_format = '0.00'
    book.save(tmp_path / 'a.xlsx')
    assert read_records(tmp_path / 'a.xlsx', ['label'])['label'].tolist() == ['1']
    book.active['XFD1000000'] = 1
    book.save(tmp_path / 'a.xlsx')
    with pytest.raises(ValueError, match='spans more than the limit'):
        read_records(tmp_path / 'a.xlsx', ['label'])


def test_rows_that_are_taken_keep_their_numbers(read):
    assert read('title,label\na,1\n\nb,0\n').take([1])['title'].to_dict() == {4: 'b'}


def column(*cells):
    return pd.Series(cells, index=range(2, len(cells) + 2), dtype=object, name='order')


@pytest.mark.parametrize('separator', [',', '.', ' ', '\xa0', '\u202f', "'", '’'])
def test_thousands_in_every_locale(separator):
    for numbers in [999, 1000, 1001, 2], [5, 1234, 1_234_567]:
        cells = column(*(f'{number:,}'.replace(',', separator) for number in numbers))
        assert as_times(cells, None).tolist() == as_counts(cells).tolist() == numbers


@pytest.mark.parametrize(
    ('cells', 'numbers'),
    [
        (['1,00,000', '7'], [100_000, 7]),
        (['1,234.5', '1,234', '7'], [1234.5, 1234, 7]),
        (['1.234,5', '1.234', '7'], [1234.5, 1234, 7]),
        (['0,125', '1,250', '7'], [0.125, 1.25, 7]),
        (['0.125', '1.250', '7'], [0.125, 1.25, 7]),
        (['1,5', '−2', '1e3', '', 'none'], [1.5, -2, 1000, np.nan, np.nan]),
    ],
)
def test_the_column_shows_which_mark_is_decimal(cells, numbers):
    np.testing.assert_array_equal(as_numbers_or_nan(column(*cells)), numbers)


@pytest.mark.parametrize('cell', ['1.234', '1,234'])
def test_a_mark_that_could_be_either_is_refused_unless_the_numbers_are_counts(cell):
    with pytest.raises(ValueError, match=f"Row 4 has '{cell}' under 'order'.*thousands or decimals"):
        as_times(column('5', '5', cell), None)
    assert as_counts(column('5', cell)).tolist() == [5, 1234]


@pytest.mark.parametrize(
    ('cell', 'moment'),
    [
        ('30/12/1999', '1999-12-30'),
        ('12/30/99', '1999-12-30'),
        ('30. 12. 26 10:05', '2026-12-30 10:05'),
        ('Wed 30/12/2026 1:05 PM', '2026-12-30 13:05'),
        ('10:05:07 30/12/2026', '2026-12-30 10:05:07'),
        ('30-Dec-26 10:05', '2026-12-30 10:05'),
    ],
)
def test_dates(cell, moment):
    assert as_times(column(cell), None).tolist() == [pd.Timestamp(moment, tz='UTC').timestamp()]


@pytest.mark.parametrize('cells', [['about 5', '1072', '2527'], ['1/1/1072', '30/12/2026', '31/12/2026']])
def test_the_odd_cell_is_the_one_that_is_named(cells):
    with pytest.raises(ValueError, match=f"Row 2 has '{cells[0]}'"):
        as_times(column(*cells), None)


def test_a_weekday_does_not_hide_that_a_date_is_ambiguous():
    with pytest.raises(ValueError, match='day or the month'):
        as_times(column('Sun 01/02/2026', 'Fri 02/01/2026'), None)


RECORD = 'TY  - JOUR\nT1  - Title\nof two lines\nN1  - A note\nKW  - one\ntwo\nN2  -\nY1  - 2020//\nER  -\n'


@pytest.mark.parametrize('between', ['\nLink to the Ovid Full Text or citation: see the library\n\n2.\n', '\ufeff', ''])
def test_ris_with_text_between_its_records(read, between):
    table = read(f'Provider: Ovid\n\n1.\n{RECORD}{between}{RECORD}', 'a.ris')
    assert (table['title'].tolist(), table['notes'].tolist()) == (['Title of two lines'] * 2, ['A note'] * 2)


@pytest.mark.parametrize(
    ('text', 'cause'),
    [(RECORD + RECORD[11:], 'TY line after record 1'), (RECORD[:-6] + RECORD, 'ER line'), (RECORD[:-6], 'cut short')],
)
def test_ris_with_half_a_record_is_refused(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text, 'a.ris')


def test_ris_that_has_been_through_a_word_processor(read):
    assert read(RECORD.replace('N1  -', 'N1\xa0\xa0–'), 'a.ris')['notes'].tolist() == ['A note']
    with pytest.raises(ValueError, match='no RIS record'):
        read(RECORD.replace('  -', ':'), 'a.ris')


NOTE = 'RAYYAN-INCLUSION: {"A"=>"Included"}'
ENTRY = '@article{rayyan-%d,\n  Title={%s},\n  author={Ash, A and Birch, B},\n  note={' + NOTE + '}\n}\n'


def test_bibtex(read):
    table = read(ENTRY % (1, 'A {DNA} test of 5%') + ENTRY % (2, 'B'), 'articles.bib')
    assert table['key'].tolist() == ['rayyan-1', 'rayyan-2']
    assert [table[name][1] for name in ('title', 'authors', 'notes')] == [
        'A {DNA} test of 5%',
        'Ash, A; Birch, B',
        NOTE,
    ]


@pytest.mark.parametrize('title', ['An { open brace', 'A } closing brace'])
def test_bibtex_that_would_lose_a_decision_is_refused(read, title):
    with pytest.raises(ValueError, match='unmatched brace'):
        read(ENTRY % (1, title) + ENTRY % (2, 'B'), 'articles.bib')


def test_a_separator_inside_the_cells_is_not_taken_for_the_files(tmp_path):
    path = tmp_path / 'lab.csv'
    path.write_text('Paper,Verdict\n' + ''.join(f'moss{"; fern" * (row % 7)},In\n' for row in range(60)))
    assert tables.read_table(path, ['title']).header == ['Paper', 'Verdict']
