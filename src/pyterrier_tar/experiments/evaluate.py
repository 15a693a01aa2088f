"""One call from a dataset, rankers and rules to results."""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..datasets.provider import resolve
from ..replay.parameters import COUNT, NATURAL, OrNone
from ..replay.topic import ranked_rows
from .data import ReplayDataset
from .finished import finished_reviews
from .pools import chosen_topics, open_pools
from .prepare import Preparation
from .rankers import named_rankers, resolve_ranker
from .result import EvaluationResult
from .runner import TARGETS, Experiment
from .store import open_store
from .workers import Workers


def evaluate(
    dataset: Any,
    ranker: Any = None,
    rules: Any = (),
    *,
    rankers: Any = None,
    topics: Any = None,
    targets: float | Iterable[float] = TARGETS,
    seeds: int | Iterable[int] = (0,),
    query_column: str | None = None,
    qrels_variant: str | None = None,
    ranking_seed: int = 0,
    round_size: int | None = None,
    ranker_name: str | None = None,
    ranker_config: Mapping[str, Any] | None = None,
    ranker_configs: Mapping[str, Mapping[str, Any]] | None = None,
    artifacts: Mapping[str, pd.DataFrame] | None = None,
    decisions: pd.DataFrame | None = None,
    output: str | os.PathLike[str] | None = None,
    resume: bool = True,
    n_jobs: int | None = None,
    progress: bool = True,
) -> EvaluationResult:
    """Rank each topic of ``dataset``, attach its labels, and replay the rankings through ``rules``.

    ``dataset`` is an id, a dataset object or a qrels frame; or, with no ranker, one or more finished reviews. A ranker
    is ``'bm25'``, ``'random'``, a simulator such as ``'cal'``, ``'run:<name>'``, a run frame, a transformer, or a
    function of a ``RankerContext``. Several ``rankers`` are compared on the topics that all of them cover.
    ``round_size`` cuts a ranking that records no rounds into one seed document and rounds of that size.
    ``ranker_config`` and ``ranker_configs`` are only recorded. The rest is as for ``run_experiment``.
    """
    experiment, workers = Experiment(rules, targets, seeds), Workers(n_jobs, progress)
    round_size = OrNone(COUNT).check('round_size', round_size)
    datasets, skipped = finished_reviews(dataset, topics, ranker_name), []
    if datasets and not (ranker is rankers is qrels_variant is None):
        raise ValueError('A finished review has its own order and labels; leave out the ranker and qrels_variant.')
    with open_store(output, resume) as store:
        if not datasets:
            named = named_rankers(ranker, rankers, ranker_name)
            configs, seed = _configs(named, ranker_config, ranker_configs), NATURAL.check('ranking_seed', ranking_seed)
            runs = [one for one in named.values() if isinstance(one, pd.DataFrame)]
            pools = open_pools(resolve(dataset), qrels_variant, runs)
            resolved = [resolve_ranker(name, one, pools, seed) for name, one in named.items()]
            text = pools.has_corpus and any({'text', 'features'} & set(plan.inputs or ()) for plan in experiment.plans)
            preparation = Preparation(pools, resolved, query_column, seed, text)
            datasets = preparation.datasets(chosen_topics(pools.qids(), topics), configs, workers, store)
            skipped = preparation.skipped
        datasets = [_with_extras(data, round_size, artifacts, decisions) for data in datasets]
        per_topic = experiment.run(datasets, workers, store)
        result = EvaluationResult(datasets, per_topic, experiment.describe() | {'skipped': skipped})
        result.write(store)
    return result


def _configs(rankers: dict[str, Any], one: Any, many: Any) -> dict[str, Any]:
    if one is not None and (many is not None or len(rankers) > 1):
        raise ValueError('ranker_config is for a single ranker; with several, use ranker_configs={name: settings}.')
    configs = dict(many or {}) if one is None else dict.fromkeys(rankers, one)
    if unknown := configs.keys() - rankers.keys():
        raise ValueError(f'ranker_configs names {sorted(unknown)}, but the rankers are {list(rankers)}.')
    return configs


def _with_extras(data: ReplayDataset, round_size: int | None, artifacts: Any, decisions: Any) -> ReplayDataset:
    trajectory = data.trajectory
    if round_size and 'round' not in trajectory:
        rounds = np.empty(len(trajectory), dtype=np.int64)
        for _, rows in ranked_rows(trajectory):
            rounds[rows] = (np.arange(len(rounds[rows])) + round_size - 1) // round_size
        trajectory = trajectory.assign(round=rounds)
    artifacts, decisions = data.artifacts | dict(artifacts or {}), data.decisions if decisions is None else decisions
    return dataclasses.replace(data, trajectory=trajectory, artifacts=artifacts, decisions=decisions)
