import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from pyterrier_tar.formats.saving import Kind, check_destination, save, save_folder, saved_file, saving

NOTE = Kind('note', rb'NOTE ')
PRELUDE = "import os, sys, pathlib; from pyterrier_tar.formats.saving import *; NOTE = Kind('note', b'NOTE ')\n"


def test_a_file_of_the_same_kind_or_an_empty_one_is_replaced(tmp_path):
    path = save(tmp_path / 'new' / 'a.txt', 'NOTE één', NOTE)
    assert path.read_bytes() == 'NOTE één'.encode()
    assert save(path, b'', NOTE).read_bytes() == b''
    assert save(path, 'NOTE 3', Kind('worklist')).read_text() == 'NOTE 3'
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ('content', 'kind', 'message'),
    [('mine, with a NOTE in it', NOTE, 'not an earlier note'), ('NOTE 1', Kind('worklist'), 'may hold your work')],
)
def test_any_other_file_is_kept(tmp_path, content, kind, message):
    path = tmp_path / 'a.txt'
    path.write_text(content)
    with pytest.raises(ValueError, match=message):
        save(path, 'NOTE 2', kind)
    assert path.read_text() == content


def test_an_input_is_kept_under_any_of_its_names(tmp_path):
    path = save(tmp_path / 'a.txt', 'NOTE 1', NOTE)
    os.link(path, tmp_path / 'hard.txt')
    (tmp_path / 'soft.txt').symlink_to(path)
    for name in 'a.txt', 'hard.txt', 'soft.txt':
        with pytest.raises(ValueError, match='is an input'):
            save(tmp_path / name, 'NOTE 2', NOTE, inputs=[None, pd.DataFrame(), 'tar:demo', str(path)])
    assert path.read_text() == 'NOTE 1'


def test_a_destination_is_checked_without_writing(tmp_path):
    assert check_destination(tmp_path / 'new' / 'a.txt', NOTE) == tmp_path / 'new' / 'a.txt'
    assert not list(tmp_path.iterdir())
    with pytest.raises(ValueError, match='is a folder'):
        check_destination(tmp_path, NOTE)
    with pytest.raises(ValueError, match='is not a folder'):
        check_destination(save(tmp_path / 'a.txt', 'NOTE', NOTE) / 'b.txt', NOTE)


def test_a_link_and_the_permissions_survive(tmp_path):
    path, link = save(tmp_path / 'a.txt', 'NOTE 1', NOTE), tmp_path / 'link.txt'
    path.chmod(0o600)
    link.symlink_to(path)
    save(link, 'NOTE 2', NOTE)
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (True, 'NOTE 2', 0o600)


def test_a_failed_write_leaves_nothing(tmp_path):
    with pytest.raises(OSError, match='disk full'), saving(tmp_path / 'a.txt', Kind('worklist')) as file:
        file.write(b'half')
        raise OSError('disk full')
    assert not list(tmp_path.iterdir())


def test_a_file_that_appears_during_the_write_is_kept(tmp_path):
    with pytest.raises(ValueError, match='exists'), saving(tmp_path / 'a.txt', NOTE):
        (tmp_path / 'a.txt').write_text('mine')
    assert (tmp_path / 'a.txt').read_text() == 'mine'


def killed(code, path):
    assert subprocess.run([sys.executable, '-c', PRELUDE + code, path]).returncode == 9


def test_a_kill_keeps_the_old_file_and_blocks_no_retry(tmp_path):
    path = save(tmp_path / 'a.txt', 'NOTE 1', NOTE)
    killed("with saving(sys.argv[1], NOTE) as file: file.write(b'NOTE'); file.flush(); os._exit(9)", path)
    assert path.read_text() == 'NOTE 1'
    assert save(path, 'NOTE 2', NOTE).read_text() == 'NOTE 2'


@pytest.mark.parametrize(('moves', 'version'), [(0, '1'), (1, '1'), (2, '2'), (3, '2')])
def test_a_kill_at_any_step_leaves_a_folder_of_one_version(tmp_path, moves, version):
    save_folder(tmp_path, {'head': 'NOTE 1', 'body': '1'}, NOTE)
    code = f"""
steps, replace = iter(range({moves})), pathlib.Path.replace
pathlib.Path.replace = lambda *paths: os._exit(9) if next(steps, None) is None else replace(*paths)
save_folder(sys.argv[1], dict(head='NOTE 2', body='2'), NOTE)"""
    killed(code, tmp_path)
    assert [saved_file(tmp_path, name).read_text() for name in ('head', 'body')] == [f'NOTE {version}', version]
    save_folder(tmp_path, {'head': 'NOTE 3', 'body': '3'}, NOTE)
    assert [(tmp_path / name).read_text() for name in ('head', 'body')] == ['NOTE 3', '3']


@pytest.mark.parametrize('name', ['head', 'body'])
def test_a_folder_keeps_the_files_of_others(tmp_path, name):
    (tmp_path / name).write_text('mine')
    with pytest.raises(ValueError, match='exists'):
        save_folder(tmp_path, {'head': 'NOTE 1', 'body': '1'}, NOTE)
    (tmp_path / name).rename(tmp_path / 'other')
    save_folder(tmp_path, {'head': 'NOTE 1', 'body': '1'}, NOTE)
    assert {path.name: path.read_text() for path in Path(tmp_path).iterdir()} == {
        'other': 'mine',
        'head': 'NOTE 1',
        'body': '1',
    }
