import random

import numpy as np
import pytest

from pyterrier_tar.decision import ExactPlanner, ObservationModel

pomdp_py = pytest.importorskip('pomdp_py')
pomdp = pytest.importorskip('pyterrier_tar.scifact_pomdp')

MODEL = ObservationModel(['a', 'b', 'c'], ['x', 'y', 'z'], [[0.6, 0.3, 0.1], [0.2, 0.6, 0.2], [0.1, 0.3, 0.6]])


@pytest.mark.parametrize('scale', [1, 100])
def test_pouct_agrees_with_the_exact_planner_where_the_margin_is_wide(scale):
    problem = {'model': MODEL, 'cost': 0.1 * scale, 'loss': scale * (1 - np.eye(3))}
    exact, decisions = ExactPlanner(**problem), []
    for seed, belief in enumerate(np.random.default_rng(0).dirichlet(np.ones(3), 30)):
        if abs(exact.reading_risk(belief, 9) - exact.declaring_risk(belief)) > 0.08 * scale:
            decisions.append(exact.reads(belief, 9))
            assert pomdp.POUCTPlanner(**problem, random_state=seed).reads(belief, 9) == decisions[-1]
    assert set(decisions) == {True, False}


def test_pouct_leaves_the_global_generator_alone_and_cannot_read_past_the_end():
    before = random.getstate()
    assert not pomdp.POUCTPlanner(MODEL, simulations=100).reads(MODEL.prior, 0)
    assert random.getstate() == before


def test_the_exact_solver_runs_in_the_loop_of_the_library():
    planner = ExactPlanner(MODEL)
    agent, solver = pomdp.make_agent(planner, MODEL.prior, 5), pomdp.ExactSolver(planner)
    assert isinstance(solver, pomdp_py.Planner)
    belief, left = MODEL.prior, 5
    while (action := solver.plan(agent)) == pomdp.READ:
        belief, left = MODEL.update(belief, 'z'), left - 1
        states = [pomdp.State(truth, left) for truth in range(3)]
        models = agent.observation_model, agent.transition_model
        agent.set_belief(
            pomdp_py.update_histogram_belief(
                agent.cur_belief, action, pomdp.Observation('z'), *models, next_state_space=states
            )
        )
        assert [agent.cur_belief[state] for state in states] == pytest.approx(belief)
    assert (action, left) == (pomdp.Action('c'), 3)
