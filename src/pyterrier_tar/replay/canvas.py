"""What every figure shares: its size, colours and type. Nothing here touches pyplot."""

import functools
import io
import textwrap
from typing import Any

import numpy as np

from ..extras import require
from ..stats.arrays import Array, Ints

WIDTH_MM = 180
MM_PER_INCH = 25.4
FONT = 7

BLUE, VERMILLION, GREEN, ORANGE, PURPLE, SKY = '#0072B2', '#D55E00', '#009E73', '#E69F00', '#CC79A7', '#56B4E9'
PALETTE = BLUE, VERMILLION, GREEN, ORANGE, PURPLE, SKY
"""Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness."""

INK, GREY = '#222222', '#999999'
PLAIN = {'fontsize': FONT, 'parse_math': False, 'usetex': False}
"""Text properties under which a name with ``$`` or ``_`` is shown as it is."""


def new_figure(height_mm: float, title: str = '') -> Any:
    """An empty figure of the standard width, which a notebook displays."""
    size = WIDTH_MM / MM_PER_INCH, height_mm / MM_PER_INCH
    figure = require('matplotlib.figure', 'plot').Figure(size, layout='constrained', facecolor='white')
    figure._repr_png_ = functools.partial(_png, figure)  # IPython knows figures only once pyplot has been imported
    if title:
        figure.suptitle('\n'.join(wrap(line, 110) for line in title.splitlines()), **PLAIN | {'fontsize': FONT + 1})
    return figure


def new_panel(figure: Any, *place: Any, title: str = '', x: str = '', y: str = '', **properties: Any) -> Any:
    """A pair of axes at ``place`` in the figure's grid, with plain labels."""
    axes = figure.add_subplot(*place, **properties)
    axes.spines[['top', 'right']].set_visible(False)
    axes.tick_params(labelsize=FONT, length=2)
    axes.set_title(title, y=1, pad=3, **PLAIN)
    axes.set_xlabel(x, **PLAIN)
    axes.set_ylabel(y, **PLAIN)
    return axes


def add_legend(figure: Any) -> None:
    """One legend below the panels, with each label once."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    if entries:
        style = {'loc': 'outside lower center', 'ncols': 4 if len(entries) > 5 else 5, 'frameon': False}
        figure.legend(entries.values(), entries, fontsize=FONT, **style)


def add_note(axes: Any, text: str) -> None:
    """A sentence in place of data."""
    axes.text(0.5, 0.5, text, ha='center', va='center', transform=axes.transAxes, **PLAIN)
    axes.set_yticks([])


def wrap(text: Any, width: int, lines: int = 3) -> str:
    """A name broken into a few short lines."""
    return textwrap.fill(str(text), width, max_lines=lines, placeholder='…')


def gain_steps(hits: Ints, length: int) -> tuple[Array, Array]:
    """The corners of a gain curve, for ``drawstyle='steps-post'``."""
    return np.concatenate(([0], hits, [length])), np.minimum(np.arange(len(hits) + 2), len(hits))


def _png(figure: Any) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format='png', dpi=130)
    return buffer.getvalue()
