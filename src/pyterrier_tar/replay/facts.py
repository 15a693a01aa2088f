"""What a rule declares about itself."""

from __future__ import annotations

import dataclasses
from typing import ClassVar, Literal, Protocol

PROMISES = {
    'heuristic': 'nothing about recall',
    'estimator': 'an estimate or test of recall under a model, with no guarantee',
    'policy': 'a trade of cost against benefit, with no guarantee',
    'calibrated': 'the target is reached with the stated confidence, on average over reviews like the calibration set',
    'anytime': 'the target is reached with the stated confidence, at any number of looks, if the assumption holds',
    'certificate': 'the target is reached with the stated confidence over the draw of a random sample, '
    'for any fixed, complete ranking',
    'offline bound': 'the least possible effort; it reads every label, so no live review can use it',
}
"""Each kind of promise and its meaning, weakest first."""

BY_ROUND = ('round_scores', 'round_draws', 'sampling_probability', 'capture_count')
"""The columns in which a ranker may record an array a document, with an entry for each round."""


@dataclasses.dataclass(frozen=True)
class Facts:
    """A rule's catalogue entry.

    Parameters
    ----------
    family : str
        The group in which the catalogue lists the rule, such as ``'trajectory'`` or ``'estimation'``.
    promise : str
        What a stop shows: ``'heuristic'``, ``'estimator'``, ``'policy'``, ``'calibrated'``, ``'anytime'``,
        ``'certificate'`` or ``'offline bound'``.
    stops_when : str
        The end of the sentence "It stops when ...". Traces give it as the ``reason`` of a stop.
    equation : str
        The test. A trace shows it with values in place of ``target`` and of the names of numeric parameters.
    source : str
        Who proposed the rule.
    url : str
        Where to read about it.
    assumption : str
        What the promise rests on.
    statistic : pair of str, optional
        Two trace columns, the deciding value and its threshold, for ``rule.plot`` and ``rule.monitor``.
    """

    family: str
    promise: str
    stops_when: str
    equation: str = ''
    source: str = ''
    url: str = ''
    assumption: str = ''
    statistic: tuple[str, str] | None = None

    def __post_init__(self) -> None:
        if self.promise not in PROMISES:
            raise ValueError(f'promise must be one of {", ".join(map(repr, PROMISES))}, not {self.promise!r}.')


@dataclasses.dataclass(frozen=True)
class Input:
    """A column that a rule reads beside the labels.

    Parameters
    ----------
    name : str
        The name by which the rule asks for it, and the column's name unless ``parameter`` is given.
    advice : str
        How to get the column. It goes into the error if the column is missing.
    parameter : str, optional
        The rule's parameter that holds the column's name, or ``None`` for no column.
    ahead : bool
        Whether the column holds nothing derived from later labels, and so may be read past the checkpoint.
    optional : bool
        Whether the rule can do without it.
    placeholders : {'refuse', 'nan', 'keep'}
        What to do if the column is ``score`` and ``score_imputed`` marks some of it as made up: raise an error, give
        NaN for those rows, or give the placeholders, which only repeat the order.
    """

    name: str
    advice: str
    parameter: str | None = None
    ahead: bool = False
    optional: bool = False
    placeholders: Literal['refuse', 'nan', 'keep'] = 'refuse'

    def column(self, rule: Declared) -> str | None:
        """Name the column in the frame.

        Parameters
        ----------
        rule : StoppingRule
            The rule that declares this input.

        Returns
        -------
        str or None
            The name, or ``None`` if the rule is set to read no column for it.
        """
        return getattr(rule, self.parameter) if self.parameter else self.name


MARKS = {name: Input(name, '', optional=True) for name in ('prior', 'doubtful')}
"""The columns that the engine reads for every rule."""

GUARDS = {'score': Input('score_imputed', '', optional=True)} | dict.fromkeys(
    BY_ROUND, Input('round', '', optional=True)
)
"""For a column, the one that the engine reads beside it to tell which of its values a rule may see."""


class Declared(Protocol):
    """What a ``Pool`` reads of its rule."""

    facts: ClassVar[Facts]
    inputs: ClassVar[tuple[Input, ...]]
