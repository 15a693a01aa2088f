"""What every figure shares: its size, colours and type."""

import functools
import io
import math
import numbers
import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from ..extras import require
from ..stats.arrays import Array, Ints

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PAGE_WIDTH = 180
"""Widths and heights are in millimetres."""
MM_PER_INCH = 25.4
MM_PER_CHARACTER = 1.45
MM_PER_LINE = 3.1
FONT_SIZE = 7

BLUE, VERMILLION, GREEN, ORANGE, PURPLE, SKY = '#0072B2', '#D55E00', '#009E73', '#E69F00', '#CC79A7', '#56B4E9'
PALETTE = BLUE, VERMILLION, GREEN, ORANGE, PURPLE, SKY
"""Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness."""

INK, GREY = '#222222', '#999999'
PLAIN = {'fontsize': FONT_SIZE, 'parse_math': False, 'usetex': False}
"""Text properties under which a name with ``$`` or ``_`` is shown as it is."""


def check_width(width: float) -> float:
    """Refuse a width at which a figure cannot be legible, such as one given in inches."""
    if not (isinstance(width, numbers.Real) and 60 <= width <= 1000):
        raise ValueError(f'width is in millimetres, from 60 to 1000, not {width!r}. One column is about 85.')
    return width


def new_figure(width: float, height: float, title: str = '') -> 'Figure':
    """An empty figure, which a notebook displays. The title's lines are added to the height."""
    check_width(width)
    lines = [part for line in title.splitlines() for part in wrap(line, width - 6).splitlines()]
    size = width / MM_PER_INCH, (height + MM_PER_LINE * len(lines)) / MM_PER_INCH
    figure = require('matplotlib.figure', 'plot').Figure(size, layout='constrained', facecolor='white')
    figure._repr_png_ = functools.partial(_png, figure)  # IPython knows figures only once pyplot has been imported.
    if lines:
        figure.suptitle('\n'.join(lines), **PLAIN)
    return figure


def new_panel(figure: 'Figure', *place: Any, title: str = '', x: str = '', y: str = '', **properties: Any) -> 'Axes':
    """A pair of axes at ``place`` in the figure's grid, with plain labels."""
    axes = figure.add_subplot(*place, **properties)
    axes.spines[['top', 'right']].set_visible(False)
    axes.tick_params(labelsize=FONT_SIZE, length=2)
    axes.set_title(title, y=1, pad=3, **PLAIN)
    axes.set_xlabel(x, **PLAIN)
    axes.set_ylabel(y, **PLAIN)
    return axes


def add_legend(figure: 'Figure') -> None:
    """One legend below the panels, with each label once. The figure grows to make room for it."""
    entries: dict[str, object] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    if entries:
        entry_width = 7 + MM_PER_CHARACTER * max(map(len, entries))
        columns = max(int(figure.get_figwidth() * MM_PER_INCH / entry_width), 1)
        style = {'loc': 'outside lower center', 'frameon': False, 'columnspacing': 1, 'handletextpad': 0.4}
        legend = figure.legend(entries.values(), entries, fontsize=FONT_SIZE, ncols=columns, handlelength=1.4, **style)
        for text in legend.get_texts():
            text.set(**PLAIN)
        figure.set_figheight(figure.get_figheight() + (2 + 3.7 * math.ceil(len(entries) / columns)) / MM_PER_INCH)


def add_note(axes: 'Axes', text: str) -> None:
    """A sentence in place of data."""
    axes.text(0.5, 0.5, wrap(text, 45), ha='center', va='center', transform=axes.transAxes, **PLAIN)
    axes.set_yticks([])


def wrap(text: object, width: float, lines: int = 4) -> str:
    """A name broken into a few lines that fit a width."""
    text, characters = str(text), int(width / MM_PER_CHARACTER)
    if any(len(word) > characters for word in text.split()):
        text = text.replace('(', ' (')
    return textwrap.fill(text, characters, max_lines=lines, placeholder='…')


def gain_steps(hits: Ints, length: int) -> tuple[Array, Array]:
    """The corners of a gain curve, for ``drawstyle='steps-post'``."""
    return np.concatenate(([0], hits, [length])), np.minimum(np.arange(len(hits) + 2), len(hits))


def _png(figure: 'Figure') -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format='png', dpi=130)
    return buffer.getvalue()
