import functools
import http.server
import threading

import pytest

from pyterrier_tar.datasets import fetcher


class Handler(http.server.SimpleHTTPRequestHandler):
    """Serves a folder, after playing any faults that the test has queued."""

    def do_GET(self):
        self.server.asked.append(self.path)
        if self.server.faults:
            self.server.faults.pop(0)(self)
        else:
            super().do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """An empty mirror on a loopback address, and an empty cache."""
    folder = tmp_path / 'served'
    folder.mkdir()
    with http.server.ThreadingHTTPServer(('127.0.0.1', 0), functools.partial(Handler, directory=folder)) as server:
        server.folder, server.asked, server.faults = folder, [], []
        server.url = f'http://127.0.0.1:{server.server_port}'
        monkeypatch.setenv('PYTERRIER_TAR_MIRROR', server.url)
        monkeypatch.setenv('PYTERRIER_HOME', str(tmp_path / 'home'))
        monkeypatch.setenv('no_proxy', '127.0.0.1')
        monkeypatch.setattr(fetcher, 'PAUSES', (0, 0, 0))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def place():
    """Writes bytes at a location under a folder."""

    def write(folder, location, content):
        path = folder / location
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    return write
