"""The part of a review that is evidence.

A row marked ``prior`` was not decided by reading the next record in order: it was known beforehand, imported, or
excluded in bulk. The priors that open a review leave the sequence and the pool. A later irrelevant prior stays in the
pool as if it were unscreened, and a later relevant one is an ordinary hit. No rule stops on a prior.
"""

import dataclasses

import numpy as np
import pandas as pd

from .sample import Sample
from .topic import Origin, Topic


def evidence(topic: Topic) -> Topic:
    """The topic as rules see it. The later irrelevant priors come last, still marked, so no rule looks there."""
    if 'prior' not in topic.columns or topic.origin is not None:
        return topic
    prior = topic.flags('prior')
    if prior.all() or not prior.any():
        return topic
    if 'evidence' not in topic.memo:
        opening = int(prior.argmin())
        skipped = (prior & ~topic.labels)[opening:]
        rows = opening + skipped.argsort(kind='stable')
        columns = {name: values[rows] for name, values in topic.columns.items()}
        if 'sample_order' in columns:  # random draws that fell on an opening prior leave no gap in the numbering
            draws = pd.to_numeric(pd.Series(topic.columns['sample_order'])).to_numpy(float, na_value=np.nan)
            columns['sample_order'] = draws[rows] - np.sort(draws[:opening]).searchsorted(draws[rows])
        topic.memo['evidence'] = Topic(
            topic.qid,
            topic.labels[rows],
            None if topic.docnos is None else topic.docnos[rows],
            columns,
            topic.collection_size and topic.collection_size - opening,
            topic.relevant_total,
            origin=Origin(topic, rows + 1, opening, int(np.count_nonzero(~skipped))),
        )
    return topic.memo['evidence']


def without_doubtful(topic: Topic) -> Topic:
    """The topic as it would be if every doubtful record turned out to be irrelevant."""
    if 'without doubtful' not in topic.memo:
        topic.memo['without doubtful'] = dataclasses.replace(topic, labels=topic.labels & ~topic.flags('doubtful'))
    return topic.memo['without doubtful']


def placed_in_ranking(sample: Sample | None, topic: Topic) -> Sample | None:
    """A sample of the evidence, with its positions in the ranking that the user gave."""
    if sample is None or topic.origin is None:
        return sample
    return dataclasses.replace(sample, positions=np.append(0, topic.origin.positions)[sample.positions])
