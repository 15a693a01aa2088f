"""``pyterrier-tar fetch``: fill a mirror folder, or the cache."""

import argparse
import sys
from pathlib import Path

from tqdm.auto import tqdm

from ..datasets.base import ReviewDataset
from ..datasets.fetcher import MIRROR, cache_folder, store
from ..datasets.pins import Pin
from ..datasets.provider import resolve

PINNED = ['tar:clef2017', 'tar:clef2018', 'tar:clef2019', 'tar:cohen2006', 'tar:synergy']


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument('datasets', nargs='*', default=PINNED, metavar='DATASET', help=f'default: {" ".join(PINNED)}')
    parser.add_argument('--to', type=Path, metavar='FOLDER', help="the mirror to fill (default: PyTerrier's cache)")
    parser.add_argument('--topics', nargs='+', metavar='QID', help='only these topics (default: all)')
    parser.add_argument('--runs', nargs='*', metavar='RUN', help='only these runs, or none if empty (default: all)')
    parser.add_argument('--no-text', dest='text', action='store_false', help='leave out titles and abstracts')


def run(arguments: argparse.Namespace) -> int:
    """Store every file asked for. Sound files are kept, so an interrupted fetch resumes."""
    folder = (arguments.to or cache_folder()).expanduser().resolve()
    files = _files(arguments)
    with tqdm(files, unit='file', leave=False, delay=0.5, file=sys.stderr) as progress:
        for pin in progress:
            store(pin, folder)
    print(f'{len(files):,} files are in {folder}, checked. To work offline, set {MIRROR} to that folder.')
    return 0


def _files(arguments: argparse.Namespace) -> list[Pin]:
    if (arguments.topics or arguments.runs) and len(arguments.datasets) != 1:
        raise ValueError('--topics and --runs name parts of one dataset, as in: fetch tar:clef2017 --topics CD008081')
    files = []
    for name in arguments.datasets:
        dataset = resolve(name)
        if not isinstance(dataset, ReviewDataset):
            raise ValueError(f"fetch serves the datasets whose ids start with 'tar:', not {name!r}.")
        chosen = dataset.select(arguments.topics) if arguments.topics else dataset
        files += chosen.files(arguments.text, arguments.runs)
    return list(dict.fromkeys(files))
