import itertools

import numpy as np
import pytest

from pyterrier_tar.decision import ExactPlanner, ObservationModel

MODEL = ObservationModel(['a', 'b', 'c'], ['x', 'y', 'z'], [[0.6, 0.3, 0.1], [0.2, 0.6, 0.2], [0.1, 0.3, 0.6]])


def plan_risks(planner, depth):
    """The risk, under each truth, of every plan: a verdict, or a read followed by one plan for each report."""
    if not depth:
        return planner.loss
    later = plan_risks(planner, depth - 1)
    branches = np.array(list(itertools.product(later, repeat=len(planner.model.reports))))
    return np.vstack((planner.loss, planner.cost + np.einsum('poh,ho->ph', branches, planner.model.likelihood)))


@pytest.mark.parametrize('seed', range(40))
def test_the_planner_equals_the_best_of_all_plans(seed):
    rng = np.random.default_rng(seed)
    count, kinds, depth = [(2, 2, 3), (3, 2, 3), (3, 3, 2), (2, 4, 2)][seed % 4]
    likelihood = rng.dirichlet(np.ones(kinds), count)
    if seed % 5 == 0:
        likelihood[:, 0] = 0
    model = ObservationModel(list('abc'[:count]), list('wxyz'[:kinds]), likelihood / likelihood.sum(1, keepdims=True))
    planner = ExactPlanner(
        model, rng.uniform(0, 0.08), depth, rng.uniform(0.5, 2, (count, count)) * (1 - np.eye(count))
    )
    belief = rng.dirichlet(np.full(count, 3))
    risks = plan_risks(planner, depth) @ belief
    assert planner.declaring_risk(belief) == pytest.approx(risks[:count].min())
    assert planner.verdict(belief) == model.verdicts[risks[:count].argmin()]
    assert planner.reading_risk(belief, 99) == pytest.approx(risks[count:].min())
    assert planner.reads(belief, 99) == (risks.argmin() >= count)


def test_a_deeper_plan_reads_on_where_a_shallow_one_stops():
    belief = MODEL.update(MODEL.prior, 'x')
    assert belief == pytest.approx([2 / 3, 2 / 9, 1 / 9])
    planners = [ExactPlanner(MODEL, 0.05, depth) for depth in (1, 2, 3)]
    assert [one.reading_risk(belief, 9) for one in planners] == pytest.approx([0.383333, 0.343889, 0.311389], abs=1e-6)
    assert [one.reads(belief, 9) for one in planners] == [False, False, True]


def test_a_plan_counts_only_on_the_reports_that_remain():
    planner = ExactPlanner(MODEL, 0.05, 4)
    risks = [planner.reading_risk(MODEL.prior, left) for left in range(6)]
    assert risks == pytest.approx([np.inf, 0.45, 0.43, 0.425, 0.398333, 0.398333], abs=1e-6)


def test_a_free_but_useless_report_is_not_read():
    model = ObservationModel(['a', 'b'], ['x', 'y'], [[0.3, 0.7], [0.3, 0.7]], [0.1, 0.9])
    assert not ExactPlanner(model, 0, 20).reads(model.prior, 20)


@pytest.mark.parametrize(
    ('options', 'message'),
    [
        ({'cost': -1}, 'cost must be'),
        ({'depth': 2.5}, 'depth must be'),
        ({'loss': [[0, 1], [1, 0]]}, 'loss must be 3 rows'),
        ({'model': 'model'}, 'must be an ObservationModel'),
        ({'model': ObservationModel(['a', 'b'], list('stuvwxyz'), np.full((2, 8), 1 / 8)), 'depth': 50}, 'Lower depth'),
    ],
)
def test_bad_problems_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        ExactPlanner(**{'model': MODEL, **options})


@pytest.mark.parametrize(
    ('changes', 'message'),
    [
        ({'likelihood': [[0.5, 0.6], [0.5, 0.5]]}, 'sum to 1 in each row'),
        ({'likelihood': [[1.5, -0.5], [0.5, 0.5]]}, 'probabilities'),
        ({'likelihood': [[0.5, 0.5]]}, 'shape'),
        ({'prior': [np.nan, 1]}, 'prior must hold'),
        ({'verdicts': ['a', 'a']}, 'each named once'),
    ],
)
def test_bad_models_are_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        ObservationModel(**{'verdicts': ['a', 'b'], 'reports': ['x', 'y'], 'likelihood': np.eye(2), **changes})


def test_an_impossible_report_is_refused():
    with pytest.raises(ValueError, match='no chance'):
        ObservationModel(['a', 'b'], ['x', 'y'], np.eye(2)).update(np.array([1.0, 0.0]), 'y')
