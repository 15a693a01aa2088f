"""Pinned files as checked local paths: from a mirror folder, or downloaded once into PyTerrier's cache."""

import os
import shutil
import time
from pathlib import Path
from urllib.parse import quote

import filelock
import pyterrier as pt
import requests
from tqdm.auto import tqdm

from .pins import CHUNK, Pin

MIRROR = 'PYTERRIER_TAR_MIRROR'
TIMEOUT = 30
PAUSES = (0, 1, 4)
"""Seconds to wait before each attempt."""


def fetch(pin: Pin) -> Path:
    """A local copy of the file that has just passed its hash check."""
    folder = mirror_folder()
    return store(pin, cache_folder()) if folder is None else _mirrored(pin, folder)


def obtainable(pin: Pin) -> bool:
    """Whether ``fetch`` has somewhere to get the file. Only a mirror folder is looked into."""
    folder = mirror_folder()
    return folder is None or (folder / pin.location).is_file()


def store(pin: Pin, folder: Path) -> Path:
    """Put the file in its place under ``folder``, unless a sound copy is there. Safe across processes."""
    path = folder / pin.location
    if _sound(pin, path):
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(path.with_name(f'{path.name}.lock')):
        if not _sound(pin, path):  # another process may have stored it while this one waited
            part = path.with_name(f'{path.name}.part')
            try:
                _obtain(pin, part)
                part.replace(path)
            finally:
                part.unlink(missing_ok=True)
    return path


def mirror_folder() -> Path | None:
    """The mirror, if it is set and is not a URL."""
    mirror = os.environ.get(MIRROR, '')
    return Path(mirror).expanduser() if mirror and not mirror.lower().startswith(('http://', 'https://')) else None


def cache_folder() -> Path:
    """Where downloads are kept, laid out as a mirror."""
    return Path(pt.io.pyterrier_home(), 'tar')


def _sound(pin: Pin, path: Path) -> bool:
    return path.is_file() and pin.matches(path)


def _mirrored(pin: Pin, folder: Path) -> Path:
    path = folder / pin.location
    if _sound(pin, path):
        return path
    error, fault = (OSError, 'fails its hash check') if path.exists() else (FileNotFoundError, 'is missing')
    raise error(
        f'{path} {fault}, and nothing is downloaded while {MIRROR} names a folder. '
        f'Unset it to download the file, or to add it to the mirror with: pyterrier-tar fetch --to "{folder}"'
    )


def _obtain(pin: Pin, target: Path) -> None:
    if folder := mirror_folder():
        shutil.copyfile(_mirrored(pin, folder), target)
        return
    mirror = os.environ.get(MIRROR)
    url = f'{mirror.rstrip("/")}/{quote(pin.location)}' if mirror else pin.url
    for pause in PAUSES:
        time.sleep(pause)
        try:
            _download(url, target)
        except requests.RequestException as error:
            fault = str(error)
            if error.response is not None and error.response.status_code in (401, 403, 404, 410):
                break
        else:
            if pin.matches(target):
                return
            fault = 'what arrived failed its hash check'
    raise OSError(
        f'Could not download {url}: {fault}. To work without a network, run pyterrier-tar fetch on a machine that '
        f'has one, and set {MIRROR} to the folder that it fills.'
    )


def _download(url: str, target: Path) -> None:
    with requests.get(url, stream=True, timeout=TIMEOUT) as response, target.open('wb') as file:
        response.raise_for_status()
        compressed = 'Content-Encoding' in response.headers
        size = None if compressed else int(response.headers.get('Content-Length', 0))
        with tqdm(desc=target.stem, total=size, unit='B', unit_scale=True, leave=False, delay=0.5) as bar:
            for chunk in response.iter_content(CHUNK // 16):
                bar.update(file.write(chunk))
