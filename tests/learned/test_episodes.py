import numpy as np
import pandas as pd
import pytest
from reviews import trajectory

import pyterrier_tar as tar
from pyterrier_tar.stats.episodes import Episodes


@pytest.mark.parametrize(
    ('rule', 'expected'),
    [
        (tar.RLStop(0.9, 5), [2 / 3, 1 / 3, 0, -1 / 2, -1]),
        (tar.RLStop(0.9, 5, 'released'), [1, 2 / 3, 1 / 3, -1 / 2, -1]),
        (tar.GRLStop(0.9, n_windows=5, recall_power=2, cost_power=0.5), [1 / 9, 1 / 3, 5 / 9, -0.292893, -0.707107]),
    ],
)
def test_rewards_are_the_published_ones(rule, expected):
    third, last = rule._rewards(np.array([[3], [5]]))
    assert third == pytest.approx(expected, abs=1e-6)
    assert (last >= 0).all()


def test_each_window_read_is_paid_once():
    rng = np.random.default_rng(0)
    rewards, windows = rng.normal(size=(3, 5)), np.tile(np.arange(1.0, 5)[:, None], (3, 1, 1))
    episodes, read, earned, lengths = Episodes(windows, rewards), np.ones(3, dtype=int), np.zeros(3), set()
    for stops in rng.random((100, 3)) < 0.3:
        assert episodes.observe()[:, 0].tolist() == read.tolist()
        paid, ended = episodes.step(stops)
        read, earned = read + ~stops, earned + paid
        assert ended.tolist() == (stops | (read == 5)).tolist()
        for run in ended.nonzero()[0]:
            assert [earned[run], episodes.returns[run]] == pytest.approx([rewards[run, : read[run]].sum()] * 2)
            lengths.add(read[run])
        read[ended], earned[ended] = 1, 0
    assert lengths == {1, 2, 3, 4, 5}


def test_runs_are_in_order_of_target_then_difficulty():
    topics = {'hard': [1, 0, 0, 1], 'easy': [1, 1, 0, 0], 'nothing relevant': [0] * 4, 'small': [1]}
    frame = pd.concat(
        trajectory(labels, qid, score=-np.arange(len(labels)), collection_size=len(labels))
        for qid, labels in topics.items()
    )
    rule = tar.GRLStop(1, [0.5], n_windows=4)
    episodes = rule._episodes(rule.topics(frame))
    assert episodes.states[:, 1].tolist() == [
        [1, 1, 1, 1, 1, 0.5],
        [1, 0, 0, 0, 1, 0.5],
        [1, 1, 1, 1, 1, 1],
        [1, 0, 0, 0, 1, 1],
    ]
    totals = [(episodes.step(np.zeros(4, dtype=bool)), episodes.returns.tolist())[1] for _ in range(3)]
    assert totals[0] == pytest.approx([2 / 3, 2 / 3, 1, 1 / 2])
    assert totals[2] == [0, 0, 0, 1]
    with pytest.raises(ValueError, match='lower n_windows'):
        rule._episodes(rule.topics(frame)[2:])


def first_halt(rule, returns):
    stopping = rule._training(runs=2)['stopping']
    halts = [stopping.halts(np.array(step), np.ones(2, dtype=bool)) for step in returns]
    return halts.index(True) + 1 if any(halts) else None


def test_released_early_stopping_watches_the_last_run_alone():
    rule = tar.GRLStop(0.9, n_steps=2)
    assert first_halt(rule, [(step, min(step, 5)) for step in range(1, 99)]) == 5 + 10 * 2 * 2 + 1
    assert first_halt(rule, [(0, step) for step in range(99)]) is None


def test_rollout_early_stopping_watches_the_mean_after_each_rollout():
    rule = tar.GRLStop(0.9, n_steps=5, early_stopping='rollout', early_stopping_patience=3)
    assert first_halt(rule, [(1, 1)] * 99) == 5 * (1 + 3 + 1)
    assert first_halt(rule, [(step, 0) for step in range(99)]) is None
    assert first_halt(rule.clone(early_stopping=None), [(1, 1)] * 999) is None


def test_a_review_that_is_shorter_than_the_given_size_is_no_training_topic():
    rule = tar.RLStop(0.9, n_windows=2, collection_size=10)
    with pytest.raises(ValueError, match='RLStop is fitted on finished reviews'):
        rule._episodes(rule.topics(trajectory([1, 0, 1, 0])))
