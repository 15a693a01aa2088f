"""Measure the rules on public rankings, and write the tables and the figure of docs/results.md.

Needs the learn and plot extras, and CLEF and SYNERGY data from the network or a mirror.
"""

import argparse
import re
import sys
from pathlib import Path

import all_estimation_rules
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

import pyterrier_tar as tar
from pyterrier_tar.cli.rule_syntax import parse_rules

DOCS = Path(__file__).resolve().parents[1] / 'docs'
TARGETS, TARGET, DRAWS = (0.8, 0.9, 0.95), 0.9, 50
PROMISES = ['certificate', 'anytime', 'calibrated', 'estimator', 'heuristic', 'policy', 'offline bound']
TARGET_FREE = ('heuristic', 'policy')

RULES = [
    *('FiniteTarget', 'QBCB', 'TargetRecapture', 'TMAdapted', 'Calibrated', 'all', 'IPHyperbolic(tail=released)'),
    *('SWIFTRecall(check=every)', 'ControlSetRecall', 'BaselineInclusionRate'),
]
RUNS = {
    'Waterloo B': ('tar:clef2017', 'Waterloo/B-rank-normal'),
    'Amsterdam': ('tar:clef2019', 'Amsterdam/abs-hh-ratio-ilps@uva'),
    'AMC': ('tar:clef2017', 'AMC/amc.run'),
    'Sheffield': ('tar:clef2019', 'Sheffield/baseline'),
    'autotar-train': ('tar:clef2017', 'autotar-train'),
}
WITH_TEXT = {
    'CLEF': (
        'tar:clef2017',
        [
            *all_estimation_rules.TOPICS,
            *('CD007394', 'CD008760', 'CD009372', 'CD009786', 'CD010386', 'CD010438', 'CD010633', 'CD010705'),
        ],
    ),
    'SYNERGY': (
        'tar:synergy',
        ['Donners_2021', 'Meijboom_2021', 'Nelson_2002', 'Oud_2018', 'Sep_2021', 'van_der_Valk_2021'],
    ),
}
TOO_FEW_TO_CALIBRATE = ('autotar-train', 'SYNERGY')

HEADLINE = {
    'FiniteTarget': (-8, 0),
    'QBCB': (2, -10),
    'AnytimeRecall': (-8, 2),
    'Calibrated': (-8, 0),
    'CMHHeuristic': (-4, 12),
    'PoissonPoint': (8, 0),
    'IPHyperbolic': (-8, 0),
    'Kneedle': (8, 0),
    'Budget': (8, 0),
    'ConsecutiveIrrelevant': (8, 0),
    'FixedDepth(fraction=0.3)': (8, 0),
    'Oracle': (-8, 0),
}
"""The rules of the short tables and the figure, each with the offset of its label in points."""

STYLES = {
    'certificate': ('#0072B2', 's', 'Certificate: 95% on any ranking'),
    'anytime': ('#009E73', 'D', 'Anytime: 95% unless worse than random'),
    'calibrated': ('#CC79A7', 'P', 'Calibrated: 95% on similar reviews'),
    'estimator': ('#E69F00', '^', 'Estimator: no guarantee'),
    'heuristic': ('#D55E00', 'o', 'Heuristic: no guarantee'),
    'offline bound': ('#555555', '*', 'Least possible effort'),
}

AUTOTAR_RULES = [
    *('QBCB', 'TargetRecapture', 'CMHHeuristic', 'AnytimeCMH'),
    *(f'{name}(tail=released)' for name in ('PoissonPoint', 'IPHyperbolic', 'IPExponential', 'IPAPPrior')),
    *(f'{name}(windows=released)' for name in ('IPHyperbolic', 'IPAPPrior')),
    *(f'{name}(tail=released, process=cox)' for name in ('PoissonPoint', 'IPHyperbolic')),
    *('BetaBinomial', 'SWIFTRecall', 'SWIFTRecall(check=every)', 'ControlSetRecall', 'Oracle'),
    *('Kneedle', 'Budget', 'Rule2399', 'ReviewHalf', 'BatchPrecision', 'ConsecutiveIrrelevant'),
]
"""The rows of pyterrier-tar 0.2.1's table, whose point-process rules follow the authors' released code."""

# Measuring


def usual_rules(name: str) -> dict:
    """The rules that need only labels, or draw their own sample."""
    return parse_rules(rule for rule in RULES if rule != 'Calibrated' or name not in TOO_FEW_TO_CALIBRATE)


def measure(name: str, dataset: str, ranker, rules: dict, topics=None, draws: int = DRAWS) -> pd.DataFrame:
    """A row for each topic, rule, target and draw. A certificate is judged by the recall of its prefix alone."""
    print(f'Measuring {name}', file=sys.stderr)
    settings = {'targets': TARGETS, 'seeds': range(draws), 'query_column': 'title', 'progress': False}
    rows = tar.evaluate(
        dataset, rankers={name: ranker}, rules=rules, topics=topics, round_size=200, **settings
    ).per_topic
    if len(errors := rows.dropna(subset='error')):
        raise RuntimeError(f'{errors.rule.iloc[0]} failed on {name}: {errors.error.iloc[0]}')
    certifies = rows.promise == 'certificate'
    covered = rows.prefix_recall >= rows.target - 1e-9
    return rows.assign(
        recall=rows.recall.mask(certifies, rows.prefix_recall), reliable=rows.reliable.mask(certifies, covered)
    )


def simulated(collection: str, dataset: str, topics: list[str]) -> list[pd.DataFrame]:
    """Every rule on the plain simulator, and each rule that reads more than labels on a ranker that records it."""
    frames = []
    for name, rules in all_estimation_rules.RULES.items():
        ranker = all_estimation_rules.with_assumed_beliefs if name == all_estimation_rules.ASSUMED else name
        chosen = usual_rules(collection) | rules if name == 'cal' else rules
        frames.append(measure(f'{collection}, {name}', dataset, ranker, chosen, topics))
    return frames


def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each ranking, rule and target, with the rules in order of promise."""
    summary = tar.experiment_summary(rows, pooled=True)
    places = {'ranker': list(rows.ranker.unique()), 'promise': PROMISES, 'rule': list(rows.rule.unique())}
    return summary.sort_values(list(places), key=lambda column: column.map(places[column.name].index))


def autotar() -> pd.DataFrame:
    """The released AutoTAR rankings of all three years, as one set of topics."""
    rules = parse_rules(AUTOTAR_RULES)
    rows = pd.concat(measure('autotar', f'tar:clef{year}', 'autotar', rules, draws=20) for year in (2017, 2018, 2019))
    return summarise(rows.assign(qid=rows.dataset + rows.qid, dataset='CLEF').reset_index(drop=True))


# Tables


def markdown(rows: list[dict]) -> str:
    lines = [rows[0], ['---'] * len(rows[0]), *(row.values() for row in rows)]
    return '\n'.join(f'| {" | ".join(line)} |' for line in lines)


def short_table(summary: pd.DataFrame, rankings: list[str]) -> str:
    """Rules by rankings, at the headline target."""
    chosen = summary[(summary.target == TARGET) & summary.ranker.isin(rankings)]
    rows = []
    for rule in HEADLINE:
        own = chosen[chosen.rule == rule]
        cells = dict.fromkeys(rankings, '') | {row.ranker: short_cell(row) for row in own.itertuples()}
        rows.append({'Promise': own.promise.iloc[0], 'Rule': f'`{rule}`'} | cells)
    return markdown(rows)


def records_table(summary: pd.DataFrame) -> str:
    """The rules that no released run can feed, at the headline target."""
    chosen = summary[(summary.target == TARGET) & ~summary.rule.isin(parse_rules(RULES))]
    rows: dict[tuple[str, str], dict] = {}
    for row in chosen.itertuples():
        collection, ranker = row.ranker.split(', ', 1)
        cells = rows.setdefault((ranker, row.rule), {'Promise': row.promise, 'Rule': f'`{row.rule}`', 'Ranker': ranker})
        cells[collection] = short_cell(row)
    return markdown(list(rows.values()))


def full_table(summary: pd.DataFrame) -> str:
    """One ranking at every target. A rule without a target stops in one place, so it has one row."""
    rows = []
    for (promise, rule), own in summary.groupby(['promise', 'rule'], sort=False):
        for part in [own] if promise in TARGET_FREE else [part for _, part in own.groupby('target')]:
            reached = (interval(row.rate, row.rate_low, row.rate_high) for row in part.itertuples())
            first = part.iloc[0]
            rows.append(
                {
                    'Promise': promise,
                    'Rule': f'`{rule}`',
                    'Target': ' / '.join(map(str, part.target)),
                    'Reached, %': ' / '.join(reached),
                    'Reviewed, %': interval(first.mean_review_fraction, first.review_low, first.review_high),
                    'Of which sample, %': f'{100 * first.mean_additional_control_fraction:.1f}',
                    'Fired': f'{first.fired:,} of {first.tasks:,}',
                    'Worst recall, %': f'{100 * first.minimum_recall:.1f}',
                }
            )
    return markdown(rows)


def short_cell(row) -> str:
    """A rule that ever missed is not rounded up to 100%."""
    return f'{min(row.rate, 0.99) if row.failures else row.rate:.0%} for {row.mean_review_fraction:.0%}'


def interval(value: float, low: float, high: float) -> str:
    return f'{100 * value:.1f} ({100 * low:.0f}–{100 * high:.0f})'


def fill(page: Path, tables: dict[str, str]) -> None:
    """Put each table between its pair of comments, and leave the page's prose alone."""
    text = page.read_text(encoding='utf-8')
    for name, table in tables.items():
        before, _, rest = re.split(f'<!-- (?:end of )?{name} -->', text)
        text = f'{before}<!-- {name} -->\n\n{table}\n\n<!-- end of {name} -->{rest}'
    page.write_text(text, encoding='utf-8')


def draw(summary: pd.DataFrame, path: Path) -> None:
    """Reliability against cost for one ranking, at the headline target."""
    chosen = summary[(summary.target == TARGET) & summary.rule.isin(HEADLINE)]
    figure = Figure((8, 4.4), layout='constrained')
    axes = figure.add_subplot(xlim=(0, 1), ylim=(0.5, 1.05))
    for promise, own in chosen.groupby('promise', sort=False):
        colour, marker, label = STYLES[promise]
        axes.vlines(own.mean_review_fraction, own.rate_low, own.rate_high, colour, alpha=0.25)
        axes.plot(own.mean_review_fraction, own.rate, marker, color=colour, markersize=8, label=label)
    for row in chosen.itertuples():
        offset = HEADLINE[row.rule]
        style = {'ha': 'right' if offset[0] < -5 else 'left', 'va': 'center', 'fontsize': 9}
        axes.annotate(row.rule, (row.mean_review_fraction, row.rate), offset, textcoords='offset points', **style)
    axes.set_title(
        f'CLEF 2017, {chosen.ranker.iloc[0]} review order, {chosen.n.iloc[0]} topics; lines are 95% intervals',
        loc='left',
        fontsize=11,
    )
    axes.set_xlabel('Share of the collection reviewed, samples included')
    axes.set_ylabel(f'Topics that reached {TARGET:.0%} recall')
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, 0))
    axes.spines[['top', 'right']].set_visible(False)
    axes.legend(loc='lower right', fontsize=9)
    figure.savefig(path, dpi=150, metadata={'Software': None})


def write(rows: pd.DataFrame, docs: Path) -> None:
    """Both pages' tables, and the figure."""
    summary = summarise(rows)
    pair = ['Waterloo B', 'autotar-train']
    shared = set.intersection(*(set(rows.qid[rows.ranker == name]) for name in pair))
    paired = rows[rows.ranker.isin(pair) & rows.qid.isin(shared)]
    paired = summarise(paired.assign(ranker=paired.ranker + f', {len(shared)} topics'))
    compared = [*paired.ranker.unique(), 'autotar-train']
    rankings = [*(name for name in RUNS if name != 'autotar-train'), *(f'{name}, cal' for name in WITH_TEXT)]
    tables = {
        'headline': short_table(summary, rankings),
        'records': records_table(summary),
        'autotar': short_table(pd.concat([paired, summary]), compared),
    }
    fill(docs / 'results.md', tables)
    sections = [f'## {name}\n\n{full_table(own)}' for name, own in summary.groupby('ranker', sort=False)]
    fill(docs / 'results-in-full.md', {'tables': '\n\n'.join(sections)})
    draw(summary[summary.ranker == 'Waterloo B'], docs / 'figures' / 'reliability-and-cost.png')


def main(arguments=None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--autotar', action='store_true', help='print the table of the 91 AutoTAR topics instead')
    try:
        if parser.parse_args(arguments).autotar:
            print(full_table(autotar()))
            return 0
        frames = [measure(name, dataset, f'run:{run}', usual_rules(name)) for name, (dataset, run) in RUNS.items()]
        frames += [frame for name, source in WITH_TEXT.items() for frame in simulated(name, *source)]
    except OSError as error:
        print(f'Not run: {error}', file=sys.stderr)
        return 2
    write(pd.concat(frames, ignore_index=True), DOCS)
    return 0


if __name__ == '__main__':
    sys.exit(main())
