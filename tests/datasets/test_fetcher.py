import hashlib
import http.server
import subprocess
import sys
import time

import pytest

from pyterrier_tar.cli import main
from pyterrier_tar.datasets import fetcher
from pyterrier_tar.datasets.fetcher import fetch, obtainable
from pyterrier_tar.datasets.pins import Pin, pins

CONTENT = b'hello world\n'
BLOB = 'git:3b18e512dba79e4c8300dd08aeb37f8e728b8dad'  # what git hash-object prints for CONTENT
PIN = Pin('https://data.invalid/a%20team/run%40one', BLOB)
LOCATION = 'data.invalid/a team/run@one'


def reply(body, length=None):
    def send(handler):
        handler.send_response(200)
        handler.send_header('Content-Length', length or len(body))
        handler.end_headers()
        handler.wfile.write(body)

    return send


def files(folder):
    return sorted(path.name for path in folder.rglob('*') if path.is_file() and path.suffix != '.lock')


@pytest.fixture
def served(server, place, monkeypatch):
    monkeypatch.setattr(fetcher, 'RETRY', fetcher.RETRY.new(backoff_factor=0))
    place(server.folder, LOCATION, CONTENT)
    return server


@pytest.mark.parametrize('checksum', [BLOB, f'sha256:{hashlib.sha256(CONTENT).hexdigest()}'])
def test_a_file_is_downloaded_once(served, checksum):
    pin = Pin(PIN.url, checksum)
    assert fetch(pin) == fetch(pin) == fetcher.cache_folder() / LOCATION
    assert fetch(pin).read_bytes() == CONTENT
    assert served.asked == ['/data.invalid/a%20team/run%40one']


def test_a_damaged_cache_is_replaced(served):
    fetch(PIN).write_bytes(CONTENT.upper())
    assert fetch(PIN).read_bytes() == CONTENT
    assert len(served.asked) == 2


@pytest.mark.parametrize(
    'fault',
    [reply(CONTENT[:5], len(CONTENT)), reply(b'<html>' * 9), lambda _: None],
    ids=['cut off', 'wrong content', 'hung up'],
)
def test_a_fault_is_retried_and_leaves_nothing_behind(served, fault):
    served.faults += [fault] * 5
    with pytest.raises(OSError, match=r'run%40one.*PYTERRIER_TAR_MIRROR'):
        fetch(PIN)
    assert files(fetcher.cache_folder()) == []
    assert fetch(PIN).read_bytes() == CONTENT
    assert len(served.asked) == 6


def busy(status, seconds=None):
    def send(handler):
        handler.send_response(status)
        if seconds:
            handler.send_header('Retry-After', seconds)
        handler.send_header('Content-Length', 0)
        handler.end_headers()

    return send


@pytest.fixture
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr(time, 'sleep', lambda wait: wait and seconds.append(wait))
    return seconds


def test_without_a_mirror_the_pinned_host_is_asked_and_its_waits_are_kept(server, place, monkeypatch, waits, capsys):
    place(server.folder, 'team/run', CONTENT)
    pin = Pin(f'{server.url}/team/run', BLOB)  # The only address in play is the loopback server's.
    monkeypatch.delenv('PYTERRIER_TAR_MIRROR')
    server.faults += [busy(429, 60), busy(429, 90), busy(503, 7), busy(429, 30)]
    assert fetch(pin) == fetcher.cache_folder() / pin.location
    assert fetch(pin).read_bytes() == CONTENT
    assert (server.asked, waits) == (['/team/run'] * 5, [60, 90, 7, 30])
    assert 'Trying again in 60 s' in capsys.readouterr().err


def test_a_host_that_stays_busy_is_given_minutes(server, waits):
    server.faults += [busy(503)] * 9
    with pytest.raises(OSError, match=r'503.*PYTERRIER_TAR_MIRROR'):
        fetch(PIN)
    assert waits == [2, 4, 8, 16, 32, 64, 120]
    assert files(fetcher.cache_folder()) == []


def test_a_silent_server_times_out(served, monkeypatch):
    monkeypatch.setattr(fetcher, 'TIMEOUT', 0.05)
    served.faults += [lambda _: time.sleep(3)] * 3
    with pytest.raises(OSError, match='timed out'):
        fetch(PIN)


def test_a_missing_file_is_not_retried(server):
    with pytest.raises(OSError, match='404'):
        fetch(PIN)
    assert len(server.asked) == 1


def test_two_processes_share_one_download(served):
    def slowly(handler):
        time.sleep(1)
        http.server.SimpleHTTPRequestHandler.do_GET(handler)

    served.faults.append(slowly)
    code = f'from pyterrier_tar.datasets.fetcher import Pin, fetch; print(fetch({PIN!r}).read_text().strip())'
    children = [subprocess.Popen([sys.executable, '-c', code], stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert [child.communicate()[0].strip() for child in children] == ['hello world'] * 2
    assert len(served.asked) == 1


def test_a_mirror_folder_is_the_only_place_read(served, monkeypatch, tmp_path, place):
    fetch(PIN)  # a sound copy is now in the cache
    monkeypatch.setenv('PYTERRIER_TAR_MIRROR', str(tmp_path / 'mirror'))
    assert not obtainable(PIN)
    with pytest.raises(FileNotFoundError, match=r'run@one is missing.*PYTERRIER_TAR_MIRROR'):
        fetch(PIN)
    path = place(tmp_path / 'mirror', LOCATION, b'damaged')
    with pytest.raises(OSError, match='fails its hash check'):
        fetch(PIN)
    path.write_bytes(CONTENT)
    assert fetch(PIN) == path
    assert files(tmp_path / 'mirror') == ['run@one']
    assert len(served.asked) == 1


def test_every_pin_has_a_hash_and_a_place_of_its_own():
    everything = [pin for name in ('clef2017', 'clef2018', 'clef2019', 'synergy') for pin in pins(name)]
    assert len({pin.location.lower() for pin in everything}) == len(everything) == 422
    assert {(pin.checksum.split(':')[0], len(pin.checksum)) for pin in everything} == {('git', 44), ('sha256', 71)}


def test_the_command_copies_only_what_is_asked_for(mirror, tmp_path, capsys):
    asked = ['fetch', 'tar:clef2017', '--to', str(tmp_path), '--topics', 'CD008760', '--runs', 'B-thresh-normal']
    assert main(asked) == 0
    assert '4 files' in capsys.readouterr().out
    assert files(tmp_path)[1:] == ['B-thresh-normal.txt', 'CD008760', 'test.clef2017.qrels']
    assert main(['fetch', 'tar:synergy', '--to', str(tmp_path / 's'), '--topics', 'Bos_2018', '--no-text']) == 0
    assert files(tmp_path / 's') == ['CITATION.txt', 'labels.csv', 'metadata.json']


@pytest.mark.parametrize(
    ('words', 'message'),
    [
        (['tar:clef2016'], 'tar:clef2017'),
        (['--topics', 'CD008760'], 'one dataset'),
        (['tar:clef2017', '--topics', 'CD0'], "no topic 'CD0'"),
        (['tar:clef2018', '--runs', 'nobody'], "no run named 'nobody'"),
        (['tar:synergy', '--topics', 'Sep_2021'], 'CITATION.txt'),
    ],
)
def test_the_command_explains_a_failure(server, capsys, words, message):
    assert main(['fetch', *words]) == 2
    assert message in capsys.readouterr().err
