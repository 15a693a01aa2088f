"""What the report of an experiment says."""

from typing import Any

import numpy as np
import pandas as pd

from ..replay.parameters import NATURAL, OneOf
from .markup import FORMATS, Section
from .summary import READ, summary_rows, undominated
from .task_rows import Tasks
from .wording import Cells, Row, interval, percent, setting_cells, tabulate

READING = (
    'Reached is the share of topics at or above the target recall, with a 95% Wilson interval. Reviewed is the mean '
    'share of the collection screened, controls included, with a 95% bootstrap interval. A rule that is repeated over '
    'seeds is averaged within each topic first. Front marks the rules that no other beats on both. The intervals '
    'describe these topics; they do not allow for picking the best rule, and promise nothing about another review.'
)
CERTIFICATES = (
    "A certificate holds for each topic, over draws of its sample. Coverage is the share of a topic's draws whose "
    'reviewed prefix reached the target; Certified is the share of all draws on which the rule fired.'
)
FAILURES = 'A failed task counts as a missed target, and the means that would include it are left blank.'


def experiment_report(
    results: pd.DataFrame, *, bootstrap_samples: int = 2000, seed: int = 0, worst: int = 10, format: str = 'markdown'
) -> str:
    """The summary and the ``worst`` shortfalls, as ``'markdown'``, ``'latex'``, ``'html'`` or ``'text'``."""
    report = Report(results, bootstrap_samples, seed)
    return render([*report.stopping(), *report.problems(worst)], format)


def render(sections: list[Section], format: str) -> str:
    """Sections in one of the formats."""
    return FORMATS[OneOf(tuple(FORMATS)).check('format', format)](sections)


class Report:
    """The sections that a per-task frame supports."""

    def __init__(self, results: pd.DataFrame, bootstrap_samples: int = 2000, seed: int = 0):
        self._tasks = Tasks(results, READ, 'experiment_report')
        self._rows = summary_rows(self._tasks, bootstrap_samples, seed, pooled=True)

    def stopping(self) -> list[Section]:
        """A table for each dataset and ranker, and the check of any certificates."""
        front = set(map(id, undominated(self._rows)))
        cells: Cells = {
            'Target': lambda row: f'{row["target"]:g}',
            'Rule': lambda row: row['rule'],
            'Promise': lambda row: row['promise'],
            'Reached': lambda row: interval(row['rate'], row['rate_low'], row['rate_high']),
            'Reviewed': lambda row: interval(row['mean_review_fraction'], row['review_low'], row['review_high']),
            'Mean recall': lambda row: percent(row['mean_recall']),
            'Lowest recall': lambda row: percent(row['minimum_recall']),
            'Fired': lambda row: f'{row["fired"]} of {row["tasks"]}',
            'Ran out': lambda row: row['exhausted_histories'] or '',
            'Failed': lambda row: row['errors'] or '',
            'Front': lambda row: 'yes' if id(row) in front else '',
        }
        sections = []
        for (dataset, ranker), tasks in self._tasks.groups(['dataset', 'ranker']).items():
            rows = [row for row in self._rows if (row['dataset'], row['ranker']) == (dataset, ranker)]
            rows.sort(key=lambda row: row['target'])
            sections += tabulate(f'{ranker} on {dataset}', self._topics(tasks), rows, cells)
        return [*sections, Section(note=READING), *self._certificates()]

    def problems(self, worst: int) -> list[Section]:
        """The largest shortfalls, and the tasks that failed."""
        shortfall = self._tasks.numbers('recall_shortfall')
        order = np.argsort(-shortfall, kind='stable')[: NATURAL.check('worst', worst)]
        cells: Cells = {
            **setting_cells(self._rows),
            'Topic': lambda row: row['qid'],
            'Seed': lambda row: row['seed'],
            'Recall': lambda row: percent(row['recall']),
            'Reviewed': lambda row: percent(row['review_fraction']),
        }
        names = ('dataset', 'ranker', 'rule', 'target', 'qid', 'seed', 'recall', 'review_fraction')
        rows = [{name: self._tasks.values(name)[row] for name in names} for row in order[shortfall[order] > 0]]
        return tabulate('Largest recall shortfalls', '', rows, cells) + self.failures()

    def failures(self) -> list[Section]:
        """Each failing rule, with how often it failed and its first error."""
        tasks, names = self._tasks, ('dataset', 'ranker', 'rule')
        rows = [
            dict(zip(names, key, strict=True))
            | {'count': len(own), 'qid': tasks.values('qid')[own[0]], 'error': tasks.values('error')[own[0]]}
            for key, own in tasks.groups(names, tasks.failed.nonzero()[0]).items()
        ]
        cells = setting_cells(rows) | {
            'Tasks': lambda row: row['count'],
            'First topic': lambda row: row['qid'],
            'Error': lambda row: row['error'],
        }
        return tabulate('Failed tasks', FAILURES, rows, cells)

    def _certificates(self) -> list[Section]:
        pooled = [row for row in self._rows if row['promise'] == 'certificate' and row['tasks'] > row['n']]
        rates: dict[Any, list[float]] = {}
        for row in summary_rows(self._tasks, 1, 0, pooled=False) if pooled else ():
            if row['n']:
                rates.setdefault(_key(row), []).append(row['rate'])
        cells: Cells = {
            **setting_cells(self._rows),
            'Draws a topic': lambda row: row['tasks'] // row['n'],
            'Mean coverage': lambda row: percent(float(np.mean(rates[_key(row)]))),
            'Lowest coverage': lambda row: percent(min(rates[_key(row)])),
            'Certified': lambda row: percent(row['certification_rate']),
        }
        return tabulate('Certificates', CERTIFICATES, pooled, cells)

    def _topics(self, rows: Any) -> str:
        every, scored = (len(set(self._tasks.values('qid')[own])) for own in (rows, self._tasks.scored(rows)))
        barren = f' Topics with nothing relevant, left out of every figure: {every - scored}.' * (every > scored)
        return f'Topics scored: {scored}.{barren}'


def _key(row: Row) -> tuple[Any, ...]:
    return row['dataset'], row['ranker'], row['rule'], row['target']
