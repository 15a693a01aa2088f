"""The figures of the HTML report."""

import functools
import io
from collections.abc import Callable
from typing import Any

import pandas as pd

from ..extras import require
from .figures import figure_control_cost, figure_stopping_outcomes, figure_target_misses
from .markup import Section

MAX_RANKERS_DRAWN = 6
"""Past this many, a figure for each ranker would swamp the page."""


def illustrations(results: pd.DataFrame) -> list[Section]:
    """A section for each figure. One that cannot be drawn says why in its place."""
    try:
        matplotlib = require('matplotlib', 'plot')
    except ImportError as error:
        return [Section('Figures', str(error))]
    figures: dict[str, Callable[..., Any]] = {
        'Cost of each rule': figure_control_cost,
        'Missed targets': figure_target_misses,
    }
    pairs = dict.fromkeys(zip(results['dataset'], results['ranker'], strict=True))
    for dataset, ranker in pairs if len(pairs) <= MAX_RANKERS_DRAWN else ():
        title = f'Recall and cost of each topic: {ranker} on {dataset}'
        figures[title] = functools.partial(figure_stopping_outcomes, dataset=dataset, ranker=ranker)
    with matplotlib.rc_context({'svg.fonttype': 'path', 'svg.hashsalt': 'report'}):
        return [_drawn(title, draw, results) for title, draw in figures.items()]


def _drawn(title: str, draw: Callable[..., Any], results: pd.DataFrame) -> Section:
    try:
        figure = draw(results)
    except ValueError as error:
        return Section(title, str(error))
    image = io.BytesIO()
    figure.savefig(image, format='svg', metadata={'Date': None})
    return Section(title, svg=image.getvalue())
