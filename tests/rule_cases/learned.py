"""Policies built from plain weights, so that these cases need no PyTorch."""

import numpy as np

import pyterrier_tar as tar
from pyterrier_tar.rules.learned.policy import Policy

TARGETS = [0.8, 0.9]


def with_weights(rule, weights, bias):
    """A policy with one hidden unit, which stops when that unit is positive."""
    rule.model_ = Policy([np.array([[*weights, bias]]), np.array([[0.0, 0], [4, 0]])], TARGETS)
    return rule


def rlstop():
    rules = [tar.RLStop(0.9), tar.RLStop(0.9, deterministic=False)]
    return [(with_weights(rule, [0.1] * 100, 6), None, TARGETS) for rule in rules]


def grlstop():
    frame = tar.testing.example_reviews()
    noise = np.random.default_rng(0).normal(size=(len(frame), 3))
    vectors = frame.assign(features=list(noise + frame[['score']].to_numpy()))
    rule = with_weights(tar.GRLStop(0.9, n_windows=20), [-0.3] * 20 + [0.5, -10], 6)
    return [(rule, frame, TARGETS), (rule, vectors, TARGETS)]


def track_record():
    return [(tar.TrackRecord(0.9), None, TARGETS), (tar.TrackRecord(0.725, 0.85, batch_size=50), None, TARGETS)]


CASES = {'RLStop': rlstop, 'GRLStop': grlstop, 'TrackRecord': track_record}
