"""IPHyperbolic against Stevenson and Bin-Hezam's topic means on the AutoTAR rankings of CLEF 2017 to 2019."""

import functools
import sys

from parity_checks import compared, needs_data, released_table, report, reviews, topic_means

import pyterrier_tar as tar


@needs_data
def means(year: int):
    theirs = released_table('df_all_rates_forTTest.csv', f'CLEF{year}', 'IP-H')
    ours = topic_means(tar.IPHyperbolic(0.9, tail='released'), reviews(year, 'autotar'), theirs.index)
    yield from compared('IP-H', ours, theirs)


CHECKS = {f'IP-H means on AutoTAR {year}': functools.partial(means, year) for year in (2017, 2018, 2019)}

if __name__ == '__main__':
    sys.exit(report(CHECKS))
