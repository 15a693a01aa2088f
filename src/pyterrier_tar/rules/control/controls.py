"""Where a rule's controls come from: a frame that the user screened, or a seeded draw from a complete ranking."""

from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from ...pools import columns
from ...pools.rankings import is_whole, require_whole
from ...replay import Array, Bools, Floats, Ints, Pool, Sample, StoppingRule, Topic
from ...replay.views import collection_size
from ...stats.exact import floor
from ...stats.seeds import keyed_rng

COLUMNS = {
    'qid': 'It names the topic.',
    'docno': 'Draw the documents with tar.sample_control.',
    'label': 'Screen the sample first, and give each document 0 or 1.',
}
MIN_PLAUSIBLE_CHANCE = 1e-6
"""A sample less likely than this to lie wholly inside a truncated ranking was not drawn from the collection."""


class ControlSet(NamedTuple):
    """One topic's rows of a control frame, in the order drawn. Equal ``weights`` mean a uniform sample."""

    docnos: Array
    labels: Bools
    weights: Floats


NO_CONTROLS = ControlSet(np.empty(0, dtype=object), np.empty(0, dtype=bool), np.empty(0))


def read_controls(frame: pd.DataFrame, name: str = 'control', uniform: bool = True) -> dict[str, ControlSet]:
    """Validate a control frame and split it by topic. Rows follow ``sample_order`` if the frame has it."""
    columns.require_columns(frame, COLUMNS, f'The {name} frame')
    docnos, labels = columns.text_ids(frame['docno'], 'docno'), columns.as_labels(frame['label'], f'The {name} label')
    draws = columns.as_whole_numbers(frame.get('sample_order', np.arange(len(frame))), 'sample_order')
    weights = _weights(frame)
    topics = {}
    for qid, rows in columns.group_rows(frame['qid']).items():
        numbers, order = np.unique(draws[rows], return_index=True)
        if len(order) < len(draws[rows]) or numbers[0] < 0:
            raise ValueError(f'sample_order must give each control of topic {qid!r} its own number, from 0 up.')
        topics[qid] = ControlSet(docnos[rows][order], labels[rows][order], weights[rows][order])
        columns.require_distinct(docnos[rows], qid, f'the {name} frame')
        if uniform and np.ptp(weights[rows]):
            raise ValueError(
                f'The controls of topic {qid!r} differ in inclusion_probability, and this rule needs a uniform sample. '
                "Draw one with tar.sample_control(..., sampling='uniform')."
            )
    return topics


def screened_sample(rule: StoppingRule, topic: Topic, controls: dict[str, ControlSet]) -> Sample:
    """A topic's screened controls, placed in its ranking, with their ``weights`` in the notes."""
    screened = controls.get(topic.qid, NO_CONTROLS)
    if topic.origin is not None:  # The opening priors have left the pool, and the other controls are a sample of it.
        in_pool = ~pd.Index(screened.docnos).isin(topic.opening_docnos)
        screened = ControlSet(*(values[in_pool] for values in screened))
    positions = topic.positions(screened.docnos)
    ranked = positions > 0
    differs = ranked & (topic.labels[positions - 1] != screened.labels)
    if differs.any():
        raise ValueError(
            f'Document {screened.docnos[differs.argmax()]!r} of topic {topic.qid!r} has one label as a control and '
            'another in the ranking. Settle the disagreement, and give it the same label in both.'
        )
    size = collection_size(rule, topic) or len(topic)
    if len(positions) and not ranked.any() and is_whole(len(topic), size):
        raise ValueError(
            f'No control of topic {topic.qid!r} is in its ranking; they have ids like {screened.docnos[0]!r}. '
            'Use the same docno in both, or give collection_size if the ranking leaves documents out.'
        )
    if ranked.all() and (len(topic) / size) ** len(positions) < MIN_PLAUSIBLE_CHANCE:
        raise ValueError(
            f'All {len(positions)} controls of topic {topic.qid!r} are among its {len(topic)} ranked documents, so '
            f'they were not drawn from its whole collection of {size}. Draw them with tar.sample_control.'
        )
    return Sample(positions, screened.labels, screened.docnos, {'weights': screened.weights})


def require_complete(rule: StoppingRule, topic: Topic) -> None:
    """Refuse to draw controls from a ranking that is not known to be its whole collection."""
    size = collection_size(rule, topic)
    reason = f'{type(rule).__name__} draws its sample from the whole collection'
    if size is None:
        raise ValueError(f'{reason}, but topic {topic.qid!r} has no collection_size column. Use tar.Complete(dataset).')
    require_whole(topic.qid, len(topic), size, reason)


def random_order(rule: StoppingRule, topic: Topic, target: float, seed: int) -> Ints:
    """Every position, shuffled by qid, target and seed. All rankings of a pool draw the same documents."""
    require_complete(rule, topic)
    if 'by_docno' not in topic.memo:
        docnos = range(len(topic)) if topic.docnos is None else topic.docnos.tolist()
        topic.memo['by_docno'] = np.array(sorted(range(len(topic)), key=docnos.__getitem__), dtype=np.int64) + 1
    key = topic.qid, float(target), seed
    if topic.memo.get('shuffle key') != key:  # A live review asks for the same order after each relevant record.
        topic.memo |= {'shuffle key': key, 'shuffle': keyed_rng(*key).permutation(topic.memo['by_docno'])}
    return topic.memo['shuffle']


def sample_at(topic: Topic, positions: Ints, **notes: Any) -> Sample:
    """The sample that screening these positions gives."""
    return Sample(positions, topic.labels[positions - 1], notes=notes)


def sample_until_found(topic: Topic, order: Ints, count: int) -> Sample:
    """Screen in ``order`` until ``count`` relevant documents are found, or none is left."""
    found = topic.labels[order - 1].nonzero()[0]
    return sample_at(topic, order if len(found) < count else order[: found[count - 1] + 1].copy())


def sample_size(topic: Topic, fraction: float) -> int:
    """A share of the pool, rounded down, but at least one document."""
    return max(int(floor(fraction * len(topic))), 1)


def sample_of(pool: Pool) -> Sample:
    """The sample of a rule that always takes one."""
    return cast(Sample, pool.sample)


def _weights(frame: pd.DataFrame) -> Floats:
    if 'inclusion_probability' not in frame:
        return np.ones(len(frame))
    chances = columns.as_numbers(frame['inclusion_probability'], 'inclusion_probability')
    outside = (chances <= 0) | (chances > 1)
    if outside.any():
        raise ValueError(f'inclusion_probability must be above 0 and at most 1, not {chances[outside.argmax()]:g}.')
    return 1 / chances
