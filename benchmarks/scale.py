"""A million documents through every label-only rule, and what the package adds to ``import pyterrier``.

python benchmarks/scale.py
"""

import resource
import subprocess
import sys
import timeit
from time import process_time

import inputs

import pyterrier_tar as tar

ORDERS = ('good', 'random', 'reversed')


def rules():
    """Each label-only rule, and again with a check after every document where it has a batch size."""
    past = [inputs.review(2000, 50, seed, f'past{seed}').assign(collection_size=2000, round=0) for seed in range(19)]
    processes = (tar.PoissonPoint, tar.IPHyperbolic, tar.IPExponential, tar.IPAPPrior)
    aimed = (tar.Oracle, tar.CMHHeuristic, tar.AnytimeCMH, tar.AnytimeRecall, tar.FiniteTarget, tar.BetaBinomial)
    plain = (tar.Kneedle, tar.Budget, tar.TARexpKnee, tar.TARexpBudget, tar.Rule2399, tar.ReviewHalf)
    for rule in [
        *(cls() for cls in (*plain, tar.BatchPrecision, tar.ConsecutiveIrrelevant)),
        *(tar.FixedRound(5), tar.FixedDepth(fraction=0.3), tar.FixedFound(2000), tar.SAFE(estimated_relevant=2500)),
        *(cls(0.9) for cls in (*aimed, tar.SWIFTRecall, *processes)),
        *(cls(0.9, process='cox') for cls in processes),
        tar.Calibrated(0.9).fit([topic for frame in past for topic in tar.read_topics(frame)]),
    ]:
        yield type(rule).__name__ + ', Cox' * (getattr(rule, 'process', '') == 'cox'), rule
        if getattr(rule, 'batch_size', 1) > 1:
            yield f'{type(rule).__name__}, every document', rule.clone(batch_size=1)


def seconds(rule, frame):
    return min(timeit.repeat(lambda: rule.stop_trace(frame), number=1, repeat=3, timer=process_time))


def replay_times():
    """For each rule, its slowest order at a million documents, and its worst growth from a tenth of that pool."""
    worst = {}
    for order in ORDERS:
        small, large = (
            inputs.review(size, 2500, 1, order=order).assign(
                collection_size=size, round=lambda f: (f['rank'] + 199) // 200
            )
            for size in (100_000, 1_000_000)
        )
        for name, rule in rules():
            time = seconds(rule, large)
            before = worst.get(name, (0, 0))
            worst[name] = max(before[0], time), max(before[1], time / seconds(rule, small))
    return worst


def import_share():
    """Our part of the time that ``import pyterrier`` takes, the median of nine. It needs ir_measures anyway."""
    code = (
        'from time import process_time as now; first = now(); import ir_measures; '
        'start = now(); import pyterrier_tar; '
        'ours = now(); import pyterrier; print((ours - start) / (now() - first))'
    )
    return sorted(float(subprocess.check_output([sys.executable, '-c', code])) for _ in range(9))[4]


if __name__ == '__main__':
    print('| Rule | Seconds at 1,000,000 | Times its cost at 100,000 |\n| --- | --- | --- |')
    for name, (time, growth) in replay_times().items():
        print(f'| {name} | {time:.2f} | {growth:.0f} |')
    print(f'Peak memory, inputs included: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB (Linux)')
    print(f'Added to import pyterrier: {import_share():.1%}')
