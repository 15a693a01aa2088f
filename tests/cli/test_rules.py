import pyterrier_tar as tar
from pyterrier_tar.cli import main


def test_lists_every_rule(capsys):
    assert main(['rules']) == 0
    assert set(tar.catalogue()['rule']) <= set(capsys.readouterr().out.split())


def test_describes_one_rule_in_any_case(capsys):
    assert main(['rules', 'kneedle']) == 0
    assert 'Kneedle(min_documents=1000, batch_size=200' in capsys.readouterr().out


def test_an_unknown_rule_is_an_error_line(capsys):
    assert main(['rules', 'Needle']) == 2
    assert "no rule 'Needle'" in capsys.readouterr().err
