"""The parts of a report that lie beyond the stops: scope, ranking quality, paired tests and decisions."""

from typing import Any

import pandas as pd

from .comparisons import paired_comparisons
from .markup import Section
from .wording import interval, number, percent, setting_cells, tabulate

QUALITY = (
    'Means over topics. AP is average precision, WSS the work saved over a random order at a recall, and Last relevant '
    'the depth of the last relevant document.'
)
TESTS = (
    'Each difference is the mean over topics, in percentage points, with a 95% bootstrap interval. p is from a '
    "two-sided sign-flip test, with Holm's correction over this table."
)
DECISIONS = 'Agreement is the share of topics whose decision at the stop is the one that all the evidence gives.'


def scope_sections(synthetic: list[str], skipped: pd.DataFrame) -> list[Section]:
    """Which datasets are made up, and which topics were left out."""
    notes = [
        Section(note=f'{name} is synthetic data: these results say nothing of real reviews.') for name in synthetic
    ]
    causes: dict[tuple[Any, ...], list[Any]] = {}
    for (ranker, reason), own in skipped.groupby(['ranker', 'reason'], sort=False):
        causes.setdefault((reason, *own['qid']), []).append(ranker)
    for (reason, *qids), rankers in causes.items():
        cause = ': '.join(filter(None, (', '.join(rankers), reason)))
        notes.append(Section(note=f'Topics left out ({cause}): {len(qids)}. They are {", ".join(qids)}.'))
    return notes


def ranking_sections(summary: pd.DataFrame) -> list[Section]:
    """Each ranker's mean quality."""
    rows = summary.to_dict('records')
    cells = setting_cells(rows) | {
        'Topics': lambda row: row['topics'],
        'AP': lambda row: number(row['ap'], '.3f'),
        'WSS@95': lambda row: percent(row['wss_95']),
        'WSS@100': lambda row: percent(row['wss_100']),
        'Recall at 10%': lambda row: percent(row['recall@10%']),
        'Last relevant': lambda row: percent(row['norm_last_rel']),
    }
    return tabulate('Ranking quality', QUALITY, rows, cells)


def comparison_sections(results: pd.DataFrame, baseline: str) -> list[Section]:
    """Each rule against ``baseline``, on cost and on reaching the target."""
    sections = []
    for measure, title in (('review_fraction', 'Reviewed'), ('reliable', 'Reached')):
        rows = paired_comparisons(results, measure, baseline=baseline).to_dict('records')
        cells = setting_cells(rows) | {
            'Difference': lambda row: interval(row['difference'], row['low'], row['high']).replace('%', ''),
            'Topics higher': lambda row: row['higher'],
            'Topics lower': lambda row: row['lower'],
            'p': lambda row: number(row['p_adjusted'], '.2g'),
        }
        sections += tabulate(f'{title}, against {baseline}', TESTS, rows, cells)
    return sections


def decision_sections(summary: pd.DataFrame) -> list[Section]:
    """How each rule's decisions compare with those of a full review."""
    rows = summary.to_dict('records')
    cells = setting_cells(rows) | {
        'Agreement': lambda row: interval(row['agreement'], row['agreement_low'], row['agreement_high']),
        'Type I error': lambda row: percent(row['type_i_error']),
        'Type II error': lambda row: percent(row['type_ii_error']),
        'Stopped appropriately': lambda row: percent(row['stopped_appropriately']),
        'Documents': lambda row: number(row['mean_cost'], ',.0f'),
    }
    return tabulate('Decisions', DECISIONS, rows, cells)
