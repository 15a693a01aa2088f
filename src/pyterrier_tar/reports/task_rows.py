"""Moved to ``metrics.summaries``."""

from ..metrics.summaries import ADVICE, SETTING

__all__ = ['ADVICE', 'SETTING']
