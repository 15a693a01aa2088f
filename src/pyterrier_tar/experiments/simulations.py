"""Simulated reviews, which are slow and repeatable, so the workers run them and the store keeps them."""

import functools
import math
from typing import NamedTuple

import pandas as pd

from ..pools.judgements import Judgements
from ..rankers.corpus import Corpus
from ..rankers.simulation import Simulator, oracle_from
from .fingerprint import Keys
from .store import Store
from .workers import Workers


class Simulation(NamedTuple):
    """One simulated review. The simulator learns one of the reviewer's ``answers`` only by choosing its document."""

    simulator: Simulator
    documents: pd.DataFrame | Corpus
    title: str
    answers: Judgements
    seed: int


def simulate(simulations: list[Simulation], workers: Workers, store: Store | None) -> list[pd.DataFrame]:
    """The ranking of each simulation. One job does all those of a topic, so that it is vectorised once."""
    keys = _keys(simulations) if store else []
    rankings = {number: kept for number, key in enumerate(keys) if store and (kept := store.ranking(key)) is not None}
    pending = {number: simulation for number, simulation in enumerate(simulations) if number not in rankings}
    for simulation in pending.values():
        if isinstance(simulation.documents, Corpus):  # Topics share this corpus, so it is sent with its vectors.
            simulation.simulator.vectorise(simulation.documents)
    groups = _grouped_by_topic(pending, workers.count)
    progress = workers.progress and workers.count == 1
    jobs = [functools.partial(_review, [simulations[number] for number in group], progress) for group in groups]
    for job, reviewed in workers.run(jobs, 'Simulating'):
        for number, ranking in zip(groups[job], reviewed, strict=True):
            rankings[number] = ranking
            if store:
                store.keep_ranking(keys[number], ranking)
    return [rankings[number] for number in range(len(simulations))]


def _grouped_by_topic(simulations: dict[int, Simulation], worker_count: int) -> list[list[int]]:
    """The numbers of each job's simulations, largest pool first. A topic is split only if workers would be idle."""
    by_topic: dict[str, list[int]] = {}
    for number in sorted(simulations, key=lambda number: -len(simulations[number].answers)):
        by_topic.setdefault(simulations[number].answers.qid, []).append(number)
    parts = math.ceil(worker_count / max(len(by_topic), 1))
    return [numbers[part::parts] for numbers in by_topic.values() for part in range(min(parts, len(numbers)))]


def _keys(simulations: list[Simulation]) -> list[str]:
    keys, pools = Keys(), {simulation.answers.qid: simulation.documents for simulation in simulations}
    digests = {qid: Corpus.of(documents).digest for qid, documents in pools.items()}
    return [
        keys.key(simulator, digests[answers.qid], title, answers.qid, answers.docnos[answers.relevant], seed)
        for simulator, _, title, answers, seed in simulations
    ]


def _review(simulations: list[Simulation], progress: bool) -> list[pd.DataFrame]:
    corpus = Corpus.of(simulations[0].documents)
    return [
        simulator.review(answers.qid, title, corpus, oracle_from(answers), seed, progress=progress)
        for simulator, _, title, answers, seed in simulations
    ]
