"""Experimental: verdict stopping with pomdp-py's agents and planners. It needs the ``scifact`` or ``ms2`` extra."""

from .verdicts.pomdp import READ, Action, ExactSolver, Observation, POUCTPlanner, State, make_agent

__all__ = ['READ', 'Action', 'ExactSolver', 'Observation', 'POUCTPlanner', 'State', 'make_agent']
