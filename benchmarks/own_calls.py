"""Times the rules, loaders, readers, rankers and commands that no peer has. Needs the data of ``pyterrier-tar fetch``.

python benchmarks/own_calls.py
"""

import resource
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from time import process_time

import inputs
import numpy as np
import pandas as pd
import pyterrier as pt

import pyterrier_tar as tar

RUN = 'Waterloo/B-rank-normal'


def timed(name, call):
    """Print the CPU time of a first call, so that nothing is served from memory, and return its result."""
    start = process_time()
    result = call()
    print(f'| {name} | {process_time() - start:.2f} |', flush=True)
    return result


def command(name, *words):
    """Print the CPU time of the command, start-up included."""
    start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, '-m', 'pyterrier_tar', *map(str, words)], check=True, capture_output=True)
    print(f'| {name} | {sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start:.2f} |', flush=True)


def export(size):
    """A half-screened review in ASReview's columns, with abstracts of 150 words."""
    screened = np.arange(size) < size // 2
    times = pd.Series(pd.date_range('2026-03-02 10:00:01', periods=size, freq='7s')).astype(str)
    return pd.DataFrame(
        {
            'title': [f'Made-up record {row}' for row in range(size)],
            'abstract': 'synthetic ' * 150,
            'asreview_label': pd.array(inputs.labels(size, size // 50, 0), dtype='Int64'),
            'asreview_time': times,
        }
    ).apply(lambda column: column.where(screened) if column.name.startswith('asreview') else column)


def real_data():
    dataset = pt.get_dataset('tar:clef2017')
    qrels = timed('CLEF 2017 qrels, 266,657 rows', lambda: dataset.get_qrels())
    run = timed('Read the Waterloo run', lambda: dataset.get_results(RUN))
    frame = timed('`Complete >> Label` on it', lambda: (tar.Complete(dataset) >> tar.Label(dataset))(run))
    qrels = qrels[qrels['qid'].isin(frame['qid'].unique())]
    timed('`ranking_metrics` on it', lambda: tar.ranking_metrics(frame, qrels))
    timed('`clef_metrics` on it', lambda: tar.clef_metrics(run, qrels))
    timed('`AnytimeRecall.calculation_trace` on it', lambda: tar.AnytimeRecall(0.9).calculation_trace(frame))
    drawn = [tar.FiniteTarget, tar.ControlSetRecall, tar.SDSampling, tar.HypergeometricEstimate]
    for cls in drawn:
        timed(
            f'`{cls.__name__}` on it', lambda cls=cls: cls.template(0.9).stop_report(frame.assign(score_imputed=False))
        )
    timed('SYNERGY qrels, one review', lambda: pt.get_dataset('tar:synergy').select(['Sep_2021']).get_qrels())
    readers = {
        'bm25': [tar.SDSampling],
        'mixed': [tar.HypergeometricEstimate],
        'cal': [tar.Quant, tar.SALTau, tar.ClassifierPoisson],
        'cal-autostop': [tar.AutoStop],
        'cal-scal': [tar.SCAL],
        'cal-committee': [tar.Chao],
    }
    for ranker, rules in readers.items():
        name = f'`evaluate` on 970 abstracts: `{ranker}` with {", ".join(rule.__name__ for rule in rules)}'
        timed(
            name,
            lambda ranker=ranker, rules=rules: tar.evaluate(
                dataset, ranker, rules, topics=['CD008081'], progress=False
            ),
        )


def commands(folder):
    command('`pyterrier-tar` on the demo')
    command(
        '`evaluate` of the Waterloo run, every label-only rule, three targets',
        'evaluate',
        'tar:clef2017',
        '--run',
        RUN,
        '--rules',
        'all',
    )
    for size in (5000, 200_000):
        records = export(size)
        records.to_csv(folder / 'export.csv', index=False)
        records.to_excel(folder / 'export.xlsx', index=False)
        for kind in ('csv', 'xlsx'):
            command(f'`check` of {size:,} records, {kind}', 'check', folder / f'export.{kind}')


if __name__ == '__main__':
    warnings.simplefilter('ignore')
    print('| Call | Seconds |\n| --- | --- |')
    real_data()
    with tempfile.TemporaryDirectory() as scratch:
        commands(Path(scratch))
