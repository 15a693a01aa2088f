"""Experimental stopping on a verdict: the paid-report replay and its exact planner. No extra is needed."""

from .verdicts.manifest import grouped_manifest
from .verdicts.observation_model import ObservationModel
from .verdicts.planner import ExactPlanner, Planner, ReadAll
from .verdicts.stop import VerdictStop

__all__ = ['ExactPlanner', 'ObservationModel', 'Planner', 'ReadAll', 'VerdictStop', 'grouped_manifest']
