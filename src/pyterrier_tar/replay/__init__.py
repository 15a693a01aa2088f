"""The engine that replays a review, and every name that a rule's author needs."""

from ..stats.arrays import Array, Bools, Floats, Ints
from .facts import Facts, Input
from .fitted import FittedRule
from .parameters import (
    Constraint,
    Count,
    Natural,
    NonNegative,
    Number,
    OrNone,
    PerTopic,
    Positive,
    Probability,
    Share,
    Size,
    Target,
    for_topic,
)
from .procedure import ARRAY_BLOCK, Judgement
from .rule import StoppingRule
from .sample import Sample
from .schedules import closed_grid, ending_at, grid, round_ends
from .topic import Topic
from .views import Pool, Seen

__all__ = [
    'ARRAY_BLOCK', 'Array', 'Bools', 'Constraint', 'Count', 'Facts', 'FittedRule', 'Floats', 'Input', 'Ints',
    'Judgement', 'Natural', 'NonNegative', 'Number', 'OrNone', 'PerTopic', 'Pool', 'Positive', 'Probability', 'Sample',
    'Seen', 'Share', 'Size', 'StoppingRule', 'Target', 'Topic', 'closed_grid', 'ending_at', 'for_topic', 'grid',
    'round_ends',
]  # fmt: skip
