"""Runs one simulation for simulation.py, in whichever environment has the tool, and prints its figures as JSON.

Times are CPU seconds from the text to the end of the review, so they include vectorising but not imports.
"""

import json
import resource
import sys
from time import process_time

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer


class Clock:
    """Notes the time of each step, and ends the review after ``steps`` of them."""

    class FinishedError(Exception):
        """Enough steps have been timed."""

    def __init__(self, steps):
        self.steps, self.times = steps, []

    def tick(self):
        self.times.append(process_time())
        if self.steps and len(self.times) > self.steps:
            raise self.FinishedError


def ours(simulator, **settings):
    import pyterrier_tar as tar

    simulator = getattr(tar, simulator)(**settings)

    def simulate(pool, priors, clock):
        labels = dict(zip(pool['docno'], pool['label'], strict=True))

        def oracle(docnos):
            clock.tick()
            return [labels[docno] for docno in docnos]

        ranking = simulator.review('q', '', pool, oracle, priors=pool['docno'][priors].tolist())
        return pd.Index(pool['docno']).get_indexer(ranking['docno'])

    return simulate


def asreview(model):
    import asreview
    from asreview.models.models import get_ai_config

    def simulate(pool, priors, clock):
        class WholePool:
            def stop(self, results, data):
                clock.tick()
                return len(results) >= len(pool)

        cycle = asreview.ActiveLearningCycle.from_meta(get_ai_config(model)['value'])
        records = pool[['title', 'text']].rename(columns={'text': 'abstract'})
        simulation = asreview.Simulate(records, pool['label'], cycle, WholePool(), print_progress=False)
        simulation.label(priors)
        simulation.review()
        return simulation._results['record_id'].to_numpy(int)  # ASReview 3 gives the order in no other way.

    return simulate


def tarexp(batch_size):
    import tarexp
    from sklearn.linear_model import LogisticRegression
    from tarexp import component

    def simulate(pool, priors, clock):
        vectoriser = TfidfVectorizer(sublinear_tf=True, stop_words='english')  # These are CAL's features.
        dataset = tarexp.SparseVectorDataset.from_sparse(vectoriser.fit_transform(pool['title'] + ' ' + pool['text']))
        parts = component.combine(
            component.SklearnRanker(LogisticRegression, solver='liblinear'),
            component.PerfectLabeler(),
            component.RelevanceSampler(),
            component.NullStoppingRule(),
        )
        labelled = dataset.setLabels(pool['label'].to_numpy(bool))
        workflow = tarexp.OnePhaseTARWorkflow(labelled, parts(), priors, batch_size, random_seed=0)
        order = list(priors)
        for _ in workflow:
            order.extend(workflow.review_candidates)
        return pd.unique(np.array(order))

    return simulate


def measure(tool, settings, path, priors, steps=None):
    simulate = {'ours': ours, 'asreview': asreview, 'tarexp': tarexp}[tool](**settings)
    pool = pd.read_csv(path, dtype={'docno': str}, keep_default_na=False)
    clock, start = Clock(steps), process_time()
    try:
        order = simulate(pool, priors, clock)
    except Clock.FinishedError:
        return {'step': np.diff(clock.times[2:]).mean()}  # The first steps vectorise, and fit from nothing.
    seconds = process_time() - start
    if sorted(order) != list(range(len(pool))):
        raise RuntimeError(f'{tool} did not review the whole pool.')
    return {
        'seconds': seconds,
        'depth': np.flatnonzero(pool['label'].to_numpy()[order]).mean() + 1,
        'megabytes': resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


if __name__ == '__main__':
    print(json.dumps(measure(**json.load(sys.stdin))))
