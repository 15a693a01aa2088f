import pytest
from reviews import trajectory
from rule_cases.simulator import pool, review

import pyterrier_tar as tar

SAMPLE = trajectory(
    [1, 1, 1, 0, 0, 1, 0, 0],
    inclusion_probability=[1, 1, 1 / 2, 1 / 2, 1 / 4, 1 / 4, 1 / 8, 1 / 8],
    stratum=list('aabbccdd'),
)


def test_worked_example():
    rule = tar.SCAL(0.8, stratum_column='stratum')
    report = rule.replay(SAMPLE, [0.8, 0.96]).report()
    assert report[['stop', 'fired']].to_numpy().tolist() == [[6, True], [8, False]]
    assert (report['stop'] + report['control_cost'] - report['control_overlap']).tolist() == [8, 8]
    trace = rule.clone(target_recall=0.96).calculation_trace(SAMPLE)
    assert trace['estimated_relevant_to_cutoff'].tolist() == [2, 4, 8, 8]
    assert trace['required_estimate'][0] == pytest.approx(8.064)
    assert rule.control_documents(SAMPLE).equals(SAMPLE[['qid', 'docno']])


def test_without_strata_the_grid_is_used():
    assert tar.SCAL(0.5, 1, 1, prevalence_factor=1).stop_report(SAMPLE)['stop'].item() == 3


@pytest.mark.parametrize('seed', range(3))
def test_simulated_strata_follow_the_definition(seed):
    frame = review(tar.StratifiedCAL(sample_size=4), *pool(seed=seed))
    sample = frame[frame['in_sample']]
    running, depth, estimates = 0, 0, {}
    for _, stratum in frame.groupby('round'):
        drawn = stratum[stratum['in_sample']]
        running += drawn['label'].sum() * len(stratum) / len(drawn)
        depth += len(stratum)
        estimates[depth] = running
    stop = next(depth for depth, estimate in estimates.items() if estimate >= 0.8 * 1.05 * running)
    row = tar.SCAL(0.8).stop_report(frame).iloc[0]
    assert (row['stop'], row['control_cost']) == (stop, len(sample))
    assert row['control_overlap'] == (sample['rank'] < stop).sum()
    assert tar.SCAL(0.8).control_documents(frame)['docno'].tolist() == sample['docno'].tolist()
    with pytest.raises(ValueError, match='every stratum'):
        tar.SCAL(0.8).stop_report(frame[:200])


def test_an_empty_sample_never_fires():
    assert not tar.SCAL(0.5, 1, 1).stop_report(SAMPLE.assign(label=0))['fired'].item()


@pytest.mark.parametrize(
    ('columns', 'message'),
    [
        ({'stratum': list('aabbaacc')}, 'must be together'),
        ({'inclusion_probability': 0}, 'above 0'),
        ({'inclusion_probability': 2}, 'at most 1'),
    ],
)
def test_an_impossible_design_is_refused(columns, message):
    with pytest.raises(ValueError, match=message):
        tar.SCAL(0.8, stratum_column='stratum').stop_report(SAMPLE.assign(**columns))
