"""The rules that pyterrier-tar 0.1.2 also has. ``tar`` is whichever package this environment holds."""

import inputs
import numpy as np
import pandas as pd

import pyterrier_tar as tar

OURS = hasattr(tar, 'StoppingRule')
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
    'transform': lambda rule, frame, depth: prefix_length(rule.transform(frame)),
    'stop_trace': lambda rule, frame, depth: rule.stop_trace(frame)['stop'],
    'calculation_trace': lambda rule, frame, depth: bool(len(rule.calculation_trace(frame, depth))),
}


def prefix_length(reviewed):
    """Our sampling rules also return the controls that they screened, which 0.1.2 leaves out."""
    return reviewed['in_prefix'].sum() if 'in_prefix' in reviewed else len(reviewed)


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
    return lambda: VIEWS[view](LABEL_ONLY[name](0.9, size), frame, depth)


def build(name, view, frame, by_topic):
    """The call to time: on the whole frame, or on each of its topics in turn."""
    frames = [topic.reset_index(drop=True) for _, topic in frame.groupby('qid')] if by_topic else [frame]
    calls = [rule_call(name, view, part) for part in frames]
    return lambda: [call() for call in calls]


def plain(answer):
    """An answer as rounded numbers."""
    return np.concatenate([np.ravel(pd.Series(part)) for part in answer]).astype(float).round(9).tolist()
