"""The benchmark's inputs. Both sides build them from the same seeds and files."""

import functools
from pathlib import Path

import numpy as np
import pandas as pd

SYNTHETIC = {'100': (1, 100, 12), '10k': (1, 10_000, 250), '1M': (1, 1_000_000, 2500), '1000x100': (1000, 100, 12)}
"""Topics, documents a topic, and relevant documents a topic."""

REAL = {'Waterloo': ('tar:clef2017', 'Waterloo/B-rank-normal')}


def labels(size, relevant, seed, order='good'):
    """Exactly ``relevant`` relevant documents, in a good, random or reversed order."""
    rng = np.random.default_rng(seed)
    weight = np.exp(-np.arange(size) / (0.06 * size)) + 0.004 if order != 'random' else np.ones(size)
    chosen = np.zeros(size, dtype=int)
    chosen[rng.choice(size, relevant, replace=False, p=weight / weight.sum())] = 1
    return chosen[::-1] if order == 'reversed' else chosen


def review(size, relevant, seed, qid='q', order='good'):
    """One synthetic trajectory."""
    docnos = [f'd{position}' for position in range(size)]
    return pd.DataFrame(
        {'qid': qid, 'docno': docnos, 'rank': range(size), 'label': labels(size, relevant, seed, order)}
    )


@functools.lru_cache(maxsize=1)
def workload(name, folder, seed):
    """A named trajectory frame."""
    if name in REAL:
        return pd.read_csv(Path(folder) / f'{name}.csv', dtype={'qid': str, 'docno': str})
    topics, size, relevant = SYNTHETIC[name]
    return pd.concat([review(size, relevant, [seed, k], f't{k}') for k in range(topics)], ignore_index=True)


def write_real_runs(folder):
    """Save the real runs, completed and labelled, for both sides to read."""
    import pyterrier as pt

    import pyterrier_tar as tar

    for name, (dataset, run) in REAL.items():
        frame = (tar.Complete(dataset) >> tar.Label(dataset))(pt.get_dataset(dataset).get_results(run))
        frame[['qid', 'docno', 'rank', 'label']].to_csv(Path(folder) / f'{name}.csv', index=False)


def with_records(frame, column):
    """The frame with made-up values in a column that an estimation rule reads."""
    size = frame.groupby('qid')['rank'].transform('size')
    fall = np.exp(-frame['rank'] / (0.06 * size)) + 0.004
    values = {
        'score': 0.9 * fall,
        'posterior': 0.5 + 0.49 * frame['rank'] / size,
        'sampling_probability': 0.999 * fall / fall.groupby(frame['qid']).transform('sum'),
        'inclusion_probability': (4 * fall).clip(0.05, 1),
        'capture_count': 1 + frame['rank'] * 7 % 4,
    }
    return frame.assign(**{column: values[column]})


def controls(frame, seed):
    """A labelled random sample: two fifths of a small topic, a twentieth of a very large one."""
    share = 0.05 if len(frame) / frame['qid'].nunique() > 100_000 else 0.4
    return frame.groupby('qid').sample(frac=share, random_state=seed)[['qid', 'docno', 'label']]
