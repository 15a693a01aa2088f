"""Labelled rankings that are ready to replay."""

import dataclasses
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..metrics.qrels import Judged, judged_topics
from ..pools.columns import require_columns
from ..replay.sample import Sample
from ..replay.topic import TRAJECTORY, Topic, read_topics
from ..rules.control.controls import read_controls, screened_sample
from ..stats.classifier import tfidf
from .fingerprint import fingerprint
from .specs import check_name


@dataclasses.dataclass(eq=False)
class Case(Topic):
    """A topic whose pool is known. ``control`` was screened whichever rule is used."""

    collection_size: int = 0
    relevant_total: int = 0
    control: Sample | None = None

    def narrowed(self, names: Collection[str]) -> 'Case':
        """The case with only some extra columns. A rule that reads ``features`` but not ``text`` gets its TF-IDF."""
        columns = {name: values for name, values in self.columns.items() if name in names}
        if 'features' in names and 'features' not in columns and 'text' not in names and 'text' in self.columns:
            columns['features'] = np.fromiter(tfidf(self.columns['text']), dtype=object, count=len(self))
        return dataclasses.replace(self, columns=columns)

    def digest(self) -> str:
        """A digest of all that a rule or a metric can read."""
        known = self.qid, self.collection_size, self.relevant_total, self.control
        return fingerprint(known, self.labels, self.docnos, self.columns)


@dataclasses.dataclass(eq=False)
class ReplayDataset:
    """One ranker's labelled rankings of the topics of one dataset.

    Without ``qrels``, each ranking is the whole collection. ``control`` lists documents screened beforehand, which
    every rule is charged for and credited with. ``artifacts`` names frames that rule factories read, so that changing
    one recomputes the tasks. ``decisions`` is the decision trajectory that ``decision_metrics`` reads.
    """

    name: str
    ranker: str
    trajectory: pd.DataFrame = dataclasses.field(repr=False)
    qrels: pd.DataFrame | None = dataclasses.field(default=None, repr=False)
    control: pd.DataFrame | None = dataclasses.field(default=None, repr=False)
    metadata: dict[str, Any] = dataclasses.field(default_factory=dict)
    artifacts: dict[str, pd.DataFrame] = dataclasses.field(default_factory=dict, repr=False)
    decisions: pd.DataFrame | None = dataclasses.field(default=None, repr=False)

    def __post_init__(self) -> None:
        check_name(self.name, 'dataset')
        check_name(self.ranker, 'ranker')
        require_columns(self.trajectory, TRAJECTORY, 'The trajectory of a ReplayDataset')
        if not len(self.trajectory):
            raise ValueError(f'The trajectory of {self.ranker!r} on {self.name!r} has no rows.')
        for name, frame in self.artifacts.items():
            require_columns(frame, {}, f'The artifact {check_name(name, "artifact")!r}')

    def cases(self) -> list[Case]:
        """Each topic as checked arrays, with the size and the relevant total of its pool."""
        topics = read_topics(self.trajectory)
        if self.qrels is None:
            pools = list(map(_own_pool, topics))
        else:
            judged = judged_topics(self.trajectory, self.qrels, None)
            pools = [_judged_pool(topic, *pair) for topic, pair in zip(topics, judged, strict=True)]
        cases = [
            Case(topic.qid, topic.labels, topic.docnos, topic.columns, *pool)
            for topic, pool in zip(topics, pools, strict=True)
        ]
        if self.control is not None:
            controls = read_controls(self.control, uniform=False)
            for case in cases:
                case.control = screened_sample(None, case, controls)
        return cases

    def describe(self) -> pd.DataFrame:
        """Each topic's pool size, relevant documents and prevalence."""
        rows = [(one.qid, one.collection_size, one.relevant_total) for one in self.cases()]
        frame = pd.DataFrame(rows, columns=['qid', 'collection_size', 'relevant'])
        return frame.assign(prevalence=frame['relevant'] / frame['collection_size'])


def listed_datasets(datasets: Any) -> list[ReplayDataset]:
    """One ``ReplayDataset`` or several, checked."""
    many = isinstance(datasets, Iterable) and not isinstance(datasets, pd.DataFrame | str)
    given = list(datasets.values() if isinstance(datasets, dict) else datasets) if many else [datasets]
    if not given or not all(isinstance(data, ReplayDataset) for data in given):
        raise ValueError('datasets must hold at least one tar.ReplayDataset(name, ranker, trajectory), and no other.')
    if len({(data.name, data.ranker) for data in given}) < len(given):
        raise ValueError('Two datasets have the same name and ranker, so their results would be mixed. Rename one.')
    return given


def _own_pool(topic: Topic) -> tuple[int, int]:
    if len(topic) < (topic.collection_size or 0):
        raise ValueError(
            f'Topic {topic.qid!r} ranks {len(topic)} of its {topic.collection_size} documents, so its recall is '
            'unknown. Pass qrels for the whole collection; for a review still under way, use tar.check.'
        )
    return len(topic), len(topic.hits)


def _judged_pool(topic: Topic, labelled: Topic, judged: Judged) -> tuple[int, int]:
    differs = topic.labels != labelled.labels
    if differs.any():
        raise ValueError(
            f'The trajectory and the qrels of topic {topic.qid!r} disagree on the label of the document in position '
            f'{differs.argmax() + 1}. Attach the labels with tar.Label(qrels).'
        )
    if topic.collection_size is None and not judged.irrelevant and len(judged.relevant) > len(topic.hits):
        raise ValueError(
            f'Topic {topic.qid!r} is ranked in part, and its qrels list only relevant documents, so its size is '
            'unknown. Pass qrels with the irrelevant documents too, or add a collection_size column.'
        )
    size = topic.collection_size or len(judged.relevant.union(judged.irrelevant, np.asarray(topic.docnos).tolist()))
    return size, len(judged.relevant)
