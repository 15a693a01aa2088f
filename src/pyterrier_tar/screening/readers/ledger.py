"""A TARexp ledger as a ``Screening``."""

import dataclasses
from pathlib import Path

from ...formats.tarexp import read_tarexp
from .screening import Screening, assemble


def read_ledger(path: Path) -> Screening:
    """Read the rounds, with the seeds as priors. Controls were screened apart, and stay among the unscreened."""
    history = read_tarexp(path)
    reviewed = history.trajectory
    rounds = reviewed['round'].to_numpy(float)
    notes = [f'Control documents, counted as unscreened: {len(history.control):,}.'] if len(history.control) else []
    screening = assemble(
        'TARexp ledger',
        reviewed['docno'],
        reviewed['label'].to_numpy(float),
        whole=True,
        steps=rounds,
        prior=rounds == 0,
        notes=tuple(notes),
        unordered='TARexp records rounds, but no order within one. tar.read_tarexp gives the rounds.',
        batched=True,
    )
    return dataclasses.replace(screening, total=history.metadata['collection_size'])
