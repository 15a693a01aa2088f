import numpy as np

import pyterrier_tar as tar

REVIEWS = tar.testing.example_reviews()


def screened(**options):
    sizes = {'steep': 900, 'shallow': 500, 'tiny': 6, 'barren': 50}
    return tar.sample_control(REVIEWS, sizes, 0, **options).merge(REVIEWS[['qid', 'docno', 'label']])


def given_and_drawn(cls, **settings):
    return lambda: [(cls(screened(), 0.8), None), (cls(None, 0.9, **settings), None)]


def sd_sampling():
    rules = [tar.SDSampling(screened(sampling='triangular'), 0.9), tar.SDSampling(None, 0.9, sampling='triangular')]
    return given_and_drawn(tar.SDSampling)() + [(rule, None) for rule in rules]


def sd_training():
    training = tar.testing.example_reviews(1)
    return [(tar.SDTraining(0.9).fit(training.assign(qid='past ' + training['qid'])), None)]


def with_beliefs(*rules):
    frame = REVIEWS.assign(posterior=np.random.default_rng(0).uniform(0.5, 0.9, len(REVIEWS)))
    return [(rule, frame) for rule in rules]


def hypergeometric():
    recorded = REVIEWS.assign(sample_order=(REVIEWS['rank'] // 2).where(REVIEWS['rank'] % 2 == 1))
    drawn = [tar.HypergeometricEstimate(0.6, period=3, interval=interval) for interval in ('exact', 'normal')]
    return [(tar.HypergeometricEstimate(0.9), recorded), *((rule, None) for rule in drawn)]


CASES = {
    'QBCB': given_and_drawn(tar.QBCB, batch_size=50, initial_documents=7),
    'TargetRecapture': given_and_drawn(tar.TargetRecapture),
    'TMAdapted': given_and_drawn(tar.TMAdapted, seed=3),
    'ControlSetRecall': given_and_drawn(tar.ControlSetRecall),
    'BaselineInclusionRate': given_and_drawn(tar.BaselineInclusionRate),
    'SDSampling': sd_sampling,
    'SDTraining': sd_training,
    'EVPI': lambda: with_beliefs(tar.EVPI(0.01), tar.EVPI(0.01, 2, 5, 'batch', 20)),
    'EVPIGreedy': lambda: with_beliefs(tar.EVPIGreedy(0.01)),
    'EVPISmooth': lambda: with_beliefs(tar.EVPISmooth(0.01)),
    'EVPIBatch': lambda: with_beliefs(tar.EVPIBatch(0.01)),
    'HypergeometricEstimate': hypergeometric,
}
