"""An answer as one HTML page, which loads nothing and runs no script."""

from importlib.resources import files
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np

from ..formats.cells import IRRELEVANT
from ..version import __version__
from . import wording

if TYPE_CHECKING:
    from .answer import Answer

GENERATOR = 'pyterrier_tar check'
WIDTH, HEIGHT = 620, 240


def render(answer: 'Answer') -> str:
    """The page. Every value in it is escaped."""
    source = files(__package__).joinpath('page.html.jinja').read_text(encoding='utf-8')
    template = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    curve = _gain_curve(answer) if answer.screening.sequenced else None
    return template.render(answer=answer, wording=wording, curve=curve, generator=GENERATOR, version=__version__)


def _gain_curve(answer: 'Answer') -> dict[str, Any]:
    """The curve in the plot's pixels, with at most one step a pixel."""
    decided = answer.screening.decided
    hits = (decided['vote'] > IRRELEVANT).to_numpy().nonzero()[0] + 1
    top = max(answer.relevant, 1) * 1.1

    def x(records: Any) -> Any:
        return np.round(records * WIDTH / answer.total, 1)

    def y(found: Any) -> Any:
        return np.round(HEIGHT * (1 - found / top), 1)

    ends = np.diff(x(hits).astype(int), append=WIDTH + 1).nonzero()[0]
    steps = ''.join(f'H{across}V{up}' for across, up in zip(x(hits[ends]), y(ends + 1), strict=True))
    return {
        'width': WIDTH,
        'height': HEIGHT,
        'path': f'M0 {HEIGHT}{steps}H{x(answer.screened)}',
        'screened': x(answer.screened),
        'found': y(answer.relevant),
        'priors': x(np.logical_and.accumulate(decided['prior'].to_numpy()).sum()),
        'across': [(x(tick), f'{tick:,}') for tick in _ticks(answer.total)],
        'up': [(y(tick), f'{tick:,}') for tick in _ticks(top)],
    }


def _ticks(largest: float) -> range:
    step = next(unit * 10**power for power in range(19) for unit in (1, 2, 5) if unit * 10**power * 6 >= largest)
    return range(0, int(largest) + 1, step)
