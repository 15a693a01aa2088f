"""What replay changes: each rule inside a simulated review, against the same rule on that review's final order.

"Live" judges each checkpoint from what the simulator had recorded by then, so it stops where the review would have.
"Replayed" has only the finished review, whose order and final model were shaped by every label.
Needs the learn extra, and for GRLStop the grl extra. Takes a dataset id, and uses its topics with text.
"""

import argparse
import importlib.util

import numpy as np
import pandas as pd
import pyterrier as pt

import pyterrier_tar as tar

TARGET = 0.9


def final_model(review, rng):
    """The last model's probabilities, as if they had been known from the start."""
    kept = review[['qid', 'docno', 'rank', 'label', 'round', 'collection_size']]
    return kept.assign(score=[row[-1] for row in review['round_scores']])


def fixed_draws(review, rng):
    """AutoStop's draws from one distribution over the final order. The other documents were never drawn."""
    prior = np.log((len(review) + 1) / np.arange(1, len(review) + 1))
    chances = prior / prior.sum()
    first = pd.Series(rng.choice(len(review), 100 * len(review), p=chances)).drop_duplicates()
    sample = review[['qid', 'docno', 'label', 'collection_size']].iloc[first]
    return sample.assign(rank=range(len(first)), sampling_probability=chances[first], draw=first.index + 1)


def fixed_strata(review, rng):
    """S-CAL's strata, cut from the final order and sampled afresh."""
    return review.assign(in_sample=review.groupby('round')['in_sample'].transform(rng.permutation))


# A name, the simulator, the rule inside the review, what is left after the review, and the rule replayed on that.
COMPARISONS = [
    ('Quant', tar.CAL, tar.Quant(TARGET), final_model, tar.Quant(TARGET)),
    *(
        (
            f'AutoStop {condition}',
            tar.AutoStopCAL,
            tar.AutoStop(TARGET, condition),
            fixed_draws,
            tar.AutoStop(TARGET, condition, draw_column='draw'),
        )
        for condition in ('loose', 'strict_v1', 'strict_v2')
    ),
    ('S-CAL', tar.StratifiedCAL, tar.SCAL(TARGET), fixed_strata, tar.SCAL(TARGET)),
]


def outcome(rule, trajectory, review):
    """The recall of all that the rule had screened, and its share of the pool."""
    [(topic, _, result)] = rule.replay(trajectory)
    found = topic.found(result.stop)
    if result.sample is not None:
        found += result.sample.labels[result.sample.outside(result.stop)].sum()
    recall = found / review['label'].sum()
    cost = (result.stop + result.outside_controls) / len(review)
    return {'reliability': recall >= TARGET, 'recall': recall, 'cost': cost}


def grlstop_rows(reviews):
    """Each half of the topics under a policy trained on the other. Live, it forecasts from ranks alone."""
    odd = reviews.groupby('qid').ngroup() % 2 == 1
    for half in (odd, ~odd):
        rule = tar.GRLStop(TARGET, total_timesteps=300_000, fixed_ranking=True).fit(reviews[~half])
        for _, review in reviews[half].groupby('qid'):
            if review['label'].any():
                yield {'rule': 'GRLStop', 'run': 'live', **outcome(rule, review, review)}
                yield {'rule': 'GRLStop', 'run': 'replayed', **outcome(rule, final_model(review, None), review)}


def main(name):
    dataset = pt.get_dataset(name)
    topics = dataset.select(dataset.topics_with_text()).get_topics()
    simulators = dict.fromkeys(comparison[1] for comparison in COMPARISONS)
    reviews = {cls: (cls(dataset) >> tar.Label(dataset))(topics) for cls in simulators}
    rows = []
    for rule, simulator, live, afterwards, replayed in COMPARISONS:
        rng = np.random.default_rng(0)
        for _, review in reviews[simulator].groupby('qid'):
            if review['label'].any():
                rows.append({'rule': rule, 'run': 'live', **outcome(live, review, review)})
                rows.append({'rule': rule, 'run': 'replayed', **outcome(replayed, afterwards(review, rng), review)})
    print(f'{len(rows) // (2 * len(COMPARISONS))} topics of {name}, at a target of {TARGET:.0%} recall')
    if importlib.util.find_spec('stable_baselines3'):
        rows += grlstop_rows(reviews[tar.CAL])
    else:
        print('GRLStop is left out, as the grl extra is not installed.')
    print(pd.DataFrame(rows).groupby(['rule', 'run'], sort=False).mean().round(3).to_string())


if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('dataset', nargs='?', default='tar:clef2017')
    main(parser.parse_args().dataset)
