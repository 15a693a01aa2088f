"""Rankers, review simulators, and the stages that prepare a ranking for a rule."""
