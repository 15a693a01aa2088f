import gzip

import pandas as pd
import pyterrier as pt
import pytest

import pyterrier_tar as tar

RUN = 'T1 AF 007 1 0.5 x\nT1 NS b 2 0.9 x\nT1 NF NA 3 0.9 x\n01 Q0 "c 1 -1 x\n'
ROWS = [['T1', '007', 0, 0.5], ['T1', 'NA', 1, 0.9], ['01', '"c', 0, -1.0]]


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / 'file').write_bytes(text.encode())
        return tmp_path / 'file'

    return save


@pytest.mark.parametrize(
    'text',
    [RUN, RUN.strip(), RUN.replace('\n', ' \r\n\r\n'), RUN.replace(' ', '\t '), f'\ufeff{RUN}', f'\n  {RUN}'],
    ids=['clean', 'no final newline', 'crlf and blank lines', 'tabs', 'byte-order mark', 'leading space'],
)
def test_ids_stay_text_and_lines_keep_their_order(saved, text):
    assert tar.read_run(saved(text)).to_numpy().tolist() == ROWS


def test_a_compressed_run(tmp_path):
    (tmp_path / 'run.gz').write_bytes(gzip.compress(RUN.encode()))
    assert tar.read_run(str(tmp_path / 'run.gz')).to_numpy().tolist() == ROWS


def test_actions_keep_the_documents_not_shown(saved):
    run = tar.read_run(saved(RUN), actions=True)
    assert (run['action'].tolist(), run['rank'].tolist()) == (['AF', 'NS', 'NF', 'Q0'], [0, 1, 2, 0])


def test_a_repeat_is_dropped_with_its_action(saved):
    with pytest.warns(UserWarning, match='first line of each and dropped 2'):
        run = tar.read_run(saved(f'{RUN}T1 AF b 4 0 x\nT1 AF 007 5 0 x\nT1 AF d 6 0 x\n'))
    assert run['docno'].tolist() == ['007', 'NA', 'd', '"c']


def test_a_run_that_pyterrier_wrote_keeps_its_ranking(tmp_path):
    scored = pd.DataFrame({'qid': list('121212'), 'docno': list('abcdef'), 'score': [1.0, 9, 3, 7, 2, 8]})
    pt.io.write_results(pt.model.add_ranks(scored).sort_values('docno'), str(tmp_path / 'run.txt'))
    run = tar.read_run(tmp_path / 'run.txt')
    assert (''.join(run['docno']), run['rank'].tolist()) == ('ceabfd', [0, 1, 2] * 2)


@pytest.mark.parametrize(
    ('action', 'options', 'expected'),
    [
        ('Q0', {}, 'cbad'),
        ('0', {}, 'cbad'),
        ('AF', {}, 'abcd'),
        ('0', {'actions': True}, 'abcd'),
        ('Q0', {'order': 'lines'}, 'abcd'),
        ('AF', {'order': 'score'}, 'dcba'),
    ],
)
def test_only_clef_runs_follow_their_lines(saved, action, options, expected):
    text = 'q # a 2 1 x\nq # b 1 1 x\nq # c 1 5 x\nq # d 3 9 x\n'.replace('#', action)
    assert ''.join(tar.read_run(saved(text), **options)['docno']) == expected


@pytest.mark.parametrize(
    'text',
    ['', RUN.replace(' ', ','), f'qid Q0 docno rank score tag\n{RUN}', f'{RUN}T1 AF z\n', f'{RUN}a b c 1 2 f g\n'],
    ids=['empty', 'commas', 'header', 'short line', 'long line'],
)
def test_another_layout_is_refused(saved, text):
    with pytest.raises(ValueError, match='6 fields between spaces: topic action docno rank score tag'):
        tar.read_run(saved(text))


def test_qrels_keep_their_grades_and_the_last_of_a_repeat(saved):
    with pytest.warns(UserWarning, match='last line of each and dropped 1'):
        qrels = tar.read_qrels(saved('1 0 a 0\n1 0 02 -1\n1 0 a 3\n'))
    assert qrels.to_numpy().tolist() == [['1', '02', -1], ['1', 'a', 3]]


@pytest.mark.parametrize('text', [RUN, 'q 0 a yes\n', 'q 0 a 0.5\n', 'q 0 a 1\nq 0 b\n'])
def test_bad_qrels_are_refused(saved, text):
    with pytest.raises(ValueError, match='4 fields'):
        tar.read_qrels(saved(text))
