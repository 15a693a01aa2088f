"""How much does the ranking matter? The same rules on a real review order, a static run, BM25 and chance.

Usage: python examples/benchmark_rankings.py [FOLDER]. With a folder, the run resumes and keeps its reports there.
"""

import sys

import pyterrier_tar as tar

RANKERS = {'Waterloo': 'run:Waterloo/B-rank-normal', 'AMC': 'run:AMC/amc.run', 'BM25': 'bm25', 'Random': 'random'}
RULES = [tar.Oracle, tar.Kneedle, tar.IPHyperbolic, tar.CMHHeuristic, tar.AnytimeRecall, tar.QBCB]

if __name__ == '__main__':
    result = tar.evaluate(
        'tar:clef2017',
        rankers=RANKERS,
        rules=RULES,
        targets=0.9,
        seeds=range(20),
        looks=1,
        query_column='title',
        output=sys.argv[1] if len(sys.argv) > 1 else None,
    )
    print(result.report('text', worst=0))
    tests = result.compare(between='ranker', baseline='BM25')
    print(tests[['rule', 'ranker', 'topics', 'difference', 'p_adjusted']].round(3).to_string(index=False))
