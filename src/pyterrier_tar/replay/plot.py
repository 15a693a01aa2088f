"""What ``rule.plot`` hands to the drawing."""

from typing import TYPE_CHECKING

import numpy as np

from ..plots.canvas import PAGE_WIDTH
from ..plots.one_stop import plot_stop
from ..pools.columns import quote_some, text_id
from .procedure import Procedure
from .result import Replay
from .topic import Topic

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_PLOTTED_CHECKPOINTS = 4000
"""More than this cannot be told apart on the page, so an even selection is drawn."""


def plot_replay(rule: Procedure, topics: list[Topic], qid: object = None, width: float = PAGE_WIDTH) -> 'Figure':
    """Replay a rule on the topic that ``qid`` names, or on the only one, and draw its stop."""
    wanted = topics if qid is None else [topic for topic in topics if topic.qid == text_id(qid, 'qid')]
    if len(wanted) != 1:
        known = quote_some(topic.qid for topic in topics)
        raise ValueError(f'Choose one of the {len(topics)} topics to plot ({known}) with qid; got {qid!r}.')
    [(topic, target, outcome)] = Replay(rule, wanted)
    statistic = None
    if names := rule.facts.statistic:
        looks = np.linspace(0, outcome.look, min(outcome.look + 1, MAX_PLOTTED_CHECKPOINTS)).round().astype(np.int64)
        values, thresholds = outcome.walk.statistic(looks, target)
        statistic = names[0], outcome.walk.checkpoints(looks), values, thresholds
    controls = (outcome.sample.positions, outcome.sample.labels) if outcome.sample else None
    stop, fired, outside = outcome.stop, outcome.fired, outcome.outside_controls
    return plot_stop(repr(rule), topic.qid, len(topic), topic.hits, stop, fired, controls, outside, statistic, width)
