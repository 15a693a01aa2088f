"""The shipped figures are what ``scripts/track_record`` produces, and they meet what the manual says of them."""

import importlib
import json
import os
import types
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pyterrier_tar as tar
from pyterrier_tar.rules.learned.library import FIGURES, library_record, model_for
from pyterrier_tar.stats.missing import TARGETS

ROOT = Path(__file__).parents[2]
SHIPPED = json.loads(FIGURES.read_text())
STOPS = pd.read_csv(ROOT / 'docs/track-record/stops.csv', index_col=[0, 1, 2, 3, 4]).sort_index()
FORECASTS = pd.read_csv(ROOT / 'docs/track-record/forecasts.csv', index_col=[0, 1])


@pytest.fixture(scope='module')
def script():
    pytest.importorskip('sklearn')
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / 'scripts/track_record')
        names = 'orders', 'fitting', 'replaying', 'figures'
        yield types.SimpleNamespace(**{name: importlib.import_module(name) for name in names})


@pytest.fixture(scope='module')
def library(script, mirror):
    """Every order, simulated afresh unless the folder already holds it."""
    if not (cache := os.environ.get('PYTERRIER_TAR_TRACK_RECORD_CACHE')):
        pytest.skip('simulates for two minutes: set PYTERRIER_TAR_TRACK_RECORD_CACHE to a folder')
    orders = [order for order in script.orders.build_library(Path(cache)) if not order.static]
    if {order.review for order in orders} != SHIPPED['left_out'].keys():
        pytest.skip('this mirror holds the text of other reviews than those that the figures were fitted to')
    return orders


def test_the_record_meets_its_aims():
    for target, most_read in [(0.95, 0.67), (0.9, 0.61)]:
        row, record = STOPS.loc['review left out', 'all', 'all', 'TrackRecord', target], library_record(target, 0.95)
        assert [record.reached['TrackRecord'], record.read['TrackRecord']] == pytest.approx(
            [row['reached'], row['read']], abs=6e-4
        )
        assert row['reached'] >= 0.95
        assert row['read'] <= most_read
    assert STOPS.loc['collection left out', 'all', 'all', 'TrackRecord']['reached'].min() >= 0.9
    assert FORECASTS.loc['review left out']['bound_held'].min() >= 0.93
    assert FORECASTS.loc['review left out', 0.5]['recall_error'] <= 0.056


def test_the_rules_themselves_give_the_figures_for_a_real_order(waterloo):
    for name, rule in {'TrackRecord': tar.TrackRecord(0.95), '50 in a row': tar.ConsecutiveIrrelevant(50)}.items():
        read = waterloo['rank'] < waterloo['qid'].map(rule.every(1).stop_report(waterloo).set_index('qid')['stop'])
        topics = waterloo.assign(read=read, found=read * waterloo['label']).groupby('qid')
        reached = 20 * topics['found'].sum() >= 19 * topics['label'].sum()
        row = STOPS.loc['review left out', 'ranker', 'Waterloo/B-rank-normal', name, 0.95]
        assert [reached.mean(), topics['read'].mean().mean()] == pytest.approx([row['reached'], row['read']], abs=1e-4)


def test_the_script_resumes_and_stops_where_the_rule_does(script, mirror, tmp_path, monkeypatch):
    orders = list(script.orders.simulated_orders('clef2017', 'CD010705', tmp_path))
    assert {order.priors for order in orders} == {0, 1}
    for order in orders:
        stops = tar.TrackRecord(0.95).replay([script.replaying.as_topic(order)], TARGETS).report()['stop']
        outcomes = script.replaying.track_record_outcomes(order, model_for(order.review), [0.95])
        assert outcomes['read'].tolist() == (stops / (order.size + order.priors)).tolist()
    monkeypatch.delattr(tar.Simulator, 'review')
    again = list(script.orders.simulated_orders('clef2017', 'CD010705', tmp_path))
    assert script.figures.fingerprint(again) == script.figures.fingerprint(orders)


def test_the_fits_are_the_scripts(script, library):
    """Where another processor breaks near-ties differently, coefficients move by about 0.03 and thresholds by 0.06."""
    same_orders = script.figures.fingerprint(library) == SHIPPED['orders_sha256']
    coefficients, thresholds = (2e-4, 0.011) if same_orders else (0.1, 0.25)
    for review in [None, 'CD012342', 'Estrogens']:
        fitted = script.fitting.fit([order for order in library if order.review != review])
        for name, shipped in vars(model_for(review)).items():
            tolerance = coefficients if 'coefficients' in name else thresholds
            np.testing.assert_allclose(getattr(fitted, name), shipped, atol=tolerance)


def test_the_record_and_the_likely_work_are_the_scripts(script, library):
    """Simulations that break near-ties differently act as other seeds would, and move a figure by a point or two."""
    same_orders = script.figures.fingerprint(library) == SHIPPED['orders_sha256']
    models = {review: model_for(review) for review in SHIPPED['left_out']}
    outcomes = script.replaying.all_outcomes(library, models)
    for measure, tables in script.figures.record(outcomes).items():
        assert tables.keys() == SHIPPED[measure].keys()
        for rule, table in tables.items():
            np.testing.assert_allclose(table, SHIPPED[measure][rule], atol=0.0011 if same_orders else 0.03)
    if same_orders:
        for route, coefficients in script.figures.work_coefficients(outcomes).items():
            np.testing.assert_allclose(coefficients, SHIPPED['work'][route], atol=0.01)
