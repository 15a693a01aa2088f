"""Rebuild TrackRecord's figures and their evidence from the pinned public datasets.

    python scripts/track_record CACHE

Review orders are kept in the folder CACHE, so an interrupted run resumes; empty it after changing a simulator. The
script rewrites the package's track_record.json and the tables in docs/track-record/; run docs/build_headlines.py next.
It needs the learn extra. It simulates every review whose text can be had, so set PYTERRIER_TAR_MIRROR to choose them.
"""

import argparse
from pathlib import Path

import evidence
import pandas as pd
from figures import shipped_text
from fitting import fit
from orders import Order, build_library
from replaying import all_outcomes, described, track_record_outcomes
from tqdm.auto import tqdm

from pyterrier_tar.formats.saving import INTERNAL, save
from pyterrier_tar.rules.learned.library import FIGURES
from pyterrier_tar.stats.missing import MissingModel

TABLES = Path(__file__).parents[2] / 'docs' / 'track-record'


def fits_without(orders: list[Order], field: str) -> dict[str, MissingModel]:
    """For each review or dataset, a fit that has seen none of its reviews, in any order or copy."""
    reviews: dict[str, set[str]] = {}
    for order in orders:
        reviews.setdefault(getattr(order, field), set()).add(order.review)
    names = tqdm(sorted(reviews), f'Leaving out each {field}')
    return {name: fit([order for order in orders if order.review not in reviews[name]]) for name in names}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument('cache', type=Path)
    everything = build_library(parser.parse_args().cache)
    orders = [order for order in everything if not order.static]
    without_review, without_dataset = fits_without(orders, 'review'), fits_without(orders, 'dataset')

    outcomes = {'review left out': all_outcomes(orders, without_review)}
    save(FIGURES, shipped_text(orders, fit(orders), without_review, outcomes['review left out']), INTERNAL)

    static, random = [order for order in everything if order.static], evidence.shuffled(orders)
    trials = {
        'review left out': (orders, [without_review[order.review] for order in orders]),
        'collection left out': (orders, [without_dataset[order.dataset] for order in orders]),
        'static rankings': (static, [without_review[order.review] for order in static]),
        'random orders': (random, [without_review[order.review] for order in random]),
    }
    for name in trials.keys() - outcomes.keys():
        frames = [track_record_outcomes(*pair, [evidence.CONFIDENCE]) for pair in zip(*trials[name], strict=True)]
        outcomes[name] = described(trials[name][0], frames)
    tables = {
        'stops': pd.concat({name: evidence.stops_table(outcomes[name]) for name in trials}, names=['trial']),
        'misses': pd.concat({name: evidence.misses_table(outcomes[name]) for name in trials}, names=['trial']),
        'forecasts': pd.concat({name: evidence.forecast_table(*trials[name]) for name in trials}, names=['trial']),
        'work': evidence.work_table(outcomes['review left out']),
    }
    for name, table in tables.items():
        save(TABLES / f'{name}.csv', table.round(4).to_csv(), INTERNAL)


if __name__ == '__main__':
    main()
