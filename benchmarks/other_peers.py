"""The calls that buscarpy and TARexp also answer."""

import numpy as np
from shared_calls import OURS, tar

BATCH = 200


def retrospective(frame):
    """CMH's scan of a finished review, every 200 documents."""
    size, labels = len(frame), frame['label'].to_numpy()
    if OURS:
        return lambda: tar.CMHHeuristic(0.9, size, 0.05, 1, BATCH, BATCH).stop_report(frame)['stop']
    import buscarpy

    return lambda: buscarpy.retrospective_h0(labels, size, 0.9, batch_size=BATCH, plot=False)['batch_sizes'][-1]


def tarexp_rule(name):
    """A TARexp rule, asked at each round end. Both sides start from a frame without ids, which TARexp does not take."""

    def builder(frame):
        frame = frame.drop(columns='docno').assign(round=(frame['rank'] + BATCH - 1) // BATCH)
        size = len(frame)
        if OURS:
            rule = tar.TARexpKnee() if name == 'Knee' else tar.TARexpBudget(size)
            return lambda: rule.stop_report(frame)['stop']
        from tarexp.component import stopping
        from tarexp.ledger import Ledger

        def replay():
            ledger, rule, labels = Ledger(size), getattr(stopping, f'{name}StoppingRule')(), frame['label'].to_numpy()
            for ids in np.split(np.arange(size), np.arange(1, size, BATCH)):
                ledger.annotate(ids, labels[ids])
                if rule.checkStopping(ledger):
                    return ids[-1] + 1
            return size

        return replay

    return builder


CALLS = {
    'CMH scan against buscarpy': retrospective,
    'TARexpKnee against TARexp': tarexp_rule('Knee'),
    'TARexpBudget against TARexp': tarexp_rule('Budget'),
}
