"""The tables of evidence that ``docs/track-record.md`` cites."""

import numpy as np
import pandas as pd
from figures import ROUTES, work_coefficients, work_inputs
from orders import Order, weighted
from replaying import described, means

from pyterrier_tar.rules.learned.outlook import Outlook
from pyterrier_tar.stats.anytime import Windows
from pyterrier_tar.stats.exact import ceil
from pyterrier_tar.stats.missing import MissingModel, Progress

TARGETS, CONFIDENCE = [0.7, 0.8, 0.9, 0.95, 0.99], 0.95
SHARES_READ = (0.1, 0.3, 0.5, 0.7, 0.9)
BANDS = {
    'size': {0: 'under 500', 500: '500 to 1999', 2000: '2000 to 4999', 5000: '5000 or more'},
    'relevant': {0: 'under 20', 20: '20 to 99', 100: '100 or more'},
    'prevalence': {0: 'under 1%', 0.01: '1% to 5%', 0.05: '5% to 15%', 0.15: '15% or more'},
}


def shuffled(orders: list[Order], repeats: int = 5) -> list[Order]:
    """Each review in random orders, where no ranker helps."""
    made = []
    for order in {order.review: order for order in orders}.values():
        size, rng = order.size + order.priors, np.random.default_rng(order.checksum)
        for seed in range(repeats):
            hits = np.sort(rng.choice(size, order.relevant, replace=False)) + 1
            made.append(order._replace(ranker='random', seed=seed, size=size, priors=0, hits=hits, included=None))
    return made


def headline(outcomes: pd.DataFrame) -> pd.DataFrame:
    """The outcomes at the usual targets and the default confidence."""
    return outcomes[outcomes['target'].isin(TARGETS) & outcomes['confidence'].isin([0, CONFIDENCE])]


def stops_table(outcomes: pd.DataFrame) -> pd.DataFrame:
    """Each rule's reliability and cost: over all the reviews, and in groups of them."""
    rows = headline(outcomes).assign(all='all', prevalence=lambda frame: frame['relevant'] / frame['size'])
    for name, bands in BANDS.items():
        # A review's orders differ in size by a prior, which must not put it in two bands.
        value = rows.groupby('review')[name].transform('max')
        rows[name] = pd.cut(value, [*bands, np.inf], right=False, labels=list(bands.values()))
    tables = {
        (by, group): means(part, ['rule', 'target'], ['reached', 'read', 'recall', 'included_lost', 'included']).assign(
            reviews=part['review'].nunique()
        )
        for by in ('all', 'dataset', 'ranker', *BANDS)
        for group, part in rows.groupby(by, observed=True)
    }
    return pd.concat(tables, names=['by', 'group'])


def misses_table(outcomes: pd.DataFrame) -> pd.DataFrame:
    """Every order on which TrackRecord fell short, and by how much."""
    rows = headline(weighted(outcomes)).query('rule == "TrackRecord" and not reached')
    return rows.drop(columns=['rule', 'confidence', 'reached']).set_index(['target', 'review']).sort_index()


def forecast_errors(order: Order, model: MissingModel) -> pd.DataFrame:
    """How the forecast at each of ``SHARES_READ`` compared with what followed. Waits are shares of the pool."""
    depths = np.arange(1, order.size + 1)
    progress = Progress(order.hits, depths, order.size, order.priors)
    windows = Windows(order.hits, depths, progress.hit_count, order.size, order.priors)
    events = {
        'TrackRecord': model.fires(progress, 0.95, CONFIDENCE),
        'AnytimeRecall': windows.holds(0.95, 1 - CONFIDENCE).ravel(),
        'next relevant': np.isin(depths, order.hits),
    }
    rows = []
    for share in SHARES_READ:
        n = int(ceil(share * order.size))
        outlook = Outlook(order.hits, n, order.size, 0.95, CONFIDENCE, order.priors, model=model)
        rows.append(row := {'share_read': share, 'offered': outlook.forecast is not None})
        if forecast := outlook.forecast:
            recall = progress.credited[n - 1] / order.relevant
            row['bound_held'] = order.relevant - progress.credited[n - 1] <= forecast.missed_at_most
            row |= {'recall_error': abs(forecast.recall - recall), 'recall_at_least': forecast.recall_at_least}
            waits = outlook.records_to_stop | {'next relevant': forecast.to_next_relevant or order.size - n}
            for name, wait in waits.items():
                later = depths[events[name] & (depths >= n + (name == 'next relevant'))]
                row[f'error in the wait for {name}'] = abs(n + wait - later.min(initial=order.size)) / order.size
    return pd.DataFrame(rows)


def forecast_table(orders: list[Order], models: list[MissingModel]) -> pd.DataFrame:
    errors = list(map(forecast_errors, orders, models))
    columns = list(dict.fromkeys(name for frame in errors for name in frame if name != 'share_read'))
    return means(described(orders, errors), ['share_read'], columns)


def work_table(outcomes: pd.DataFrame, folds: int = 5) -> pd.DataFrame:
    """How often a review's work lay in the planned range, and the median's mean error, in cross-validation."""
    fold_of_row, parts = pd.factorize(outcomes['review'], sort=True)[0] % folds, []
    for fold in range(folds):
        fitted = work_coefficients(outcomes[fold_of_row != fold])
        for route in ROUTES:
            rows = headline(outcomes[(fold_of_row == fold) & (outcomes['rule'] == route)])
            signals, actual = work_inputs(rows)
            low, median, high = np.sort(np.array(fitted[route]) @ signals.T, axis=0)
            error = abs(np.exp(median) - np.exp(actual))
            parts.append(rows.assign(in_range=(low - 1e-3 <= actual) & (actual <= high + 1e-3), error=error))
    return means(pd.concat(parts), ['rule', 'target'], ['in_range', 'error'])
