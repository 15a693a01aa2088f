from fractions import Fraction

import numpy as np
import pytest
from reviews import trajectory

import pyterrier_tar as tar

EXAMPLE = trajectory([0] * 6, score=[0.6, 0.4, 0.2, 0.1, 0.1, 0.05], posterior=0.8)


@pytest.mark.parametrize(
    ('rule', 'stop', 'value', 'cost'),
    [
        (tar.EVPIGreedy(0.05), 3, 0.04, 0.05),
        (tar.EVPISmooth(0.05, 3), 2, 0.14, 0.15),
        (tar.EVPIBatch(0.05, 3), 4, 0.05, 0.15),
    ],
)
def test_worked_example(rule, stop, value, cost):
    [row] = rule.stop_trace(EXAMPLE).itertuples()
    assert (row.stop, row.evpi, row.expected_value, row.value_threshold) == pytest.approx((stop, 0.2, value, cost))


@pytest.mark.parametrize('policy', ['greedy', 'smooth', 'batch'])
@pytest.mark.parametrize('seed', range(25))
def test_by_its_definition(seed, policy):
    rng = np.random.default_rng(seed)
    size, window, first, benefit, loss = rng.integers(1, [60, 9, 6, 4, 4]).tolist()
    p = [Fraction(tenths, 10) for tenths in sorted(rng.integers(0, 11, size).tolist(), reverse=True)]
    q = [Fraction(tenths, 10) for tenths in rng.integers(1, 10, size).tolist()]
    cost = Fraction(int(rng.integers(0, 12)), 100)

    def fires(n):
        ahead, belief = p[n - 1 :][: 1 if policy == 'greedy' else window], q[n - 1]
        informed, uninformed = benefit * belief, max(0, benefit * belief - loss * (1 - belief))
        return (informed - uninformed) * sum(ahead) <= cost * len(ahead)

    stop = next(filter(fires, range(first, size + 1, window if policy == 'batch' else 1)), None)
    frame = trajectory([0] * size, p=np.array(p, dtype=float), q=np.array(q, dtype=float))
    named = {
        'greedy': tar.EVPIGreedy(float(cost), benefit, loss, first, 'p', 'q'),
        'smooth': tar.EVPISmooth(float(cost), window, benefit, loss, first, 'p', 'q'),
        'batch': tar.EVPIBatch(float(cost), window, benefit, loss, first, 'p', 'q'),
    }
    for rule in (tar.EVPI(float(cost), benefit, loss, policy, window, first, 'p', 'q'), named[policy]):
        [row] = rule.stop_report(frame).itertuples()
        assert (row.stop, row.fired) == (stop or size, stop is not None)


@pytest.mark.parametrize('belief', [0, 1])
def test_certainty_stops_at_once_but_not_from_a_later_row(belief):
    frame = EXAMPLE.assign(posterior=[0.5, 0.5, 0.5, belief, 0.5, 0.5])
    assert tar.EVPISmooth(0, 3).stop_report(frame)['stop'].item() == 4


@pytest.mark.parametrize(
    ('frame', 'message'),
    [
        (EXAMPLE.drop(columns='posterior'), 'that acting is right'),
        (EXAMPLE.assign(score=7.5), 'Calibrate'),
        (EXAMPLE.assign(posterior=-0.1), 'posterior must hold probabilities'),
        (EXAMPLE.assign(posterior=np.nan), 'holds nothing'),
        (EXAMPLE.assign(score_imputed=True), 'placeholders'),
    ],
)
def test_unusable_columns_are_refused(frame, message):
    with pytest.raises(ValueError, match=message):
        tar.EVPI(0.05).stop_report(frame)
