import pandas as pd

import pyterrier_tar as tar
from pyterrier_tar.testing.reviews import example_reviews


def calibrated():
    past = pd.concat([example_reviews(seed).assign(seed=str(seed)) for seed in (1, 2)])
    past['qid'] += past['seed']
    return [(tar.Calibrated(0.9, 0.8, looks=looks).fit(past), None) for looks in (100, 7)]


CASES = {
    'AnytimeRecall': lambda: [(tar.AnytimeRecall(0.9), None), (tar.AnytimeRecall(0.8, batch_size=50), None)],
    'FiniteTarget': lambda: [(tar.FiniteTarget(0.9), None), (tar.FiniteTarget(0.7, 0.8, seed=3), None)],
    'Calibrated': calibrated,
}
