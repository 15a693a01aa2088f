"""How deep the simulators, BM25 and the Waterloo run go to reach 90% recall, on the CLEF 2017 topics with text.

Needs the learn extra.
"""

import pandas as pd
import pyterrier as pt

import pyterrier_tar as tar

RANKERS = {'CAL': 'cal', 'ASReview': 'cal-asreview', 'BM25': 'bm25', 'Waterloo': 'run:Waterloo/B-rank-normal'}


def main():
    dataset = pt.get_dataset('tar:clef2017')
    dataset = dataset.select(dataset.topics_with_text())
    depths = pd.DataFrame({'pool': dataset.describe().set_index('qid')['collection_size']})
    for name, ranker in RANKERS.items():
        result = tar.evaluate(dataset, ranker, [tar.Oracle], targets=0.9, query_column='title', progress=False)
        depths[name] = result.per_topic.set_index('qid')['stop']
    shared = depths.dropna()
    means = {f'mean of all {len(depths)}': depths.mean(skipna=False), f'mean of {len(shared)} shared': shared.mean()}
    print(pd.concat([depths, pd.DataFrame(means).T]).to_string(float_format='{:.0f}'.format, na_rep='-'))


if __name__ == '__main__':
    main()
