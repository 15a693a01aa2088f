"""A review's rounds, and what a ranker records in each of them."""

from typing import NamedTuple

import numpy as np

from ..pools.columns import as_whole_numbers
from ..stats.arrays import Array, Ints
from .topic import Topic


class RoundRecord(NamedTuple):
    """A matrix of documents by finished rounds, and how many documents had been reviewed when each round ended."""

    ends: Ints
    values: Array

    def through(self, depth: int) -> Array:
        """The columns of the rounds that had ended after ``depth`` documents."""
        return self.values[:, : self.ends.searchsorted(depth, 'right')]


def read_round_ends(topic: Topic) -> Ints:
    """How many documents had been reviewed at the end of each round."""
    if topic.origin is not None:
        return topic.to_evidence(read_round_ends(topic.as_given))
    if 'round' not in topic.columns:
        raise ValueError(f"Topic {topic.qid!r} needs a 'round' column. Every simulated ranker records it.")
    rounds = as_whole_numbers(topic.columns['round'], 'round')
    ends = np.append(np.diff(rounds).nonzero()[0] + 1, len(rounds))
    wrong = rounds[ends - 1] != np.arange(len(ends))
    if wrong.any():
        raise ValueError(
            f'Rounds must run 0, 1, 2, ... in review order, but topic {topic.qid!r} has round '
            f'{rounds[ends - 1][wrong][0]} where round {wrong.argmax()} is due.'
        )
    return ends


def read_record(topic: Topic, column: str, truncated: bool) -> RoundRecord:
    """A column that holds an array a document, with an entry for each round."""
    values, ends = topic.columns[column], read_round_ends(topic)
    advice = (
        f'{column} must hold an array of numbers in every row of topic {topic.qid!r}, with an entry for each round.'
    )
    try:
        matrix = values if values.ndim == 2 else np.array(values.tolist())
    except ValueError:
        raise ValueError(advice) from None
    if matrix.ndim != 2 or matrix.dtype.kind not in 'fiu' or matrix.shape[1] < len(ends):
        raise ValueError(f'{advice} CSV and TREC files do not keep arrays; JSON does.')
    finished = len(ends) - (truncated or matrix.shape[1] > len(ends))  # a cut ranking may end inside a round
    return RoundRecord(ends[:finished], matrix[:, :finished])
