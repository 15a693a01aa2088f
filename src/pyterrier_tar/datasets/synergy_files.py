"""Where the files of each SYNERGY review are: pinned, listed by Dataverse, or in the user's folder."""

import json
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import TypeAlias

from .fetcher import fetch, obtainable
from .pins import Pin, pins

LABELS = 'labels.csv'
DATAVERSE = 'https://dataverse.nl/api'


ReviewFile: TypeAlias = Pin | Path
Reviews: TypeAlias = dict[str, dict[str, ReviewFile]]
"""Each review's files by name."""


class Listing(Pin):
    """Dataverse's list of a release's files. No hash of it is published, so only its form is checked."""

    @property
    def location(self) -> str:
        return f'dataverse.nl/{self.name}'

    def matches(self, path: Path) -> bool:
        try:
            return bool(_listed(path))
        except (ValueError, LookupError, TypeError):
            return False


PLUS_LISTING = Listing(
    f'{DATAVERSE}/datasets/:persistentId/versions/3.0?persistentId=doi:10.34894/DDCVCV',
    '',
    name='synergy-plus-3.0.json',
)


def local_path(file: ReviewFile) -> Path:
    """The file on disk, fetched if need be."""
    return file if isinstance(file, Path) else fetch(file)


def available(file: ReviewFile) -> bool:
    """Whether ``local_path`` has somewhere to get the file."""
    return isinstance(file, Path) or obtainable(file)


def find_reviews(folder: Path | None, plus: bool) -> Reviews:
    """The reviews in the user's folder; or else those of SYNERGY+, as its listing gives them, or of release 1.0."""
    if folder:
        return _local(folder)
    if plus:
        return _listed(fetch(PLUS_LISTING))
    return _by_review((pin.name, PurePosixPath(pin.location).name, pin) for pin in pins('synergy'))


def _local(folder: Path) -> Reviews:
    """A folder of reviews, or the folder of one."""
    if not folder.is_dir():
        raise FileNotFoundError(f'{folder} is not a folder. Give the one that holds the SYNERGY reviews.')
    paths = [path for path in folder.glob('*' if (folder / LABELS).is_file() else '*/*') if path.is_file()]
    reviews = _by_review((path.parent.name, path.name, path) for path in paths)
    if not reviews:
        raise ValueError(f'{folder} holds no SYNERGY review: neither it nor any folder directly in it has a {LABELS}.')
    return reviews


def _listed(path: Path) -> Reviews:
    files = []
    for entry in json.loads(path.read_bytes())['data']['files']:
        release, _, review = entry.get('directoryLabel', '').partition('/')
        if release == 'synergy-dataset-plus' and review:
            file = entry['dataFile']
            checksum = f'{file["checksum"]["type"].replace("-", "")}:{file["checksum"]["value"]}'.lower()
            files.append((review, file['filename'], Pin(f'{DATAVERSE}/access/datafile/{int(file["id"])}', checksum)))
    return _by_review(files)


def _by_review(files: Iterable[tuple[str, str, ReviewFile]]) -> Reviews:
    reviews: Reviews = {}
    for review, name, file in files:
        reviews.setdefault(review, {})[name] = file
    return {review: reviews[review] for review in sorted(reviews) if LABELS in reviews[review]}
