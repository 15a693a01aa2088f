"""Least-squares fits of a rate to window rates. Arrays have a row for each checkpoint; a failed fit is NaN."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .arrays import Floats
from .rates import Rate

ITERATIONS = 60


class Fit(NamedTuple):
    """Parameters and their standard errors, as (parameter, checkpoint), and each sum of squared residuals."""

    parameters: Floats
    errors: Floats
    residual: Floats


def separable_fit(rate: Rate, x: Floats, y: Floats, size: int, errors: bool) -> Fit:
    """Fit all rows at once. The scale ``a`` has a closed form, so damped Gauss-Newton steps move only the shape."""
    shape = _best_guess(rate, x, y, size)
    a, fitted, residual = _project(rate, x, y, size, shape)
    damping = np.full(len(x), 1e-3)
    live = np.isfinite(residual) & bool(len(shape))
    for _ in range(ITERATIONS):
        if not live.any():
            break
        trial, gain = _step(rate, x, y, shape, fitted, damping)
        trial_a, trial_fitted, trial_residual = _project(rate, x, y, size, trial)
        live &= gain > 1e-8 * residual + 1e-20
        better = live & (trial_residual < residual)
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

    parameters, errors = np.full((2, len(rate.names), len(x)), np.nan)
    for row in range(len(x)):
        bounded = {'bounds': (rate.lower, rate.upper), 'jac': _differences(rate, y[row], size)}
        options = bounded if np.isfinite(rate.upper).any() else {}
        try:
            with warnings.catch_warnings():
                warnings.simplefilter('ignore')
                best, covariance = curve_fit(curve, x[row], y[row], rate.released_start(y[row]), **options)
        except (RuntimeError, ValueError):
            continue
        parameters[:, row], errors[:, row] = best, np.sqrt(covariance.diagonal())
    return Fit(parameters, errors, ((y - curve(x, *parameters[..., None])) ** 2).sum(axis=1))


def monotone_residual(y: Floats) -> Floats:
    """The least sum of squared residuals of any rising or falling curve, and so a floor for every rate's."""
    from scipy.optimize import isotonic_regression

    fits = [[isotonic_regression(row, increasing=rising).x for rising in (False, True)] for row in y]
    return ((np.array(fits) - y[:, None]) ** 2).sum(axis=2).min(axis=1)


def _differences(rate: Rate, y: Floats, size: int) -> Callable[..., Floats]:
    """SciPy's forward differences, bit for bit, in one evaluation of the rate."""
    moves = np.eye(len(rate.names), len(rate.names) + 1, 1)

    def jacobian(x: Floats, *values: float) -> Floats:
        at = np.array(values)
        step = np.copysign(np.maximum(np.abs(at), 1), at) * 2**-26
        step[at + step > rate.upper] *= -1
        residuals = rate.released_curve(x, size, *(at[:, None] + step[:, None] * moves)[..., None]) - y
        return ((residuals[1:] - residuals[0]) / (at + step - at)[:, None]).T

    return jacobian


def _best_guess(rate: Rate, x: Floats, y: Floats, size: int) -> Floats:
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
    pull = _dot(jacobian, y - fitted)
    curvature = _dot(jacobian, jacobian) * (1 + damping)
    step = pull / curvature
    if len(shape) == 2:  # the first is bounded; given its move, the second takes the best of its own
        cross = _dot(jacobian[0], jacobian[1])
        free = (pull[0] - cross * step[1]) / (curvature[0] - cross**2 / curvature[1])
        step[0] = np.clip(shape[0] + np.nan_to_num(free), rate.lower[1], rate.upper[1]) - shape[0]
        step[1] -= cross * step[0] / curvature[1]
    return shape + step, (step * pull).sum(axis=0)


def _errors(rate: Rate, x: Floats, parameters: Floats, fitted: Floats, residual: Floats) -> Floats:
    slopes = [np.ones_like(x) / parameters[0, :, None], *rate.slopes(x, *parameters[1:, :, None])]
    jacobian = (fitted * np.array(slopes)).transpose(1, 2, 0)
    scale = np.linalg.norm(jacobian, axis=1)
    _, singular, axes = np.linalg.svd(np.nan_to_num(jacobian / scale[:, None]), full_matrices=False)
    variances = ((axes / singular[..., None]) ** 2).sum(axis=1) / scale**2
    return np.sqrt(variances.T * residual / (x.shape[1] - len(parameters)))


def _dot(left: Floats, right: Floats) -> Floats:
    return np.einsum('...i,...i->...', left, right)
