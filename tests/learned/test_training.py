import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pyterrier as pt
import pytest
from reviews import trajectory

import pyterrier_tar as tar
from pyterrier_tar.rules.learned.base import PPO_OPTIONS

sb3 = pytest.importorskip('stable_baselines3')
torch = pytest.importorskip('torch')
ppo = pytest.importorskip('pyterrier_tar.stats.ppo')


def reviews(seed, count):
    """Ten windows of 20 documents. A few are mostly relevant, then one is less so, and the rest not at all."""
    rng = np.random.default_rng(seed)
    place = np.arange(200)
    rates = [np.repeat([0.9, 0.3, 0], [20 * (1 + qid % 6), 20, 200])[:200] for qid in range(count)]
    labels = rng.random((count, 200)) < rates
    return pd.concat(
        (trajectory(one, str(qid), score=-place, collection_size=200) for qid, one in enumerate(labels)),
        ignore_index=True,
    )


TRAINING, HELD_OUT = reviews(0, 12), reviews(1, 30)
QUICK = {'n_windows': 10, 'learning_rate': 0.01, 'n_steps': 40, 'batch_size': 120}


def miss(rule):
    """The mean distance, in windows, from the first stop that finds everything."""
    report = rule.stop_report(HELD_OUT)
    return abs(report['stop'] / 20 - (2 + report['qid'].astype(int) % 6)).mean()


@pytest.mark.parametrize('rule', [tar.RLStop(1, reward='released', **QUICK), tar.GRLStop(1, ent_coef=0.01, **QUICK)])
def test_training_beats_no_training_and_every_fixed_depth(rule, tmp_path):
    untrained = rule.clone(total_timesteps=1, learning_rate=1e-12).fit(TRAINING)
    trained = rule.clone(total_timesteps=20_000).fit(TRAINING)
    best_fixed = min(miss(tar.FixedDepth(depth)) for depth in range(20, 200, 20))
    assert miss(trained) < 0.7 * min(miss(untrained), best_fixed)

    trained.save(tmp_path)
    HELD_OUT.to_csv(tmp_path / 'reviews.csv')
    code = f"""
import sys
import pandas as pd, pyterrier_tar as tar
rule = tar.{type(rule).__name__}(1, n_windows=10).load('.')
print(rule.stop_report(pd.read_csv('reviews.csv'))['stop'].tolist())
assert 'torch' not in sys.modules and 'sklearn' not in sys.modules
"""
    printed = subprocess.run([sys.executable, '-c', code], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert printed.stdout.strip() == str(trained.stop_report(HELD_OUT)['stop'].tolist())


@pytest.mark.parametrize('rule', [tar.GRLStop(0.9, n_windows=10), tar.RLStop(0.9, 10, n_steps=10, batch_size=17)])
@pytest.mark.filterwarnings('ignore:You have specified a mini-batch size')
def test_the_policy_is_the_one_that_stable_baselines3_trains(rule):
    rule = rule.clone(learning_rate=0.001, total_timesteps=360)
    episodes = rule._episodes(rule.topics(TRAINING))
    options = {name: value for name, value in rule._training(12).items() if name in PPO_OPTIONS}
    stock = sb3.PPO('MlpPolicy', ppo.Environments(episodes), device='cpu', seed=0, **options).learn(360)
    states = np.vstack(episodes.states)
    chances = stock.policy.get_distribution(torch.tensor(states)).distribution.probs[:, 1].detach().numpy()
    assert np.ptp(chances) > 0.02
    assert rule.fit(TRAINING).model.stop_probability(states) == pytest.approx(chances, abs=1e-4)


def test_a_seed_fixes_the_policy_and_leaves_global_state_alone():
    def state():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()

    before = state()
    rules = [tar.RLStop(0.9, total_timesteps=1, random_state=seed, **QUICK) for seed in (1, 1, 2)]
    first, again, other = (rule.fit(TRAINING).model.layers[0] for rule in rules)
    assert (first == again).all()
    assert (first != other).any()
    assert state() == before


def test_a_pipeline_fits_its_rule_and_early_stopping_ends_the_training():
    rule = tar.GRLStop(0.9, n_windows=10, early_stopping='rollout', early_stopping_patience=1)
    qrels, topics = TRAINING[['qid', 'docno', 'label']], TRAINING[['qid']].drop_duplicates().assign(query='any')
    pipeline = pt.Transformer.from_df(TRAINING.drop(columns='label')) >> tar.Label(qrels) >> rule
    pipeline.fit(topics, qrels)
    assert 0 < rule.model.timesteps < 10_000
    assert len(pipeline(topics)) == rule.clone().fit(TRAINING).stop_report(TRAINING)['stop'].sum()
