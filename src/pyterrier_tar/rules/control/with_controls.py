"""A stage that returns everything a rule had screened, so that row counts are costs."""

import dataclasses

import numpy as np
import pandas as pd

from ...pools.columns import as_numbers
from ...replay.rule import StoppingRule
from ...replay.sample import Sample
from ...replay.stage import Stage
from ...replay.walk import Outcome
from ...stats.arrays import Ints


@dataclasses.dataclass(eq=False)
class WithControls(Stage):
    """Gives the rule's prefix, then each control that it screened outside the prefix; ``in_prefix`` tells them apart.

    A saved run keeps rows but drops extra columns, so only in this form does ``pt.Experiment`` always count controls.
    """

    rule: StoppingRule

    def __post_init__(self) -> None:
        if not isinstance(self.rule, StoppingRule):
            raise ValueError(f'WithControls takes a configured rule, such as tar.sampled_qbcb(), not {self.rule!r}.')

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        """The rows that would have been screened, in rank order."""
        replay = self.rule.replay(inp)
        outcomes = replay.for_target()
        offsets = [_screened_offsets(outcome) for outcome in outcomes]
        lengths = [len(own) for own in offsets]
        frame = replay.rows(offsets)
        flags = [own < outcome.stop for own, outcome in zip(offsets, outcomes, strict=True)]
        frame['in_prefix'] = np.concatenate([np.empty(0, dtype=bool), *flags])
        samples = [outcome.sample for outcome in outcomes]
        if all(sample is None or sample.positions.all() for sample in samples):
            return frame
        lasts = replay.rows([np.array([len(topic) - 1]) for topic in replay.topics])
        parts = []
        for number, (end, length, sample) in enumerate(zip(np.cumsum(lengths), lengths, samples, strict=True)):
            parts.append(frame.iloc[end - length : end])
            if sample is not None and not sample.positions.all():
                parts.append(_unranked_rows(sample, lasts.iloc[[number]]))
        return pd.concat(parts, ignore_index=True)

    def _shown(self) -> dict[str, str]:
        return {'rule': repr(self.rule)}


def _screened_offsets(outcome: Outcome) -> Ints:
    prefix = np.arange(outcome.stop)
    if outcome.sample is None:
        return prefix
    positions = outcome.sample.positions
    return np.concatenate((prefix, np.sort(positions[positions > outcome.stop]) - 1))


def _unranked_rows(sample: Sample, last: pd.DataFrame) -> pd.DataFrame:
    """Rows for the controls that the ranking lacks, placed after its ``last`` row."""
    unranked = sample.positions == 0
    steps = np.arange(1, np.count_nonzero(unranked) + 1)
    columns = {name: last[name].iloc[0] for name in ('qid', 'query', 'collection_size') if name in last}
    if 'score' in last:
        columns |= {'score': last['score'].iloc[0] - steps}
    ranks = as_numbers(last['rank'], 'rank') + steps
    docnos, labels = np.asarray(sample.docnos)[unranked], sample.labels[unranked].astype(np.int64)
    return pd.DataFrame(columns | {'docno': docnos, 'rank': ranks, 'label': labels, 'in_prefix': False})
