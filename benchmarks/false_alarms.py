"""How often ``check`` distrusts an honest spreadsheet. Prints the table in docs/adjustments.md.

Each review is cut where AnytimeRecall first fires, saved as a spreadsheet, and checked with its size and order given.
The real orders need CLEF from the network or a mirror.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyterrier as pt

import pyterrier_tar as tar

TARGET, SEEDS = 0.9, 100
REAL_ORDERS = {'tar:clef2017': 'Waterloo/B-rank-normal', 'tar:clef2019': 'Amsterdam/abs-hh-ratio-ilps@uva'}
SEPARATIONS = {'random': 0.0, 'AUC 0.92': 2.0, 'AUC 0.98': 3.0, 'AUC 0.998': 4.0}


def real_reviews():
    """PubMed ids rise with time, so they stand in for the order of import."""
    for name, run in REAL_ORDERS.items():
        dataset = pt.get_dataset(name)
        ranking = (tar.Complete(dataset) >> tar.Label(dataset))(dataset.get_results(run))
        for _, review in ranking.sort_values('rank').groupby('qid'):
            yield pd.DataFrame({'label': review['label'].to_numpy(), 'key': review['docno'].to_numpy()})


def simulated_review(seed, separation, pace=None):
    """2,000 records, of which 20 to 200 are relevant. Year and journal lean with relevance."""
    rng, size = np.random.default_rng(seed), 2000
    labels = np.arange(size) < rng.integers(20, 201)
    review = pd.DataFrame(
        {
            'label': labels.astype(int),
            'title': [''.join(letters) for letters in rng.choice(list('abcdefghijklmnopqrstuvwxyz'), (size, 9))],
            'year': 2025 - rng.geometric(np.where(labels, 0.2, 0.1)),
            'journal': rng.zipf(np.where(labels, 1.8, 1.3)) % 400,
            'database': rng.choice(['MEDLINE', 'Embase', 'Scopus'], size, p=[0.6, 0.3, 0.1]),
            'key': rng.permutation(size),
        }
    ).take(np.argsort(-(labels * separation + rng.normal(size=size))))
    if pace:
        seconds = 1_772_442_000 + np.cumsum(rng.lognormal(np.log(pace), 0.7, size))
        review['timestamp'] = pd.to_datetime(seconds.round(), unit='s')
    return review.reset_index(drop=True)


def alarms(review, folder):
    """Whether the order was refused, the share of decisions set aside, and the further records asked for."""
    ranking = review[['label']].assign(qid='review', rank=np.arange(len(review)))
    stop = int(tar.AnytimeRecall(TARGET, collection_size=len(review)).stop_report(ranking)['stop'].iloc[0])
    sheet = review.astype(str)
    sheet.loc[stop:, sheet.columns.intersection(['label', 'timestamp'])] = ''
    sheet.to_csv(folder / 'review.csv', index=False)
    answer = tar.check(folder / 'review.csv', TARGET, total=len(review), in_order=True)
    return answer.basis == 'totals', sum(answer.screening.set_aside.values()) / stop, answer.more


def main():
    kinds = {'CLEF 2017 and 2019': real_reviews()}
    for name, separation in SEPARATIONS.items():
        kinds[f'Simulated, {name}'] = [simulated_review(seed, separation) for seed in range(SEEDS)]
    for pace in (8, 2):
        kinds[f'AUC 0.92, median {pace} s a record'] = [simulated_review(seed, 2.0, pace) for seed in range(SEEDS)]
    print('| Reviews | Number | Order refused | Decisions set aside | Longest delay |\n| --- | --- | --- | --- | --- |')
    with tempfile.TemporaryDirectory() as folder:
        for name, reviews in kinds.items():
            refused, set_aside, more = np.transpose([alarms(review, Path(folder)) for review in reviews])
            delay = more[refused == 0].max()
            print(f'| {name} | {len(refused)} | {refused.sum():.0f} | {set_aside.mean():.2%} | {delay:.0f} records |')


if __name__ == '__main__':
    main()
