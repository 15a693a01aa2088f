"""The stages between a ranker and a rule: ``ranker >> Complete(dataset) >> Label(dataset) >> rule``."""

import functools
from typing import Any

import pandas as pd

from ..datasets.base import ReviewDataset
from ..datasets.completion import complete, complete_topics, ranked_columns
from ..datasets.judgements import FrameJudgements, Lookup
from ..datasets.labelling import label
from ..datasets.provider import resolve
from ..pools.columns import few
from ..replay.stage import Stage


class DatasetStage(Stage):
    """A stage that looks topics up in a dataset or a frame. Dataset files are read when a topic is first seen."""

    dataset: Any

    def set_parameter(self, name: str, value: Any) -> None:
        """Change one argument, with the constructor's checks."""
        self.__dict__ = type(self)(**{**self._arguments(), name: value}).__dict__

    def __repr__(self) -> str:
        return f'{type(self).__name__}({", ".join(self._shown().values())})'

    def _arguments(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name[0] != '_' and value is not None}

    def _shown(self) -> dict[str, str]:
        return {
            name: f'<{len(value)} rows>' if isinstance(value, pd.DataFrame) else repr(value)
            for name, value in self._arguments().items()
        }


class Complete(DatasetStage):
    """Extends each ranked topic to its whole pool, so that a rule sees everything that could be screened.

    Unranked documents follow in ``docno`` order, and documents outside the pool are dropped with a warning. Scores
    fall strictly: ``score_imputed`` marks placeholders, and ``original_score`` keeps what the ranker gave.
    ``dataset`` is an id, a dataset, qrels that list whole pools, or a frame of ``qid`` and ``docno``.
    """

    def __init__(self, dataset: Any):
        self.dataset = dataset
        bare = isinstance(dataset, pd.DataFrame) and not {'label', 'relevance'} & set(dataset.columns)
        self._pools = FrameJudgements.of_pool(dataset) if bare else topic_lookup(dataset, None)

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        """The completed ranking, ranked from 0, with ``collection_size``."""
        return complete(inp, self._pools)

    def report(self, inp: pd.DataFrame) -> pd.DataFrame:
        """For each ranked topic, how many documents are kept, dropped and appended."""
        counts = [
            (topic.qid, len(topic.rows), topic.dropped, topic.appended, len(topic.docnos))
            for topic in complete_topics(inp, self._pools)
        ]
        return pd.DataFrame(counts, columns=['qid', 'kept', 'dropped', 'appended', 'collection_size'])


class Label(DatasetStage):
    """Adds ``label`` (1 or 0) from a dataset or a qrels frame. Put it directly before the rule.

    It also adds ``collection_size``, unless the ranking has one or the qrels cannot be whole pools: they list only
    relevant documents, or lack some ranked ones. ``variant`` chooses a dataset's qrels, such as ``'content'``.
    """

    def __init__(self, dataset: Any, variant: str | None = None):
        self.dataset, self.variant = dataset, variant
        self._judgements = topic_lookup(dataset, variant)

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        """The same rows, labelled."""
        return label(inp, self._judgements)


def complete_rankings(pool: pd.DataFrame, ranking: pd.DataFrame) -> pd.DataFrame:
    """``qid, docno, rank`` for all of ``pool``: the ranking, then the unranked documents in ``docno`` order.

    This is for comparing rankers, so it refuses a ranking that lacks a topic or strays outside the pool.
    """
    pools = FrameJudgements.of_pool(pool)
    topics = complete_topics(ranking, pools)
    qids = [topic.qid for topic in topics]
    if absent := sorted(pools.topics.keys() - set(qids)):
        raise ValueError(f'The ranking lacks {few(absent)}. Rank every topic, or leave these out of the pool.')
    if strays := [topic.qid for topic in topics if topic.dropped]:
        raise ValueError(f'The ranking of {few(strays)} holds documents outside the pool. tar.Complete drops those.')
    return pd.DataFrame(ranked_columns(qids, [topic.docnos for topic in topics]))


def topic_lookup(given: Any, variant: str | None) -> Lookup:
    dataset = resolve(given)
    if isinstance(dataset, ReviewDataset):
        return functools.partial(dataset.judgements, variant=variant)
    if hasattr(dataset, 'get_qrels'):
        return FrameJudgements.of_qrels(dataset.get_qrels() if variant is None else dataset.get_qrels(variant))
    if variant is not None:
        raise ValueError(f'variant={variant!r} chooses among the qrels of a dataset; leave it out for a frame.')
    return FrameJudgements.of_qrels(dataset)
