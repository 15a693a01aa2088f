"""What the published_*.py scripts share. Each maps titles to checks, and a check yields the figures it compares."""

import functools
import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyterrier as pt

import pyterrier_tar as tar
from pyterrier_tar.datasets.fetcher import fetch
from pyterrier_tar.datasets.pins import pins

GOLDEN = Path(__file__).resolve().parents[1] / 'tests' / 'golden'
THREE_DECIMALS = 0.0005 + 1e-9
MEASURES = {
    'recall': 'recall',
    'review_fraction': 'cost',
    'reliable': 'reliability',
    'loss_er': 'loss_er',
    'relative_error': 'rel_err',
}
"""Our measures, under the names of Stevenson and Bin-Hezam's tables."""


class Figure(NamedTuple):
    """Our value beside another program's. One with a ``known`` cause may differ: it is shown, and does not fail."""

    name: str
    ours: float
    theirs: float
    tolerance: float = 0
    known: str = ''

    def agrees(self) -> bool:
        return math.isclose(self.ours, self.theirs, rel_tol=0, abs_tol=self.tolerance)

    def __str__(self) -> str:
        return f'{self.name} is {self.ours:.6g}, against {self.theirs:.6g}'


class NotRun(Exception):
    """A check lacks an input."""


Check = Callable[[], Iterable[Figure]]


def outcome(check: Check) -> tuple[str, str]:
    """``'passed'``, ``'failed'`` or ``'not run'``, and why."""
    try:
        figures = list(check())
    except NotRun as reason:
        return 'not run', str(reason)
    except Exception as error:
        return 'failed', f'{type(error).__name__}: {error}'
    differing = [figure for figure in figures if not figure.agrees()]
    if wrong := [figure for figure in differing if not figure.known]:
        return 'failed', f'{len(wrong):,} of {len(figures):,} figures differ; {wrong[0]}'
    detail = f'{len(figures) - len(differing):,} of {len(figures):,} figures agree'
    for cause in dict.fromkeys(figure.known for figure in differing):
        own = [figure for figure in differing if figure.known == cause]
        detail += f'; {len(own):,} differ because {cause} ({own[0]})'
    return 'passed' if len(figures) > len(differing) else 'failed', detail


def report(checks: dict[str, Check], strict: bool = False) -> int:
    """Print each outcome, and return the exit status: 1 if a check failed or, when ``strict``, was not run."""
    counts = dict.fromkeys(['passed', 'failed', 'not run'], 0)
    for title, check in checks.items():
        status, detail = outcome(check)
        counts[status] += 1
        print(f'{status:8} {title}: {detail}', flush=True)
    print(', '.join(f'{count} {status}' for status, count in counts.items()))
    return int(bool(counts['failed'] or (strict and counts['not run'])))


def needs_data(check: Check) -> Check:
    """A file that cannot be had leaves the check not run. A file with the wrong bytes fails it."""

    @functools.wraps(check)
    def guarded(*arguments):
        try:
            yield from check(*arguments)
        except OSError as error:
            message = str(error)
            if 'hash check' not in message and 'PYTERRIER_TAR_MIRROR' in message:
                absent, missing, _ = message.partition(' is missing')
                raise NotRun(f'the mirror lacks {Path(absent).name}' if missing else message) from error
            raise

    return guarded


def pinned(year: int, ending: str) -> Path:
    """The one pinned file of a CLEF year whose address ends so."""
    [pin] = [pin for pin in pins(f'clef{year}') if pin.location.endswith(ending)]
    return fetch(pin)


def clef(year: int):
    return pt.get_dataset(f'tar:clef{year}')


def reviews(year: int, run: str) -> pd.DataFrame:
    """A released run, completed and labelled."""
    dataset = clef(year)
    with warnings.catch_warnings():
        warnings.simplefilter('ignore', UserWarning)  # real runs repeat documents, and stray outside the pool
        return (tar.Complete(dataset, tail='docno') >> tar.Label(dataset))(dataset.get_results(run))


def topic_means(rule: tar.StoppingRule, ranked: pd.DataFrame, targets: Iterable[float]) -> pd.DataFrame:
    """A row for each target. The authors average ``loss_er`` as CLEF's script prints it, to three decimals."""
    metrics = tar.replay_metrics(rule.replay(ranked, list(targets))).round({'loss_er': 3})
    return metrics.groupby('target')[list(MEASURES)].mean().astype(float).rename(columns=MEASURES)


def released_table(name: str, dataset: str, method: str) -> pd.DataFrame:
    """One method's rows of a table that Stevenson and Bin-Hezam released, by target, without the ± parts."""
    table = pd.read_csv(pinned(2017, name), dtype=str)
    table = table.rename(columns={'dataset_name': 'dataset', 'Dataset': 'dataset', 'des_recall': 'target_recall'})
    methods = table['model'] if 'model' in table else table.iloc[:, 0]
    own = table[(table['dataset'] == dataset) & methods.str.endswith(method)]
    means = own[list(MEASURES.values())].map(lambda cell: float(cell.partition('±')[0]))
    return means.set_index(own['target_recall'].astype(float))


def compared(label: str, ours: pd.DataFrame, theirs: pd.DataFrame, known: str = '') -> Iterator[Figure]:
    """Every cell of a released table, to the three decimals that it prints."""
    for (target, measure), value in theirs.stack().items():
        yield Figure(f'{label} {measure} at {target}', ours.loc[target, measure], value, THREE_DECIMALS, known)
