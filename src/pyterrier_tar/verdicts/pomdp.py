"""The decision problem as a pomdp-py agent, whose rewards are minus losses and costs."""

import dataclasses
import random
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..extras import require
from ..replay.parameters import NATURAL, Number
from ..stats.arrays import Floats
from .planner import ExactPlanner, Planner

if TYPE_CHECKING:
    import pomdp_py
else:
    pomdp_py = require('pomdp_py', 'scifact')


@dataclasses.dataclass(unsafe_hash=True)
class State(pomdp_py.State):
    """The true verdict, by its place in the model, and how many reports may still be bought."""

    truth: int
    left: int


@dataclasses.dataclass(unsafe_hash=True)
class Action(pomdp_py.Action):
    """Declare ``verdict``, or read if it is ``None``."""

    verdict: str | None


@dataclasses.dataclass(unsafe_hash=True)
class Observation(pomdp_py.Observation):
    """A report, or ``None`` after a declaration."""

    report: str | None


History = Sequence[tuple[Action, Observation]]

READ = Action(None)
ENDED = State(-1, 0)
"""pomdp-py never ends a simulation early, so a declaration leads here, where nothing costs anything."""


class Transitions(pomdp_py.TransitionModel):
    """The truth never changes; reading uses up a report."""

    def sample(self, state: State, action: Action) -> State:
        return State(state.truth, state.left - 1) if action == READ and state.left else ENDED

    def probability(self, next_state: State, state: State, action: Action) -> float:
        return float(next_state == self.sample(state, action))


@dataclasses.dataclass(eq=False)
class Observations(pomdp_py.ObservationModel):
    """Reports are drawn from the truth's row of the likelihood."""

    problem: Planner

    def sample(self, next_state: State, action: Action) -> Observation:
        chances = self._chances(next_state)
        return Observation(random.choices(list(chances), list(chances.values()))[0])

    def probability(self, observation: Observation, next_state: State, action: Action) -> float:
        return self._chances(next_state).get(observation.report, 0.0)

    def _chances(self, state: State) -> dict[str | None, float]:
        model = self.problem.model
        return {None: 1.0} if state == ENDED else dict(zip(model.reports, model.likelihood[state.truth], strict=True))


@dataclasses.dataclass(eq=False)
class Rewards(pomdp_py.RewardModel):
    """Minus the cost of a report, or minus the loss of a declaration."""

    problem: Planner

    def sample(self, state: State, action: Action, next_state: State) -> float:
        if state == ENDED:
            return 0.0
        if action.verdict is None:
            return -self.problem.cost
        return -self.problem.loss[self.problem.model.verdicts.index(action.verdict), state.truth]


@dataclasses.dataclass(eq=False)
class Choices(pomdp_py.RolloutPolicy):
    """The actions worth searching: read, or declare the best verdict given the history. Neither looks at the truth.

    Were worse verdicts searched too, their losses would count against the reading that led to them.
    """

    problem: Planner
    belief: Floats

    def get_all_actions(self, state: State, history: History = ()) -> list[Action]:
        declaration = self.rollout(state, history)
        return [declaration, READ] if state.left else [declaration]

    def rollout(self, state: State, history: History = ()) -> Action:
        if state == ENDED:
            return Action(self.problem.model.verdicts[0])
        belief = self.belief
        for _, observation in history:
            belief = self.problem.model.update(belief, str(observation.report))
        return Action(self.problem.verdict(belief))


def make_agent(problem: Planner, belief: ArrayLike, remaining: int) -> pomdp_py.Agent:
    """The decision problem as an agent for pomdp-py's own planners.

    Parameters
    ----------
    problem : Planner
        It gives the model, the cost and the losses.
    belief : array
        The chance of each verdict.
    remaining : int
        The number of reports left in the ranking.

    Returns
    -------
    pomdp_py.Agent
        An agent whose rewards are minus the losses and costs.
    """
    belief, left = problem.checked(belief), NATURAL.check('remaining', remaining)
    histogram = pomdp_py.Histogram({State(truth, left): float(p) for truth, p in enumerate(belief) if p})
    return pomdp_py.Agent(histogram, Choices(problem, belief), Transitions(), Observations(problem), Rewards(problem))


@dataclasses.dataclass(eq=False)
class ExactSolver(pomdp_py.Planner):
    """An ``ExactPlanner`` behind pomdp-py's planner interface, for agents from ``make_agent``.

    Parameters
    ----------
    planner : ExactPlanner
        The planner that decides.
    """

    planner: ExactPlanner

    def plan(self, agent: pomdp_py.Agent) -> Action:
        """The best action under the agent's present belief."""
        belief = np.zeros(len(self.planner.model.verdicts))
        for state in agent.cur_belief:
            belief[state.truth] += agent.cur_belief[state]
        reads = self.planner.reads(belief, agent.cur_belief.mpe().left)
        return READ if reads else Action(self.planner.verdict(belief))


@dataclasses.dataclass(eq=False)
class POUCTPlanner(Planner):
    """Plans with pomdp-py's POUCT, a sampled search that in a close call tends to stop sooner than ``ExactPlanner``.

    Parameters
    ----------
    model : ObservationModel
        How reports depend on the true verdict.
    cost : float
        The cost of one report, in the units of ``loss``.
    depth : int
        The most reports that a plan looks ahead. The planner plans afresh after each.
    loss : array, optional
        ``loss[d][h]`` is the loss of declaring verdict ``d`` when ``h`` is true. The default is 1 for any error.
    simulations : int
        The number of simulations for each decision.
    random_state : int
        It fixes the search.
    """

    simulations: int = 5000
    random_state: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.simulations = Number(100, whole=True).check('simulations', self.simulations)
        self.random_state = NATURAL.check('random_state', self.random_state)

    def reads(self, belief: Floats, remaining: int) -> bool:
        horizon = self.horizon(remaining)
        agent = make_agent(self, belief, horizon)
        search = pomdp_py.POUCT(
            max_depth=horizon + 1,
            num_sims=self.simulations,
            discount_factor=1.0,
            exploration_const=np.ptp(self.loss),
            rollout_policy=agent.policy_model,
        )
        before = random.getstate()  # pomdp-py draws from Python's global generator
        random.seed(self.random_state)
        try:
            return search.plan(agent) == READ
        finally:
            random.setstate(before)
