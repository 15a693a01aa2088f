import runpy
from pathlib import Path

import pytest

import pyterrier_tar as tar
from pyterrier_tar.rules.discovery import rule_classes

CASES = {}
for path in sorted((Path(__file__).parents[1] / 'rule_cases').glob('*.py')):
    CASES |= runpy.run_path(str(path))['CASES']


@pytest.mark.parametrize('name', rule_classes())
def test_passes_the_shared_checks(name):
    cases = CASES[name]()
    assert cases
    for rule, *inputs in cases:
        assert type(rule) is getattr(tar, name)
        tar.testing.check_rule(rule, *inputs)


@pytest.mark.parametrize('name', rule_classes())
def test_statistic_names_trace_columns(name):
    rule, frame = CASES[name]()[0][:2]
    trace = rule.calculation_trace(tar.testing.example_reviews() if frame is None else frame)
    assert set(rule.facts.statistic or ['fired']) <= set(trace)


def test_catalogue_filters_and_refuses_unknown_kinds():
    assert list(tar.catalogue()['rule']) == list(rule_classes())
    assert list(tar.catalogue(promise='offline bound')['rule']) == ['Oracle']
    assert set(tar.catalogue('checkpoint')['family']) == {'checkpoint'}
    with pytest.raises(ValueError, match="'certificate'"):
        tar.catalogue(promise='guarantee')
