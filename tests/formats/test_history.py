import pandas as pd
import pytest

import pyterrier_tar as tar

EVENTS = 'qid,docno,rank,label,round\n1,NA,2,1,1\n1,007,0,1,0\n2,x,0,0,0\n1,b,1,0,1\n'
SCORES = 'qid,docno,index,score\n1,007,1,0.5\n1,b,1,0.3\n1,NA,1,0.1\n1,z,1,0.1\n'


@pytest.fixture
def write(tmp_path):
    def write(text, name='events.csv'):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


def test_events_scores_and_controls(write):
    history = tar.read_review_history(
        write(EVENTS),
        scores=write(SCORES, 'scores.csv'),
        control=write('qid,docno,label\n1,z,1\n', 'control.csv'),
        collection_size={1: 4, 2: 9},
    )
    assert history.trajectory.to_numpy().tolist() == [
        ['1', '007', 0, 1, 0, 4],
        ['1', 'b', 1, 0, 1, 4],
        ['1', 'NA', 2, 1, 1, 4],
        ['2', 'x', 0, 0, 0, 9],
    ]
    assert history.rounds.to_numpy().tolist() == [['1', 0, 1, 1], ['1', 1, 3, 2], ['2', 0, 1, 1]]
    assert history.control.to_numpy().tolist() == [['1', 'z', 1]]
    rule = tar.Quant(0.9, 1, score_snapshots=history.score_snapshots, review_checkpoints=history.rounds)
    assert rule.calculation_trace(history.trajectory[:3])['estimated_recall'].tolist() == pytest.approx([0.5, 0.9])


@pytest.mark.parametrize(
    'text',
    [
        EVENTS.replace(',', ';'),
        EVENTS.replace(',', '\t').replace('\n', '\r\n'),
        '\ufeffMy review\n\n' + EVENTS.replace('qid,docno', 'QID, DocNo') + ',,,,\n',
    ],
)
def test_files_as_people_save_them(write, text):
    clean = tar.read_review_history(write(EVENTS)).trajectory
    pd.testing.assert_frame_equal(tar.read_review_history(write(text)).trajectory, clean)


@pytest.mark.parametrize(
    ('text', 'message'),
    [
        (EVENTS.replace(',round', ',batch'), "'round' column"),
        (EVENTS.replace('b,1,0,1', 'b,1,,1'), 'not been screened yet'),
        (EVENTS.replace('b,1,0,1', 'b,1,0,2'), 'not fall as rank rises'),
        (EVENTS.replace('b,1', 'b,0'), 'Rank 0 appears more than once'),
        (EVENTS.replace(',b,', ',007,'), "'007' appears more than once"),
        (EVENTS.replace(',b,', ',,'), 'docno is missing'),
        (EVENTS.splitlines()[0], 'no reviewed documents'),
    ],
)
def test_bad_events_are_refused(write, text, message):
    with pytest.raises(ValueError, match=message):
        tar.read_review_history(write(text))


def test_numbers_in_another_locale(write):
    history = tar.read_review_history(write('qid;docno;rank;label;round;Score\n1;b;1.001;0;1;0,25\n1;a;999;1;0;1,5\n'))
    assert history.trajectory[['docno', 'rank', 'score']].to_numpy().tolist() == [['a', 999, 1.5], ['b', 1001, 0.25]]


def test_bad_companions_are_refused(write):
    with pytest.raises(ValueError, match="names topic '3'"):
        tar.read_review_history(write(EVENTS), scores=write(SCORES + '3,a,1,0.5', 'scores.csv'))
    with pytest.raises(ValueError, match='more than once in the controls'):
        tar.read_review_history(write(EVENTS), control=write('qid,docno,label\n1,z,1\n1,z,0', 'control.csv'))
    with pytest.raises(ValueError, match='collection_size is 2'):
        tar.read_review_history(write(EVENTS), collection_size=2)
