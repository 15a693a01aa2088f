"""Extrapolating the number of relevant documents from a random pilot."""

from dataclasses import KW_ONLY

import numpy as np
import pandas as pd

from ...replay import Facts, Floats, Judgement, Natural, Sample, Seen, Size, Target, Topic
from ...replay.parameters import Fraction
from ...stats.exact import ceil
from .base import ControlRule
from .controls import random_order, sample_at, sample_of, sample_size
from .countdown import UNIFORM_SAMPLE, positive_positions


class BaselineInclusionRate(ControlRule):
    """Stops at the target's share of a total that is extrapolated from a random pilot sample.

    The pilot's relevant documents count as found, so the aim is the recall of all that was screened, not of the prefix.
    A pilot with nothing relevant never lets it stop.

    Parameters
    ----------
    baseline : DataFrame or None
        The screened pilot, with ``qid``, ``docno`` and ``label``, and rows for every topic. With ``None``, the rule
        draws its own from a complete ranking. Either way the pilot is charged.
    sample_fraction : float
        The size of a sample that the rule draws, as a share of the collection.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.BaselineInclusionRate(None, 0.8).stop_report(reviews)['stop'].tolist()
    [319, 700, 12, 300]
    """

    baseline: pd.DataFrame | None
    target_recall: Target
    collection_size: Size = None
    _: KW_ONLY
    sample_fraction: Fraction = 0.1
    seed: Natural = 0

    frame_parameter = 'baseline'
    facts = Facts(
        'control',
        'estimator',
        "the relevant documents found reach the target's share of the total that the pilot suggests",
        'pilot positives + other relevant in the prefix >= ceil(target * N * pilot positives / pilot size)',
        source='Shemilt et al. (2014)',
        url='https://doi.org/10.1002/jrsm.1093',
        assumption=UNIFORM_SAMPLE,
        statistic=('relevant_found', 'required_relevant'),
    )

    def _draw(self, topic: Topic, target: float) -> Sample:
        order = random_order(self, topic, target, self.seed)
        return sample_at(topic, order[: sample_size(topic, self.sample_fraction)])

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        size, pilot = len(sample_of(seen.pool)), positive_positions(seen.pool)
        met_again = pilot[pilot > 0].searchsorted(seen.n, 'right')
        found = len(pilot) + seen.found - met_again
        total = seen.pool.size * len(pilot) / max(size, 1)
        required = ceil(target * total) if len(pilot) else np.nan
        return {
            'baseline_size': size,
            'baseline_positives': len(pilot),
            'relevant_found': found,
            'estimated_total': total,
            'required_relevant': required,
            'fired': found >= required,
        }
