import json
import shutil
from pathlib import Path

import pytest

from pyterrier_tar.cli import main

DATA = Path(__file__).parents[1] / 'data'


@pytest.fixture
def run(capsys):
    def run(*words):
        return main(['check', *map(str, words)]), *capsys.readouterr()

    return run


def test_text(run):
    status, out, _ = run(DATA / 'buscar_relevant_seen.csv', '--target', '80%')
    assert (status, out.split('.')[0]) == (0, 'You can stop')
    assert 'promise less' in out


def test_typed_and_batch_counts_agree(run):
    typed = run('--total', '1,000', '--screened', 600, '--relevant', 30, '--dry-run', 400, '--json')
    batched = run('--total', 1000, '--batches', '200:30', '400:0', '--json')
    assert json.loads(typed[1])['more'] == json.loads(batched[1])['more'] > 0


def test_a_spreadsheet_with_options(run, tmp_path):
    (tmp_path / 'own.csv').write_text('Keuze\nnee\nja\nnee\n')
    options = '--label-column keuze --relevant-values ja --irrelevant-values nee --total 9 --json'
    assert json.loads(run(tmp_path / 'own.csv', *options.split())[1])['dry_run'] == 1


def test_a_worklist(run, tmp_path):
    drawn = run(DATA / 'covidence', '--worklist', tmp_path / 'list.csv', '--json')
    assert json.loads(drawn[1])['rule'] == 'FiniteTarget'
    assert run(tmp_path / 'list.csv', '--json')[1] == drawn[1]


def test_a_page_replaces_only_an_earlier_page(run, tmp_path):
    export = Path(shutil.copy(DATA / 'asreview_v3_half.csv', tmp_path))
    assert [run(export, '--html', tmp_path / 'page.html')[0] for _ in range(2)] == [0, 0]
    assert '<svg' in (tmp_path / 'page.html').read_text('utf-8')
    assert run(export, '--html', export)[0] == run(export, '--worklist', export)[0] == 2
    assert export.read_bytes() == (DATA / export.name).read_bytes()


@pytest.mark.parametrize('name', ['absent.csv', 'asreview_v3_half_labelled_only.csv', '.'])
def test_errors_are_one_line(run, name):
    status, out, error = run(DATA / name)
    assert (status, out, error.count('\n')) == (2, '', 1)
