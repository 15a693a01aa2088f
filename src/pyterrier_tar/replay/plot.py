"""The figure behind ``rule.plot``."""

from typing import Any

import numpy as np

from ..pools.columns import text_id
from ..stats.arrays import Array
from .canvas import (
    BLUE,
    GREEN,
    GREY,
    INK,
    PLAIN,
    VERMILLION,
    add_legend,
    add_note,
    gain_steps,
    new_figure,
    new_panel,
    wrap,
)
from .procedure import Procedure
from .result import Replay
from .topic import Topic
from .walk import Outcome

MOST_CHECKPOINTS = 4000
"""More than this cannot be told apart on the page, so an even selection is drawn."""


def plot_replay(rule: Procedure, topics: list[Topic], qid: Any = None) -> Any:
    """One topic's gain curve, controls and stop, above the rule's statistic and threshold if it declares them."""
    topic = _chosen(topics, qid)
    [(_, target, outcome)] = Replay(rule, [topic])
    statistic = rule.facts.statistic
    figure = new_figure(110 if statistic else 75, f'{rule!r}\n{_headline(topic, outcome)}')
    rows = 2 if statistic else 1
    panels = [new_panel(figure, rows, 1, 1, y='Relevant documents found')]
    _draw_gain(panels[0], topic, outcome)
    if statistic:
        panels.append(new_panel(figure, rows, 1, 2, y=wrap(statistic[0], 35), sharex=panels[0]))
        _draw_statistic(panels[1], _trace(topic, outcome, target), *statistic)
    for axes in panels:
        axes.axvline(
            outcome.stop, color=INK, linewidth=0.8, zorder=1, label='Stop' if outcome.fired else 'End of review'
        )
    panels[-1].set_xlabel('Documents reviewed', **PLAIN)
    add_legend(figure)
    return figure


def _chosen(topics: list[Topic], qid: Any) -> Topic:
    wanted = topics if qid is None else [topic for topic in topics if topic.qid == text_id(qid, 'qid')]
    if len(wanted) != 1:
        known = [topic.qid for topic in topics[:5]]
        raise ValueError(f'Choose one of the {len(topics)} topics to plot, such as {known}, with qid; got {qid!r}.')
    return wanted[0]


def _headline(topic: Topic, outcome: Outcome) -> str:
    ending = 'fired at' if outcome.fired else 'did not fire, and ended at'
    controls = f', plus {outcome.outside_controls:,} controls' if outcome.sample else ''
    found = f'{topic.found(outcome.stop):,} of the {len(topic.hits):,} relevant'
    return f'Topic {topic.qid}: {ending} {outcome.stop:,} of {len(topic):,} with {found}{controls}'


def _draw_gain(axes: Any, topic: Topic, outcome: Outcome) -> None:
    steps = {'drawstyle': 'steps-post', 'linewidth': 1.2}
    if outcome.stop < len(topic):
        axes.plot(*gain_steps(topic.hits, len(topic)), color=GREY, label='Not reviewed', **steps)
    axes.plot(*gain_steps(topic.hits[: topic.found(outcome.stop)], outcome.stop), color=BLUE, label='Reviewed', **steps)
    axes.locator_params(integer=True, min_n_ticks=1)
    if sample := outcome.sample:
        relevant, others = (sample.positions[(sample.positions > 0) & own] for own in (sample.labels, ~sample.labels))
        axes.plot(others, np.zeros(len(others)), '|', color=GREEN, markersize=4, mew=0.4, label='Irrelevant controls')
        axes.plot(relevant, topic.found(relevant), 'o', color=GREEN, markersize=3, label='Relevant controls')


def _trace(topic: Topic, outcome: Outcome, target: float) -> dict[str, Array]:
    """The calculation trace up to the last checkpoint judged."""
    looks = np.linspace(0, outcome.look, min(outcome.look + 1, MOST_CHECKPOINTS)).round().astype(np.int64)
    depths = outcome.walk.checkpoints(looks)
    return {'index': depths, 'relevant_seen': topic.found(depths)} | outcome.walk.explain(looks, target)


def _draw_statistic(axes: Any, trace: dict[str, Array], value: str, threshold: str) -> None:
    depths = trace['index']
    values, limits = (np.asarray(trace.get(name, depths * np.nan), dtype=float) for name in (value, threshold))
    if not np.isfinite([values, limits]).any():
        add_note(axes, 'The rule computed no value at any checkpoint.')
        return
    dots = {'marker': '.', 'markersize': 5 if len(depths) <= 60 else 1.5, 'linewidth': 1}
    axes.plot(depths, values, color=BLUE, label='Statistic', **dots)
    axes.plot(depths, limits, color=VERMILLION, linestyle='--', label='Threshold', **dots)
    finite = np.concatenate([own[np.isfinite(own)] for own in (values, limits)])
    if (limits > 0).any() and finite.min() >= 0 and finite.max() > 15 * np.nanmax(limits):
        axes.set_yscale('log')  # a p-value meets its level far below where it starts
