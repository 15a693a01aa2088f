"""Moved to ``metrics.summaries``."""

from ..metrics.summaries import experiment_summary, pareto_front, worst_topics

__all__ = ['experiment_summary', 'pareto_front', 'worst_topics']
