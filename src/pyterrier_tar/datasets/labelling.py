"""Moved to ``pools``."""

from ..pools.qrels import label

__all__ = ['label']
