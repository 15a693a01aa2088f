"""Stops as points of recall against cost, alone or on their ranking's gain curve."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from ..stats.arrays import Array
from .canvas import GREY, INK, PALETTE, PLAIN, add_legend
from .panels import grid, split, zoom

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MARKERS = 'os^vP'
PREFIX_LABELS = 'Prefix reviewed (%)', 'Prefix recall (%)'
TOTAL_LABELS = 'Total screened (%)', 'Total recall (%)'


def plot_recall_effort(rows: pd.DataFrame, curve: tuple[Array, Array], width: float, title: str) -> 'Figure':
    """The gain curve with the stops on it, a panel a rule."""
    titles, panels = zip(*split(rows, 'rule'), strict=True)
    figure, all_axes = grid(titles, width, title, *PREFIX_LABELS)
    for axes, panel in zip(all_axes, panels, strict=True):
        _draw_stops(axes, panel, rows, curve, 'stop', 'prefix_recall')
    add_legend(figure)
    return figure


def plot_diagnostic(rows: pd.DataFrame, curve: tuple[Array, Array], width: float, title: str) -> 'Figure':
    """One rule's stops on the gain curve, without and with its controls."""
    figure, (prefix, total) = grid(['Ranking alone', 'With controls'], width, title, 'Screened (%)', 'Recall (%)', 28)
    for axes, x, y in (prefix, 'stop', 'prefix_recall'), (total, 'cost', 'recall'):
        _draw_stops(axes, rows, rows, curve, x, y)
    add_legend(figure)
    return figure


def plot_outcomes(rows: pd.DataFrame, width: float, title: str) -> 'Figure':
    """Every replay's recall against its cost, a panel for each ranker and rule."""
    titles, panels = zip(*split(rows, 'dataset', 'ranker', 'rule'), strict=True)
    figure, all_axes = grid(titles, width, title, *TOTAL_LABELS)
    for axes, panel in zip(all_axes, panels, strict=True):
        for stops, style in _by_target(axes, panel, rows):
            repeated = stops['qid'].duplicated().any()
            axes.plot(stops['cost'], stops['recall'], ls='', ms=3, mew=0, alpha=0.35 if repeated else 0.8, **style)
            if repeated:
                means = stops.groupby('qid')[['cost', 'recall']].mean()
                axes.plot(*means.to_numpy().T, 'D', ms=3, mfc='none', mec=INK, mew=0.4, label="Mean of a topic's draws")
        _count_ties(axes, panel)
        zoom(axes, min(rows['recall'].min(), 100 * rows['target'].min()))
    add_legend(figure)
    return figure


def _count_ties(axes: 'Axes', panel: pd.DataFrame) -> None:
    """Write how many topics lie on one spot, to the nearest point, for the largest such tie."""
    topics = panel.groupby(['qid', 'target'])[['cost', 'recall']].mean().round().reset_index()
    ties = topics.groupby(['cost', 'recall', 'target']).size().droplevel('target')
    for spot, count in ties[ties > 1].nlargest(1).items():
        axes.annotate(f'×{count}', spot, (0, 2), textcoords='offset points', ha='center', va='bottom', **PLAIN)


def _by_target(
    axes: 'Axes', panel: pd.DataFrame, all_rows: pd.DataFrame
) -> Iterator[tuple[pd.DataFrame, dict[str, str]]]:
    """Draw each target's line, and give its rows with the style that it has in every panel."""
    targets = sorted(set(all_rows['target']))
    for target, color, marker in zip(targets, itertools.cycle(PALETTE), itertools.cycle(MARKERS), strict=False):
        if len(stops := panel[panel['target'] == target]):
            axes.axhline(100 * target, color=color, linewidth=0.5, linestyle='--')
            yield stops, {'color': color, 'marker': marker, 'label': f'Stop for target {100 * target:g}%'}


def _draw_stops(
    axes: 'Axes', panel: pd.DataFrame, all_rows: pd.DataFrame, curve: tuple[Array, Array], x: str, y: str
) -> None:
    axes.plot(*curve, drawstyle='steps-post', color=GREY, linewidth=1, label='The ranking')
    for place, (stops, style) in enumerate(_by_target(axes, panel, all_rows), 1):
        size = 3.5 + 2 * min(panel['target'].nunique() - place, 3)  # Equal stops for several targets then nest.
        axes.plot(stops[x], stops[y], linestyle='', markersize=size, mfc='none', clip_on=False, **style)
