from pathlib import Path

import numpy as np
import pandas as pd
import pyterrier as pt
import pytest
import threadpoolctl
from reviews import quick_start, random_labels, trajectory
from scipy import integrate, optimize, stats

import pyterrier_tar as tar
from pyterrier_tar.stats.counts import poisson_bound

RULES = {'P': tar.PoissonPoint, 'E': tar.IPExponential, 'H': tar.IPHyperbolic, 'A': tar.IPAPPrior}
CURVES = {
    'P': lambda x, size, a, k: a * x**k,
    'E': lambda x, size, a, k: a * np.exp(-k * x),
    'H': lambda x, size, a, b, c: a * np.exp(-np.log1p(max(b, 1e-12) * c * x) / max(b, 1e-12)),
    'A': lambda x, size, a: a * np.log(size / x),
}


@pytest.mark.parametrize(
    ('settings', 'expected'),
    [
        ({'tail': 'released'}, {'P': 5250, 'E': 1050, 'H': 1200, 'A': 1350}),
        ({'tail': 'released', 'process': 'cox'}, {'P': 5100, 'E': 900, 'H': 450, 'A': 1350}),
        ({'windows': 'released'}, {'P': 5250, 'E': 1050, 'H': 1950, 'A': 5550}),
    ],
)
def test_published_vectors(settings, expected):
    stops = {key: cls(0.95, 6000, **settings).stop_report(quick_start())['stop'].item() for key, cls in RULES.items()}
    assert stops == expected


def test_published_fit():
    row = tar.PoissonPoint(0.95, 6000, tail='released').stop_trace(quick_start()).iloc[0]
    assert row[['fit_a', 'fit_k', 'expected_remaining']].tolist() == pytest.approx([0.298207, -0.417888, 6.0623], 1e-4)


def test_gate_and_checkpoints():
    trace = tar.PoissonPoint(0.9, 1000, tail='released').calculation_trace(trajectory([0] * 1000))
    assert trace['minimum_relevant'].tolist() == [20, 19, 18, 16, 14, 12, 10, 8, 6, 4, 3, 2, 1, 0]
    assert 31 in tar.PoissonPoint(0.9, 45).calculation_trace(trajectory([0] * 45))['index'].tolist()


@pytest.mark.parametrize('cls', RULES.values())
@pytest.mark.parametrize('process', ['poisson', 'cox'])
def test_the_released_faults_do_not_stop_the_model(cls, process):
    for labels, released_stop in (([0] * 3000, 1050), ([1] * 60, 14)):
        frame = trajectory(labels, collection_size=len(labels))
        assert cls(0.9, tail='released', process=process).stop_report(frame)['stop'].item() == released_stop
        assert not cls(0.9, process=process).stop_report(frame)['fired'].item()


@pytest.mark.filterwarnings('ignore')
@pytest.mark.parametrize('key', RULES)
def test_model_against_a_general_solver(key):
    """No start of SciPy's solver finds a better fit, and the bound is the quantile of the integrated rate."""
    checked = 0
    for seed in range(30):
        labels = random_labels(seed, 3000)
        size = len(labels)
        trace = RULES[key](0.99, size, check_fraction=0.15).calculation_trace(trajectory(labels))
        for _, row in trace[trace['poisson_upper_bound'].notna()].iterrows() if 'fit_a' in trace else ():
            n = row['index']
            windows = np.array_split(np.arange(n), 10)
            y = np.array([labels[window].mean() for window in windows])
            x = np.array([window[0] + 1 if key == 'P' else window.mean() + 0.5 for window in windows])
            ours = row[[name for name in ('fit_a', 'fit_k', 'fit_b', 'fit_c') if name in row]].tolist()
            bounds = ([-np.inf, 0, -np.inf], [np.inf, 1, np.inf]) if key == 'H' else (-np.inf, np.inf)
            start = {'P': [0.5, -0.3], 'E': [0.5, 1 / n], 'H': [0.5, 0.5, 1 / n], 'A': [0.1]}[key]

            def residuals(values, x=x, y=y, size=size):
                return CURVES[key](x, size, *values) - y

            best = min(optimize.least_squares(residuals, at, bounds=bounds, x_scale='jac').cost for at in (start, ours))
            assert (residuals(ours) ** 2).sum() <= 2 * best * (1 + 1e-6) + 1e-12
            assert row['fit_error'] == pytest.approx((residuals(ours) ** 2).sum() / np.ptp(y))
            tail = integrate.quad(CURVES[key], n, size, args=(size, *ours))[0]
            assert row['expected_remaining'] == pytest.approx(tail, rel=1e-5, abs=1e-7)
            assert row['poisson_upper_bound'] == min(size - n, stats.poisson.ppf(0.95, min(tail, 1e7)))
            assert row['fired'] == (row['relevant_seen'] >= 0.99 * (row['relevant_seen'] + row['poisson_upper_bound']))
            checked += 1
    assert checked > 10


@pytest.mark.parametrize('key', RULES)
def test_model_cox_bound_is_a_proper_mixture(key):
    row = RULES[key](1, 6000, fit_error_threshold=9, process='cox').calculation_trace(quick_start(), 1200).iloc[-1]
    x = np.arange(10) * 120.0 + (1 if key == 'P' else 60)
    ours = row[[name for name in ('fit_a', 'fit_k', 'fit_b', 'fit_c') if name in row]].to_numpy(float)
    y = np.array(row['window_rates'])
    steps = np.diag(np.maximum(np.abs(ours), 1e-2) * 1e-6)
    jacobian = np.array([(CURVES[key](x, 6000, *ours + h) - CURVES[key](x, 6000, *ours)) / h.sum() for h in steps]).T
    variance = ((CURVES[key](x, 6000, *ours) - y) ** 2).sum() / (10 - len(ours))
    move = np.sqrt(variance * np.linalg.inv(jacobian.T @ jacobian).diagonal()) * {'H': [1, 1, -1], 'A': [1]}.get(
        key, [1, -1]
    )
    z = np.linspace(-2.3263479, 2.3263479, 100)
    nodes = ours + z[:, None] * move
    if key == 'H':
        nodes[:, 1] = nodes[:, 1].clip(0, 1)
    tails = [integrate.quad(CURVES[key], 1200, 6000, args=(6000, *node))[0] for node in nodes]
    expected = np.average(np.minimum(stats.poisson.ppf(0.95, tails), 4800), weights=stats.norm.pdf(z))
    assert row['poisson_upper_bound'] == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize('confidence', [0.01, 0.5, 0.95, 0.9999])
def test_poisson_bound(confidence):
    means = np.geomspace(1e-9, 1e6, 300)
    assert np.array_equal(
        poisson_bound(means, confidence, 5000), np.minimum(stats.poisson.ppf(confidence, means), 5000)
    )
    assert np.isnan(poisson_bound(np.array([-1, np.nan, np.inf]), confidence, 5000)).all()


def test_published_totals_with_model_tails(waterloo):
    run = waterloo[~waterloo['score_imputed']].drop(columns='collection_size')
    sizes = run.groupby('qid').size()
    totals = [cls(0.9, sizes, windows='released').stop_report(run)['stop'].sum() for cls in RULES.values()]
    assert totals == [58765, 18350, 20797, 56105]


@pytest.fixture(scope='module')
def disagreements(mirror):
    """Our trace row at the earlier stop, for each of the authors' 1,008 stops that we do not reproduce."""
    golden = pd.read_csv(Path(__file__).parents[1] / 'golden' / 'point-process-stops.csv')
    assert len(golden) == 1008
    dataset = pt.get_dataset('tar:clef2017')
    runs = {'B-rank-normal.txt': 'Waterloo/B-rank-normal', 'clef2017_training_autotar_ranking.txt': 'autotar-train'}
    rows = []
    for name, variant in runs.items():
        topics = tar.read_topics(
            (tar.Complete(dataset, tail='docno') >> tar.Label(dataset))(dataset.get_results(variant))
        )
        for method, expected in golden[golden['run'] == name].groupby('method'):
            rule = RULES[method[-1]](0.9, tail='released', process='cox' if method[0] == 'C' else 'poisson')
            stops = expected.set_index(['qid', 'target'])['stop']
            for topic, target, outcome in rule.replay(topics, expected['target'].unique()):
                if outcome.stop != stops[topic.qid, target]:
                    trace = rule.replay([topic], target).calculations(min(outcome.stop, stops[topic.qid, target]))
                    rows.append({'method': method, **trace.iloc[-1]})
    return rows


def test_released_stops_differ_only_where_rounding_decides(disagreements):
    """At b = 0 the released covariance is finite-difference noise, so CX-H follows the BLAS kernel."""
    assert [row for row in disagreements if row['method'] != 'CX-H' or row['fit_b'] > 1e-4] == []


def test_released_cox_stops_match_on_the_same_blas_kernel(disagreements):
    kernels = {library.get('architecture') for library in threadpoolctl.threadpool_info()} - {None}
    if kernels != {'Haswell'}:
        pytest.skip('the recorded CX-H stops need the Haswell BLAS kernel: set OPENBLAS_CORETYPE=Haswell')
    assert len(disagreements) <= 0.05 * 504


def test_an_invalid_tail_stops_only_the_released_rule():
    rising = np.concatenate([np.arange(100) < count for count in (3, 3, 4, 5, 6, 8, 10, 13, 18, 30)])
    frame = trajectory(rising, collection_size=10_000)
    released = tar.IPHyperbolic(0.9, initial_fraction=0.1, tail='released')
    assert 'tail was invalid' in released.stop_trace(frame)['reason'].item()
    for rule in (released.clone(invalid_tail='skip'), released.clone(tail='model')):
        assert 'no valid estimate' in rule.stop_trace(frame)['reason'].item()
