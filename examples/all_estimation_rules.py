"""Every control and estimation rule on twelve CLEF 2017 topics, each rule on a ranker that records what it reads.

Needs the learn extra. Prints how often each rule reached 90% recall, and the share of the pool that it cost.
"""

import pandas as pd

import pyterrier_tar as tar

TARGET = 0.9
LOOKS = 50
TOPICS = [
    *('CD007427', 'CD008081', 'CD008691', 'CD009020', 'CD009135', 'CD009185'),
    *('CD009551', 'CD009944', 'CD010023', 'CD010542', 'CD010632', 'CD011134'),
]

ASSUMED = 'BM25, assumed beliefs'
BELIEF = 0.8
SCREENING_COST = 0.002


def with_assumed_beliefs(context):
    """BM25 with the two columns that EVPI reads. CLEF records neither, so both are assumed, not measured."""
    ranking = tar.bm25_ranking(context.documents, context.topic['query'].item(), context.qid)
    forecast = 0.5 * (ranking['score'] / ranking['score'].max()) ** 3
    ranking = ranking.assign(forecast=forecast, posterior=BELIEF)
    pool = context.pool.merge(ranking, how='left').sort_values(['rank', 'docno'])
    return pool.fillna({'forecast': 0, 'posterior': BELIEF}).assign(rank=range(len(pool)))


def named(*classes):
    return {cls.__name__: cls for cls in classes}


RULES = {
    'cal': named(
        *(tar.QBCB, tar.TargetRecapture, tar.TMAdapted, tar.ControlSetRecall, tar.BaselineInclusionRate),
        *(tar.Quant, tar.QuantCI, tar.SALTau, tar.ClassifierPoisson),
    ),
    'cal-autostop': {
        f'AutoStop {condition}': tar.AutoStop(TARGET, condition) for condition in ('loose', 'strict_v1', 'strict_v2')
    },
    'cal-scal': named(tar.SCAL),
    'cal-committee': {
        f'Chao {estimator} {estimate}': tar.Chao(TARGET, estimate=estimate, estimator=estimator)
        for estimator in ('chao', 'rivest')
        for estimate in ('point', 'upper')
    },
    'mixed': named(tar.HypergeometricEstimate),
    'bm25': {
        **named(tar.SDTraining, tar.SDSampling, tar.ClassifierPoisson),
        'SDSampling triangular': tar.SDSampling(None, TARGET, sampling='triangular'),
    },
    ASSUMED: {
        cls.__name__: cls(SCREENING_COST, probability_column='forecast')
        for cls in (tar.EVPI, tar.EVPIGreedy, tar.EVPISmooth, tar.EVPIBatch)
    },
}


def main():
    rows = []
    for name, rules in RULES.items():
        rankers = {name: with_assumed_beliefs if name == ASSUMED else name}
        settings = {'topics': TOPICS, 'targets': TARGET, 'looks': LOOKS, 'query_column': 'title', 'progress': False}
        rows.append(tar.evaluate('tar:clef2017', rankers=rankers, rules=rules, **settings).per_topic)
    results = pd.concat(rows)
    summary = results.groupby(['ranker', 'rule'], sort=False).agg(
        topics=('recall', 'count'),
        reliability=('reliable', 'mean'),
        mean_recall=('recall', 'mean'),
        least_recall=('recall', 'min'),
        cost=('review_fraction', 'mean'),
    )
    print(summary.astype(float).round(2).astype({'topics': int}).to_string())
    print(f'\nThe target is {TARGET:.0%} recall. Cost is the share of the pool screened, samples included.')
    print(f'No rule is asked more often than every {LOOKS} documents.')
    print(f'EVPI has no target. Its belief ({BELIEF}), forecasts and screening cost ({SCREENING_COST}) are assumed.')


if __name__ == '__main__':
    main()
