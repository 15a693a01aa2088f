"""Least-squares fits of a rate to window rates. Arrays have a row for each checkpoint; a failed fit is NaN."""

import warnings
from typing import NamedTuple

import numpy as np

from .arrays import Floats
from .rates import Rate

MAX_ITERATIONS = 60


class Fit(NamedTuple):
    """Parameters and their standard errors, as (parameter, checkpoint), and each sum of squared residuals."""

    parameters: Floats
    errors: Floats
    residual: Floats


def missing_fits(rate: Rate, count: int) -> Fit:
    """Room for the fits at ``count`` checkpoints, filled with NaN."""
    parameters, errors = np.full((2, len(rate.names), count), np.nan)
    return Fit(parameters, errors, np.full(count, np.nan))


def separable_fit(rate: Rate, x: Floats, y: Floats, size: int, errors: bool) -> Fit:
    """Fit all rows at once. The scale ``a`` has a closed form, so damped Gauss-Newton steps move only the shape.

    SciPy fits one row a call, which makes a replay several times slower and a sweep of experiments minutes longer.
    """
    shape = _best_guess(rate, x, y, size)
    a, fitted, residual = _project(rate, x, y, size, shape)
    damping = np.full(len(x), 1e-3)
    improving = np.isfinite(residual) & bool(len(shape))
    for _ in range(MAX_ITERATIONS):
        if not improving.any():
            break
        trial, gain = _step(rate, x, y, shape, fitted, damping)
        trial_a, trial_fitted, trial_residual = _project(rate, x, y, size, trial)
        improving &= gain > 1e-8 * residual + 1e-20
        better = improving & (trial_residual < residual)
        shape, a = np.where(better, trial, shape), np.where(better, trial_a, a)
        fitted, residual = np.where(better[:, None], trial_fitted, fitted), np.where(better, trial_residual, residual)
        damping = np.where(better, damping / 10, np.maximum(damping * 10, 0.1))
    parameters = np.vstack((a, shape))
    return Fit(parameters, _errors(rate, x, parameters, fitted, residual) if errors else parameters * np.nan, residual)


def released_fit(rate: Rate, x: Floats, y: Floats, size: int) -> Fit:
    """Fit row by row with the solver, starts and bounds of the released code, on which its stops depend."""
    from scipy.optimize import curve_fit

    def curve(at: Floats, *values: float) -> Floats:
        return rate.released_curve(at, size, *values)

    parameters, errors, _ = missing_fits(rate, len(x))
    for row in range(len(x)):
        start, bounds = rate.released_start(y[row]), (rate.lower, rate.upper)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter('ignore')
                best, covariance = curve_fit(curve, x[row], y[row], start, bounds=bounds)
        except (RuntimeError, ValueError):
            continue
        parameters[:, row], errors[:, row] = best, np.sqrt(covariance.diagonal())
    return Fit(parameters, errors, ((y - curve(x, *parameters[..., None])) ** 2).sum(axis=1))


def _best_guess(rate: Rate, x: Floats, y: Floats, size: int) -> Floats:
    """Of the rate's starting shapes, the one that fits each row best."""
    guesses = np.array(rate.guesses(x[:, -1]))
    if not len(guesses):
        return np.empty((0, len(x)))
    residual = _project(rate, x[:, None], y[:, None], size, guesses)[2]
    return guesses[:, np.arange(len(x)), np.where(np.isnan(residual), np.inf, residual).argmin(axis=1)]


def _project(rate: Rate, x: Floats, y: Floats, size: int, shape: Floats) -> tuple[Floats, Floats, Floats]:
    """The best ``a`` for a shape, the fitted rates, and the sum of squared residuals."""
    unit = rate.curve(x, size, 1.0, *shape[..., None])
    a = _dot(unit, y) / _dot(unit, unit)
    fitted = a[..., None] * unit
    return a, fitted, _dot(y - fitted, y - fitted)


def _step(rate: Rate, x: Floats, y: Floats, shape: Floats, fitted: Floats, damping: Floats) -> tuple[Floats, Floats]:
    """The next shape to try, and the fall in the residual that the step promises. At most two parameters move."""
    jacobian = fitted * np.array(rate.slopes(x, *shape[..., None]))
    jacobian -= fitted * (_dot(jacobian, fitted) / _dot(fitted, fitted))[..., None]
    gradient = _dot(jacobian, y - fitted)
    curvature = _dot(jacobian, jacobian) * (1 + damping)
    step = gradient / curvature
    if len(shape) == 2:  # The first parameter is bounded. Given its move, the second makes the best move left to it.
        cross = _dot(jacobian[0], jacobian[1])
        free = (gradient[0] - cross * step[1]) / (curvature[0] - cross**2 / curvature[1])
        step[0] = np.clip(shape[0] + np.nan_to_num(free), rate.lower[1], rate.upper[1]) - shape[0]
        step[1] -= cross * step[0] / curvature[1]
    return shape + step, (step * gradient).sum(axis=0)


def _errors(rate: Rate, x: Floats, parameters: Floats, fitted: Floats, residual: Floats) -> Floats:
    """The standard errors of the parameters, from the Jacobian at the fit."""
    slopes = [np.ones_like(x) / parameters[0, :, None], *rate.slopes(x, *parameters[1:, :, None])]
    jacobian = (fitted * np.array(slopes)).transpose(1, 2, 0)
    scale = np.linalg.norm(jacobian, axis=1)
    _, singular, axes = np.linalg.svd(np.nan_to_num(jacobian / scale[:, None]), full_matrices=False)
    variances = ((axes / singular[..., None]) ** 2).sum(axis=1) / scale**2
    return np.sqrt(variances.T * residual / (x.shape[1] - len(parameters)))


def _dot(left: Floats, right: Floats) -> Floats:
    return np.einsum('...i,...i->...', left, right)
