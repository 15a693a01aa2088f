"""Kneedle against the output of Sneyd and Stevenson's code on CLEF 2017's Waterloo B run.

Their two figures come second-hand, from the README of pyterrier-tar 0.2.1.
"""

import sys

from parity_checks import Figure, clef, needs_data, report

import pyterrier_tar as tar

EFFORT, RECALL = 86_243, 0.998333


@needs_data
def totals():
    """Their code reads the run as it is, without completing it, and rounds each topic's recall to two decimals."""
    dataset = clef(2017)
    ranked = tar.Label(dataset)(dataset.get_results('Waterloo/B-rank-normal')).drop(columns='collection_size')
    metrics = tar.replay_metrics(tar.Kneedle(min_documents=1, batch_size=1).replay(ranked), target_recall=1)
    yield Figure('total effort', metrics['cost'].sum(), EFFORT)
    yield Figure('mean recall', metrics['recall'].round(2).mean(), RECALL, 5e-7)


CHECKS = {"Kneedle, against Sneyd and Stevenson's totals": totals}

if __name__ == '__main__':
    sys.exit(report(CHECKS))
