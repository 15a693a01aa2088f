import importlib
from pathlib import Path

import pytest


@pytest.fixture
def script(monkeypatch):
    """Imports a file of examples/ as running it would."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / 'examples')
    return importlib.import_module
