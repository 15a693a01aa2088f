"""The calls that pyterrier-tar 0.1.2 also has. ``tar`` is whichever package this environment holds.

A builder takes a frame and returns a function of no arguments; that function returns the answer to compare.
"""

import itertools
import tempfile
from pathlib import Path

import inputs
import numpy as np
import pandas as pd
import pyterrier as pt

import pyterrier_tar as tar

OURS = hasattr(tar, 'StoppingRule')
TARGETS = (0.8, 0.9, 0.95)
RELEASED = {'tail': 'released'} if OURS else {}
LABEL_ONLY = {
    'Kneedle': lambda target, size: tar.Kneedle(),
    'Budget': lambda target, size: tar.Budget(size),
    'Rule2399': lambda target, size: tar.Rule2399(),
    'ReviewHalf': lambda target, size: tar.ReviewHalf(size),
    'FixedRound': lambda target, size: tar.FixedRound(5),
    'BatchPrecision': lambda target, size: tar.BatchPrecision(),
    'ConsecutiveIrrelevant': lambda target, size: tar.ConsecutiveIrrelevant(),
    'SAFE': lambda target, size: tar.SAFE(5, collection_size=size, **({'initial_reviewed': size} if OURS else {})),
    'Oracle': lambda target, size: tar.Oracle(target),
    'CMHHeuristic': lambda target, size: tar.CMHHeuristic(target, size),
    'AnytimeCMH': lambda target, size: tar.AnytimeCMH(target, size),
    'PoissonPoint': lambda target, size: tar.PoissonPoint(target, size),
    'IPHyperbolic': lambda target, size: tar.IPHyperbolic(target, size),
    'BetaBinomial': lambda target, size: tar.BetaBinomial(target, collection_size=size),
}
VARIANTS = {
    'PoissonPoint, released': lambda target, size: tar.PoissonPoint(target, size, **RELEASED),
    'IPHyperbolic, released': lambda target, size: tar.IPHyperbolic(target, size, tail='released'),
    'CMHHeuristic, bias 2': lambda target, size: tar.CMHHeuristic(target, size, bias=2),
    'CMHHeuristic, every document': lambda target, size: tar.CMHHeuristic(target, size, batch_size=1),
    'Budget, every document': lambda target, size: tar.Budget(size, batch_size=1),
    'BetaBinomial, every document': lambda target, size: tar.BetaBinomial(target, 0.95, 1, 1, 1, 1, size),
}
CONTROLLED = {
    'QBCB': lambda control, size: tar.QBCB(control, 0.8),
    'TargetRecapture': lambda control, size: tar.TargetRecapture(control, 0.8),
    'BaselineInclusionRate': lambda control, size: tar.BaselineInclusionRate(control, 0.9, size),
}
RECORDED = {
    'Quant': (lambda: tar.Quant(0.9), ['score']),
    'QuantCI': (lambda: tar.QuantCI(0.9), ['score']),
    'AutoStop': (lambda: tar.AutoStop(0.9), ['sampling_probability']),
    'SCAL': (lambda: tar.SCAL(0.9, **({'prevalence_factor': 1} if OURS else {})), ['inclusion_probability']),
    'Chao': (lambda: tar.Chao(0.7), ['capture_count']),
    'EVPI': (lambda: tar.EVPI(0.01), ['score', 'posterior']),
    'EVPIGreedy': (lambda: tar.EVPIGreedy(0.01), ['score', 'posterior']),
    'EVPISmooth': (lambda: tar.EVPISmooth(0.01), ['score', 'posterior']),
    'EVPIBatch': (lambda: tar.EVPIBatch(0.01), ['score', 'posterior']),
}
RULES = [*LABEL_ONLY, *CONTROLLED, *RECORDED]
VIEWS = {
    'stop_report': lambda rule, frame, depth: rule.stop_report(frame)['stop'],
    'transform': lambda rule, frame, depth: len(rule.transform(frame)),
    'stop_trace': lambda rule, frame, depth: rule.stop_trace(frame)['stop'],
    'calculation_trace': lambda rule, frame, depth: bool(len(rule.calculation_trace(frame, depth))),
}


def rule_call(name, view, frame):
    """Build a rule and take one view. A frame's topics share the largest size, as 0.1.2 takes only one."""
    sizes = frame['qid'].value_counts()
    size, depth = int(sizes.max()), int(sizes.min())
    if name in CONTROLLED:
        control = inputs.controls(frame, 0)
        return lambda: VIEWS[view](CONTROLLED[name](control, size), frame, depth)
    if name in RECORDED:
        make, columns = RECORDED[name]
        for column in columns:
            frame = inputs.with_records(frame, column)
        return lambda: VIEWS[view](make(), frame, depth)
    return lambda: VIEWS[view]((LABEL_ONLY | VARIANTS)[name](0.9, size), frame, depth)


def _scored(frame):
    return frame, tar.ConsecutiveIrrelevant(20).transform(frame), frame[['qid', 'docno', 'label']]


def stopping_metrics(frame):
    arguments = _scored(frame)
    return lambda: tar.stopping_metrics(*arguments, 0.9)['recall']


def stopping_frontier(frame):
    arguments = _scored(frame)
    return lambda: tar.stopping_frontier(*arguments, TARGETS)['mean_recall']


def reliability_summary(frame):
    metrics = tar.stopping_metrics(*_scored(frame), 0.9)
    return lambda: tar.reliability_summary(metrics)['reliability']


def coverage_summary(frame):
    metrics = tar.stopping_metrics(*_scored(frame), 0.9).assign(qid='one')
    return lambda: tar.coverage_summary(metrics, 0.9)['coverage']


def sample_control(frame):
    pool = frame[['qid', 'docno']]
    return lambda: len(tar.sample_control(pool, 50, 0))


def random_ranking(frame):
    pool = frame[['qid', 'docno']]
    return lambda: len(tar.random_ranking(pool))


def complete_rankings(frame):
    pool, ranking = frame[['qid', 'docno']], frame.loc[frame['rank'] < 50, ['qid', 'docno', 'rank']]
    return lambda: len(tar.complete_rankings(pool, ranking))


def bm25_ranking(frame):
    corpus = inputs.corpus(min(len(frame), 100_000), 0).to_dict('records')
    return lambda: len(tar.bm25_ranking(corpus, 'w5 w17 w230 w999', 'q'))


def read_review_history(frame):
    folder = tempfile.TemporaryDirectory()
    frame.assign(round=(frame['rank'] + 19) // 20).to_csv(Path(folder.name) / 'events.csv', index=False)
    return lambda: len(tar.read_review_history(Path(folder.name) / 'events.csv').trajectory)


def catalogue(frame):
    return lambda: not tar.catalogue().empty


def experiment(frame):
    """``pt.Experiment`` over four rules, with both packages' measures."""
    frame = frame.assign(score=-frame['rank'].astype(float), query='text')
    sizes = frame['qid'].value_counts().to_dict()
    rules = [tar.Kneedle(), tar.Rule2399(), tar.ConsecutiveIrrelevant(20), tar.Oracle(0.9)]
    qrels, measures = frame[['qid', 'docno', 'label']], [tar.reliability(0.9), tar.review_fraction(sizes)]
    return lambda: pt.Experiment(rules, frame, qrels, measures, names=list('abcd'))['Reliability@0.9']


def _sweep(frame, names, **options):
    def spec(name):
        return tar.RuleSpec(name, lambda context: LABEL_ONLY[name](context.target, context.collection_size))

    options |= {'progress': False} if OURS else {}
    return tar.run_experiment([tar.ReplayDataset('d', 'r', frame)], list(map(spec, names)), targets=TARGETS, **options)


def run_experiment(frame):
    return lambda: len(_sweep(frame, LABEL_ONLY))


def run_experiment_saved(frame):
    folder, runs = tempfile.TemporaryDirectory(), itertools.count()
    return lambda: len(_sweep(frame, LABEL_ONLY, output=Path(folder.name) / str(next(runs))))


def experiment_summary(frame):
    results = _sweep(frame, ['Rule2399', 'Oracle'])
    return lambda: len(tar.experiment_summary(results))


def experiment_report(frame):
    results = _sweep(frame, ['Rule2399', 'Oracle'])
    return lambda: bool(tar.experiment_report(results))


FUNCTIONS = {
    'stopping_metrics': stopping_metrics,
    'stopping_frontier': stopping_frontier,
    'reliability_summary': reliability_summary,
    'coverage_summary': coverage_summary,
    'sample_control': sample_control,
    'random_ranking': random_ranking,
    'complete_rankings': complete_rankings,
    'bm25_ranking': bm25_ranking,
    'read_review_history': read_review_history,
    'catalogue': catalogue,
    'pt.Experiment': experiment,
    'run_experiment': run_experiment,
    'run_experiment, saved': run_experiment_saved,
    'experiment_summary': experiment_summary,
    'experiment_report': experiment_report,
}


def build(name, view, frame, by_topic):
    """The call to time: on the whole frame, or on each of its topics in turn."""
    frames = [topic.reset_index(drop=True) for _, topic in frame.groupby('qid')] if by_topic else [frame]
    calls = [FUNCTIONS[name](part) if name in FUNCTIONS else rule_call(name, view, part) for part in frames]
    return lambda: [call() for call in calls]


def plain(answer):
    """An answer as rounded numbers."""
    return np.concatenate([np.ravel(pd.Series(part)) for part in answer]).astype(float).round(9).tolist()
