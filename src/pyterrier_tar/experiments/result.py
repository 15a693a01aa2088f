"""Every result of an experiment, in one object."""

import os
import warnings
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from ..metrics import decision
from ..metrics.ranking import topic_ranking_metrics
from ..pools.columns import require_columns
from ..replay.parameters import OneOf
from ..reports.comparisons import paired_comparisons
from ..reports.illustrations import illustrations
from ..reports.markup import Section, to_csv, to_html, to_text
from ..reports.report import Report, render
from ..reports.sections import comparison_sections, decision_sections, ranking_sections, scope_sections
from ..reports.summary import experiment_summary, pareto_front
from ..reports.task_rows import ADVICE, SETTING
from .archive import read_archive, write_archive
from .data import ReplayDataset, listed_datasets
from .store import EXPORTS, Store, open_store, write_text

RANKING = ['dataset', 'ranker', 'qid']
SUFFIXES = {'.md': 'markdown', '.tex': 'latex', '.html': 'html', '.txt': 'text', '.csv': 'csv'}


class EvaluationResult:
    """``per_topic`` has a row for each ranker, rule, topic, target and seed; every other table derives from it.

    ``datasets`` holds each ranker's ``ReplayDataset``, and ``settings`` records how the experiment was run.
    """

    def __init__(self, datasets: Any, per_topic: pd.DataFrame, settings: dict[str, Any] | None = None):
        given = listed_datasets(datasets)
        require_columns(per_topic, dict.fromkeys((*SETTING, 'qid'), ADVICE), 'EvaluationResult')
        replayed = set(zip(per_topic['dataset'].tolist(), per_topic['ranker'].tolist(), strict=True))
        if replayed != {(data.name, data.ranker) for data in given}:
            raise ValueError(f'The results are of {sorted(replayed)}; pass the same datasets that they came from.')
        several = len({data.name for data in given}) > 1
        self.datasets = {f'{data.name} / {data.ranker}' if several else data.ranker: data for data in given}
        self.per_topic, self.settings = per_topic, settings or {}

    @classmethod
    def from_experiment(cls, datasets: Any, results: pd.DataFrame) -> 'EvaluationResult':
        """Wrap what ``run_experiment`` was given and returned."""
        return cls(datasets, results)

    # Rankings

    @property
    def data(self) -> ReplayDataset:
        """The only ranker's dataset."""
        if len(self.datasets) > 1:
            raise ValueError(f'There are several rankers; choose among result.datasets: {list(self.datasets)}.')
        return next(iter(self.datasets.values()))

    @cached_property
    def trajectory(self) -> pd.DataFrame:
        """The completed, labelled rankings; with several, ``dataset`` and ``ranker`` columns tell them apart."""
        return self.data.trajectory if len(self.datasets) == 1 else self._stacked(lambda data: data.trajectory)

    @cached_property
    def rankings(self) -> pd.DataFrame:
        """The quality of each ranker's ranking of each topic."""
        return self._stacked(
            lambda data: pd.DataFrame([{'qid': case.qid, **topic_ranking_metrics(case)} for case in data.cases()])
        )

    @cached_property
    def ranking_summary(self) -> pd.DataFrame:
        """Each ranker's mean ranking quality, over the topics that have something relevant."""
        rankers = self.rankings.drop(columns=['qid', 'n_relevant', 'collection_size']).groupby(RANKING[:2], sort=False)
        return rankers['ap'].count().to_frame('topics').join(rankers.mean()).reset_index()

    @property
    def skipped(self) -> pd.DataFrame:
        """The topics that were left out for every ranker, each with the ranker that lacked it and the reason."""
        return pd.DataFrame(self.settings.get('skipped', []), columns=['qid', 'ranker', 'reason'])

    def describe(self) -> pd.DataFrame:
        """Each topic's pool size, relevant documents and prevalence."""
        return self._stacked(ReplayDataset.describe).drop(columns='ranker').drop_duplicates(ignore_index=True)

    # Stops

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each stop beside the quality of the ranking that it stopped."""
        quality = self.rankings.columns.difference(self.per_topic.columns, sort=False)
        return self.per_topic.merge(self.rankings[[*RANKING, *quality]], on=RANKING, how='left')

    @cached_property
    def summary(self) -> pd.DataFrame:
        """``experiment_summary``: a certificate has a row for each topic."""
        return experiment_summary(self.per_topic)

    @cached_property
    def overview(self) -> pd.DataFrame:
        """The summary with one row for each ranker, rule and target, as in the report."""
        return experiment_summary(self.per_topic, pooled=True)

    @cached_property
    def pareto_front(self) -> pd.DataFrame:
        """The rules that no other beats on both cost and reliability."""
        return pareto_front(self.per_topic)

    def compare(self, measure: str = 'review_fraction', **options: Any) -> pd.DataFrame:
        """``paired_comparisons`` of the rules, or with ``between='ranker'``, of the rankers."""
        return paired_comparisons(self.per_topic, measure, **options)

    # Decisions

    def decision_metrics(self, threshold: float | None = None) -> pd.DataFrame:
        """``per_topic`` with the decision that each stop leaves. A rule with a failed task is left out whole."""
        failed = self.per_topic['error'].notna().groupby([self.per_topic[name] for name in SETTING]).transform('any')
        if failed.any():
            rules = ', '.join(self.per_topic['rule'][failed].unique())
            warnings.warn(
                f'Decisions are not scored at a target where a rule had a failed task: {rules}.', stacklevel=2
            )
        stops, parts = self.per_topic[~failed], []
        for data in self.datasets.values():
            if data.decisions is None:
                raise ValueError(f'{data.ranker} has no decisions. Pass decisions to evaluate or to ReplayDataset.')
            own = (stops['dataset'] == data.name) & (stops['ranker'] == data.ranker)
            parts.append(decision.decision_metrics(stops[own], data.decisions, threshold))
        return pd.concat(parts, ignore_index=True)

    def decision_summary(
        self,
        threshold: float | None = None,
        costs: float | Iterable[float] | None = None,
        q_star: float | None = None,
        payoff: Any = None,
    ) -> pd.DataFrame:
        """Each rule's agreement and errors; with ``q_star`` or ``payoff``, also its utility and regret."""
        return decision.decision_summary(self.decision_metrics(threshold), costs, q_star, payoff)

    def icer(self, baseline: str, threshold: float | None = None) -> pd.DataFrame:
        """The documents that each rule screens beyond ``baseline`` per point of agreement gained."""
        return decision.icer(self.decision_metrics(threshold), baseline)

    # Output

    def report(
        self, format: str = 'markdown', *, baseline: str | None = None, threshold: float | None = None, worst: int = 10
    ) -> str:
        """The whole report as ``'markdown'``, ``'latex'``, ``'text'`` or ``'html'``, which also has figures.

        ``baseline`` adds paired tests against that rule. ``threshold`` is for decisions that carry none.
        """
        stops = Report(self.per_topic)
        sections = [*self._scope(), *stops.stopping(), *ranking_sections(self.ranking_summary)]
        if baseline is not None:
            sections += comparison_sections(self.per_topic, baseline)
        decisions = [data.decisions for data in self.datasets.values()]
        if all(frame is not None and (threshold is not None or 'threshold' in frame) for frame in decisions):
            sections += decision_sections(self.decision_summary(threshold))
        elif any(frame is not None for frame in decisions):
            sections.append(Section('Decisions', 'To score the decisions, call report(threshold=...).'))
        sections += stops.problems(worst)
        return render(sections + (illustrations(self.per_topic) if format == 'html' else []), format)

    def export(self, path: str | os.PathLike[str], **options: Any) -> Path:
        """Write the report to a ``.md``, ``.tex``, ``.html`` or ``.txt`` file, or the summary to a ``.csv`` file."""
        file = Path(path).expanduser()
        format = export_format(file)
        write_text(file, to_csv(self.summary) if format == 'csv' else self.report(format, **options))
        return file

    def save(self, directory: str | os.PathLike[str]) -> Path:
        """Write a folder that ``load_results`` reads, with the tables as CSV and the report in each format."""
        with open_store(directory) as store:
            self.write(store)
        return Path(directory)

    def write(self, store: Store | None) -> None:
        """``save`` into a folder that is already held, if there is one."""
        if store:
            write_archive(store, list(self.datasets.values()), self.per_topic, self.settings)
            for name in EXPORTS:
                self.export(store.folder / name)

    def __repr__(self) -> str:
        return to_text(self._glance()).rstrip()

    def _repr_html_(self) -> str:
        return to_html(self._glance(), page=False)

    def _glance(self) -> list[Section]:
        stops = Report(self.per_topic)
        return [*self._scope(), *stops.stopping(), *stops.failures()]

    def _scope(self) -> list[Section]:
        synthetic = dict.fromkeys(data.name for data in self.datasets.values() if data.metadata.get('synthetic'))
        return scope_sections(list(synthetic), self.skipped)

    def _stacked(self, frame_of: Any) -> pd.DataFrame:
        parts = [frame_of(data).assign(dataset=data.name, ranker=data.ranker) for data in self.datasets.values()]
        frame = pd.concat(parts, ignore_index=True)
        return frame[list(dict.fromkeys([*RANKING[:2], *frame]))]


def export_format(file: Path) -> str:
    """The format that a file's suffix stands for."""
    return SUFFIXES[OneOf(tuple(SUFFIXES)).check(f'The suffix of {file.name}', file.suffix.lower())]


def load_results(directory: str | os.PathLike[str]) -> EvaluationResult:
    """The result in a folder that ``output=`` or ``save`` wrote."""
    return EvaluationResult(*read_archive(directory))
