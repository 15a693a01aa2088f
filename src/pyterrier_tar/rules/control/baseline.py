"""Extrapolating the number of relevant documents from a random pilot."""

from dataclasses import KW_ONLY

import numpy as np
import pandas as pd

from ...replay.facts import Facts
from ...replay.parameters import Natural, Size, Target
from ...replay.rule import Judgement
from ...replay.sample import Sample
from ...replay.topic import Topic
from ...replay.views import Seen
from ...stats.arrays import Floats
from ...stats.exact import ceil
from .base import ControlRule
from .controls import Fraction, random_order, sample_at, sample_of, sample_size
from .countdown import UNIFORM, positives


class BaselineInclusionRate(ControlRule):
    """Counts down to a total extrapolated from a pilot. A pilot with nothing relevant never lets it stop.

    The pilot's relevant documents count as found, so the aim is the recall of all that was screened, not of the
    prefix. With ``baseline=None`` the rule draws ``sample_fraction`` of the collection as its pilot.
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
        'Shemilt et al. (2014)',
        'https://doi.org/10.1002/jrsm.1093',
        UNIFORM,
        ('relevant_found', 'required_relevant'),
    )

    def draw(self, topic: Topic, target: float) -> Sample:
        return sample_at(topic, random_order(self, topic, target)[: sample_size(topic, self.sample_fraction)])

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        size, pilot = len(sample_of(seen.pool)), positives(seen.pool)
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
