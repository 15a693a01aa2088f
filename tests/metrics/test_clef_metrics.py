from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reviews import trajectory

import pyterrier_tar as tar

GOLDEN = pd.read_csv(Path(__file__).parents[1] / 'golden' / 'clef-metrics.csv.gz')
POOL = trajectory(np.isin(np.arange(1, 21), [1, 2, 5, 9, 17]))


def scored(actions, year=2017, run=POOL, qrels=POOL, **options):
    return tar.clef_metrics(run.assign(action=actions), qrels, year, **options).iloc[0]


def mark(*ranks):
    return np.isin(np.arange(1, 21), ranks).astype(int)


@pytest.mark.filterwarnings('ignore:.*(repeats documents|rank field)')
@pytest.mark.parametrize(('script', 'name'), GOLDEN[['script', 'run']].drop_duplicates().to_numpy().tolist())
def test_every_figure_that_the_official_scripts_print(mirror, script, name):
    [root] = (mirror / 'raw.githubusercontent.com/CLEF-TAR/tar').iterdir()
    year = int(name[:4])
    files = '2017-TAR/testing/qrels/qrel_abs_test.txt' if year == 2017 else '2019-TAR/Task2/Testing/*/qrels/*.abs.*'
    qrels = pd.concat(map(tar.read_qrels, root.glob(files)))
    ours = tar.clef_metrics(tar.read_run(root / name, actions=True), qrels, year).set_index('qid').stack()
    official = GOLDEN[(GOLDEN.script == script) & (GOLDEN.run == name)].set_index(['qid', 'measure']).value
    assert ours.to_dict() == official.to_dict()


@pytest.mark.parametrize(
    ('actions', 'year', 'expected'),
    [
        (
            'NF',
            2017,
            {'last_rel': 17, 'wss_100': 0.15, 'wss_95': 0.1, 'ap': 0.668, 'norm_area': 0.783, 'loss_e': 0.907},
        ),
        ('NF', 2017, {'NCG@10': 0, 'NCG@20': 0.4, 'NCG@40': 0.6, 'NCG@60': 0.8, 'NCG@90': 0.8, 'NCG@100': 1}),
        (['NF'] * 8 + ['NS'] * 12, 2017, {'r': 0.6, 'last_rel': 5, 'wss_95': 0, 'ap': 0.52, 'loss_er': 0.305}),
        (['AF'] * 8 + ['NS'] * 12, 2017, {'num_feedback': 8, 'total_cost_uniform': 33.6, 'total_cost_weighted': 36}),
        (['NS'] + ['NF'] * 19, 2017, {'num_shown': 19, 'last_rel': 16, 'NCG@20': 0.2}),
        (mark(8), 2018, {'threshold': 8, 'norm_threshold': 0.4, 'total_cost': 28, 'ap': 0.668, 'loss_er': 0.305}),
        (mark(8), 2018, {'recall@2.0%': 0, 'recall@3.0%': 0.2, 'recall@10.0%': 0.4, 'recall@50.0%': 0.8}),
        (mark(3, 10), 2018, {'threshold': 10, 'recall_threshold': 0.8, 'r': 0.4}),
    ],
)
def test_worked_examples(actions, year, expected):
    assert scored(actions, year)[list(expected)].to_dict() == expected


def test_judgements_outside_the_pool_and_repeats():
    qrels = trajectory([1, 3, -1, 0, 2, 4])
    run = pd.DataFrame({'qid': 'q', 'docno': ['d0', 'd1', 'd2', 'd0', 'stranger', 'd4']})
    row = scored('AF', run=run, qrels=qrels)
    assert row[['num_docs', 'num_rels', 'num_shown', 'last_rel', 'total_cost']].tolist() == [3, 2, 4, 4, 12]


def test_task_1_takes_a_pool_of_5000_and_pads_a_short_run():
    qrels = pd.concat([POOL, pd.DataFrame({'qid': 'q', 'docno': ['unfound', 'unjudged'], 'label': [1, -1]})])
    row = scored(mark(8), 2018, qrels=qrels, task=1, corrected=True)
    assert row[['recall_total', 'recall_max', 'recall_threshold']].tolist() == [5, 6, 8]
    assert row[['recall_at_threshold', 'recall@50', 'recall@5000']].tolist() == [3 / 6, 5 / 6, 5 / 6]
    assert row.norm_area == pytest.approx((5 * 4999.5 - 34) / (6 * 4999 - 18), rel=1e-12)


def test_corrections():
    row = scored(['AFS'] * 8 + ['NS'] * 12, corrected=True)
    assert row[['NCG@10', 'total_cost', 'total_cost_weighted']].tolist() == [0.4, 24, 24 + 24 / 2 + 24 / 4]
    row = scored(mark(8, 12), 2018, corrected=True)
    assert row[['threshold', 'total_cost']].tolist() == [8, 8 - 60 + 40]


def test_topics_with_nothing_relevant_are_not_in_all():
    both = pd.concat([POOL, trajectory([0, 0], 'empty')])
    result = tar.clef_metrics(both, both)
    assert result.qid.tolist() == ['q', 'ALL']
    assert result.num_docs.tolist() == [20, 20]


@pytest.mark.parametrize(
    ('run', 'options', 'message'),
    [
        (POOL.assign(action='AF'), {'year': 2018}, 'pass year=2017'),
        (POOL.assign(qid='other'), {}, 'not in the qrels'),
        (POOL.assign(docno=range(20)), {}, 'no document in common'),
        (POOL, {'task': 1}, 'began in 2018'),
        (trajectory([0] * 5001), {'year': 2018, 'task': 1}, 'allows 5000'),
    ],
)
def test_refusals(run, options, message):
    with pytest.raises(ValueError, match=message):
        tar.clef_metrics(run, POOL, **options)
