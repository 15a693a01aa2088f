"""Figures for a paper, from an experiment's results.

Each takes the result of ``evaluate`` or its ``per_topic`` table. Keywords select rows by ``dataset``, ``ranker``,
``rule``, ``qid``, ``target`` or ``seed``, with one value or a list.
"""

import itertools
import math
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..extras import require
from ..replay.canvas import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALETTE,
    PLAIN,
    VERMILLION,
    add_legend,
    add_note,
    new_figure,
    new_panel,
    wrap,
)
from ..replay.parameters import COUNT, OneOf
from ..stats.arrays import Array
from ..stats.exact import at_least
from .figures_data import Results, one_topic, only, read_results

MARKERS = 'os^vP'
PERCENT = (0, 25, 50, 75, 100)
PREFIX = 'Ranking reviewed (% of collection)', 'Recall of the prefix (%)'
TOTAL = 'Screened, with controls (% of collection)', 'Recall, with controls (%)'


def figure_recall_effort(
    trajectory: Any, results: Any = None, *, qrels: pd.DataFrame | None = None, **select: Any
) -> Any:
    """One topic's gain curve with each rule's stops on it, a panel a rule. Controls are left out of both axes.

    The result of ``evaluate`` may stand for both ``trajectory`` and ``results``. ``qrels`` labels the trajectory.
    """
    chosen, *curve = one_topic(trajectory, results, qrels, select)
    figure, panels = _grid(chosen, chosen.panels('rule'), PREFIX)
    for axes, own in panels:
        _draw_stops(axes, own, chosen, curve, 'stop', 'prefix_recall')
    add_legend(figure)
    return figure


def figure_stopping_diagnostic(
    trajectory: Any, results: Any = None, *, qrels: pd.DataFrame | None = None, **select: Any
) -> Any:
    """One rule on one topic: where it stopped on the ranking, beside what it cost and found with its controls."""
    chosen, *curve = one_topic(trajectory, results, qrels, select)
    only(chosen, 'rule')
    figure = new_figure(80, chosen.title())
    for place, (x, y), columns in ((1, PREFIX, ('stop', 'prefix_recall')), (2, TOTAL, ('cost', 'recall'))):
        _draw_stops(_percent_panel(figure, 1, 2, place, x=x, y=y), chosen, chosen, curve, *columns)
    add_legend(figure)
    return figure


def figure_stopping_outcomes(results: Any, **select: Any) -> Any:
    """Recall against cost for every topic, a panel a rule. A diamond is the mean of a topic's repeated draws."""
    chosen = read_results(results, select)
    figure, panels = _grid(chosen, chosen.panels('dataset', 'ranker', 'rule'), TOTAL)
    for axes, panel in panels:
        for own, style in _by_target(axes, panel, chosen):
            points = own.percent('cost'), own.percent('recall')
            repeated = len(own) > len(own.values('qid'))
            axes.plot(*points, linestyle='', markersize=2.5, mew=0, alpha=0.35 if repeated else 0.8, **style)
            if repeated:
                hollow = {'mfc': 'none', 'mec': INK, 'mew': 0.4, 'markersize': 3}
                axes.plot(*own.topic_means(*points), 'D', label="Mean of a topic's draws", **hollow)
    add_legend(figure)
    return figure


def figure_control_cost(results: Any, **select: Any) -> Any:
    """Each rule's cost as ranking reviewed plus controls beyond it. Topics weigh equally, and each is a dot."""
    chosen = read_results(results, select)
    panels, rules = chosen.panels('dataset', 'ranker', 'target'), chosen.values('rule')
    names = [wrap(rule, 38, 2) for rule in rules]
    columns = min(len(chosen.values('target')) if len(chosen.values('target')) > 1 else len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    figure = new_figure(22 + rows * (14 + _height(names)), chosen.title())
    for place, (title, panel) in enumerate(panels):
        axes = _bar_panel(figure, (rows, columns, place + 1), wrap(title, 70 // columns), names, place % columns == 0)
        axes.set_xlabel('Screened (% of collection)', **PLAIN)
        _draw_costs(axes, panel, rules)
    add_legend(figure)
    return figure


def figure_target_misses(results: Any, *, n: int = 15, **select: Any) -> Any:
    """The ``n`` largest shortfalls of recall among all the results, a panel a ranker."""
    chosen, most = read_results(results, select), COUNT.check('n', n)
    recall, target = chosen.columns['recall'], chosen.columns['target']
    missed = (~at_least(recall, target)).nonzero()[0]
    if not len(missed):
        figure = new_figure(35, chosen.title())
        add_note(_bar_panel(figure, (), '', []), f'All {len(chosen):,} replays reached their target.')
        return figure
    worst = chosen.take(missed[np.argsort((recall - target)[missed], kind='stable')[:most]])
    drawn = {rule for rule, seed in chosen.rows('rule', 'seed') if seed != chosen.columns['seed'][0]}
    panels = [(own, list(_miss_names(own, drawn))) for _, own in worst.panels('dataset', 'ranker')]
    heights = [4 + _height(names) for _, names in panels]
    counted = f'The largest {len(worst)} of {len(missed):,} misses in {len(chosen):,} replays'
    figure = new_figure(22 + sum(heights) + 10 * len(panels), f'{counted}\n{chosen.title()}')
    grid = figure.add_gridspec(len(panels), height_ratios=heights)
    for place, (own, names) in enumerate(panels):
        axes = _bar_panel(figure, (grid[place],), wrap(own.describe(chosen.varying('dataset', 'ranker')), 70), names)
        shortfall = 100 * (own.columns['target'] - own.columns['recall'])
        axes.barh(range(len(own)), shortfall, 0.7, color=VERMILLION)
        for row, points in enumerate(shortfall):
            axes.text(points + 0.7, row, f'{points:.3g}', va='center', **PLAIN)
    axes.set_xlabel('Shortfall of recall (percentage points)', **PLAIN)
    return figure


def save_figure(
    figure: Any, path: str | os.PathLike[str], *, formats: str | Iterable[str] = ('pdf', 'svg', 'png'), dpi: int = 600
) -> list[Path]:
    """Write ``path`` plus each format's suffix, at print size and with text kept as text. Returns the files."""
    known = OneOf(tuple(figure.canvas.get_supported_filetypes()))
    suffixes = [known.check('formats', name) for name in ([formats] if isinstance(formats, str) else formats)]
    stem, resolution = Path(path), COUNT.check('dpi', dpi)
    if stem.suffix[1:] in suffixes:
        stem = stem.with_suffix('')
    stem.parent.mkdir(parents=True, exist_ok=True)
    files = [stem.with_name(f'{stem.name}.{suffix}') for suffix in suffixes]
    with require('matplotlib', 'plot').rc_context({'pdf.fonttype': 42, 'svg.fonttype': 'none', 'savefig.bbox': None}):
        for file in files:
            figure.savefig(file, dpi=resolution)
    return files


def _grid(chosen: Results, panels: list[tuple[str, Results]], labels: tuple[str, str]) -> tuple[Any, list[Any]]:
    """A figure of small panels on one scale, labelled along its edges."""
    columns = len(panels) if len(panels) <= 3 else 3 if len(panels) in (5, 6, 9) else 4
    rows = math.ceil(len(panels) / columns)
    titles = [wrap(title, 110 // columns) for title, _ in panels]
    lines = max(title.count('\n') for title in titles)
    figure = new_figure(28 + rows * (min(140 / columns, 65) + 3 * lines), chosen.title())
    placed = []
    for place, (title, (_, own)) in enumerate(zip(titles, panels, strict=True)):
        x = wrap(labels[0], 110 // columns) if place >= len(panels) - columns else ''
        y = labels[1] if place % columns == 0 else ''
        placed.append((_percent_panel(figure, rows, columns, place + 1, title=title, x=x, y=y), own))
    return figure, placed


def _percent_panel(figure: Any, *place: int, **labels: str) -> Any:
    axes = new_panel(figure, *place, xlim=(-4, 104), ylim=(-4, 104), **labels)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(require('matplotlib.ticker', 'plot').FixedLocator(PERCENT))
    return axes


def _bar_panel(figure: Any, place: tuple[Any, ...], title: str, names: list[str], named: bool = True) -> Any:
    axes = new_panel(figure, *place, title=title, xlim=(0, 103), ylim=(max(len(names), 1) - 0.4, -0.6))
    axes.set_yticks(*((range(len(names)), names) if named else ([], [])), **PLAIN)
    return axes


def _height(names: list[str]) -> float:
    """The millimetres that rows with these labels need."""
    return len(names) * (6.5 if any('\n' in name for name in names) else 4.5)


def _by_target(axes: Any, panel: Results, everything: Results) -> Iterator[tuple[Results, dict[str, Any]]]:
    """Draw each target's line, and give its rows with the style that it has in every panel."""
    for target, color, marker in zip(
        sorted(everything.values('target')), *map(itertools.cycle, (PALETTE, MARKERS)), strict=False
    ):
        own = panel.take(panel.columns['target'] == target)
        if len(own):
            axes.plot((-4, 104), (100 * target,) * 2, color=color, linewidth=0.5, linestyle='--')
            yield own, {'color': color, 'marker': marker, 'label': f'Target {100 * target:g}%'}


def _draw_stops(axes: Any, panel: Results, everything: Results, curve: list[Array], x: str, y: str) -> None:
    axes.plot(*curve, drawstyle='steps-post', color=GREY, linewidth=1, label='The ranking')
    targets = len(panel.values('target'))
    for place, (own, style) in enumerate(_by_target(axes, panel, everything)):
        size = 3.5 + 2 * min(targets - 1 - place, 3)  # so that equal stops for several targets nest
        axes.plot(own.percent(x), own.percent(y), linestyle='', markersize=size, mfc='none', clip_on=False, **style)


def _draw_costs(axes: Any, panel: Results, rules: list[str]) -> None:
    places, means, dots = [], [], []
    for (rule,), rows in panel.rows('rule').items():
        own = panel.take(rows)
        prefix, cost = own.topic_means(own.percent('stop'), own.percent('cost'))
        places.append(rules.index(rule))
        means.append((prefix.mean(), (cost - prefix).mean()))
        dots.append((cost, places[-1] + np.linspace(-0.25, 0.25, len(cost) + 2)[1:-1]))
    prefixes, controls = np.transpose(means)
    axes.barh(places, prefixes, 0.7, color=BLUE, alpha=0.6, label='Ranking reviewed')
    axes.barh(places, controls, 0.7, left=prefixes, color=ORANGE, label='Controls beyond the stop')
    axes.plot(*np.hstack(dots), '.', color=INK, markersize=2.5, mew=0, label="One topic's total")


def _miss_names(misses: Results, drawn: set[str]) -> Iterator[str]:
    for rule, qid, target, seed in zip(
        *(misses.columns[key] for key in ('rule', 'qid', 'target', 'seed')), strict=True
    ):
        yield wrap(f'{qid} · {100 * target:g}%{f" · seed {seed}" if rule in drawn else ""} · {rule}', 60, 2)
