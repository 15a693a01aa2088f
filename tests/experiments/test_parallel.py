import importlib.util
import os

import joblib
import pandas as pd
import pytest
import threadpoolctl

import pyterrier_tar as tar
from pyterrier_tar.experiments.workers import Workers
from pyterrier_tar.testing.reviews import example_reviews

NOTEBOOK = """
import os
import pyterrier_tar as tar
from pyterrier_tar.replay.parameters import Count

class DryRun(tar.StoppingRule):
    length: Count = 5

    def judge(self, seen, target):
        return {'fired': seen.dry_run >= self.length}

class Elsewhere(tar.StoppingRule):
    def judge(self, seen, target):
        return {'fired': seen.n >= 1 + (os.getpid() != parent)}

rules = {
    'class': DryRun,
    'instance': DryRun(9),
    'lambda': tar.RuleSpec('lambda', lambda context: DryRun(1 + context.rng().integers(20)), repetitions='seeds'),
    'certificate': tar.QBCB,
    'fitted': tar.Calibrated(0.9, confidence=0.5),
    'process': Elsewhere,
}
"""

MODULE = """
import pyterrier_tar as tar
from pyterrier_tar.replay.parameters import Count

DEPTH = 1

class Mine(tar.StoppingRule):
    more: Count

    def judge(self, seen, target):
        return {'fired': seen.n >= DEPTH + self.more}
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
    if importlib.util.find_spec('sklearn'):
        study = {'rankers': ['cal', 'cal-asreview-nb'], 'topics': ['demo-01', 'demo-02'], 'ranking_seeds': [0, 1]}
        alone, shared = (
            tar.evaluate('tar:demo', rules=tar.Oracle, n_jobs=n, **study) for n in (1, settings.get('n_jobs'))
        )
        pd.testing.assert_frame_equal(shared.trajectory, alone.trajectory, check_exact=True)


def test_two_processes(tmp_path):
    assert_same_as_sequential(n_jobs=2, output=tmp_path)


def test_the_multiprocessing_backend():
    with joblib.parallel_config(backend='multiprocessing'):
        assert_same_as_sequential(n_jobs=2)


@pytest.mark.parametrize('header', ['', 'from __future__ import annotations'])
def test_workers_use_a_module_as_it_is_now(tmp_path, monkeypatch, header):
    name = f'worker_rules_{len(header)}'
    (tmp_path / f'{name}.py').write_text(header + MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module(name)
    data = tar.ReplayDataset('example', 'ranker', example_reviews())
    for module.DEPTH in 3, 4:
        assert set(tar.run_experiment(data, module.Mine(1), n_jobs=2)['stop']) == {module.DEPTH + 1}


def test_a_job_has_one_blas_thread():
    def threads():
        return {pool['num_threads'] for pool in threadpoolctl.threadpool_info() if pool['user_api'] == 'blas'}

    with joblib.parallel_config(backend='loky', inner_max_num_threads=2):
        assert [count for _, count in Workers(2, False).run([threads] * 2, '')] == [{1}, {1}]


def test_a_dask_cluster(tmp_path):
    distributed = pytest.importorskip('distributed')
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host='127.0.0.1', dashboard_address=None, local_directory=tmp_path
    )
    with cluster, distributed.Client(cluster), joblib.parallel_config(backend='dask'):
        assert_same_as_sequential(output=tmp_path / 'results')
