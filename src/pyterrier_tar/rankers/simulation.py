"""The base of simulated reviews: rankers that learn each label only by choosing its document."""

import dataclasses
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import dataclass_transform

from ..datasets.judgements import Judgements
from ..datasets.provider import resolve
from ..pools.columns import as_labels, require_columns, require_distinct, text_id, text_ids
from ..replay.parameters import NATURAL, Natural, constraints
from ..replay.sample import keyed_rng
from ..stats.arrays import Array, Bools, Ints
from .stages import DatasetStage, topic_lookup

Labeller = Callable[[list[str]], Any]
Records = dict[str, Any]

RANKED = ('qid', 'docno', 'rank', 'round', 'score', 'score_imputed', 'collection_size')
POOL = {'docno': 'It names each document of the pool.', 'title': 'It may be empty.', 'text': 'It may be empty.'}


class ReviewState:
    """One simulated review in progress. Documents are known by their row, in an order that says nothing about them.

    ``labels`` is false for a document that is not ``known``. ``rounds`` holds the rows that each round ranked.
    """

    def __init__(self, qid: str, title: str, documents: pd.DataFrame, oracle: Labeller, seed: int):
        require_columns(documents, POOL, 'A simulated review')
        docnos = text_ids(documents['docno'], 'docno')
        require_distinct(docnos, qid, 'the pool')
        if not len(docnos):
            raise ValueError(f'Topic {qid!r} has no documents to review.')
        if not isinstance(title, str):
            raise ValueError(f'The title of topic {qid!r} starts the review, so it must be text, not {title!r}.')
        self.qid, self.title, self.size = qid, title, len(docnos)
        self.rng = keyed_rng('review', qid, seed)
        shuffle = self.rng.permutation(docnos.argsort())
        parts = documents[['title', 'text']].take(shuffle).astype('string').fillna('')
        self.docnos: Array = docnos[shuffle]
        self.texts: list[str] = (parts['title'] + ' ' + parts['text']).tolist()
        self.labels: Bools = np.zeros(self.size, dtype=bool)
        self.known: Bools = np.zeros(self.size, dtype=bool)
        self.ranked: Bools = np.zeros(self.size, dtype=bool)
        self.rounds: list[Ints] = []
        self._oracle = oracle

    @property
    def finished(self) -> bool:
        """Whether every document has its place in the ranking."""
        return bool(self.ranked.all())

    def read(self, rows: Ints) -> Bools:
        """The labels of some distinct documents. The oracle is asked about each document once."""
        new = rows[~self.known[rows]]
        if len(new):
            answers = as_labels(self._oracle(self.docnos[new].tolist()))
            if len(answers) != len(new):
                raise ValueError(f'The oracle was asked for {len(new)} labels and gave {len(answers)}.')
            self.labels[new], self.known[new] = answers, True
        return self.labels[rows]

    def add_round(self, rows: Ints) -> None:
        """Put some unranked documents next in the ranking."""
        self.ranked[rows] = True
        self.rounds.append(rows)

    def frame(self, records: Records) -> pd.DataFrame:
        """The ranking. ``score`` only repeats its order, for PyTerrier's measures, and is marked as imputed."""
        order, rank = np.concatenate(self.rounds), np.arange(self.size)
        rounds = np.arange(len(self.rounds)).repeat([len(rows) for rows in self.rounds])
        ranked = self.qid, self.docnos[order], rank, rounds, (self.size - rank).astype(float), True, self.size
        columns = dict(zip(RANKED, ranked, strict=True))
        return pd.DataFrame(columns | {name: _column(values, order) for name, values in records.items()})


@dataclass_transform(eq_default=False, kw_only_default=True)
@dataclasses.dataclass(eq=False)
class Simulator(DatasetStage):
    """A ranker that simulates a review. A subclass lists its parameters as annotated fields, and writes ``run``.

    In a pipeline it turns topics into rankings of the pools of ``dataset``, whose qrels, at the level
    ``variant``, stand in for the reviewer.
    """

    dataset: Any = dataclasses.field(default=None, repr=False)
    _: dataclasses.KW_ONLY
    variant: str | None = dataclasses.field(default=None, repr=False)
    seed: Natural = 0

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        dataclasses.dataclass(cls, eq=False, kw_only=True)

    def run(self, review: ReviewState) -> Records:
        """Add rounds until the review is finished, and return its records by column name.

        A record is one value, or an array with an entry a row, or a matrix of rows by rounds.
        """
        raise NotImplementedError(f'{type(self).__name__} must define run(self, review).')

    def review(self, qid: Any, title: str, documents: pd.DataFrame, oracle: Labeller, seed: int = 0) -> pd.DataFrame:
        """Rank a pool of ``docno``, ``title`` and ``text``. ``oracle(docnos)`` labels the documents just chosen."""
        state = ReviewState(text_id(qid, 'qid'), title, documents, oracle, NATURAL.check('seed', seed))
        return state.frame(self.run(state))

    def transform(self, inp: pd.DataFrame) -> pd.DataFrame:
        """ReviewState the pool of each topic, starting from its ``title``, or else its ``query``."""
        name = type(self).__name__
        require_columns(inp, {'qid': '', 'query': 'Pass dataset.get_topics().'}, name)
        if not len(inp):
            return pd.DataFrame(columns=[*RANKED, 'query'])
        dataset = resolve(self.dataset)
        if not hasattr(dataset, 'get_corpus_iter'):
            raise ValueError(
                f"In a pipeline, {name} needs a dataset for its text and labels, as in {name}('tar:demo')."
            )
        judgements, rankings = topic_lookup(dataset, self.variant), []
        for qid, query, title in zip(inp['qid'], inp['query'], inp.get('title', inp['query']), strict=True):
            documents, labels = _pool(dataset.get_corpus_iter(qid=qid), judgements(text_id(qid, 'qid')))
            rankings.append(self.review(qid, title, documents, labels.reindex, self.seed).assign(query=query))
        return pd.concat(rankings, ignore_index=True)

    def __setattr__(self, name: str, value: Any) -> None:
        constraint = constraints(type(self)).get(name)
        super().__setattr__(name, value if constraint is None else constraint.check(name, value))


def _column(record: Any, order: Ints) -> Any:
    if np.ndim(record) == 0:
        return record
    return record[order] if record.ndim == 1 else np.fromiter(record[order], dtype=object, count=len(order))


def _pool(corpus: Iterable[Any], judged: Judgements) -> tuple[pd.DataFrame, pd.Series]:
    """The union of a corpus and its judgements, with labels by docno. What is unjudged is irrelevant."""
    documents = pd.DataFrame(list(corpus), columns=list(POOL))
    docnos = text_ids(documents['docno'], 'docno')
    if len(docnos):
        judged.places(docnos)  # refuses ids that do not match
    documents = documents.assign(docno=docnos).merge(pd.DataFrame({'docno': judged.docnos}), how='outer')
    labels = pd.Series(judged.relevant, judged.docnos).reindex(documents['docno'], fill_value=False)
    return documents, labels
