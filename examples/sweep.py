"""Time a paper-sized sweep: 20 rules, 3 targets and 61 CLEF topics, with 20 seeds for each certificate.

Usage: python examples/sweep.py [PROCESSES]. Peak memory is that of the calling process, on Linux.
"""

import resource
import sys
import tempfile
import time

import pyterrier as pt

import pyterrier_tar as tar

RUNS = {'tar:clef2017': 'Waterloo/B-rank-normal', 'tar:clef2019': 'Amsterdam/abs-hh-ratio-ilps@uva'}
RULES = """Oracle Kneedle Budget Rule2399 ReviewHalf BatchPrecision ConsecutiveIrrelevant CMHHeuristic AnytimeCMH
    AnytimeRecall PoissonPoint IPHyperbolic IPExponential IPAPPrior BetaBinomial SWIFTRecall Calibrated QBCB
    TargetRecapture FiniteTarget"""


def prepared(name: str, run: str) -> tar.ReplayDataset:
    """A released run, completed and labelled."""
    dataset = pt.get_dataset(name)
    return tar.ReplayDataset(name, run, (tar.Complete(dataset) >> tar.Label(dataset))(dataset.get_results(run)))


if __name__ == '__main__':
    start, n_jobs = time.perf_counter(), int(sys.argv[1]) if len(sys.argv) > 1 else 1
    datasets = [prepared(name, run) for name, run in RUNS.items()]
    rules = [getattr(tar, name) for name in RULES.split()]
    with tempfile.TemporaryDirectory() as folder:
        for step in ('first run', 'resumed'):
            results = tar.run_experiment(datasets, rules, seeds=range(20), output=folder, n_jobs=n_jobs)
            print(f'{step}: {len(results):,} tasks in {time.perf_counter() - start:.1f} s')
            start = time.perf_counter()
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f'CPU time {time.process_time():.1f} s, peak memory {megabytes:.0f} MB')
