"""Replaying prepared rankings through rules, in one process or many."""

import math
import os
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..metrics.rows import flags
from ..pools.columns import group_rows
from ..replay.parameters import NATURAL, check_targets
from .archive import write_archive
from .data import Case, ReplayDataset, listed_datasets
from .fingerprint import environment, fingerprint
from .plans import plan_rules
from .specs import named_rules
from .store import Row, Store, open_store
from .tasks import Job, Unit
from .workers import Workers

TARGETS = (0.8, 0.9, 0.95)
TEXT = ('dataset', 'ranker', 'rule', 'promise', 'qid', 'error', 'repetitions')
FIRST = (
    *('dataset', 'ranker', 'rule', 'promise', 'qid', 'target', 'seed'),
    *('stop', 'fired', 'n_ranked', 'control_cost', 'control_overlap', 'error'),
)


def run_experiment(
    datasets: ReplayDataset | Iterable[ReplayDataset],
    rules: Any,
    *,
    targets: float | Iterable[float] = TARGETS,
    seeds: int | Iterable[int] = (0,),
    output: str | os.PathLike[str] | None = None,
    resume: bool = True,
    n_jobs: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """One row for each dataset, topic, rule, target and seed: the stop and its metrics.

    ``rules`` holds classes, configured rules or ``RuleSpec``s, as a list or a mapping from name to rule. With
    ``output``, finished tasks are kept in that folder, and a later call computes only what is new or changed.
    """
    experiment, workers = Experiment(rules, targets, seeds), Workers(n_jobs, progress)
    datasets = listed_datasets(datasets)
    with open_store(output, resume) as store:
        results = experiment.run(datasets, workers, store)
        if store:
            write_archive(store, datasets, results, experiment.describe())
    return results


class Experiment:
    """Checked rules, targets and seeds."""

    def __init__(self, rules: Any, targets: Any, seeds: Any):
        self.targets = check_targets(targets)
        given = seeds if isinstance(seeds, Iterable) else [seeds]
        self.seeds: list[int] = list(dict.fromkeys(NATURAL.check('seed', seed) for seed in given))
        if not self.seeds:
            raise ValueError('seeds is empty; give at least one, such as [0].')
        self.plans = plan_rules(named_rules(rules), self.targets[0])

    def describe(self) -> dict[str, Any]:
        """The settings, for the manifest."""
        rules = {plan.name: plan.describe() for plan in self.plans}
        return {'rules': rules, 'targets': self.targets, 'seeds': self.seeds, 'environment': environment()}

    def run(self, datasets: list[ReplayDataset], workers: Workers, store: Store | None) -> pd.DataFrame:
        """Do the tasks that ``store`` lacks, and return the rows of all."""
        self._require_inputs(datasets)
        keys = {plan.name: fingerprint(plan.identity, environment()) if store else '' for plan in self.plans}
        grid = [list(self._units(data, keys)) for data in datasets]
        units = [unit for own in grid for unit in own]
        if store:
            finished = store.finished()
            for unit in units:
                unit.add(finished.get(unit.key, []))
        while pending := [(unit, job) for unit in units for job in unit.jobs(self.targets, self.seeds)]:
            for number, rows in workers.map(Job.perform, [job for _, job in pending], 'Replaying'):
                unit = pending[number][0]
                unit.add(rows)
                if store:
                    store.record(unit.key, [row for row in rows if 'error' not in row])
        rows = [row for data, own in zip(datasets, grid, strict=True) for row in self._rows(data, own)]
        _report_errors(rows)
        return _table(rows)

    def _require_inputs(self, datasets: list[ReplayDataset]) -> None:
        for plan in self.plans:
            for name, declared in (plan.inputs or {}).items():
                if not declared.optional and not any(name in data.trajectory for data in datasets):
                    raise ValueError(f'{plan.name} needs a {name!r} column, which no ranking has. {declared.advice}')

    def _units(self, data: ReplayDataset, keys: dict[str, str]) -> Iterator[Unit]:
        """A rule is given, and keyed by, only the columns that it declares."""
        views: dict[Any, tuple[list[Case], dict[str, str]]] = {}
        whole = data.cases()
        for plan in self.plans:
            names = frozenset(whole[0].columns if plan.inputs is None else plan.inputs)
            if names not in views:
                cases = [case.narrowed(names) for case in whole]
                context = fingerprint(data.artifacts) if keys[plan.name] else ''
                views[names] = cases, {case.qid: context and context + case.digest() for case in cases}
            cases, digests = views[names]
            for topics, training in plan.folds(cases):
                parts = [' '.join(digests[topic.qid] for topic in group) for group in (topics, training)]
                yield Unit(plan, topics, training, keys[plan.name] and fingerprint(keys[plan.name], *parts))

    def _rows(self, data: ReplayDataset, units: list[Unit]) -> Iterator[Row]:
        by_topic: dict[str, list[Unit]] = {qid: [] for qid in group_rows(data.trajectory['qid'])}
        for unit in units:
            for topic in unit.topics:
                by_topic[topic.qid].append(unit)
        for qid, own in by_topic.items():
            for unit in own:
                head: Row = {'dataset': data.name, 'ranker': data.ranker, 'rule': unit.plan.name}
                head |= {'promise': unit.plan.promise, 'repetitions': unit.plan.repetitions}
                yield from (head | unit.rows[cell] for cell in unit.cells(qid, self.targets, self.seeds))


def _report_errors(rows: list[Row]) -> None:
    failed = [row for row in rows if 'error' in row]
    if failed:
        first = 'The first is {rule} on topic {qid!r} of {ranker}: {error}'.format(**failed[0])
        if len(failed) == len(rows):
            raise ValueError(f'Every task failed. {first}')
        warnings.warn(f'{len(failed)} of {len(rows)} tasks failed; see the error column. {first}', stacklevel=4)


def _table(rows: list[Row]) -> pd.DataFrame:
    whole = next(row for row in rows if 'error' not in row)
    promises = {row['rule']: row['promise'] for row in rows if row['promise']}
    for row in rows:
        row['promise'] = row['promise'] or promises.get(row['rule'], 'unknown')
    names = dict.fromkeys((*FIRST, *(name for name in whole if name not in TEXT), 'repetitions'))
    return pd.DataFrame({name: _column(name, rows, whole) for name in names})


def _column(name: str, rows: list[Row], whole: Row) -> Any:
    if name in TEXT:
        return np.array([row.get(name) for row in rows], dtype=object)
    values = np.array([row.get(name, math.nan) for row in rows])
    return flags(values) if name == 'reliable' or (isinstance(whole[name], bool) and values.dtype != bool) else values
