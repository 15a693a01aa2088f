"""AutoStop's three totals against Li and Kanoulas's formulas, on uniform draws from CLEF 2017's topic CD008081.

The formulas are written out again here. None of the authors' code is run, and the draws are not adaptive.
"""

import itertools
import sys

import numpy as np
import pandas as pd
from parity_checks import Figure, clef, needs_data, report

import pyterrier_tar as tar


def formulas(labels: np.ndarray, draws: int, size: int) -> dict[str, float]:
    """Each condition's total, from the labels of the distinct documents that ``draws`` uniform draws gave."""
    n, found = len(labels), labels.sum()
    one = 1 - (1 - 1 / size) ** draws
    both = 2 * one - 1 + (1 - 2 / size) ** draws
    total = found / one
    pairwise = found * (1 / one**2 - 1 / one) + found * (found - 1) * (1 / one**2 - 1 / both)
    spread = (size - n) / (size * n * (n - 1)) * ((n * labels / one - total) ** 2).sum()
    return {'loose': total, 'strict_v1': total + pairwise**0.5, 'strict_v2': total + spread**0.5}


@needs_data
def totals():
    pool = clef(2017).select('CD008081').get_qrels()
    for seed, count in itertools.product(range(5), (100, 400, 1500)):
        drawn = pd.Series(np.random.default_rng(seed).integers(len(pool), size=count)).drop_duplicates()
        sample = pool.iloc[drawn].assign(
            rank=range(len(drawn)), draw=drawn.index + 1, sampling_probability=1 / len(pool)
        )
        settings = {'initial_documents': len(sample), 'collection_size': len(pool), 'draw_column': 'draw'}
        for condition, theirs in formulas(sample['label'].to_numpy(), sample['draw'].max(), len(pool)).items():
            ours = tar.AutoStop(0.9, condition, **settings).stop_trace(sample)['estimated_total_upper'].item()
            yield Figure(f'the {condition} total after {count} draws with seed {seed}', ours, theirs, 1e-8)


CHECKS = {'AutoStop totals, against the formulas': totals}

if __name__ == '__main__':
    sys.exit(report(CHECKS))
