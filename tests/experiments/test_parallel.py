import os

import joblib
import pandas as pd
import pytest

import pyterrier_tar as tar
from pyterrier_tar.testing.reviews import example_reviews

NOTEBOOK = """
import os
import pyterrier_tar as tar
from pyterrier_tar.replay.parameters import Count

class DryRun(tar.StoppingRule):
    length: Count = 5

    def judge(self, seen, target):
        return {'fired': seen.dry_run >= self.length}

rules = {
    'class': DryRun,
    'instance': DryRun(9),
    'lambda': tar.RuleSpec('lambda', lambda context: DryRun(1 + context.rng().integers(20)), repetitions='seeds'),
    'certificate': tar.QBCB,
    'fitted': tar.Calibrated(0.9, confidence=0.5),
    'process': tar.RuleSpec('process', lambda context: tar.FixedDepth(1 + (os.getpid() != parent))),
}
"""


def assert_same_as_sequential(**settings):
    notebook = {'__name__': '__main__', 'parent': os.getpid()}
    exec(NOTEBOOK, notebook)
    arguments = tar.ReplayDataset('example', 'ranker', example_reviews()), notebook['rules']
    alone = tar.run_experiment(*arguments, seeds=range(3), n_jobs=1)
    shared = tar.run_experiment(*arguments, seeds=range(3), **settings)
    marker = alone['rule'] == 'process'
    assert (set(alone['stop'][marker]), set(shared['stop'][marker])) == ({1}, {2})
    assert alone['error'].isna().all()
    pd.testing.assert_frame_equal(shared[~marker], alone[~marker], check_exact=True)


def test_two_processes(tmp_path):
    assert_same_as_sequential(n_jobs=2, output=tmp_path)


def test_a_dask_cluster(tmp_path):
    distributed = pytest.importorskip('distributed')
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host='127.0.0.1', dashboard_address=None, local_directory=tmp_path
    )
    with cluster, distributed.Client(cluster), joblib.parallel_config(backend='dask'):
        assert_same_as_sequential(output=tmp_path / 'results')
