"""Stevenson and Bin-Hezam's point-process rules: one procedure, with a choice of rate and of process."""

import dataclasses
from typing import Annotated, Any, ClassVar, Literal

import numpy as np

from ...replay.facts import Facts
from ...replay.parameters import Natural, Number, Positive, Probability, Size, Target
from ...replay.rule import Judgement, StoppingRule
from ...replay.views import Pool, Seen
from ...stats import rates
from ...stats.arrays import Bools, Floats, Ints
from ...stats.counts import poisson_bound
from ...stats.curve_fits import monotone_residual, released_fit, separable_fit
from ...stats.exact import at_least
from ...stats.point_process import COX_NODES, COX_WEIGHTS, plan, window_edges, window_places, window_rates
from ..sources import STEVENSON_BIN_HEZAM

Step = Annotated[float, Number(0.001, 1)]
REASONS = np.array(
    [
        'too few relevant documents were found to fit a rate',
        'the latter half of the windows counted nothing relevant, which stops the review whatever the target',
        'the latter windows hold one document each, which released windows leave uncounted',
        'the rate did not fit well enough',
        'the fitted tail gave no valid estimate',
        'the fitted tail was invalid, which the released code reads as nothing left to find',
        'the bound on unfound documents meets the target',
        'the bound on unfound documents was too high',
    ],
    dtype=object,
)


def point_facts(rate: str) -> Facts:
    """The catalogue entry of a point-process rule."""
    return Facts(
        'checkpoint',
        'estimator',
        'a bound on the unfound relevant documents meets the target, or the latter windows hold nothing relevant',
        f'rate = {rate}; u = PoissonQuantile(confidence, integral of rate from n to N); r_n >= target (r_n + u)',
        assumption='Relevant documents keep thinning out at the fitted rate.',
        statistic=('relevant_seen', 'required_relevant'),
        **STEVENSON_BIN_HEZAM,
    )


class PointProcess(StoppingRule):
    """Fits a falling rate to windows of the prefix, and bounds the relevant documents in the tail.

    ``process='cox'`` averages the bound over the fit's uncertainty. ``tail='released'`` replays the authors' code,
    faults included. ``windows`` and ``invalid_tail`` follow ``tail`` unless given, and select two of those faults
    alone: windows that skip their last document, and an invalid tail read as empty.
    """

    target_recall: Target
    collection_size: Size = None
    confidence: Probability = 0.95
    initial_fraction: Step = 0.025
    check_fraction: Step = 0.025
    n_windows: Annotated[int, Number(4, whole=True)] = 10
    fit_error_threshold: Positive = 0.1
    initial_min_relevant: Natural = 20
    tail: Literal['model', 'released'] = 'model'
    _: dataclasses.KW_ONLY
    process: Literal['poisson', 'cox'] = 'poisson'
    invalid_tail: Literal[None, 'skip', 'released'] = None
    windows: Literal[None, 'full', 'released'] = None

    rate: ClassVar[rates.Rate]

    @property
    def block(self) -> int:  # type: ignore[override]
        return 1 if self.tail == 'released' else 64

    def checkpoints(self, pool: Pool) -> Ints:
        return self._plan(pool)[0]

    def observe(self, seen: Seen, open_: Bools) -> tuple[Ints, Floats]:
        """The window edges and rates at each checkpoint. Only rows where the gate is ``open_`` are used."""
        edges = window_edges(seen.n, self.n_windows)
        return edges, window_rates(edges, seen.found_at, self._released(self.windows))

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        gate = np.maximum(self._plan(seen.pool)[1][seen.look], self.tail == 'model')
        edges, y = self.observe(seen, seen.found >= gate)
        open_ = (seen.found >= gate) & np.isfinite(y[:, 0])
        empty = open_ & ~y[:, self.n_windows // 2 :].any(axis=1)
        error, expected, bound, *parameters = self._estimates(seen, edges, y, open_ & ~empty)
        required = target * (seen.found * self._mass + bound)
        enough = at_least(seen.found, required)
        if not seen.explaining:
            return {'fired': empty | enough}
        uncounted = (np.diff(edges)[:, self.n_windows // 2] == 1) & self._released(self.windows)
        unfit, misread = ~(error < self.fit_error_threshold), enough[0] & ~(expected >= 0)
        cases = [~open_, empty & ~uncounted, empty, unfit, np.isnan(bound), misread, enough[0]]
        return {
            'minimum_relevant': gate,
            'window_rates': np.fromiter(y.tolist(), dtype=object),
            **{f'fit_{name}': values for name, values in zip(self.rate.names, parameters, strict=True)},
            'fit_error': error,
            'expected_remaining': expected,
            'poisson_upper_bound': bound,
            'required_relevant': required,
            'reason': REASONS[np.argmax([*cases, np.ones(len(y), dtype=bool)], axis=0)],
            'fired': empty | enough,
        }

    def _estimates(self, seen: Seen, edges: Ints, y: Floats, wanted: Bools) -> Floats:
        """Rows of fit error, tail, bound and parameters; NaN where not wanted or failed. Traces reuse earlier fits."""
        known = seen.pool.once('fits', lambda: np.full((3 + len(self.rate.names), len(seen.schedule)), np.nan))
        wanted = wanted & np.isnan(known[0, seen.look])
        if self.tail == 'released' and not seen.explaining and wanted.all():  # spare its slow solver a hopeless fit
            wanted = monotone_residual(y) <= self.fit_error_threshold * np.ptp(y, axis=1)
        if wanted.any():
            known[:, seen.look[wanted]] = self._estimate(seen.n[wanted], seen.pool.size, edges[wanted], y[wanted])
        return known[:, seen.look]

    def _estimate(self, n: Ints, size: int, edges: Ints, y: Floats) -> Floats:
        x = window_places(edges, self.rate.at_start, self._released(self.windows))
        if self.tail == 'released':
            fit = released_fit(self.rate, x, y, size)
        else:
            fit = separable_fit(self.rate, x, y, size, errors=self.process == 'cox')
        error = fit.residual / np.ptp(y, axis=1)
        expected, bound = np.full((2, len(n)), np.nan)
        good = error < self.fit_error_threshold
        if good.any():
            n, parameters = n[good], fit.parameters[:, good]
            expected[good] = self._remaining(n, size, parameters)
            if self.process == 'cox':
                bound[good] = self._cox_bound(n, size, parameters, fit.errors[:, good])
            else:
                bound[good] = self._bound(expected[good], size - n)
        return np.array((error, expected, bound, *fit.parameters))

    def _cox_bound(self, n: Ints, size: int, parameters: Floats, errors: Floats) -> Floats:
        rate = self.rate
        if self.tail == 'released':
            errors = errors[list(rate.released_errors)]
        nodes = parameters[..., None] + (np.array(rate.shift)[:, None] * errors)[..., None] * COX_NODES
        if self.tail == 'model':
            nodes = nodes.T.clip(rate.lower, rate.upper).T
        bounds = self._bound(self._remaining(n[:, None], size, nodes), size - n[:, None])
        mean = (bounds * COX_WEIGHTS).sum(axis=1) * (self._mass / COX_WEIGHTS.sum())
        return np.where(np.isfinite(errors).all(axis=0), mean, np.nan)

    def _remaining(self, n: Ints, size: int, parameters: Floats) -> Floats:
        return (self.rate.released_tail if self.tail == 'released' else self.rate.tail)(n, size, *parameters)

    def _bound(self, expected: Floats, most: Ints) -> Floats:
        if self._released(self.invalid_tail):
            expected = np.nan_to_num(expected).clip(min=0)
        return poisson_bound(expected, self.confidence, most)

    @property
    def _mass(self) -> float:
        """The total weight given to the documents found; the released Cox process leaves it at 0.98."""
        return COX_WEIGHTS.sum() if (self.process, self.tail) == ('cox', 'released') else 1.0

    def _released(self, setting: Any) -> bool:
        return (setting or self.tail) == 'released'

    def _plan(self, pool: Pool) -> tuple[Ints, Ints]:
        shortest = max(10, self.n_windows)
        return plan(pool.size, self.initial_fraction, self.check_fraction, shortest, self.initial_min_relevant)


class PoissonPoint(PointProcess):
    """IP-P, or CX-P as a Cox process: a power-law rate."""

    rate = rates.PowerLaw()
    facts = point_facts('a x^k')


class IPHyperbolic(PointProcess):
    """IP-H, or CX-H as a Cox process: a hyperbolic rate. The released tail is too small by a factor of (1 - b)²."""

    rate = rates.Hyperbolic()
    facts = point_facts('a / (1 + b c x)^(1 / b)')


class IPExponential(PointProcess):
    """IP-E, or CX-E as a Cox process: an exponential rate."""

    rate = rates.Exponential()
    facts = point_facts('a exp(-k x)')


class IPAPPrior(PointProcess):
    """IP-A, or CX-A as a Cox process: the AP-prior rate. As released, any good fit stops, whatever the target."""

    rate = rates.APPrior()
    facts = point_facts('a log(N / x)')
