"""Bar charts of what each rule cost, and of the targets that it missed."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..stats.exact import at_least
from . import canvas
from .canvas import BLUE, INK, ORANGE, PLAIN, VERMILLION, new_figure, wrap
from .panels import split

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

RULE = ['dataset', 'ranker', 'rule']


def plot_costs(rows: pd.DataFrame, width: float, title: str) -> 'Figure':
    """Each rule's mean cost, as the ranking reviewed and the controls beyond it, with a dot for each topic."""
    panels, rules = split(rows, 'dataset', 'ranker', 'target'), pd.Index(rows['rule'].unique())
    names = [wrap(rule, min(0.45 * canvas.check_width(width), 55), 3) for rule in rules]
    columns = min(rows['target'].nunique() if rows['target'].nunique() > 1 else len(panels), int(width / 60))
    grid_rows = math.ceil(len(panels) / columns)
    figure = new_figure(width, grid_rows * (16 + _height(names)), title)
    for place, (heading, panel) in enumerate(panels):
        heading = wrap(heading, 0.55 * width / columns)
        axes = _bar_panel(figure, (grid_rows, columns, place + 1), heading, names, named=place % columns == 0)
        axes.set_xlabel('Screened (%)', **PLAIN)
        topics = panel.groupby(['rule', 'qid'], sort=False)[['stop', 'cost']].mean()
        by_rule = topics.groupby('rule', sort=False)
        means = by_rule.mean()
        places, controls = rules.get_indexer(means.index), means['cost'] - means['stop']
        axes.barh(places, means['stop'], 0.7, color=BLUE, alpha=0.6, label='Ranking reviewed')
        axes.barh(places, controls, 0.7, left=means['stop'], color=ORANGE, label='Controls beyond the stop')
        spread = (by_rule.cumcount() + 1) / (by_rule['cost'].transform('size') + 1) - 0.5
        heights = rules.get_indexer(topics.index.get_level_values('rule')) + 0.6 * spread
        axes.plot(topics['cost'], heights, '.', color=INK, markersize=2.5, mew=0, label="One topic's total")
    canvas.add_legend(figure)
    return figure


def plot_misses(rows: pd.DataFrame, count: int, width: float, title: str) -> 'Figure':
    """``count`` shortfalls of recall, a panel a ranker: every rule's worst topic, then its next, and so on."""
    misses = rows[~at_least(rows['recall'] / 100, rows['target'])]
    if misses.empty:
        figure = new_figure(width, 25, title)
        canvas.add_note(_bar_panel(figure, (), '', []), f'All {len(rows):,} replays reached their target.')
        return figure
    worst = misses.assign(shortfall=100 * misses['target'] - misses['recall'])
    worst = worst.sort_values('shortfall', ascending=False, kind='stable').drop_duplicates([*RULE, 'qid'])
    turns = worst.groupby(RULE).cumcount()
    worst = worst[turns.rank(method='first') <= count].copy()
    label_width = min(0.55 * canvas.check_width(width), 90)
    worst['name'] = [
        f'{wrap(row.rule, label_width)}\n{wrap(f"{row.qid} at {100 * row.target:g}%", label_width)}'
        for row in worst.itertuples()
    ]
    panels = split(worst, 'dataset', 'ranker')
    heights = [4 + _height(list(panel['name'])) for _, panel in panels]
    counted = f"{len(misses):,} of {len(rows):,} replays missed; each rule's worst"
    figure = new_figure(width, 6 + sum(heights) + 10 * len(panels), f'{counted}\n{title}')
    places = figure.add_gridspec(len(panels), height_ratios=heights)
    for place, (heading, panel) in enumerate(panels):
        axes = _bar_panel(figure, (places[place],), wrap(heading, width - label_width), list(panel['name']))
        bars = axes.barh(np.arange(len(panel)), panel['shortfall'], 0.7, color=VERMILLION)
        axes.bar_label(bars, fmt='%.1f', padding=2, **PLAIN)
        axes.set_xlim(0, 1.25 * worst['shortfall'].max())
    axes.set_xlabel('Shortfall of recall (points)', **PLAIN)
    return figure


def _bar_panel(figure: 'Figure', place: tuple[Any, ...], title: str, names: list[str], named: bool = True) -> 'Axes':
    axes = canvas.new_panel(figure, *place, title=title, xlim=(0, 103), ylim=(max(len(names), 1) - 0.4, -0.6))
    axes.set_yticks(*((range(len(names)), names) if named else ([], [])), **PLAIN)
    return axes


def _height(names: list[str]) -> float:
    """The millimetres that bars with these labels need."""
    return len(names) * (1.2 + canvas.MM_PER_LINE * max(len(name.splitlines()) for name in names))
