"""What a rule declares about itself."""

import dataclasses
from typing import Any

PROMISES = {
    'heuristic': 'nothing about recall',
    'estimator': 'an estimate or test of recall under a model, with no guarantee',
    'policy': 'a trade of cost against benefit, with no guarantee',
    'calibrated': 'the target is reached with the stated confidence, on average over reviews like the calibration set',
    'anytime': 'the target is reached with the stated confidence, at any number of looks, if the assumption holds',
    'certificate': 'the target is reached with the stated confidence over the draw of a random sample, for any ranking',
    'offline bound': 'the least possible effort; it reads every label, so no live review can use it',
}
"""Each kind of promise and its meaning, weakest first."""


@dataclasses.dataclass(frozen=True)
class Facts:
    """A rule's catalogue entry.

    ``stops_when`` completes the sentence "It stops when ...", and is the ``reason`` of a stop. ``statistic`` names two
    trace columns, the deciding value and its threshold, for ``rule.plot``.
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

    The rule asks for it as ``name``. If ``parameter`` is given, that parameter holds the column's name in the frame,
    or ``None`` for no column. ``advice`` says how to get the column. Only a column declared ``ahead``, because it holds
    nothing derived from later labels, can be read past the checkpoint.
    """

    name: str
    advice: str
    parameter: str | None = None
    ahead: bool = False
    optional: bool = False

    def column(self, rule: Any) -> str | None:
        """The column's name in the frame."""
        return getattr(rule, self.parameter) if self.parameter else self.name
