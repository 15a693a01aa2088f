"""Running independent jobs through joblib, with a progress bar."""

import dataclasses
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import joblib
from tqdm import tqdm

from ..replay.parameters import Number, OrNone

QUIET_SECONDS = 2
"""Work that ends sooner than this shows no progress bar."""


@dataclasses.dataclass
class Workers:
    """``n_jobs`` is joblib's: ``None`` is one process, or the whole of a backend chosen with ``parallel_config``."""

    n_jobs: int | None
    progress: bool

    def __post_init__(self) -> None:
        self.n_jobs = OrNone(Number(whole=True)).check('n_jobs', self.n_jobs)
        if self.n_jobs == 0:
            raise ValueError('n_jobs may not be 0. Give a number of processes, or -1 for one on each CPU.')

    def map(self, function: Callable[[Any], Any], jobs: Sequence[Any], label: str) -> Iterator[tuple[int, Any]]:
        """The number and result of each job, as it finishes."""
        backend = 'sequential' if self.n_jobs == 1 else None  # Dask would send the jobs out even then
        parallel = joblib.Parallel(self.n_jobs, backend, return_as='generator_unordered')
        results = parallel((_numbered, (function, number, job), {}) for number, job in enumerate(jobs))
        return self.shown(results, len(jobs), label)

    def shown(self, items: Any, total: int, label: str) -> Iterator[Any]:
        """``items``, counted on a progress bar in a terminal or a notebook."""
        shown = self.progress and (sys.stderr.isatty() or 'ipykernel' in sys.modules)
        return iter(tqdm(items, label, total, leave=False, delay=QUIET_SECONDS) if shown else items)


def _numbered(function: Callable[[Any], Any], number: int, job: Any) -> tuple[int, Any]:
    return number, function(job)
