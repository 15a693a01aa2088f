"""The columns that a rule has declared, read from one topic."""

from functools import cached_property

import numpy as np

from ..pools.columns import as_numbers
from ..stats.arrays import Array, Ints
from .facts import BY_ROUND, Declared, Input
from .rounds import RoundRecord, read_record, read_round_ends
from .topic import Topic


class InputReader:
    """Reads a rule's inputs by their declared names, to any depth. It gives no labels.

    ``Pool.column`` and ``Seen`` add the limits on depth, and suit most rules. A rule that replays a sampling design
    needs a whole ``record`` to plan its checkpoints, so it reads that here; ``check_rule`` then tests that no later
    round shapes a verdict.
    """

    def __init__(self, rule: Declared, topic: Topic, truncated: bool):
        self._rule, self._topic, self._truncated = rule, topic, truncated
        self._records: dict[str, RoundRecord] = {}

    def has(self, name: str) -> bool:
        """Whether the frame has the input's column."""
        return self._declaration(name).column(self._rule) in self._topic.columns

    def require_ahead(self, name: str) -> None:
        """Refuse an input that may not be read past the checkpoint."""
        if not self._declaration(name).ahead:
            raise ValueError(f'The input {name!r} is not declared ahead=True, so read it with seen.column({name!r}).')

    def holds_arrays(self, name: str) -> bool:
        """Whether each document has an array, not a single value."""
        return np.ndim(self._topic.columns[self._column_name(name)][0]) > 0

    def is_by_round(self, name: str) -> bool:
        """Whether the input is one of the records in which a ranker keeps an entry for each round."""
        return self._column_name(name) in BY_ROUND and self.holds_arrays(name)

    def values(self, name: str, depth: int) -> Array:
        """The first ``depth`` documents' values, with placeholder scores handled as the input declares."""
        column, policy = self._column_name(name), self._declaration(name).placeholders
        values = self._topic.columns[column][:depth]
        if column != 'score' or policy == 'keep' or 'score_imputed' not in self._topic.columns:
            return values
        imputed = self._topic.flags('score_imputed')[:depth]
        if not imputed.any():
            return values
        if policy == 'refuse':
            raise ValueError(
                f'{type(self._rule).__name__} reads score, but some scores of topic {self._topic.qid!r} are '
                'placeholders, marked score_imputed. Use a ranker that scores the whole pool with one model.'
            )
        return np.where(imputed, np.nan, as_numbers(values, 'score'))

    def record(self, name: str) -> RoundRecord:
        """Every document's entry for every finished round."""
        if name not in self._records:
            self._records[name] = read_record(self._topic, self._column_name(name), self._truncated)
        return self._records[name]

    @cached_property
    def round_ends(self) -> Ints:
        """How many documents had been reviewed at the end of each round."""
        self._column_name('round')  # This refuses a missing column with the rule's own advice.
        return read_round_ends(self._topic)

    def _declaration(self, name: str) -> Input:
        for declared in self._rule.inputs:
            if declared.name == name:
                return declared
        raise ValueError(f'{type(self._rule).__name__} reads {name!r} without declaring it in its inputs.')

    def _column_name(self, name: str) -> str:
        declared = self._declaration(name)
        column = declared.column(self._rule)
        if column is None or column not in self._topic.columns:
            raise ValueError(f'{type(self._rule).__name__} needs a {column or name!r} column. {declared.advice}')
        return column
