"""Stevenson and Bin-Hezam's point-process rules: one procedure, with a choice of rate and of process."""

import dataclasses
from typing import Annotated, ClassVar, Literal

import numpy as np

from ...replay import Bools, Facts, Floats, Ints, Judgement, Pool, Seen, StoppingRule
from ...replay.parameters import Natural, Number, Positive, Probability, Size, Target
from ...stats import rates
from ...stats.counts import poisson_bound
from ...stats.curve_fits import Fit, missing_fits, released_fit, separable_fit
from ...stats.exact import at_least
from ...stats.point_process import COX_NODES, COX_WEIGHTS, checkpoint_plan, window_edges, window_places, window_rates
from ..sources import STEVENSON_BIN_HEZAM

CollectionShare = Annotated[float, Number(0.001, 1)]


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

    Parameters
    ----------
    confidence : float
        The level of the Poisson bound on the unfound relevant documents.
    initial_fraction : float
        The share of the collection reviewed before the first checkpoint.
    check_fraction : float
        The share of the collection from one checkpoint to the next.
    n_windows : int
        The number of windows to whose shares of relevant documents the rate is fitted.
    fit_error_threshold : float
        A fit is used only if its sum of squared residuals, over the range of the windows' rates, is below this.
    initial_min_relevant : int
        The relevant documents needed to fit at the first checkpoint. The number falls at each later one.
    tail : {'model', 'released'}
        ``'model'`` follows the paper's model. ``'released'`` replays the authors' code stop for stop, faults included.
    process : {'poisson', 'cox'}
        ``'cox'`` averages the bound over the uncertainty of the fit. If any of the averaged tails is invalid, the
        checkpoint has no estimate.
    invalid_tail : {'skip', 'released'}, optional
        Whether an invalid tail gives no estimate or, as released, is read as empty. By default it follows ``tail``.
    windows : {'full', 'released'}, optional
        Whether a window counts all its documents or, as released, skips its last. By default it follows ``tail``.
    """

    target_recall: Target
    collection_size: Size = None
    confidence: Probability = 0.95
    initial_fraction: CollectionShare = 0.025
    check_fraction: CollectionShare = 0.025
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
        return 1 if self.tail == 'released' else 64  # The released fit is slow, so none is made past the stop.

    def checkpoints(self, pool: Pool) -> Ints:
        return self._plan(pool)[0]

    def judge(self, seen: Seen, target: Floats) -> Judgement:
        minimum = np.maximum(self._plan(seen.pool)[1][seen.look], 1 if self.tail == 'model' else 0)
        edges, shares = self._windows(seen, seen.found >= minimum)
        usable = (seen.found >= minimum) & np.isfinite(shares[:, 0])
        dried_up = usable & ~shares[:, self.n_windows // 2 :].any(axis=1)
        fit = self._fit(seen, edges, shares, usable & ~dried_up)
        error = fit.residual / np.ptp(shares, axis=1)
        expected, bound = self._unfound(seen, fit, error < self.fit_error_threshold)
        required = target * (seen.found * self._total_weight + bound)
        enough = at_least(seen.found, required)
        if not seen.explaining:
            return {'fired': dried_up | enough}
        uncounted = (np.diff(edges)[:, self.n_windows // 2] == 1) & self._as_released(self.windows)
        reasons = {  # The first that applies is given.
            'too few relevant documents were found to fit a rate': ~usable,
            'the latter windows hold one document each, which released windows leave uncounted': dried_up & uncounted,
            'the latter half of the windows counted nothing relevant, which stops it whatever the target': dried_up,
            'the rate did not fit well enough': ~(error < self.fit_error_threshold),
            'the fitted tail gave no valid estimate': np.isnan(bound),
            'the bound on unfound documents was too high': ~enough[0],
            'the fitted tail was invalid, which the released code reads as nothing left to find': ~(expected >= 0),
            'the bound on unfound documents meets the target': enough[0],
        }
        return {
            'minimum_relevant': minimum,
            'window_rates': np.fromiter(shares.tolist(), dtype=object),
            **{f'fit_{name}': values for name, values in zip(self.rate.names, fit.parameters, strict=True)},
            'fit_error': error,
            'expected_remaining': expected,
            'poisson_upper_bound': bound,
            'required_relevant': required,
            'reason': np.select(list(reasons.values()), list(reasons), ''),
            'fired': dried_up | enough,
        }

    def _windows(self, seen: Seen, wanted: Bools) -> tuple[Ints, Floats]:
        """The windows' edges and relevant shares, with a row for each checkpoint. Only ``wanted`` rows are read."""
        edges = window_edges(seen.n, self.n_windows)
        return edges, window_rates(edges, seen.found_at, self._as_released(self.windows))

    def _fit(self, seen: Seen, edges: Ints, shares: Floats, wanted: Bools) -> Fit:
        """The rate's fit at each ``wanted`` checkpoint, and NaN elsewhere. Fits are kept, so a trace repeats none."""
        parameters, errors, residual = seen.pool.once('fits', lambda: missing_fits(self.rate, len(seen.schedule)))
        new = wanted & np.isnan(residual[seen.look])
        if new.any():
            places = window_places(edges[new], self.rate.at_start, self._as_released(self.windows))
            if self.tail == 'released':
                fit = released_fit(self.rate, places, shares[new], seen.pool.size)
            else:
                fit = separable_fit(self.rate, places, shares[new], seen.pool.size, errors=self.process == 'cox')
            looks = seen.look[new]
            parameters[:, looks], errors[:, looks], residual[looks] = fit
        return Fit(parameters[:, seen.look], errors[:, seen.look], residual[seen.look])

    def _unfound(self, seen: Seen, fit: Fit, good: Bools) -> tuple[Floats, Floats]:
        """The expected number of unfound relevant documents and the bound on it; NaN where the fit is not ``good``."""
        expected, bound = np.full((2, len(good)), np.nan)
        if good.any():
            n, size, parameters = seen.n[good], seen.pool.size, fit.parameters[:, good]
            expected[good] = self._tail_integral(n, size, parameters)
            if self.process == 'cox':
                bound[good] = self._cox_bound(n, size, parameters, fit.errors[:, good])
            else:
                bound[good] = self._poisson_bound(expected[good], size - n)
        return expected, bound

    def _cox_bound(self, n: Ints, size: int, parameters: Floats, errors: Floats) -> Floats:
        """The mean bound as the parameters move together by a normal multiple of their standard errors."""
        rate = self.rate
        if self.tail == 'released':  # The released code pairs some errors with the wrong parameters.
            errors = errors[list(rate.released_errors)]
        nodes = parameters[..., None] + (np.array(rate.shift)[:, None] * errors)[..., None] * COX_NODES
        if self.tail == 'model':
            nodes = nodes.T.clip(rate.lower, rate.upper).T
        bounds = self._poisson_bound(self._tail_integral(n[:, None], size, nodes), size - n[:, None])
        mean = (bounds * COX_WEIGHTS).sum(axis=1) * (self._total_weight / COX_WEIGHTS.sum())
        return np.where(np.isfinite(errors).all(axis=0), mean, np.nan)

    def _tail_integral(self, n: Ints, size: int, parameters: Floats) -> Floats:
        return (self.rate.released_tail if self.tail == 'released' else self.rate.tail)(n, size, *parameters)

    def _poisson_bound(self, expected: Floats, most: Ints) -> Floats:
        if self._as_released(self.invalid_tail):
            expected = np.nan_to_num(expected).clip(min=0)
        return poisson_bound(expected, self.confidence, most)

    @property
    def _total_weight(self) -> float:
        """The total weight given to the documents found; the released Cox process leaves it at 0.98."""
        return COX_WEIGHTS.sum() if (self.process, self.tail) == ('cox', 'released') else 1.0

    def _as_released(self, setting: str | None) -> bool:
        """Whether ``windows`` or ``invalid_tail`` asks for the released behaviour; unset, each follows ``tail``."""
        return (setting or self.tail) == 'released'

    def _plan(self, pool: Pool) -> tuple[Ints, Ints]:
        """The checkpoints, and how many relevant documents each needs before a rate is fitted."""
        shortest = max(10, self.n_windows)
        return checkpoint_plan(
            pool.size, self.initial_fraction, self.check_fraction, shortest, self.initial_min_relevant
        )


class PoissonPoint(PointProcess):
    """Bounds the unfound relevant documents by a power-law rate: IP-P, or CX-P as a Cox process.

    The rate is fitted to windows of the reviewed prefix. The rule also stops if the latter half of the windows holds
    nothing relevant.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.PoissonPoint(0.9).stop_report(reviews)['stop'].tolist()
    [2240, 665, 12, 300]
    """

    rate = rates.PowerLaw()
    facts = point_facts('a x^k')


class IPHyperbolic(PointProcess):
    """Like ``PoissonPoint``, with a hyperbolic rate: IP-H, or CX-H as a Cox process.

    The released tail is too small by a factor of (1 - b)².

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.IPHyperbolic(0.9).stop_report(reviews)['stop'].tolist()
    [560, 438, 12, 300]
    """

    rate = rates.Hyperbolic()
    facts = point_facts('a / (1 + b c x)^(1 / b)')


class IPExponential(PointProcess):
    """Like ``PoissonPoint``, with an exponential rate: IP-E, or CX-E as a Cox process.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.IPExponential(0.9).stop_report(reviews)['stop'].tolist()
    [560, 420, 12, 300]
    """

    rate = rates.Exponential()
    facts = point_facts('a exp(-k x)')


class IPAPPrior(PointProcess):
    """Like ``PoissonPoint``, with the AP-prior rate: IP-A, or CX-A as a Cox process.

    As released, any good fit stops the review, whatever the target.

    Examples
    --------
    >>> reviews = tar.testing.example_reviews()
    >>> tar.IPAPPrior(0.9).stop_report(reviews)['stop'].tolist()
    [2800, 525, 12, 300]
    """

    rate = rates.APPrior()
    facts = point_facts('a log(N / x)')
