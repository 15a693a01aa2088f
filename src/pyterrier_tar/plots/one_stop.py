"""The figure behind ``rule.plot``: why one rule stopped where it did on one topic."""

from typing import TYPE_CHECKING

import numpy as np

from ..stats.arrays import Array, Bools, Ints
from . import canvas
from .canvas import BLUE, GREEN, GREY, INK, VERMILLION, gain_steps

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def plot_stop(
    title: str,
    qid: str,
    length: int,
    hits: Ints,
    stop: int,
    fired: bool,
    controls: tuple[Ints, Bools] | None = None,
    outside_controls: int = 0,
    statistic: tuple[str, Ints, Array, Array] | None = None,
    width: float = canvas.PAGE_WIDTH,
) -> 'Figure':
    """A topic's gain curve, controls and stop, above the rule's statistic and threshold if it has them.

    ``hits`` holds the depths of the relevant documents, ``controls`` the depths and labels of a sample, and
    ``statistic`` a name with the depths, values and thresholds of the checkpoints.
    """
    found = hits[hits <= stop]
    headline = (
        f'Topic {qid}: {"fired at" if fired else "did not fire, and ended at"} {stop:,} of {length:,} with '
        f'{len(found):,} of the {len(hits):,} relevant{f", plus {outside_controls:,} controls" if controls else ""}'
    )
    rows = 2 if statistic else 1
    figure = canvas.new_figure(width, 90 if statistic else 55, f'{title}\n{headline}')
    gain = canvas.new_panel(figure, rows, 1, 1, y='Relevant documents found')
    if stop < length:
        gain.plot(*gain_steps(hits, length), color=GREY, label='Not reviewed', drawstyle='steps-post', linewidth=1.2)
    gain.plot(*gain_steps(found, stop), color=BLUE, label='Reviewed', drawstyle='steps-post', linewidth=1.2)
    gain.locator_params(integer=True, min_n_ticks=1)
    if controls:
        _draw_controls(gain, hits, *controls)
    if statistic:
        _draw_statistic(canvas.new_panel(figure, 2, 1, 2, y=canvas.wrap(statistic[0], 38), sharex=gain), *statistic[1:])
    for axes in figure.axes:
        axes.axvline(stop, color=INK, linewidth=0.8, zorder=1, label='Stop' if fired else 'End of review')
    figure.axes[-1].set_xlabel('Documents reviewed', **canvas.PLAIN)
    canvas.add_legend(figure)
    return figure


def _draw_controls(axes: 'Axes', hits: Ints, depths: Ints, labels: Bools) -> None:
    relevant, others = depths[(depths > 0) & labels], depths[(depths > 0) & ~labels]
    axes.plot(others, np.zeros(len(others)), '|', color=GREEN, markersize=4, mew=0.4, label='Irrelevant controls')
    axes.plot(relevant, hits.searchsorted(relevant, 'right'), 'o', color=GREEN, markersize=3, label='Relevant controls')


def _draw_statistic(axes: 'Axes', depths: Ints, values: Array, thresholds: Array) -> None:
    both = np.array([values, thresholds], dtype=float)
    finite = both[np.isfinite(both)]
    if not len(finite):
        canvas.add_note(axes, 'The rule computed no value at any checkpoint.')
        return
    dots = {'marker': '.', 'markersize': 5 if len(depths) <= 60 else 1.5, 'linewidth': 1}
    axes.plot(depths, both[0], color=BLUE, label='Statistic', **dots)
    axes.plot(depths, both[1], color=VERMILLION, linestyle='--', label='Threshold', **dots)
    if (both[1] > 0).any() and finite.min() >= 0 and finite.max() > 15 * np.nanmax(both[1]):
        axes.set_yscale('log')  # A p-value meets its level far below where it starts.
