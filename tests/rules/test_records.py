import io

import pandas as pd
import pytest
from reviews import trajectory
from rule_cases.simulator import pool, review, simulated

import pyterrier_tar as tar

READERS = [
    (tar.Quant(1, 1), tar.CAL, 'cal'),
    (tar.QuantCI(1, 1, 1), tar.CAL, 'cal'),
    (tar.SALTau(1, min_documents=1), tar.CAL, 'cal'),
    (tar.ClassifierPoisson(1), tar.CAL, 'cal'),
    (tar.AutoStop(1, 'strict_v1', initial_documents=1), tar.AutoStopCAL, 'cal-autostop'),
    (tar.Chao(1, initial_documents=60, estimate='upper'), tar.CommitteeCAL, 'cal-committee'),
    (tar.SCAL(1), tar.StratifiedCAL, 'cal-scal'),
]
each_reader = pytest.mark.parametrize(('rule', 'simulator', 'name'), READERS, ids=lambda value: repr(value)[:12])


@each_reader
def test_a_missing_record_names_its_ranker(rule, simulator, name):
    with pytest.raises(ValueError, match=f"'{name}' ranker, tar.{simulator.__name__}"):
        rule.stop_report(trajectory([1, 0], collection_size=2))


@each_reader
def test_records_survive_json_and_shuffling(rule, simulator, name):
    frame = simulated(simulator).query('qid == "ordinary"')
    stored = pd.read_json(io.StringIO(frame.sample(frac=1, random_state=0).to_json(double_precision=15)))
    pd.testing.assert_frame_equal(rule.stop_trace(stored), rule.stop_trace(frame))


@pytest.mark.parametrize(('rule', 'simulator', 'name'), READERS[:-1], ids=lambda value: repr(value)[:12])
def test_later_labels_do_not_reach_a_checkpoint_through_later_models(rule, simulator, name):
    documents, labels = pool()
    frame = review(simulator(), documents, labels)
    later = frame['docno'][frame['round'] > frame['round'][150]]
    changed = review(simulator(), documents, labels | {docno: 1 - labels[docno] for docno in later})
    depth = len(frame) - len(later)
    trace = rule.calculation_trace(frame, depth)
    assert trace['index'].iloc[-1] > 140
    assert changed['docno'].tolist() != frame['docno'].tolist()
    pd.testing.assert_frame_equal(rule.calculation_trace(changed, depth), trace)


def test_a_round_that_was_cut_in_two_is_not_judged():
    frame = simulated(tar.AutoStopCAL).query('qid == "ordinary"')
    rule, cut = tar.AutoStop(1, 'strict_v2'), frame[frame['round'] <= 30][:-1]
    whole = rule.calculation_trace(frame, len(cut)).drop(columns='requested_index')
    pd.testing.assert_frame_equal(rule.calculation_trace(cut).drop(columns='requested_index'), whole)


@pytest.mark.parametrize('dropped', [[], ['collection_size']])
def test_scores_of_part_of_the_pool_are_refused(dropped):
    with pytest.raises(ValueError, match='whole pool'):
        tar.Quant(0.9).stop_report(simulated(tar.CAL)[:100].drop(columns=dropped))


def test_records_flattened_by_csv_are_refused():
    stored = pd.read_csv(io.StringIO(simulated(tar.CAL).query('qid == "tiny"').to_csv()))
    with pytest.raises(ValueError, match='CSV and TREC files do not keep arrays'):
        tar.Quant(0.9).stop_report(stored)
