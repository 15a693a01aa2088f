"""Times ``rule.monitor``: CPU milliseconds a record, over a whole review and over its slowest 2,000 records.

python benchmarks/live.py [SIZE]
"""

import sys
import time

import inputs
import numpy as np

import pyterrier_tar as tar

STRETCH = 2000
RULES = [
    tar.AnytimeRecall(0.95),
    tar.CMHHeuristic(0.95).every(1),
    tar.ConsecutiveIrrelevant(500),
    tar.Kneedle(),
    tar.IPHyperbolic(0.95),
    tar.QBCB(None, 0.9),
    tar.FiniteTarget(0.9),
    tar.HypergeometricEstimate(0.8),
]


def main(size=100_000):
    review = inputs.review(size, size // 40, 0).assign(collection_size=size)
    labels = dict(zip(review['docno'], review['label'], strict=True))
    for rule in RULES:
        monitor, times = rule.monitor(ranking=review), [time.process_time()]
        while not monitor.stopped:
            monitor.update(labels[monitor.next_record])
            times.append(time.process_time())
        clock, stretch = 1000 * np.array(times), min(STRETCH, monitor.screened)
        mean, slowest = (clock[-1] - clock[0]) / monitor.screened, (clock[stretch:] - clock[:-stretch]).max() / stretch
        agrees = monitor.stop == rule.stop_report(review)['stop'].item()
        print(f'{rule!r:<50}{monitor.screened:>9,} records{mean:7.3f} ms, slowest{slowest:7.3f} ms, agrees: {agrees}')


if __name__ == '__main__':
    main(*map(int, sys.argv[1:]))
