"""The report of an experiment: which sections it has, and in what order."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ..metrics.summaries import experiment_summary
from ..replay.parameters import NATURAL, OneOf
from .illustrations import illustrations
from .markup import FORMATS, Section
from .paper import paper_table
from .sections import comparison_sections, failure_sections, shortfall_sections, stopping_sections


def experiment_report(
    results: pd.DataFrame, *, bootstrap_samples: int = 2000, seed: int = 0, worst: int = 10, format: str = 'markdown'
) -> str:
    """Report how each rule did, its largest shortfalls, and any tasks that failed.

    Parameters
    ----------
    results : DataFrame
        The ``per_topic`` table of an experiment.
    bootstrap_samples : int
        How many resamples give the interval of the cost.
    seed : int
        The seed of those resamples.
    worst : int
        How many shortfalls to list.
    format : {'markdown', 'latex', 'html', 'text'}
        The markup of the report.

    Returns
    -------
    str
        A whole document.
    """
    return full_report(results, format, bootstrap_samples=bootstrap_samples, seed=seed, worst=worst)


def full_report(
    results: pd.DataFrame,
    format: str,
    scope: Sequence[Section] = (),
    extras: Sequence[Section] = (),
    *,
    baseline: str | None = None,
    worst: int = 10,
    **summary_options: Any,
) -> str:
    """A whole report. ``scope`` comes before the stops, and ``extras`` after them."""
    OneOf(tuple(FORMATS)).check('format', format)
    sections = stopping_sections(results, experiment_summary(results, pooled=True, **summary_options))
    sections += [*extras, *(comparison_sections(results, baseline) if baseline is not None else ())]
    sections += shortfall_sections(results, NATURAL.check('worst', worst)) + failure_sections(results)
    if format == 'html':
        opening, *closing = illustrations(results)
        sections = [opening, *sections, *closing]
    if format == 'latex':
        sections.insert(0, Section(latex=paper_table(results, baseline)))
    return FORMATS[format]([*scope, *sections])
