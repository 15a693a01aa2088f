"""The compact table of an experiment, for a paper."""

from typing import Any

import numpy as np
import pandas as pd

from ..metrics.summaries import SETTING, experiment_summary
from .markup import escape_latex
from .notes import conditions
from .selection import select_rows
from .significance import SIGNIFICANCE_LEVEL, TEST_NAMES, paired_comparisons, too_few_topics

COLUMN_CHARACTERS = 58
"""About how many characters of the table's type fit in one column of a two-column page."""
MEASURES = {'Reached': ('rate', 'reliable', 'max'), 'Cost': ('mean_review_fraction', 'review_fraction', 'min')}
"""Each heading's column in the summary, its column in the per-topic table, and which end is best."""


def paper_table(results: Any, baseline: str | None = None, *, test: str = 'permutation', **select: Any) -> str:
    """A compact LaTeX table of each rule's reliability and cost, with best values and significance marks.

    Parameters
    ----------
    results : EvaluationResult or DataFrame
        What ``evaluate`` returns, or its ``per_topic`` table.
    baseline : str, optional
        The rule against which the others are tested. The default is the first that is not an offline bound.
    test : {'permutation', 't', 'wilcoxon', 'sign'}
        The paired test, as in ``paired_comparisons``.
    **select
        Which rows to use: ``dataset``, ``ranker``, ``rule``, ``qid``, ``target``, ``seed`` or ``ranking_seed``,
        each one value or a list.

    Returns
    -------
    str
        A ``table`` with its caption, or a ``table*`` if it is wider than one column. It needs only ``booktabs``,
        and its label is ``tab:stopping-rules``.

    Examples
    --------
    >>> data = tar.ReplayDataset('synthetic', 'recorded', tar.testing.example_reviews())
    >>> results = tar.run_experiment(data, [tar.Kneedle, tar.CMHHeuristic], targets=0.9, progress=False)
    >>> print(tar.paper_table(results))
    % Replay experiment results...
    """
    tasks = select_rows(results, select)
    summary = experiment_summary(tasks, bootstrap_samples=2, pooled=True)
    rivals = summary[(summary['promise'] != 'offline bound') | (summary['rule'] == baseline)]
    baseline = next(iter(rivals['rule']), None) if baseline is None else baseline
    for heading, (column, measure, best) in MEASURES.items():
        tests = paired_comparisons(tasks.merge(rivals[SETTING]), measure, baseline=baseline, test=test)
        summary[heading] = _cells(summary, column, best, tests)
    targets = sorted(set(summary['target']))
    columns = 1 + len(MEASURES) * len(targets)
    width = summary['rule'].str.len().max() + 16 * len(targets)
    environment = 'table' if width <= COLUMN_CHARACTERS else 'table*'
    spans = (rf'\multicolumn{{2}}{{c}}{{Target {100 * target:g}\%}}' for target in targets)
    lines = [
        r'% Replay experiment results: a table that needs \usepackage{booktabs}',
        rf'\begin{{{environment}}}',
        rf'\caption{{{escape_latex(_caption(tasks, summary, tests, test))}}}',
        r'\label{tab:stopping-rules}',
        r'\smallskip\centering\footnotesize\setlength{\tabcolsep}{4pt}',
        rf'\begin{{tabular}}{{@{{}}l{"r" * (columns - 1)}@{{\hspace{{5pt}}}}}}',
        r'\toprule',
        _row('', *spans),
        ''.join(rf'\cmidrule(l){{{first}-{first + 1}}}' for first in range(2, columns, 2)),
        _row('Rule', *list(MEASURES) * len(targets)),
    ]
    blocks = summary.groupby(['dataset', 'ranker'], sort=False)
    for _, block in blocks:
        lines.append(r'\midrule')
        if len(blocks) > 1:
            lines.append(_row(rf'\multicolumn{{{columns}}}{{@{{}}l}}{{\emph{{{escape_latex(_ranking(block))}}}}}'))
        for rule, rows in block.groupby('rule', sort=False):
            cells = rows.set_index('target')[list(MEASURES)].reindex(targets, fill_value='')
            lines.append(_row(escape_latex(str(rule)), *cells.to_numpy().ravel()))
    return '\n'.join([*lines, r'\bottomrule', r'\end{tabular}', rf'\end{{{environment}}}', ''])


def _cells(summary: pd.DataFrame, column: str, best: str, tests: pd.DataFrame) -> pd.Series:
    """One measure as LaTeX. Values that print alike are equally the best, and an offline bound never is."""
    values = (100 * summary[column]).round(1)
    competing = values.mask(summary['promise'] == 'offline bound')
    is_best = competing == competing.groupby([summary['dataset'], summary['ranker'], summary['target']]).transform(best)
    cells = values.map('{:.1f}'.format)
    cells = cells.mask(is_best, r'\textbf{' + cells + '}')
    significant = tests[tests['p_adjusted'] < SIGNIFICANCE_LEVEL].set_index(SETTING)['difference']
    differences = significant.reindex(pd.MultiIndex.from_frame(summary[SETTING])).to_numpy(float)
    cells += np.select([differences > 0, differences < 0], [r'\rlap{$^\uparrow$}', r'\rlap{$^\downarrow$}'], '')
    return cells.mask(values.isna(), '--').mask(summary['errors'] > 0, 'failed')


def _caption(tasks: pd.DataFrame, summary: pd.DataFrame, tests: pd.DataFrame, test: str) -> str:
    one_ranking = len(summary.groupby(['dataset', 'ranker'])) == 1
    sentences = [
        f'Stopping rules{f" for {_ranking(summary)}" if one_ranking else ""}.',
        'Reached is the percentage of topics at the target recall, and Cost the mean percentage screened, controls '
        'included. Bold is the best of each, offline bounds apart.',
    ]
    if len(tests):
        baseline = tests['baseline'].iloc[0]
        sentences.append(
            f'Arrows mark a difference from {baseline} at the {SIGNIFICANCE_LEVEL:.0%} level, by a two-sided '
            f"{TEST_NAMES[test]} with Holm's correction for each ranker, target and measure."
        )
        sentences += too_few_topics(tests, test)
    return ' '.join(sentences + conditions(tasks))


def _ranking(rows: pd.DataFrame) -> str:
    topics = rows['n'].max()
    return f'{rows["ranker"].iloc[0]} on {rows["dataset"].iloc[0]} ({topics} topic{"s" * int(topics != 1)})'


def _row(*cells: str) -> str:
    return ' & '.join(cells) + r' \\'
