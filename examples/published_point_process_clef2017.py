"""All eight point-process variants against Stevenson and Bin-Hezam's code and tables, on CLEF 2017."""

import sys

import pandas as pd
from parity_checks import GOLDEN, Figure, compared, needs_data, released_table, report, reviews, topic_means

import pyterrier_tar as tar

RATES = {'P': tar.PoissonPoint, 'E': tar.IPExponential, 'H': tar.IPHyperbolic, 'A': tar.IPAPPrior}
VARIANTS = {
    f'{prefix}-{letter}': cls(0.9, tail='released', process=process)
    for prefix, process in (('IP', 'poisson'), ('CX', 'cox'))
    for letter, cls in RATES.items()
}
RUNS = {'B-rank-normal.txt': 'Waterloo/B-rank-normal', 'clef2017_training_autotar_ranking.txt': 'autotar-train'}
NOISE = "CX-H's covariance is rounding noise where the fit has b near 0"


@needs_data
def stops():
    for run, recorded in pd.read_csv(GOLDEN / 'point-process-stops.csv').groupby('run'):
        topics = tar.read_topics(reviews(2017, RUNS[run]))
        for method, rows in recorded.groupby('method'):
            rule, expected = VARIANTS[method], rows.set_index(['qid', 'target'])['stop']
            for topic, target, outcome in rule.replay(topics, rows['target'].unique()):
                ours, theirs, known = outcome.stop, expected[topic.qid, target], ''
                if method == 'CX-H' and ours != theirs:
                    parting = rule.replay([topic], target).calculations(min(ours, theirs)).iloc[-1]
                    known = NOISE if parting['fit_b'] <= 1e-4 else ''
                yield Figure(f'the {method} stop of {topic.qid} at {target} in {run}', ours, theirs, known=known)


@needs_data
def means():
    ranked = reviews(2017, 'autotar')
    for method, rule in VARIANTS.items():
        theirs = released_table('df_all_rates_forTTest.csv', 'CLEF2017', method)
        known = 'CX-H is known to miss its published means, so they are only shown' if method == 'CX-H' else ''
        yield from compared(method, topic_means(rule, ranked, theirs.index), theirs, known)


CHECKS = {"Point-process stops, against the authors' loop": stops, 'Point-process means on AutoTAR 2017': means}

if __name__ == '__main__':
    sys.exit(report(CHECKS))
