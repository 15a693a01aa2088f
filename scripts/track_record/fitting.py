"""Fitting the model to a set of reviews. Every setting is chosen by cross-validation within that set alone."""

import itertools
from typing import NamedTuple

import numpy as np
import pandas as pd
from orders import Order, weighted
from scipy.optimize import minimize_scalar
from sklearn.linear_model import LogisticRegression

from pyterrier_tar.stats.conformal import conformal_threshold, even_depths
from pyterrier_tar.stats.exact import ceil, fewest_missed
from pyterrier_tar.stats.missing import CONFIDENCES, SHARES_READ, TARGETS, MissingModel, Progress, unobstructed

FOLDS = 10
PENALTIES = (0.001, 0.01, 0.03)
SIGNAL_COUNTS = (11, 15)
"""A fit reads the first so many signals: with one offset of each yield, or with both."""
MIN_FOUND = (3, 5, 10)
TRIAL_TARGETS, TRIAL_CONFIDENCES = np.array([0.8, 0.9, 0.95]), (0.9, 0.92, 0.94, 0.96)
"""Settings are compared by their mean cost over these, which is steadier than the cost at any one of them."""


class Looks(NamedTuple):
    """The depths at which orders are looked at, a row each. The rows of one order are together and rising."""

    signals: np.ndarray
    share_read: np.ndarray
    found: np.ndarray
    credited: np.ndarray
    missed: np.ndarray
    can_forecast: np.ndarray
    can_stop: np.ndarray
    trial_missed: np.ndarray
    """The ``m`` of the question "are fewer than m missing?" that a row asks in training, or 0 if it asks none."""
    at_share: np.ndarray
    """Whether a row is the first to reach each of ``SHARES_READ``."""


def looks_at(order: Order) -> Looks:
    """Each hundredth of the pool, and the last record of each dry run, where a stop is most tempting."""
    n = np.union1d(even_depths(order.size, 100), order.hits[order.hits > 1] - 1)
    progress = Progress(order.hits, n, order.size, order.priors)
    training = np.isin(n, even_depths(order.size, 50)[:-1])
    targets = np.random.default_rng(order.checksum).choice(TARGETS, len(n))
    return Looks(
        progress.signals,
        n / order.size,
        progress.found,
        progress.credited,
        order.relevant - progress.credited,
        unobstructed(progress.obstacles_to_forecast()),
        unobstructed(progress.obstacles_to_stop(1)),
        training * fewest_missed(progress.credited, targets),
        np.arange(len(n))[:, None] == n.searchsorted(ceil(SHARES_READ * order.size)),
    )


class TrainingSet:
    """Some orders, with their looks end to end."""

    def __init__(self, orders: list[Order]):
        parts = [looks_at(order) for order in orders]
        lengths = [len(part.missed) for part in parts]
        self.orders, self.weights = orders, weighted(pd.DataFrame(orders))['weight'].to_numpy()
        self.looks = Looks(*map(np.concatenate, zip(*parts, strict=True)))
        self.starts = np.cumsum([0, *lengths[:-1]])
        self.order_of_row = np.arange(len(orders)).repeat(lengths)
        reviews = sorted({order.review for order in orders})
        self.fold_of_row = np.array([reviews.index(order.review) % FOLDS for order in orders])[self.order_of_row]

    def coefficients(self, penalty: float, signal_count: int, rows: np.ndarray | bool = True) -> np.ndarray:
        """A ridge logistic regression on standardised inputs, given back on the inputs' own scale."""
        rows = rows & (self.looks.trial_missed > 0)
        trial, weights = self.looks.trial_missed[rows], self.weights[self.order_of_row[rows]]
        inputs = np.column_stack((self.looks.signals[rows, 1:signal_count], np.log(trial)))
        centre, scale = inputs.mean(axis=0), inputs.std(axis=0)
        model = LogisticRegression(C=1 / (penalty * weights.sum()), solver='newton-cholesky', tol=1e-8)
        model.fit((inputs - centre) / scale, self.looks.missed[rows] < trial, weights)
        slopes = model.coef_[0] / scale
        unread = np.zeros(self.looks.signals.shape[1] - signal_count)
        return np.concatenate((model.intercept_ - centre @ slopes, slopes[:-1], unread, slopes[-1:]))

    def held_out(self, penalty: float, signal_count: int) -> 'HeldOutScores':
        folds = [self.coefficients(penalty, signal_count, self.fold_of_row != fold) for fold in range(FOLDS)]
        of_row = np.array(folds)[self.fold_of_row]
        return HeldOutScores(self, (self.looks.signals * of_row[:, :-1]).sum(axis=1), of_row[:, -1])

    def decay(self) -> float:
        """The likeliest power by which the documents that are missing at each tenth of the pool thin out."""
        rows = [
            (share, hit / order.size, weight / order.relevant)
            for order, weight in zip(self.orders, self.weights, strict=True)
            for share in np.arange(1, 10) / 10
            for hit in order.hits[order.hits > share * order.size].tolist()
        ]
        now, later, weights = np.array(rows).T

        def surprise(decay: float) -> float:
            return weights @ ((decay + 1) * np.log(later) + np.log((now**-decay - 1) / decay))

        return minimize_scalar(surprise, bounds=(0.05, 5)).x


class HeldOutScores(NamedTuple):
    """Each row's log-odds that nothing is missing, and their slope in ``log(m)``, from a fit without its review."""

    training: TrainingSet
    log_odds_of_none: np.ndarray
    slope: np.ndarray

    def scores(self, target: float, min_found: int) -> tuple[np.ndarray, np.ndarray]:
        """Each row's score, and each order's highest score while it was below target."""
        looks = self.training.looks
        too_many = fewest_missed(looks.credited, target)
        allowed = looks.can_stop & (looks.found >= min_found)
        scores = np.where(allowed, self.log_odds_of_none + self.slope * np.log(too_many), -np.inf)
        return scores, np.maximum.reduceat(np.where(looks.missed >= too_many, scores, -np.inf), self.training.starts)

    def cost(self, min_found: int) -> float:
        """The mean share read over the trial targets and confidences."""
        training, costs = self.training, []
        for target in TRIAL_TARGETS:
            scores, highest_failing = self.scores(target, min_found)
            for confidence in TRIAL_CONFIDENCES:
                fired = scores > conformal_threshold(highest_failing, training.weights, confidence)
                stops = np.minimum.reduceat(np.where(fired, training.looks.share_read, 1), training.starts)
                costs.append(np.average(stops, weights=training.weights))
        return np.mean(costs)

    def forecast_error(self) -> float:
        """The mean error in recall over all depths, when the median is taken for the number missing."""
        looks, weights = self.training.looks, self.training.weights[self.training.order_of_row]
        rows = looks.can_forecast & (looks.trial_missed > 0)
        found, median = looks.credited[rows], np.floor(np.exp(-self.log_odds_of_none / self.slope))[rows]
        return np.average(abs(found / (found + median) - found / (found + looks.missed[rows])), weights=weights[rows])

    def thresholds(self, min_found: int) -> np.ndarray:
        highest = [self.scores(target, min_found)[1] for target in TARGETS]
        return np.array([[conformal_threshold(one, self.training.weights, c) for one in highest] for c in CONFIDENCES])

    def bounds(self) -> np.ndarray:
        """At each share read, the log-odds that the true number missing rarely passes; never below the median's."""
        looks, weights = self.training.looks, self.training.weights[self.training.order_of_row]
        at_truth = np.where(looks.missed, self.log_odds_of_none + self.slope * np.log(np.maximum(looks.missed, 1)), 0)
        rows = looks.at_share.T & looks.can_forecast
        bounds = [[conformal_threshold(at_truth[at], weights[at], c) for at in rows] for c in CONFIDENCES]
        return np.maximum(bounds, 0)


def fit(orders: list[Order]) -> MissingModel:
    """The model, its settings and its calibration, from these orders alone, rounded as the package ships them."""
    training = TrainingSet(orders)
    held_out = {setting: training.held_out(*setting) for setting in itertools.product(PENALTIES, SIGNAL_COUNTS)}
    stop, min_found = min(itertools.product(held_out, MIN_FOUND), key=lambda pair: held_out[pair[0]].cost(pair[1]))
    forecast = min(held_out, key=lambda setting: held_out[setting].forecast_error())
    return MissingModel(
        training.coefficients(*stop).round(4),
        min_found,
        np.ceil(held_out[stop].thresholds(min_found) * 100) / 100,
        training.coefficients(*forecast).round(4),
        np.ceil(held_out[forecast].bounds() * 100) / 100,
        round(float(training.decay()), 2),
    )
