"""CMHHeuristic against buscarpy, its authors' package, on seeded synthetic reviews. Needs the peers extra."""

import itertools
import sys

import numpy as np
import pandas as pd
from parity_checks import Figure, NotRun, report

import pyterrier_tar as tar

SIZE, BATCH = 1000, 50


def peer():
    try:
        import buscarpy
    except ImportError:
        raise NotRun('buscarpy is not installed; it comes with the peers extra') from None
    return buscarpy


def review(seed: int, prevalence: float) -> pd.DataFrame:
    rank = np.arange(SIZE)
    labels = np.random.default_rng(seed).random(SIZE) < prevalence * np.exp(-rank / (60 + 20 * seed))
    return pd.DataFrame({'qid': 'q', 'rank': rank, 'label': labels.astype(int)})


def pvalues():
    buscarpy = peer()
    for seed, prevalence, depth, target, bias in itertools.product(
        range(3), (0, 0.2, 0.7), (20, 100, 300), (0.8, 0.9, 0.95), (1, 2)
    ):
        prefix = review(seed, prevalence).head(depth)
        rule = tar.CMHHeuristic(target, SIZE, bias=bias, initial_documents=depth)
        theirs = buscarpy.calculate_h0(prefix['label'].to_numpy(), SIZE, target, bias)
        name = f'p for review {seed} at prevalence {prevalence}, depth {depth}, target {target} and bias {bias}'
        yield Figure(name, rule.stop_trace(prefix)['cmh_pvalue'].item(), theirs, 1e-6 * theirs)


def stops():
    buscarpy = peer()
    for seed in range(5):
        ranked = review(seed, 0.7)
        theirs = buscarpy.retrospective_h0(ranked['label'].to_numpy(), SIZE, 0.9, batch_size=BATCH, plot=False)
        ours = tar.CMHHeuristic(0.9, SIZE, batch_size=BATCH, initial_documents=BATCH).stop_report(ranked)
        yield Figure(f'the stop of review {seed}', ours['stop'].item(), theirs['batch_sizes'][-1])


CHECKS = {'CMHHeuristic p-values, against buscarpy': pvalues, 'CMHHeuristic stops, against buscarpy': stops}

if __name__ == '__main__':
    sys.exit(report(CHECKS))
