"""The rate functions of the point-process rules: how relevance thins out down a ranking.

Each is ``a * shape(x, ...)``. Parameters are arrays that broadcast with ``x``.
"""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from scipy.special import exprel

from .arrays import Floats

_STARTING_STEEPNESS = np.sinh(np.linspace(-3, 5, 33))


class Rate:
    """A rate function. The ``released`` parts are those of Stevenson and Bin-Hezam's code."""

    names: ClassVar[tuple[str, ...]] = ('a', 'k')
    shift: ClassVar[tuple[int, ...]] = (1, -1)
    """The direction in which a Cox process moves each parameter."""
    released_errors: ClassVar[tuple[int, ...]] = (0, 1)
    """Whose standard error the released Cox process applies to each parameter."""
    lower: ClassVar[tuple[float, ...]] = (-np.inf, -np.inf)
    upper: ClassVar[tuple[float, ...]] = (np.inf, np.inf)
    at_start: ClassVar[bool] = False
    """Whether a window's rate is placed at its first document rather than its middle."""

    curve: Callable[..., Floats]
    """``curve(x, size, *parameters)`` is the rate at ``x``."""
    slopes: Callable[..., list[Floats]]
    """``slopes(x, *shape)`` is the derivative of the rate's logarithm by each parameter after ``a``."""
    guesses: Callable[..., list[Floats]]
    """``guesses(span)`` gives starting values for the parameters after ``a``, each of shape (checkpoints, guesses)."""
    tail: Callable[..., Floats]
    """``tail(n, size, *parameters)`` is the integral of the rate from ``n`` to ``size``."""

    def released_curve(self, x: Any, size: int, *parameters: Any) -> Floats:
        """The curve that the released code fits."""
        return self.curve(x, size, *parameters)

    def released_tail(self, n: Any, size: int, *parameters: Any) -> Floats:
        """The tail that the released code computes."""
        return self.tail(n, size, *parameters)

    def released_start(self, rates: Floats) -> list[float]:
        """The parameters from which the released code starts its fit."""
        return [0.1, 0.001]


class PowerLaw(Rate):
    """``a * x ** k``."""

    at_start = True

    def curve(self, x: Any, size: int, a: Any, k: Any) -> Floats:
        return a * x**k

    def slopes(self, x: Any, k: Any) -> list[Floats]:
        return [np.log(x)]

    def guesses(self, span: Floats) -> list[Floats]:
        return [np.tile(-_STARTING_STEEPNESS / 8, (len(span), 1))]

    def tail(self, n: Any, size: int, a: Any, k: Any) -> Floats:
        width = np.log(size / n)
        return a * n ** (k + 1) * width * exprel((k + 1) * width)


class Exponential(Rate):
    """``a * exp(-k * x)``."""

    def curve(self, x: Any, size: int, a: Any, k: Any) -> Floats:
        return a * np.exp(-k * x)

    def slopes(self, x: Any, k: Any) -> list[Floats]:
        return [-x]

    def guesses(self, span: Floats) -> list[Floats]:
        return [_STARTING_STEEPNESS / span[:, None]]

    def tail(self, n: Any, size: int, a: Any, k: Any) -> Floats:
        return a * np.exp(-k * n) * (size - n) * exprel(-k * (size - n))


class Hyperbolic(Rate):
    """``a / (1 + b * c * x) ** (1 / b)``, which runs from exponential at ``b = 0`` to harmonic at ``b = 1``."""

    names = ('a', 'b', 'c')
    shift = (1, 1, -1)
    released_errors = (0, 2, 1)
    lower = (-np.inf, 0, -np.inf)
    upper = (np.inf, 1, np.inf)

    def curve(self, x: Any, size: int, a: Any, b: Any, c: Any) -> Floats:
        return a * np.exp(-self._decay(x, b, c))

    def slopes(self, x: Any, b: Any, c: Any) -> list[Floats]:
        b = np.maximum(b, 1e-6)
        by_c = -x / (1 + b * c * x)
        return [(self._decay(x, b, c) + c * by_c) / b, by_c]

    def guesses(self, span: Floats) -> list[Floats]:
        b, steepness = np.meshgrid([0.0, 0.5, 1.0], [*_STARTING_STEEPNESS[1::2], 200.0, 2000.0])
        return [np.tile(b.ravel(), (len(span), 1)), steepness.ravel() / span[:, None]]

    def tail(self, n: Any, size: int, a: Any, b: Any, c: Any) -> Floats:
        start = self._decay(n, b, c)
        width = self._decay(size, b, c) - start
        return np.where(c == 0, a * (size - n), a / c * np.exp((b - 1) * start) * width * exprel((b - 1) * width))

    def released_curve(self, x: Any, size: int, *parameters: Any) -> Floats:
        # Near b = 0 the solver's path depends on the last bit; float_power rounds alike with and without AVX-512.
        a, b, c = parameters
        return a / np.float_power(1 + b * c * x, 1 / b)

    def released_tail(self, n: Any, size: int, *parameters: Any) -> Floats:
        b = parameters[1]
        return self.tail(n, size, *parameters) * np.where(b == 1, 1, (1 - b) ** 2)

    def released_start(self, rates: Floats) -> list[float]:
        return [rates.max(), 0.5, 0.001]

    @staticmethod
    def _decay(x: Any, b: Any, c: Any) -> Floats:
        """Minus the logarithm of the shape. A tiny ``b`` stands in for 0, where the limit is ``c * x``."""
        b = np.where(b == 0, 1e-100, b)
        return np.log1p(b * c * x) / b


class APPrior(Rate):
    """``a * log(size / x)``. The released code fits ``a * size / x``, and its tail always reads as nothing."""

    names = ('a',)
    shift = (1,)
    released_errors = (0,)
    lower = (-np.inf,)
    upper = (np.inf,)

    def curve(self, x: Any, size: int, a: Any) -> Floats:
        return a * np.log(size / x)

    def slopes(self, x: Any) -> list[Floats]:
        return []

    def guesses(self, span: Floats) -> list[Floats]:
        return []

    def tail(self, n: Any, size: int, a: Any) -> Floats:
        return a * (size - n - n * np.log(size / n))

    def released_curve(self, x: Any, size: int, *parameters: Any) -> Floats:
        return parameters[0] * size / x

    def released_tail(self, n: Any, size: int, *parameters: Any) -> Floats:
        return 0.0 * parameters[0]

    def released_start(self, rates: Floats) -> list[float]:
        return [1.0]
