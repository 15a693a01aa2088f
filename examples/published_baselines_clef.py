"""Oracle and Kneedle against the baselines of Stevenson and Bin-Hezam's tables, on CLEF 2017 to 2019."""

import functools
import sys

from parity_checks import clef, compared, needs_data, released_table, report, reviews, topic_means

import pyterrier_tar as tar
from pyterrier_tar.datasets.pins import pins

YEARS = (2017, 2018, 2019)
OTHER_QRELS = "the authors' 2018 labels seem not to be quite the organisers'"
OTHER_KNEE = 'the settings behind the Knee rows are not known'


def their_topics(year: int) -> list[str]:
    """In 2017 these are not the organisers' test topics, but those with released text, less twelve for training."""
    if year != 2017:
        return clef(year).qids()
    return sorted({pin.name for pin in pins('clef2017', 'text')} - set(clef(2017).get_results('autotar-train')['qid']))


def oracle_figures(year: int, ours, theirs):
    """In 2018 a figure may be one out in its last decimal."""
    for figure in compared(f'{year} Oracle', ours, theirs):
        near = year == 2018 and abs(figure.ours - figure.theirs) < 0.0015
        yield figure._replace(known=OTHER_QRELS if near else '')


@needs_data
def oracle_recall():
    """The Oracle's recall is the same in any order, so these columns need no ranking."""
    for year in YEARS:
        pool = clef(year).select(their_topics(year)).get_qrels()
        theirs = released_table('df_all_OR.csv', f'CLEF{year}', 'OR')[['recall', 'rel_err']]
        ours = topic_means(tar.Oracle(0.9), pool.assign(rank=range(len(pool))), theirs.index)
        yield from oracle_figures(year, ours, theirs)


@needs_data
def means(year: int):
    ranked = reviews(year, 'autotar')
    theirs = released_table('df_all_OR.csv', f'CLEF{year}', 'OR')
    yield from oracle_figures(year, topic_means(tar.Oracle(0.9), ranked, theirs.index), theirs)
    theirs = released_table('resultsForFigure_baselines_adapted-TM_IP-H.csv', f'CLEF{year}', 'Knee')
    yield from compared('Knee', topic_means(tar.Kneedle(1, 1), ranked, theirs.index), theirs, OTHER_KNEE)


CHECKS = {
    'Oracle recall, against the AutoTAR table': oracle_recall,
    **{f'Oracle and Knee means on AutoTAR {year}': functools.partial(means, year) for year in YEARS},
}

if __name__ == '__main__':
    sys.exit(report(CHECKS))
