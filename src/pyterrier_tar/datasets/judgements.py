"""Moved to ``pools``."""

from ..pools.judgements import Judgements
from ..pools.qrels import Qrels

__all__ = ['FrameJudgements', 'Judgements']


class FrameJudgements:
    """Use ``Qrels``."""

    of_pool = Qrels.from_pool
