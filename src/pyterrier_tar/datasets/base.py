"""What every ``tar:`` dataset offers. A subclass says only where its topics, labels, text and runs come from."""

import copy
import functools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyterrier as pt
from typing_extensions import Self

from ..pools.columns import few, require_columns, text_id, text_ids
from .completion import RANKING, complete, ranked_columns
from .judgements import Judgements
from .labelling import label
from .pins import Pin

Document = dict[str, str]


class ReviewDataset(pt.datasets.Dataset):
    """Systematic reviews, each a topic with its own pool of candidates. Files are read only when needed.

    A ``variant`` names a split of the topics, a label level, or both: ``'test'``, ``'content'``, ``'test-content'``.
    """

    name: str
    levels: tuple[str, ...] = ('abstract', 'content')
    """The label levels; the first is the default."""

    _selected: tuple[str, ...] | None = None

    def qids(self, variant: str | None = None) -> list[str]:
        """The topic ids."""
        split, _ = self._parse(variant)
        splits = self._splits()
        return [qid for qid in self._selected or splits if split in (None, splits[qid])]

    def select(self, qids: Any) -> Self:
        """A view of some topics, which never reads the files of the others."""
        view = copy.copy(self)
        view._selected = tuple(dict.fromkeys(map(self._known, [qids] if np.isscalar(qids) else qids)))
        if not view._selected:
            raise ValueError(f'No topic of {self.name} was selected; give at least one qid.')
        return view

    def get_topics(self, variant: str | None = None) -> pd.DataFrame:
        """``qid``, ``query`` and the review's ``title``."""
        return pd.DataFrame([(qid, *self._topic(qid)) for qid in self.qids(variant)], columns=['qid', 'query', 'title'])

    def get_qrels(self, variant: str | None = None) -> pd.DataFrame:
        """``qid``, ``docno`` and ``label`` (1 or 0) for every document in every pool."""
        topics = self._judged_topics(variant)
        columns = ranked_columns([topic.qid for topic in topics], [topic.docnos for topic in topics])
        labels = np.concatenate([topic.relevant for topic in topics]).astype(np.int64)
        return pd.DataFrame({'qid': columns['qid'], 'docno': columns['docno'], 'label': labels})

    def topics_with_text(self) -> list[str]:
        """The topics whose text can be had now: with a mirror folder, only those in it."""
        return [qid for qid in self.qids() if self._has_text(qid)]

    def get_corpus_iter(self, qid: Any = None, *, verbose: bool = True) -> Iterator[Document]:
        """``docno``, ``title`` and ``text`` (which begins with the title) of one topic's documents, or of all topics'.

        They come in ``docno`` order. Documents of the pool that have no record are left out.
        """
        documents = {}
        for one in self.qids() if qid is None else [self._known(qid)]:
            pool = set(self.judgements(one).docnos.tolist())
            documents.update({record['docno']: record for record in self._documents(one) if record['docno'] in pool})
        return iter([documents[docno] for docno in sorted(documents)])

    def result_variants(self) -> list[str]:
        """The names of the released runs."""
        return []

    def get_results(self, variant: str | None = None) -> pd.DataFrame:
        """A released run as ``qid, docno, rank, score``. It may leave out documents or whole topics."""
        run = self._run(variant)
        return run if self._selected is None else run[run['qid'].isin(self._selected)].reset_index(drop=True)

    def complete_ranking(self, ranking: pd.DataFrame, qid: Any = None) -> pd.DataFrame:
        """``tar.Complete`` for every ranked topic, or for ``qid`` alone."""
        if qid is not None:
            require_columns(ranking, RANKING, 'complete_ranking')
            ranking = ranking[text_ids(ranking['qid'], 'qid') == self._known(qid)]
            if not len(ranking):
                raise ValueError(f'The ranking has no rows for topic {qid!r}, so there is nothing to complete.')
        return complete(ranking, self.judgements)

    def label_ranking(self, ranking: pd.DataFrame, variant: str | None = None) -> pd.DataFrame:
        """``tar.Label`` with this dataset's qrels."""
        return label(ranking, functools.partial(self.judgements, variant=variant))

    def describe(self, variant: str | None = None) -> pd.DataFrame:
        """Each topic's pool size, relevant documents and prevalence."""
        topics = self._judged_topics(variant)
        sizes, relevant = np.array([(len(topic), topic.relevant.sum()) for topic in topics]).T
        qids = np.array([topic.qid for topic in topics], dtype=object)
        return pd.DataFrame(
            {'qid': qids, 'collection_size': sizes, 'relevant': relevant, 'prevalence': relevant / sizes}
        )

    def judgements(self, qid: str, variant: str | None = None) -> Judgements:
        """One topic's pool and labels, as the stages read them."""
        split, level = self._parse(variant)
        in_split = split in (None, self._splits()[self._known(qid)])
        topic = self._judgements(qid, level) if in_split else None
        if topic is None:
            raise ValueError(f'Topic {qid!r} of {self.name} has no {variant!r} qrels; leave it out of the ranking.')
        return topic

    def files(self, text: bool = True, runs: Iterable[str] | None = None) -> list[Pin]:
        """What a mirror needs for these topics, with or without their text, and for ``runs`` (default: all)."""
        return []

    def get_topics_lang(self) -> str:
        return 'en'

    def get_corpus_lang(self) -> str:
        return 'en'

    def __repr__(self) -> str:
        return self.name if self._selected is None else f'{self.name}[{few(list(self._selected))}]'

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the wrapper that ``pt.get_dataset`` binds to an instance, which neither pickles nor copies."""
        return {name: value for name, value in vars(self).items() if name != 'get_topics'}

    # What a dataset writes

    def _splits(self) -> Mapping[str, str]:
        """Each qid with its split, or ``''``."""
        raise NotImplementedError

    def _topic(self, qid: str) -> tuple[str, str]:
        """The query and the title."""
        raise NotImplementedError

    def _judgements(self, qid: str, level: str) -> Judgements | None:
        """``None`` if the topic was not judged at this level."""
        raise NotImplementedError

    def _has_text(self, qid: str) -> bool:
        raise NotImplementedError

    def _documents(self, qid: str) -> Iterable[Document]:
        raise NotImplementedError

    def _run(self, name: str | None) -> pd.DataFrame:
        raise ValueError(f"{self.name} has no released runs. Rank it with 'bm25', 'cal' or a ranker of your own.")

    # Checks

    def _known(self, given: Any) -> str:
        qid = text_id(given, 'qid')
        if qid not in (self._selected or self._splits()):
            raise ValueError(f'{self!r} has no topic {qid!r}; it has {few(self.qids())}.')
        return qid

    def _parse(self, variant: str | None) -> tuple[str | None, str]:
        if variant is None or variant in self.levels:
            return None, variant or self.levels[0]
        splits = sorted(set(self._splits().values()) - {''})
        split, _, level = str(variant).partition('-')
        if split not in splits or level not in ('', *self.levels):
            choices = ', '.join(map(repr, [*self.levels, *splits]))
            both = f", or a split and a level, such as '{splits[0]}-{self.levels[-1]}'" if splits else ''
            raise ValueError(f'{self.name} has no variant {variant!r}. Choose {choices}{both}.')
        return split, level or self.levels[0]

    def _judged_topics(self, variant: str | None) -> list[Judgements]:
        _, level = self._parse(variant)
        topics = [topic for qid in self.qids(variant) if (topic := self._judgements(qid, level)) is not None]
        if not topics:
            raise ValueError(f'No topic of {self!r} has {variant!r} qrels.')
        return topics
