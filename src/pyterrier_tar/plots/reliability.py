"""Each rule as a labelled point of reliability against cost."""

from typing import TYPE_CHECKING

import pandas as pd

from . import canvas
from .canvas import BLUE, GREEN, INK, ORANGE, PURPLE, SKY, VERMILLION, wrap
from .labels import label_points
from .panels import grid, split, zoom

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STYLES = {
    'certificate': (BLUE, 's'),
    'anytime': (GREEN, 'D'),
    'calibrated': (PURPLE, 'P'),
    'estimator': (ORANGE, '^'),
    'policy': (SKY, 'v'),
    'heuristic': (VERMILLION, 'o'),
    'offline bound': (INK, '*'),
}
"""The colour and marker of each kind of promise."""


def plot_reliability_cost(summary: pd.DataFrame, width: float, title: str, numbered: bool = False) -> 'Figure':
    """A panel for each dataset, ranker and target of a pooled summary. Rules that tie share a label.

    If the names do not all find room, the rules are ``numbered``, and named in the legend.
    """
    summary = summary.assign(label=(summary['rule'].factorize()[0] + 1).astype(str) if numbered else summary['rule'])
    titles, panels = zip(*split(summary, 'dataset', 'ranker', 'target'), strict=True)
    labels = 'Collection screened, with controls (%)', 'Topics that reached the target (%)'
    figure, all_axes = grid(titles, width, f'{title}\nVertical lines are 95% intervals', *labels, least_width=85)
    cost_span = 50 if summary['mean_review_fraction'].min() > 0.6 else 100
    for axes, panel in zip(all_axes, panels, strict=True):
        zoom(axes, 100 * summary['rate_low'].min())
        axes.set_xlim(left=100 - 1.05 * cost_span, right=100 + cost_span / 20)
        for promise, rules in panel.groupby('promise', sort=False):
            color, marker = STYLES[str(promise)]
            cost, rate, low, high = 100 * rules[['mean_review_fraction', 'rate', 'rate_low', 'rate_high']].to_numpy().T
            axes.vlines(cost, low, high, color, linewidth=0.8, alpha=0.3)
            axes.plot(cost, rate, marker, color=color, markersize=4, mew=0.5, alpha=0.9, label=str(promise))
    for rule in summary.drop_duplicates('rule').itertuples() if numbered else ():
        all_axes[-1].plot([], [], linestyle='', label=wrap(f'{rule.label} {rule.rule}', width - 10, 1))
    canvas.add_legend(figure)
    figure.draw_without_rendering()  # Labels are placed by their size on the page, so the layout must be settled.
    for axes, panel in zip(all_axes, panels, strict=True):
        points = 100 * panel[['mean_review_fraction', 'rate']].to_numpy()
        if not label_points(axes, points, list(panel['label']), ', ' if numbered else ',\n') and not numbered:
            return plot_reliability_cost(summary, width, title, numbered=True)
    return figure
