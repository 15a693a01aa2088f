"""Moved to ``pools``."""

from ..pools.completion import Completion
from ..pools.rankings import RANKING, ranked_columns

__all__ = ['RANKING', 'complete', 'ranked_columns']
complete = Completion('docno').frame
