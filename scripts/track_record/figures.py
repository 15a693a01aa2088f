"""The file that the package ships: the fits, each rule's record, and the likely work of a review."""

import dataclasses
import hashlib
import json

import numpy as np
import pandas as pd
from orders import COPIES, Order, weighted
from replaying import means
from sklearn.linear_model import QuantileRegressor

from pyterrier_tar.rules.learned.library import FORMAT, UNREAD_OFFSET
from pyterrier_tar.stats.missing import MissingModel, work_signals

ROUTES = ('AnytimeRecall', 'TrackRecord', 'FiniteTarget')
QUANTILES = (0.1, 0.5, 0.9)
WORK_ROWS = 3000
"""The work of a route is fitted to this many outcomes, drawn by weight, since quantile regression is slow."""


def fingerprint(orders: list[Order]) -> str:
    """A digest of the orders, which shows whether another machine's simulations came out the same."""
    return hashlib.sha256(
        json.dumps([(one.review, one.size, one.hits.tolist()) for one in orders]).encode()
    ).hexdigest()


def plain(model: MissingModel) -> dict:
    return {name: np.asarray(value).tolist() for name, value in dataclasses.asdict(model).items()}


def record(outcomes: pd.DataFrame) -> dict:
    """For each measure and rule, a row for each confidence (one, if the rule takes none) and a column a target."""
    table = means(outcomes, ['rule', 'confidence', 'target'], ['reached', 'read']).round(3)
    return {
        measure: {rule: column.loc[rule].unstack().to_numpy().tolist() for rule in table.index.unique('rule')}
        for measure, column in table.items()
    }


def work_inputs(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The signals of each outcome, and the figure that they predict."""
    signals = work_signals(*(rows[name].to_numpy() for name in ('size', 'relevant', 'target', 'confidence')))
    return signals, np.log(1 - rows['read'].to_numpy() + UNREAD_OFFSET)


def work_coefficients(outcomes: pd.DataFrame) -> dict:
    """For each route, a quantile regression for each of ``QUANTILES``."""
    fitted = {}
    for route in ROUTES:
        rows = weighted(outcomes[outcomes['rule'] == route])
        drawn = np.random.default_rng(0).choice(len(rows), WORK_ROWS, p=rows['weight'] / rows['weight'].sum())
        inputs = work_inputs(rows.iloc[drawn])
        models = [QuantileRegressor(quantile=one, alpha=0, fit_intercept=False).fit(*inputs) for one in QUANTILES]
        fitted[route] = [model.coef_.round(4).tolist() for model in models]
    return fitted


def shipped_text(
    orders: list[Order], whole: MissingModel, left_out: dict[str, MissingModel], outcomes: pd.DataFrame
) -> str:
    """The file's JSON, with a line for each entry and for each fit, so that a change to it can be read."""
    entries = FORMAT | {'orders_sha256': fingerprint(orders), 'copies': COPIES} | record(outcomes)
    entries |= {'work': work_coefficients(outcomes), 'whole': plain(whole)}

    def lines(values: dict) -> str:
        return ',\n'.join(
            f'"{name}": {json.dumps(one, separators=(",", ":"), allow_nan=False)}' for name, one in values.items()
        )

    fits = lines({review: plain(model) for review, model in left_out.items()})
    return f'{{\n{lines(entries)},\n"left_out": {{\n{fits}\n}}\n}}\n'
