import subprocess
import sys

import pandas as pd
import pytest

import pyterrier_tar as tar
from pyterrier_tar.cli import main
from pyterrier_tar.cli.rule_syntax import parse_rules
from pyterrier_tar.rules.syntax import parse_rule

CORE_ONLY = """
import sys

class NoExtras:
    def find_spec(self, name, *_):
        if name in ('sklearn', 'matplotlib', 'torch', 'dask', 'distributed'):
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, NoExtras())
from pyterrier_tar.cli import main
sys.exit(main([]))
"""


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / 'my.run').write_text(''.join(f'7 Q0 d{n} {n} {9 - n} tag\n' for n in range(4)))
    (tmp_path / 'my.qrels').write_text(''.join(f'7 0 d{n} {label}\n' for n, label in enumerate([1, 0, 1, 0, 0])))
    (tmp_path / 'positive.qrels').write_text('7 0 d0 1\n7 0 d2 1\n')


def test_no_arguments_need_no_extra_and_no_download():
    output = subprocess.check_output([sys.executable, '-c', CORE_ONLY], text=True)
    assert output.startswith('tar:demo is synthetic data') and 'Topics scored: 24.' in output


@pytest.mark.parametrize(('qrels', 'size'), [('my.qrels', 5), ('positive.qrels', 4)])
def test_own_files(files, capsys, qrels, size):
    words = f'evaluate --run my.run --qrels {qrels} --rules oracle FixedDepth(1) --targets 1 --baseline oracle'
    assert main([*words.split(), '--export', 'a.csv']) == 0
    assert 'Reviewed, against oracle' in capsys.readouterr().out
    assert pd.read_csv('a.csv')['mean_review_fraction'].tolist() == [3 / size, 1 / size]


def test_all_label_only_rules_run(files):
    assert main(['evaluate', '--run', 'my.run', '--qrels', 'my.qrels', '--rules', 'all', '--export', 'a.csv']) == 0
    rules = set(pd.read_csv('a.csv')['rule'])
    assert {'TARexpKnee', 'IPAPPrior(process=cox)', 'AnytimeRecall', 'FixedRound(5)'} < rules
    assert not {'QBCB', 'FiniteTarget', 'Quant', 'Calibrated'} & rules


def test_a_failed_task_gives_status_1(files, capsys):
    assert main(['evaluate', '--run', 'my.run', '--qrels', 'my.qrels', '--rules', 'Oracle', 'Quant']) == 1
    printed = capsys.readouterr()
    assert 'Failed tasks' in printed.out and printed.err.startswith('pyterrier-tar: warning: 3 of 6 tasks failed')


@pytest.mark.parametrize(
    ('text', 'rule'),
    [
        ('iphyperbolic(process=cox)', tar.IPHyperbolic(0.95, process='cox')),
        ("IPHyperbolic(process='cox')", tar.IPHyperbolic(0.95, process='cox')),
        ('BatchPrecision(0.1, 2, sliding=true)', tar.BatchPrecision(0.1, 2, sliding=True)),
        ('QBCB(confidence=.9)', tar.QBCB(None, 0.95, 0.9)),
        ('AllOf(Kneedle, CMHHeuristic(bias=2))', tar.AllOf(tar.Kneedle(), tar.CMHHeuristic(0.95, bias=2))),
    ],
)
def test_rule_syntax(text, rule):
    assert repr(parse_rule(text, 0.95)) == repr(rule)


@pytest.mark.parametrize(
    ('text', 'message'),
    [
        ('Knedle', 'Did you mean Kneedle'),
        ('Kneedle(', 'not a rule'),
        ('Kneedle(' * 500, 'not a rule'),
        ('Kneedle(nothing=1)', 'lists its settings'),
        ('FixedRound', 'max_round'),
        ('FixedDepth(1 + 1)', 'not a number'),
        ('FixedDepth(-1)', 'depth must be'),
        ('FixedDepth(print(1))', "no rule 'print'"),
        ('CMHHeuristic(0.8)', '--targets'),
    ],
)
def test_bad_rules(text, message):
    with pytest.raises(ValueError, match=message):
        parse_rules([text])


@pytest.mark.parametrize(
    ('words', 'message'),
    [
        ('--run my.run', 'needs its labels'),
        ('--qrels my.qrels', 'goes with --run'),
        ('--run absent.run --qrels my.qrels', 'absent.run'),
        ('--run my.qrels --qrels my.run', '6 fields'),
        ('absent.csv', 'no file'),
        ('tar:demo tar:demo', 'same name'),
        ('tar:demo my.csv', 'such as --ranker cal'),
        ('--ranker bm25 --query-column nothing', 'with --query-column.'),
        ('--looks 0', 'looks must be'),
        ('--targets 95', 'use 0.95'),
        ('--seeds 0', '--seeds must be'),
        ('--baseline nothing', '--baseline must be'),
        ('--export a.pdf', 'suffix'),
    ],
)
def test_bad_arguments_give_a_message(files, capsys, words, message):
    assert main(['evaluate', *words.split()]) == 2
    assert message in capsys.readouterr().err
