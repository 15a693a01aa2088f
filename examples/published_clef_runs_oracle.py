"""Oracle against Stevenson and Bin-Hezam's means over CLEF participants' runs.

The runs are those of runs2017_AURC.csv and runs2018_AURC.csv in their repository.
"""

import functools
import sys

import pandas as pd
from parity_checks import clef, compared, needs_data, released_table, report, reviews, topic_means

import pyterrier_tar as tar

TABLE = 'all_runs_scores_OR_IP_CX.csv'
RUNS = {
    2017: [
        *('AMC/amc.run', 'ECNU/run1', 'Waterloo/A-rank-normal', 'Waterloo/B-rank-normal'),
        *(f'AUTH/run-{number}' for number in range(1, 5)),
        *(f'CNRS/trec_{name}_ALL' for name in ('abrupt', 'gradual', 'no_AF', 'no_AF_full')),
        *(f'NTU/test_ranked_run_{number}' for number in range(1, 4)),
        *(f'Padua/ims_iafa{name}f0m10' for name in ('_m10k150', 'p_m10p2', 'p_m10p5', 's_m10k50')),
        *(f'QUT/coordinateascent_result_{name}_ltr_test' for name in ('bool', 'pico')),
        *(f'QUT/randomforest_result_{name}_ltr_test' for name in ('bool', 'pico')),
        *(f'Sheffield/Test_Data_Sheffield-run-{number}' for number in range(1, 5)),
        *(f'UCL/run_{name}_test' for name in ('abstract', 'fulltext')),
        *('UOS/pubmed.random', 'UOS/sis.BM25', 'UOS/sis.TMAL30Q_BM25', 'UOS/sis.TMBEST_BM25'),
    ],
    2018: [
        *(f'ECNU/ECNU_{name}' for name in ('RUN1_TFIDF', 'TASK2_RUN1_TFIDF', 'TASK2_RUN3_COMBINE')),
        *(f'IMS/ims_unipd_t{depth}' for depth in (500, 1000, 1500)),
        *(f'SHEF/sheffield-{name}' for name in ('feedback', 'general_terms', 'query_terms')),
        *('UIC/uci_model8', 'UIC/uic_model7'),
    ],
}


@needs_data
def recall():
    """The Oracle's recall is the same in any order, so these columns need no run."""
    for year in RUNS:
        pool, theirs = clef(year).get_qrels('test'), released_table(TABLE, f'CLEF{year}', 'OR')[['recall', 'rel_err']]
        ours = topic_means(tar.Oracle(0.9), pool.assign(rank=range(len(pool))), theirs.index)
        yield from compared(f'{year} Oracle', ours, theirs)


@needs_data
def means(year: int):
    """The authors round each run's means before they average them."""
    theirs = released_table(TABLE, f'CLEF{year}', 'OR')
    by_run = pd.concat(topic_means(tar.Oracle(0.9), reviews(year, run), theirs.index) for run in RUNS[year])
    yield from compared('Oracle', by_run.round(3).groupby('target').mean(), theirs)


CHECKS = {
    "Oracle recall, against the participants' table": recall,
    **{f'Oracle means over {len(RUNS[year])} runs of {year}': functools.partial(means, year) for year in RUNS},
}

if __name__ == '__main__':
    sys.exit(report(CHECKS))
