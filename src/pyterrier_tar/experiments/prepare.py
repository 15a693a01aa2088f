"""From a dataset and rankers to completed, labelled rankings of the topics that every ranker covers."""

import dataclasses
from typing import Any

import pandas as pd

from ..datasets.completion import complete
from ..datasets.judgements import Judgements
from ..datasets.labelling import label
from ..pools.columns import require_columns
from .data import ReplayDataset
from .fingerprint import environment, fingerprint
from .pools import Pools
from .rankers import Ranker, Simulation
from .store import Store
from .workers import Workers


@dataclasses.dataclass
class Preparation:
    """Ranks topics, reading each one's corpus once. ``text`` asks for documents' text in the rankings, for a rule."""

    pools: Pools
    rankers: list[Ranker]
    query_column: str | None
    seed: int
    text: bool
    skipped: list[dict[str, Any]] = dataclasses.field(default_factory=list, init=False)
    _judged: dict[str, Judgements] = dataclasses.field(default_factory=dict, init=False)
    _texts: list[pd.DataFrame] = dataclasses.field(default_factory=list, init=False)

    def datasets(
        self, qids: list[str], configs: dict[str, Any], workers: Workers, store: Store | None
    ) -> list[ReplayDataset]:
        """Each ranker's rankings. ``skipped`` then says which topics were left out, and why."""
        qids = self._covered(qids)
        ranked: dict[tuple[str, str], Any] = {}
        for qid in workers.shown(qids, len(qids), 'Ranking'):
            ranked |= self._rank_topic(qid)
        qids = self._left(qids)
        simulated = [(ranker.name, qid) for ranker in self.rankers if ranker.simulator for qid in qids]
        ranked |= _simulated({key: ranked[key] for key in simulated}, workers, store)
        return [
            self._dataset(ranker, [ranked[ranker.name, qid] for qid in qids], configs.get(ranker.name, {}))
            for ranker in self.rankers
        ]

    def _rank_topic(self, qid: str) -> dict[tuple[str, str], Any]:
        documents, self._judged[qid] = self.pools.read(qid, self.text or any(one.needs_text for one in self.rankers))
        if self.text:
            self._texts.append(documents.assign(qid=qid))
        ranked = {(ranker.name, qid): self._rank(ranker, documents, self._judged[qid]) for ranker in self.rankers}
        for (name, _), ranking in ranked.items():
            if not len(ranking):
                self._skip({qid}, 'the ranker returned nothing', name)
        return ranked

    def _dataset(self, ranker: Ranker, rankings: list[pd.DataFrame], config: Any) -> ReplayDataset:
        judgements = self._judged.__getitem__
        trajectory = label(complete(pd.concat(rankings, ignore_index=True), judgements), judgements)
        if self.text:
            trajectory = _with_text(trajectory, pd.concat(self._texts))
        metadata = {
            'synthetic': self.pools.synthetic,
            'qrels_variant': self.pools.variant,
            'query_column': self.query_column,
            'ranker': ranker.shown,
            'ranking_seed': self.seed,
            'ranker_config': dict(config),
        }
        return ReplayDataset(self.pools.name, ranker.name, trajectory, metadata=metadata)

    def _covered(self, qids: list[str]) -> list[str]:
        for ranker in self.rankers:
            if ranker.run is not None:
                self._skip(set(qids).difference(ranker.run), 'not in the run', ranker.name)
                self._skip(set(ranker.run).difference(self.pools.qids()), 'not in the dataset', ranker.name)
        readers = [ranker.name for ranker in self.rankers if ranker.needs_text]
        if readers or self.text:
            missing = self.pools.without_text(self._left(qids))
            for name in readers:
                self._skip(missing, 'no text is available', name)
            if not readers:
                self._skip(missing, 'a rule reads text, and none is available')
        self._skip(self.pools.unjudged(self._left(qids)), 'not judged in the chosen qrels')
        return self._left(qids)

    def _skip(self, qids: set[str], reason: str, ranker: str = '') -> None:
        self.skipped += [{'qid': qid, 'ranker': ranker, 'reason': reason} for qid in sorted(qids)]

    def _left(self, qids: list[str]) -> list[str]:
        skipped = {row['qid'] for row in self.skipped}
        if skipped.issuperset(qids):
            reasons = dict.fromkeys(f'{row["ranker"] or self.pools.name}: {row["reason"]}' for row in self.skipped)
            raise ValueError(f'No topic can be evaluated. {"; ".join(reasons) or "The dataset has none"}.')
        return [qid for qid in qids if qid not in skipped]

    def _rank(self, ranker: Ranker, documents: pd.DataFrame, judged: Judgements) -> Any:
        """A ranking, or the simulation that will give one."""
        if ranker.run is not None:
            return ranker.run[judged.qid]
        topic = self.pools.topic(judged.qid)
        column = self.query_column or ('title' if ranker.simulator and 'title' in topic else 'query')
        require_columns(topic, {column: 'Name the column that holds the query with query_column.'}, 'The topics frame')
        pool = pd.DataFrame({'qid': judged.qid, 'docno': sorted(judged.docnos.tolist())})
        if ranker.simulator is None:
            return ranker.rank(topic.assign(query=topic[column]), documents, pool)
        labels = dict(zip(judged.docnos.tolist(), judged.relevant.tolist(), strict=True))
        whole = pool[['docno']].merge(documents, how='left').fillna('')
        seed = self.seed + ranker.simulator.seed
        return Simulation(ranker.simulator, judged.qid, topic[column].item(), whole, labels, seed)


def _simulated(jobs: dict[Any, Simulation], workers: Workers, store: Store | None) -> dict[Any, pd.DataFrame]:
    """Simulations are slow and repeatable, so they are run by the workers and kept in the folder."""
    keys = {name: fingerprint(job, environment()) for name, job in jobs.items()} if store else {}
    rankings = {name: kept for name, key in keys.items() if store and (kept := store.ranking(key)) is not None}
    names = [name for name in jobs if name not in rankings]
    for number, ranking in workers.map(Simulation.perform, [jobs[name] for name in names], 'Simulating'):
        rankings[names[number]] = ranking
        if store:
            store.keep_ranking(keys[names[number]], ranking)
    return rankings


def _with_text(trajectory: pd.DataFrame, documents: pd.DataFrame) -> pd.DataFrame:
    bare = trajectory.drop(columns=['title', 'text'], errors='ignore')
    return bare.merge(documents, how='left', on=['qid', 'docno']).fillna({'title': '', 'text': ''})
