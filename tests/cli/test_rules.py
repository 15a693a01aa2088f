import sys

import pytest

import pyterrier_tar as tar
from pyterrier_tar.cli import main
from pyterrier_tar.rules.discovery import rule_classes
from pyterrier_tar.rules.syntax import parse_rule


def test_lists_every_rule(capsys):
    assert main(['rules']) == 0
    assert set(tar.catalogue()['rule']) <= set(capsys.readouterr().out.split())


def test_describes_one_rule_in_any_case(capsys):
    assert main(['rules', 'kneedle']) == 0
    assert 'Kneedle(min_documents=1000, batch_size=200' in capsys.readouterr().out


def test_an_unknown_rule_is_an_error_line(capsys):
    assert main(['rules', 'Needle']) == 2
    assert "no rule 'Needle'" in capsys.readouterr().err


SOURCE = """
import pyterrier_tar as tar

class Mine(tar.StoppingRule):
    '''Waits for a dry run.'''
    length: tar.Count = 10
    note: str = ''
    facts = tar.Facts('homemade', 'heuristic', 'the run is long enough')

    def judge(self, seen, target):
        return {'fired': seen.dry_run >= self.length}

class Plain:
    pass
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder, with a module of rules that is forgotten afterwards."""
    (tmp_path / 'myrules.py').write_text(SOURCE)
    (tmp_path / 'brokenrules.py').write_text('1 / 0')
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, 'path', list(sys.path))
    sys.modules.pop('myrules', None)
    yield tmp_path
    sys.modules.pop('myrules', None)
    rule_classes.cache_clear()


def install(folder, *entries):
    metadata = folder / 'myrules-1.0.dist-info'
    metadata.mkdir()
    (metadata / 'METADATA').write_text('Metadata-Version: 2.1\nName: myrules\nVersion: 1.0\n')
    (metadata / 'entry_points.txt').write_text('\n'.join(['[pyterrier_tar.rules]', *entries]))
    sys.path.append(str(folder))
    rule_classes.cache_clear()


@pytest.mark.parametrize(
    ('text', 'printed'),
    [
        ('myrules:Mine', 'Mine()'),
        ('myrules.py:Mine(5)', 'Mine(length=5)'),
        ('myrules:Mine(note="a:b")', "Mine(note='a:b')"),
        ('AnyOf(myrules:Mine, AnytimeRecall)', 'AnyOf(Mine(), AnytimeRecall(target_recall=0.9))'),
    ],
)
def test_a_rule_is_named_by_its_module(folder, text, printed):
    assert repr(parse_rule(text, 0.9)) == printed


@pytest.mark.parametrize(
    ('text', 'message'),
    [
        ('myrules:Plain', 'myrules:Plain is not a rule'),
        ('os:getcwd()', 'os:getcwd is not a rule'),
        ('myrules:Yours', "has no attribute 'Yours'"),
        ('yourrules:Mine', "No module named 'yourrules'.*current folder"),
        ('brokenrules:Mine', 'ZeroDivisionError'),
        ('myrules:Mine(0)', 'length must be'),
        ('myrules:Mine(size=3)', 'rules myrules:Mine" lists its settings'),
        ('Mine', 'module:Class'),
    ],
)
def test_what_is_not_a_rule_is_refused(folder, text, message):
    with pytest.raises(ValueError, match=message):
        parse_rule(text)


def test_the_command_describes_and_evaluates_a_rule_of_ones_own(folder, capsys):
    assert main(['rules', 'myrules:Mine']) == 0
    assert "Mine(length=10, note='')" in capsys.readouterr().out
    assert main(['evaluate', 'tar:demo', '--rules', 'myrules:Mine(40)', '--targets', '0.9']) == 0
    assert '  Mine(40) ' in capsys.readouterr().out


@pytest.mark.parametrize('entry', ['mine = myrules:Mine', 'mine = myrules'])
def test_an_installed_rule_joins_the_catalogue(folder, capsys, entry):
    install(folder, entry)
    assert tar.catalogue('homemade')['rule'].tolist() == ['Mine']
    assert main(['rules', '--family', 'homemade']) == 0
    assert 'Mine' in capsys.readouterr().out
    assert repr(parse_rule('mine(3)', imports=False)) == 'Mine(length=3)'


@pytest.mark.parametrize(
    ('entry', 'message'),
    [('brokenrules', 'division by zero'), ('myrules:Plain', 'neither a class'), ('clash', 'already named Kneedle')],
)
def test_a_bad_plug_in_is_left_out_alone(folder, entry, message):
    (folder / 'clash.py').write_text(SOURCE.replace('Mine', 'Kneedle'))
    install(folder, f'bad = {entry}', 'mine = myrules')
    with pytest.warns(UserWarning, match=message):
        assert (rule_classes()['Kneedle'], list(rule_classes())[-1]) == (tar.Kneedle, 'Mine')
