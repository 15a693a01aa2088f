"""The figures of the HTML report."""

import functools
import io
from collections.abc import Callable
from typing import TYPE_CHECKING

import pandas as pd

from ..extras import require
from .figures import figure_control_cost, figure_reliability_cost, figure_stopping_outcomes, figure_target_misses
from .markup import Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_RANKERS_DRAWN = 6
"""Past this many, a figure for each ranker would swamp the page."""


def illustrations(results: pd.DataFrame) -> list[Section]:
    """The figure with which the page opens, and then those with which it ends."""
    figures: dict[str, Callable[..., Figure]] = {
        'Reliability against cost': figure_reliability_cost,
        'Cost of each rule': figure_control_cost,
        'Missed targets': figure_target_misses,
    }
    pairs = results[['dataset', 'ranker']].drop_duplicates().to_numpy()
    for dataset, ranker in pairs if len(pairs) <= MAX_RANKERS_DRAWN else ():
        title = f'Recall and cost of each topic: {ranker} on {dataset}'
        figures[title] = functools.partial(figure_stopping_outcomes, dataset=dataset, ranker=ranker)
    return [_drawn(title, draw, results) for title, draw in figures.items()]


def _drawn(title: str, draw: Callable[..., 'Figure'], results: pd.DataFrame) -> Section:
    """A figure that cannot be drawn says why in its place."""
    image = io.BytesIO()
    try:
        with require('matplotlib', 'plot').rc_context({'svg.fonttype': 'path', 'svg.hashsalt': 'report'}):
            draw(results).savefig(image, format='svg', metadata={'Date': None})
    except (ImportError, ValueError) as error:
        return Section(title, str(error))
    return Section(title, svg=image.getvalue())
