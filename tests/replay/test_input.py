"""Frames that a careless reader would score wrongly give the right answer or a clear error."""

import pickle

import numpy as np
import pandas as pd
import pytest
from reviews import quick_start, trajectory

import pyterrier_tar as tar

RULE = tar.ConsecutiveIrrelevant()
SPELLINGS = {
    'text ranks': lambda frame: frame.astype({'rank': str}).sample(frac=1, random_state=0),
    'ranks from one': lambda frame: frame.assign(rank=frame['rank'] + 1.0),
    'text labels': lambda frame: frame.astype({'label': str}),
    'boolean labels': lambda frame: frame.astype({'label': bool}),
    'graded labels': lambda frame: frame.assign(label=frame['label'] * (1 + frame['rank'] % 2)),
    'nullable types': lambda frame: frame.convert_dtypes(),
    'categories': lambda frame: frame.astype('category'),
    'objects': lambda frame: frame.astype(object),
    'repeated index': lambda frame: frame.set_axis([0] * len(frame)),
    'mixed qids': lambda frame: frame.assign(qid=np.array([1, '1', 1.0] * 2000, dtype=object)),
    'no docno': lambda frame: frame.drop(columns='docno'),
}


@pytest.mark.parametrize('spelling', SPELLINGS)
def test_other_spellings_give_the_same_stop(spelling):
    frame = SPELLINGS[spelling](quick_start())
    assert RULE.stop_report(frame)['stop'].tolist() == [1428]
    assert RULE.transform(frame)['rank'].astype(float).diff().dropna().eq(1).all()


@pytest.mark.parametrize(
    ('change', 'message'),
    [
        ({'label': [1, 0, np.nan]}, 'row 3 holds nothing.*not been screened yet.*unjudged'),
        ({'label': pd.array([1, 0, None], dtype='boolean')}, 'row 3 holds nothing'),
        ({'label': [1, 0, -1]}, 'is -1 in row 3.*not been screened yet'),
        ({'label': [1, 2, 2]}, 'only 1 and 2'),
        ({'label': [0.9, 0.2, 0.1]}, 'whole number, not 0.9'),
        ({'label': ['Included', 'Excluded', 'Excluded']}, "holds 'Included'"),
        ({'rank': [0, 1, 1]}, "Rank 1 appears more than once in topic 'q'"),
        ({'rank': [0, 1, 'last']}, "rank must be a number.*'last'"),
        ({'docno': ['a', 'b', 'a']}, "'a' appears more than once"),
        ({'docno': np.array([7, 'b', '7'], dtype=object)}, "'7' appears more than once"),
        ({'docno': ['a', None, 'b']}, 'docno is missing'),
        ({'qid': [1, 1, np.nan]}, 'qid is missing'),
        ({'qid': 1e17}, 'too large to be exact'),
        ({'collection_size': 2}, 'holds 3 documents'),
        ({'collection_size': [5, 5, 6]}, 'more than one value'),
    ],
)
def test_refusals_name_the_cause(change, message):
    with pytest.raises(ValueError, match=message) as refusal:
        RULE.stop_report(trajectory([1, 0, 0]).assign(**change))
    assert 'fill' not in str(refusal.value)


def test_interleaved_topics_keep_their_first_appearance():
    frame = pd.concat([trajectory([0, 1, 0], 'b'), trajectory([1, 0, 0], 'a')]).sort_values('rank', kind='stable')
    assert tar.FixedFound(1).transform(frame)[['qid', 'rank']].values.tolist() == [['b', 0], ['b', 1], ['a', 0]]


def test_a_missing_column_says_how_to_get_it():
    with pytest.raises(KeyError, match=r"'label' column.*tar\.Label") as refusal:
        RULE.transform(trajectory([1]).drop(columns='label'))
    assert str(pickle.loads(pickle.dumps(refusal.value))) == str(refusal.value)


@pytest.mark.parametrize('cls', [tar.BetaBinomial, tar.CMHHeuristic, tar.PoissonPoint, tar.SWIFTRecall])
def test_a_collection_size_is_never_guessed(cls):
    with pytest.raises(ValueError, match='Pass collection_size'):
        cls(0.9).stop_report(quick_start())


def test_sizes_by_topic():
    frame = pd.concat([trajectory([0] * 30, 1), trajectory([0] * 30, 2)])
    assert tar.ReviewHalf({1: 30, '2': 50}, 1).stop_report(frame)['stop'].tolist() == [15, 25]
    with pytest.raises(ValueError, match="no entry for topic '2'"):
        tar.ReviewHalf({1: 30}).stop_report(frame)
    with pytest.raises(ValueError, match='column says 90'):
        tar.ReviewHalf(30).stop_report(frame.assign(collection_size=90))


@pytest.mark.parametrize('view', ['transform', 'stop_report', 'stop_trace', 'calculation_trace'])
def test_no_rows_give_no_rows(view):
    result = getattr(tar.CMHHeuristic(0.9), view)(pd.DataFrame(columns=['qid', 'rank', 'label']))
    assert result.empty
    assert 'qid' in result


@pytest.mark.parametrize('dtype', [object, 'string', 'category'])
def test_text_ids_of_any_type_are_kept_and_may_not_repeat(dtype):
    frame = trajectory([0] * 3).assign(docno=pd.Series(['', 'é', 'line\n2'], dtype=dtype))
    assert RULE.topics(frame)[0].docnos.tolist() == ['', 'é', 'line\n2']
    with pytest.raises(ValueError, match="'é' appears more than once"):
        RULE.topics(frame.assign(docno=pd.Series(['é', 'a', 'é'], dtype=dtype)))


def test_integer_ids_become_text_and_may_not_repeat():
    assert RULE.topics(trajectory([0, 1]).assign(docno=[7, 8]))[0].docnos.tolist() == ['7', '8']
    with pytest.raises(ValueError, match="'7' appears more than once"):
        RULE.topics(trajectory([0, 1]).assign(docno=7))


def test_positions_follow_the_ids_asked_for():
    [topic] = tar.read_topics(trajectory([1, 0, 1], docno=list('abc')))
    assert topic.positions(np.array(list('czac'), dtype=object)).tolist() == [3, 0, 1, 3]
