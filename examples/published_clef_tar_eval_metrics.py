"""The metrics against what CLEF's tar_eval.py and tar_eval_2018.py printed for eleven participant runs."""

import sys
import warnings

import pandas as pd
from parity_checks import GOLDEN, THREE_DECIMALS, Figure, clef, needs_data, pinned, report

import pyterrier_tar as tar

WATERLOO = '2017-TAR/participant-runs/Waterloo/B-{}-normal.txt'
RANKING = ['ap', 'last_rel', 'wss_95', 'wss_100', 'norm_area']
STOPPING = {'recall': 'r', 'cost': 'num_shown', 'loss_r': 'loss_r', 'loss_e': 'loss_e', 'loss_er': 'loss_er'}


def printed() -> pd.DataFrame:
    return pd.read_csv(GOLDEN / 'clef-metrics.csv.gz')


def qrels(year: int) -> pd.DataFrame:
    return tar.read_qrels(pinned(2017, 'qrel_abs_test.txt')) if year == 2017 else clef(year).get_qrels()


def read(run: str, **options) -> pd.DataFrame:
    with warnings.catch_warnings():
        warnings.simplefilter('ignore', UserWarning)  # real runs repeat documents, and misnumber their ranks
        return tar.read_run(pinned(int(run[:4]), run), **options)


def against(run: str, ours: pd.DataFrame, theirs: pd.DataFrame, tolerance: float):
    values = ours.set_index('qid').to_dict()
    for row in theirs.itertuples():
        yield Figure(f'{row.measure} of {row.qid} in {run}', values[row.measure][row.qid], row.value, tolerance)


@needs_data
def official_measures():
    for run, theirs in printed().groupby('run'):
        year = int(run[:4])
        yield from against(run, tar.clef_metrics(read(run, actions=True), qrels(year), year), theirs, 0)


@needs_data
def own_measures():
    """Waterloo's thresholded run is a prefix of its full ranking, so it is a stop."""
    whole, stopped = (WATERLOO.format(kind) for kind in ('rank', 'thresh'))
    ranked, judged, theirs = read(whole), qrels(2017), printed().query('qid != "ALL"')
    stopping = tar.stopping_metrics(ranked, read(stopped), judged, 0.95).rename(columns=STOPPING)
    for run, ours, names in (
        (whole, tar.ranking_metrics(ranked, judged), RANKING),
        (stopped, stopping, STOPPING.values()),
    ):
        yield from against(run, ours, theirs[(theirs['run'] == run) & theirs['measure'].isin(names)], THREE_DECIMALS)


CHECKS = {
    "clef_metrics, against CLEF's scripts": official_measures,
    'ranking_metrics and stopping_metrics, against tar_eval.py': own_measures,
}

if __name__ == '__main__':
    sys.exit(report(CHECKS))
