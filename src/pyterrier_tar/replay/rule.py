"""The base class of every stopping rule."""

import copy
import dataclasses
import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, TypeAlias

import pandas as pd
from typing_extensions import Self, dataclass_transform

from ..pools.columns import require_columns
from ..stats.arrays import Floats, Ints
from .facts import Facts, Input
from .parameters import NATURAL, check_targets, constraints
from .result import Replay
from .sample import Sample
from .schedules import grid
from .stage import Stage
from .topic import TRAJECTORY, Topic, read_topics
from .views import Pool, Seen

Trajectories: TypeAlias = pd.DataFrame | Sequence[Topic]
Judgement = Mapping[str, Any]

ARRAYS = 8192
"""The ``block`` of a rule whose judgement is cheap array arithmetic."""


@dataclass_transform(eq_default=False)
class StoppingRule(Stage):
    """A rule that says, at each checkpoint of a review, whether to stop.

    A subclass lists its parameters as annotated fields, sets ``facts``, and writes ``judge``. It may also declare
    ``inputs``, ``checkpoints`` and a ``sample``. It never overrides ``replay`` or the views of its result.
    """

    facts: ClassVar[Facts] = Facts('custom', 'heuristic', 'the rule fired')
    inputs: ClassVar[tuple[Input, ...]] = ()

    block: ClassVar[int] = 1
    """The most checkpoints in one call of ``judge``. At 1, later labels are out of reach. Above it, each entry must
    depend on its own prefix alone, which ``check_rule`` tests."""

    monotone: ClassVar[bool] = False
    """Whether more irrelevant documents, or an earlier ``look``, can never withdraw a firing. The engine then judges a
    dry stretch at its end, and looks inside only if that fires."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        dataclasses.dataclass(cls, eq=False, repr=False, init=not getattr(cls, 'variadic', False))

    # What a rule writes

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        """Return ``fired`` and any columns for the traces, each broadcastable to targets by checkpoints.

        ``target`` is a column vector, so one pass serves every target. Use it in place of ``self.target_recall``.
        """
        raise NotImplementedError(f'{type(self).__name__} must define judge(self, seen, target).')

    def checkpoints(self, pool: Pool) -> Ints:
        """The depths at which to judge, rising. The default is ``initial_documents``, then every ``batch_size``."""
        return grid(pool.length, getattr(self, 'initial_documents', 1), getattr(self, 'batch_size', 1))

    def sample(self, topic: Topic, target: float) -> Sample | None:
        """The documents screened apart from the ranking. Every label that matters to the result must be in it."""
        return None

    def unfired_stop(self, pool: Pool, schedule: Ints) -> int:
        """Where the review ends if no checkpoint fires."""
        return pool.length

    def __post_init__(self) -> None:
        """Check combinations of parameters; single ones are checked from their annotations."""

    # What users call

    def replay(self, inp: Trajectories, targets: float | Iterable[float] | None = None) -> Replay:
        """Replay labelled rankings, for the rule's own target or for each of ``targets``."""
        frame = inp if isinstance(inp, pd.DataFrame) else None
        return Replay(self, self.topics(inp), None if targets is None else check_targets(targets), frame)

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        """The rows that would have been reviewed."""
        return self.replay(inp).reviewed()

    def stop_report(self, inp: Trajectories) -> pd.DataFrame:
        """Each topic's stop, whether the rule fired, and the cost of its controls."""
        return self.replay(inp).report()

    def stop_trace(self, inp: Trajectories) -> pd.DataFrame:
        """The report, with the figures behind each stop and its reason."""
        return self.replay(inp).trace()

    def calculation_trace(self, inp: Trajectories, index: int | None = None) -> pd.DataFrame:
        """Every checkpoint judged within the first ``index`` documents (default: up to the stop)."""
        horizon = None if index is None else NATURAL.check('index', index)
        return Replay(self, self.topics(inp), None, None, horizon).calculations(index)

    def plot(self, inp: Trajectories, qid: Any = None) -> Any:
        """A figure of one topic's gain curve, the rule's statistic against its threshold, and the stop."""
        from .plot import plot_replay

        return plot_replay(self, self.topics(inp), qid)

    def topics(self, inp: Trajectories) -> list[Topic]:
        """The validated arrays that this rule reads from a frame."""
        if isinstance(inp, list | tuple) and all(isinstance(topic, Topic) for topic in inp):
            return list(inp)
        used = list(self.columns())
        required = {name: declared.advice for name, declared in used if not declared.optional}
        require_columns(inp, TRAJECTORY | required, type(self).__name__)
        return read_topics(inp, [name for name, _ in used])

    def columns(self) -> Iterator[tuple[str, Input]]:
        """The frame columns that the declared inputs refer to."""
        return ((name, declared) for declared in self.inputs if (name := declared.column(self)) is not None)

    # Parameters and display

    @classmethod
    def template(cls, target: float) -> 'StoppingRule':
        """The rule that the bare class stands for in ``evaluate``."""
        settings: dict[str, Any] = {'target_recall': target} if 'target_recall' in constraints(cls) else {}
        return cls(**settings)

    @property
    def aims(self) -> bool:
        """Whether the stop depends on a recall target."""
        return 'target_recall' in constraints(type(self))

    def target(self, asked: float = math.nan) -> float:
        """The target that was asked for, else the rule's own; NaN stands for none."""
        return getattr(self, 'target_recall', math.nan) if math.isnan(asked) else asked

    def parameters(self) -> dict[str, Any]:
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in constraints(type(self))}

    def clone(self, **changes: Any) -> Self:
        """A copy with some parameters changed. A change discards a fit."""
        clone = copy.copy(self)
        known = constraints(type(self))
        for name, value in changes.items():
            if name not in known:
                raise ValueError(f'{type(self).__name__} has no parameter {name!r}; it has {", ".join(known)}.')
            setattr(clone, name, value)
        clone.__post_init__()
        return clone

    def set_parameter(self, name: str, value: Any) -> None:
        """Change one parameter, with the constructor's checks."""
        self.__dict__ = self.clone(**{name: value}).__dict__

    def __setattr__(self, name: str, value: Any) -> None:
        known = constraints(type(self))
        if name in known:
            constraint = known[name]
            value = value if constraint is None else constraint.check(name, value)
            if name in vars(self):  # cached and fitted values, which start or end with an underscore, are now stale
                for stale in [key for key in vars(self) if '_' in (key[0], key[-1])]:
                    delattr(self, stale)
        super().__setattr__(name, value)

    def _shown(self) -> dict[str, str]:
        return {name: _show(value) for name, value in self.parameters().items()}

    def spelled(self, omit: Collection[str] = ()) -> str:
        """The constructor call, without the parameters to ``omit`` and those at their defaults."""
        changed = []
        for field in dataclasses.fields(self):
            shown = _show(getattr(self, field.name)) if field.init and field.name not in omit else None
            if shown not in (None, _show(field.default)):
                changed.append(f'{field.name}={shown}')
        return f'{type(self).__name__}({", ".join(changed)})'

    def __repr__(self) -> str:
        return self.spelled()


def _show(value: Any) -> str:
    if isinstance(value, pd.DataFrame):
        return f'<{len(value)} rows>'
    return f'<{len(value)} topics>' if isinstance(value, dict) and len(value) > 3 else repr(value)
