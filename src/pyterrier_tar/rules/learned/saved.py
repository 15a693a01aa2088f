"""Reading the files that fitted rules save."""

import json
from pathlib import Path
from typing import Any

MAX_BYTES = 1 << 24
"""The most that a saved file may hold. A policy takes 43,000 bytes, and a calibration 7 for each relevant document."""


def read_limited(path: Path) -> bytes:
    """The contents of a file that is no larger than ``MAX_BYTES``."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f'{path} is larger than the {MAX_BYTES >> 20} MiB that a saved rule may take.')
    return path.read_bytes()


def read_settings(path: Path, expected: dict[str, Any]) -> dict[str, Any]:
    """A JSON object whose ``format`` and ``version`` are those ``expected``."""
    try:
        settings = json.loads(read_limited(path))
        found = {key: settings[key] for key in expected}
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError, KeyError, TypeError):
        raise ValueError(f'{path} is damaged, or is not a file that save wrote. Fit and save again.') from None
    if found != expected:
        wanted = 'version {version} of {format}'
        raise ValueError(f'{path} is {wanted.format(**found)}, but this call reads {wanted.format(**expected)}.')
    return settings
