"""Files that once hung, crashed or filled the memory are refused, with their cause, in little time and space."""

import contextlib
import gzip
import pickle
import shutil
import sqlite3
import time
import tracemalloc
import zipfile
from pathlib import Path

import pytest

import pyterrier_tar as tar

PROJECT = Path(__file__).parents[1] / 'data' / 'asreview_v3_half.asreview'
ENDLESS = """ALTER TABLE record RENAME TO old; CREATE VIEW record AS
WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n)
SELECT x AS record_id, x AS rowid, NULL AS duplicate_of FROM n"""


def zipped_line(folder, byte, megabytes, level):
    with (
        zipfile.ZipFile(folder / 'a.zip', 'w', zipfile.ZIP_DEFLATED, compresslevel=level) as archive,
        archive.open('a.csv', 'w') as file,
    ):
        file.write(b'title,label\n')
        for _ in range(megabytes):
            file.write(byte * 10**6)
    return folder / 'a.zip'


def project(folder, settings=None, script=''):
    shutil.unpack_archive(PROJECT, folder / 'project', 'zip')
    if settings is not None:
        (folder / 'project' / 'project.json').write_text(settings)
    with contextlib.closing(sqlite3.connect(folder / 'project' / 'results.db')) as database:
        database.executescript(script)
    return shutil.make_archive(folder / 'edited', 'zip', folder / 'project')


def written(path, content):
    path.write_bytes(content)
    return path


def ledger(folder, content):
    return written(folder / 'ledger.pgz', gzip.compress(b'\x80\x05' + content + pickle.STOP))


THREE_GB = (3 * 10**9).to_bytes(8, 'little')
DAMAGED = {
    '200 million commas': (lambda folder: zipped_line(folder, b',', 200, 6), 'unpacks to more than the limit'),
    'a line of 1 GB': (lambda folder: zipped_line(folder, b'x', 1000, 1), 'limit'),
    'a long line, not zipped': (lambda folder: written(folder / 'a.csv', b'label\n' + b',' * 10**7), 'line longer'),
    'settings that are a list': (lambda folder: project(folder, '[]'), 'JSON list'),
    'settings of 200,000 brackets': (lambda folder: project(folder, '[' * 200_000), 'nested'),
    'an endless view': (lambda folder: project(folder, script=ENDLESS), 'is a view'),
    'a deep key': (lambda folder: ledger(folder, b'})' + b'\x85' * 400_000 + b'Ns'), 'nests'),
    'a key that doubles': (lambda folder: ledger(folder, b'})' + b'q\0h\0\x86' * 60 + b'Ns'), 'nests'),
    '3 GB of bytes': (lambda folder: ledger(folder, pickle.BINBYTES8 + THREE_GB), '3000000000 bytes'),
    '3 GB of bytearray': (lambda folder: ledger(folder, pickle.BYTEARRAY8 + THREE_GB), '3000000000 bytes'),
    'a far memo': (lambda folder: ledger(folder, b'Nr\xff\xff\xff\x7f'), 'damaged'),
    'a ledger of zeros': (lambda folder: ledger(folder, bytes(10**8)), 'unpacks to more than the limit'),
}


@pytest.mark.parametrize(('make', 'cause'), DAMAGED.values(), ids=DAMAGED)
def test_a_damaged_file_is_refused_within_10_seconds_and_1_gb(tmp_path, make, cause):
    path, read = make(tmp_path), tar.read_screening
    tracemalloc.start()
    started = time.process_time()
    try:
        with pytest.raises(ValueError, match=cause):
            read(path)
        assert time.process_time() - started < 10
        assert tracemalloc.get_traced_memory()[1] < 10**9
    finally:
        tracemalloc.stop()
