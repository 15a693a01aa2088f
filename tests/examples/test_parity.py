"""The parity scripts pass on what can be had, fail on a wrong figure, and say why when they cannot run."""

import functools
import http.server
import math
import os
import subprocess
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest

from pyterrier_tar.datasets import fetcher
from pyterrier_tar.datasets.pins import pins

EXAMPLES = Path(__file__).parents[2] / 'examples'
TABLE = next(pin for pin in pins('clef2017') if pin.location.endswith('df_all_OR.csv'))


@pytest.fixture
def shared(script):
    return script('parity_checks')


@pytest.fixture
def reads_a_table(shared):
    return shared.needs_data(lambda: [shared.Figure('size', shared.pinned(2017, 'df_all_OR.csv').stat().st_size, 1)])


@pytest.mark.parametrize(
    ('figures', 'status'),
    [
        ([('a', 1.0004, 1, 0.0005)], 'passed'),
        ([('a', 1.0006, 1, 0.0005)], 'failed'),
        ([('a', math.nan, 1, 0.0005)], 'failed'),
        ([('a', 1, 1), ('b', 2, 1, 0, 'a known cause')], 'passed'),
        ([('a', 1, 1), ('b', 2, 1, 0, 'a known cause'), ('c', 2, 1)], 'failed'),
        ([('b', 2, 1, 0, 'a known cause')], 'failed'),
        ([], 'failed'),
    ],
)
def test_outcomes(shared, figures, status):
    check = functools.partial(map, lambda fields: shared.Figure(*fields), figures)
    assert shared.outcome(check)[0] == status
    assert shared.report({'check': check}) == (status == 'failed')


def test_a_crash_fails_its_check_and_the_rest_still_run(shared, capsys):
    assert shared.report({'broken': lambda: 1 / 0, 'sound': lambda: [shared.Figure('a', 1, 1)]}) == 1
    assert capsys.readouterr().out.endswith('1 passed, 1 failed, 0 not run\n')


def test_a_missing_file_is_not_run_but_a_damaged_one_fails(shared, reads_a_table, tmp_path, monkeypatch):
    monkeypatch.setenv('PYTERRIER_TAR_MIRROR', str(tmp_path))
    assert shared.outcome(reads_a_table) == ('not run', 'the mirror lacks df_all_OR.csv')
    assert [shared.report({'table': reads_a_table}, strict) for strict in (False, True)] == [0, 1]
    (tmp_path / TABLE.location).parent.mkdir(parents=True)
    (tmp_path / TABLE.location).write_text('damaged')
    assert shared.outcome(reads_a_table)[0] == 'failed'


def test_a_download_that_cannot_be_had_is_not_run(shared, reads_a_table, tmp_path, monkeypatch):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(('127.0.0.1', 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv('PYTERRIER_TAR_MIRROR', f'http://127.0.0.1:{server.server_port}')
        monkeypatch.setenv('PYTERRIER_HOME', str(tmp_path / 'home'))
        monkeypatch.setenv('no_proxy', '127.0.0.1')
        monkeypatch.setattr(fetcher, 'PAUSES', (0,))
        status, reason = shared.outcome(reads_a_table)
        server.shutdown()
    assert status == 'not run'
    assert reason.startswith('Could not download')


@pytest.mark.parametrize(
    ('command', 'status'), [(['parity.py', '--strict'], 1), (['published_kneedle_clef2017.py'], 0)]
)
def test_commands_without_data(command, status, tmp_path):
    environment = os.environ | {'PYTERRIER_TAR_MIRROR': str(tmp_path)}
    arguments = [sys.executable, EXAMPLES / command[0], *command[1:]]
    done = subprocess.run(arguments, env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == status
    assert ' 0 failed, ' in done.stdout
    assert "not run  Kneedle, against Sneyd and Stevenson's totals: the mirror lacks" in done.stdout


def test_nothing_fails_on_real_data(script, shared, mirror):
    checks = script('parity').all_checks()
    quick = {title: check for title, check in checks.items() if ' means ' not in title and 'Point-' not in title}
    outcomes = {title: shared.outcome(check) for title, check in quick.items() if 'buscarpy' not in title}
    assert len(outcomes) == 6
    assert {title: detail for title, (status, detail) in outcomes.items() if status != 'passed'} == {}


def test_a_wrong_total_fails(script, shared, mirror, monkeypatch, capsys):
    kneedle = script('published_kneedle_clef2017')
    monkeypatch.setattr(kneedle, 'EFFORT', 86_244)
    assert shared.report(kneedle.CHECKS) == 1
    assert 'total effort is 86243, against 86244' in capsys.readouterr().out


def test_a_wrong_recorded_stop_fails(script, shared, mirror, tmp_path, monkeypatch):
    module = script('published_point_process_clef2017')
    recorded = pd.read_csv(shared.GOLDEN / 'point-process-stops.csv').query('method == "IP-E" and target == 0.9')
    monkeypatch.setattr(module, 'GOLDEN', tmp_path)
    for shift, status in (0, 'passed'), (1, 'failed'):
        recorded.assign(stop=recorded['stop'] + shift).to_csv(tmp_path / 'point-process-stops.csv')
        assert shared.outcome(module.stops)[0] == status


@pytest.mark.parametrize(
    ('name', 'arguments', 'count'),
    [
        ('published_ip_h_clef', [2018], 15),
        ('published_baselines_clef', [2019], 20),
        ('published_clef_runs_oracle', [2018], 10),
        ('published_point_process_clef2017', [], 120),
    ],
)
def test_published_means_are_not_met_by_another_ranking(script, shared, waterloo, monkeypatch, name, arguments, count):
    module = script(name)
    monkeypatch.setattr(module, 'reviews', lambda year, run: waterloo.query('qid == "CD008081"'))
    status, detail = shared.outcome(functools.partial(module.means, *arguments))
    assert status == 'failed'
    assert f'of {count} figures differ' in detail


def test_every_participant_run_is_served(script, shared):
    for year, runs in script('published_clef_runs_oracle').RUNS.items():
        assert set(runs) <= set(shared.clef(year).result_variants())
