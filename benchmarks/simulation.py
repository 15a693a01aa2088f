"""Times simulated reviews beside ASReview and TARexp, and on 100,000 documents. Linux only; needs CLEF 2017's text.

python benchmarks/simulation.py ASREVIEW_PYTHON

It rewrites docs/simulation-speed.csv, from which docs/build_headlines.py takes the README's figure.
"""

import argparse
import functools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyterrier as pt

REVIEWS = {
    'CD010023': 'tar:clef2017',
    'AtypicalAntipsychotics': 'tar:cohen2006',
    'CD007427': 'tar:clef2017',
    'CD009551': 'tar:clef2017',
    'CD009372': 'tar:clef2017',
    'CD010438': 'tar:clef2017',
}
"""The solver's settings were chosen on CD008691 and CD007394, so those are not here."""

MIXED_TOPICS = (
    *('CD007394', 'CD007427', 'CD008081', 'CD008691', 'CD009020', 'CD009185', 'CD009372', 'CD009551', 'CD009786'),
    *('CD009944', 'CD010023', 'CD010438', 'CD010632', 'CD010633', 'CD011134'),
)
"""The topics whose abstracts make up the large pools. The first one's relevant documents are the relevant ones."""

TIMED_STEPS = 40
TIMINGS = Path(__file__).parents[1] / 'docs' / 'simulation-speed.csv'


@functools.cache
def review(qid, dataset='tar:clef2017'):
    dataset = pt.get_dataset(dataset)
    documents = dataset.documents(qid)
    return documents.assign(label=dataset.judgements(qid).labels(documents['docno'].to_numpy()).astype(int))


def large_pool(size):
    """Real abstracts. Where there are too few, each document joins the start of one to the end of another."""
    relevant_topic, *others = map(review, MIXED_TOPICS)
    real = pd.concat([relevant_topic, *(one.assign(label=0) for one in others)]).drop_duplicates('docno')
    if size <= len(real):
        return real.sample(size, random_state=0)
    starts, ends = (real.sample(size, replace=True, random_state=seed) for seed in (0, 1))
    texts = [a[: len(a) // 2] + b[len(b) // 2 :] for a, b in zip(starts['text'], ends['text'], strict=True)]
    return starts.assign(docno=range(size), text=texts)


def run(python, tool, pool, priors=2, steps=None, **settings):
    """One simulation in a new process. Every tool gets the same priors: one of each kind, then any others at random."""
    shuffled = np.random.default_rng(0).permutation(len(pool))
    labels = pool['label'].to_numpy()[shuffled]
    rows = pd.unique(np.concatenate((shuffled[[labels.argmax(), labels.argmin()]], shuffled)))[:priors]
    with tempfile.TemporaryDirectory() as folder:
        pool.to_csv(f'{folder}/pool.csv', index=False)
        job = {'tool': tool, 'settings': settings, 'path': f'{folder}/pool.csv', 'priors': rows.tolist()}
        output = subprocess.check_output(
            [Path(python).absolute(), Path(__file__).resolve().with_name('simulate_once.py')],
            input=json.dumps(job | {'steps': steps}),
            text=True,
            cwd=folder,  # Importing ASReview leaves a cache file in the current folder.
            env=os.environ | dict.fromkeys(['OMP_NUM_THREADS', 'OPENBLAS_NUM_THREADS'], '1'),
        )
    return json.loads(output.splitlines()[-1])


run_ours = functools.partial(run, sys.executable, 'ours')


def compared(pool, ours, theirs):
    times = f'{theirs["seconds"]:.1f}', f'{ours["seconds"]:.2f}', f'{theirs["seconds"] / ours["seconds"]:.1f}x'
    gap = abs(ours['depth'] - theirs['depth']) / len(pool)
    return f'{len(pool):,}', *times, f'{theirs["depth"]:.1f}', f'{ours["depth"]:.1f}', f'{gap:.2%}'


def whole_reviews(peer):
    yield 'Review', 'Model', 'Records', 'ASReview, s', 'Ours, s', 'Ratio', 'Depth', 'Ours', 'Gap, of the pool'
    measured = []
    for model, name, qids in (('svm', 'elas_u4', REVIEWS), ('nb', 'elas_u3', list(REVIEWS)[:3])):
        for qid in qids:
            pool = review(qid, REVIEWS[qid])
            ours, theirs = run_ours(pool, simulator='ASReviewCAL', model=model), run(peer, 'asreview', pool, model=name)
            measured.append((qid, model, len(pool), theirs['seconds'], ours['seconds'], theirs['depth'], ours['depth']))
            yield qid, model, *compared(pool, ours, theirs)
    columns = ['review', 'model', 'records', 'their_seconds', 'our_seconds', 'their_depth', 'our_depth']
    pd.DataFrame(measured, columns=columns).round(3).to_csv(TIMINGS, index=False)


def steps(peer):
    yield 'Read, of 20,000', 'ASReview, ms a step', 'Ours, ms', 'Ratio'
    pool = large_pool(20_000)
    for read in (2, 2000, 10_000, 18_000):
        ours = run_ours(pool, read, TIMED_STEPS, simulator='ASReviewCAL')['step']
        theirs = run(peer, 'asreview', pool, read, TIMED_STEPS, model='elas_u4')['step']
        yield f'{read:,}', f'{theirs * 1000:.0f}', f'{ours * 1000:.1f}', f'{theirs / ours:.1f}x'


def tarexp(peer):
    yield 'Batch', 'Records', 'TARexp, s', 'CAL, s', 'Ratio', 'Depth', 'Ours', 'Gap, of the pool'
    cases = [(review('CD009551'), size) for size in (1, 10, 200)] + [(large_pool(20_000), 200)]
    for pool, size in cases:
        theirs = run(sys.executable, 'tarexp', pool, batch_size=size)
        yield size, *compared(pool, run_ours(pool, simulator='CAL', batch_size=size), theirs)


def scale(peer):
    yield 'Growing batches', '10,000, s', '100,000, s', 'Ratio', 'Peak at 100,000, MB'
    small = large_pool(100_000)[:10_000]
    for simulator in ('CAL', 'ASReviewCAL'):
        first, second = (run_ours(pool, simulator=simulator, batch_size=None) for pool in (small, large_pool(100_000)))
        times = f'{first["seconds"]:.1f}', f'{second["seconds"]:.1f}', f'{second["seconds"] / first["seconds"]:.1f}x'
        yield simulator, *times, f'{second["megabytes"]:,.0f}'


def main():
    tables = {table.__name__: table for table in (whole_reviews, steps, tarexp, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('peer', help='a Python with asreview==3.0.8; this one needs tarexp==0.1.4')
    parser.add_argument('--only', nargs='+', choices=tables, default=tables)
    arguments = parser.parse_args()
    for name in arguments.only:
        for number, row in enumerate(tables[name](arguments.peer)):
            print('|', ' | '.join(map(str, row)), '|' + ('' if number else '\n|' + ' --- |' * len(row)), flush=True)
        print()


if __name__ == '__main__':
    main()
