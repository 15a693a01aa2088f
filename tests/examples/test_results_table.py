import shutil
from pathlib import Path

import pytest

import pyterrier_tar as tar

DOCS = Path(__file__).parents[2] / 'docs'
TOPICS = ['demo-01', 'demo-02']


@pytest.fixture
def results(script):
    return script('results_table')


@pytest.fixture
def on_demo(results, monkeypatch):
    """Stands two synthetic topics in for every collection, and a short list for the rules."""
    measure = results.measure

    def small(name, dataset, ranker, rules, topics=None, draws=None):
        return measure(name, 'tar:demo', 'run:synthetic-review', rules, TOPICS, draws=2).assign(dataset=dataset)

    monkeypatch.setattr(results, 'measure', small)
    monkeypatch.setattr(results, 'RULES', ['QBCB', 'Oracle', 'Budget'])
    monkeypatch.setattr(results, 'HEADLINE', {rule: results.HEADLINE[rule] for rule in results.RULES})
    monkeypatch.setattr(results.all_estimation_rules, 'RULES', {'cal': {'Extra': tar.BetaBinomial}})


def test_the_pages_get_new_tables_and_keep_their_prose(results, on_demo, tmp_path, monkeypatch):
    docs = shutil.copytree(DOCS, tmp_path / 'docs', ignore=shutil.ignore_patterns('*.png'))
    monkeypatch.setattr(results, 'DOCS', docs)
    assert results.main([]) == 0
    oracle = tar.evaluate('tar:demo', 'run:synthetic-review', [tar.Oracle], topics=TOPICS, targets=0.9, progress=False)
    page = (docs / 'results.md').read_text(encoding='utf-8')
    assert f'| offline bound | `Oracle` | 100% for {oracle.per_topic.review_fraction.mean():.0%} |' in page
    before = (DOCS / 'results.md').read_text(encoding='utf-8')
    prose = [[line for line in text.splitlines() if not line.startswith('|')] for text in (before, page)]
    assert prose[0] == prose[1]
    assert (docs / 'results-in-full.md').read_text(encoding='utf-8').count('`Budget`') == 7
    assert (docs / 'figures' / 'reliability-and-cost.png').read_bytes().startswith(b'\x89PNG')


def test_the_autotar_table_pools_three_years(results, on_demo, capsys):
    assert results.main(['--autotar']) == 0
    rows = capsys.readouterr().out.splitlines()
    assert sum('`Oracle`' in row and '| 6 of 6 |' in row for row in rows) == 3


def test_the_autotar_table_says_why_it_cannot_run(results, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv('PYTERRIER_TAR_MIRROR', str(tmp_path))
    assert results.main(['--autotar']) == 2
    printed = capsys.readouterr()
    assert 'Not run: ' in printed.err
    assert ' is missing' in printed.err
    assert not printed.out


def test_a_certificate_gets_no_credit_for_controls_beyond_its_stop(results):
    rules = {'QBCB': tar.QBCB, 'estimate': tar.ControlSetRecall}
    rows = results.measure('demo', 'tar:demo', 'random', rules, draws=3).dropna(subset='recall')
    credited = (rows.recall > rows.prefix_recall).groupby(rows.rule).any()
    assert credited.to_dict() == {'QBCB': False, 'estimate': True}


def test_every_rule_is_on_the_pages():
    pages = ''.join((DOCS / name).read_text(encoding='utf-8') for name in ('results.md', 'results-in-full.md'))
    ledger = (DOCS / 'evidence.md').read_text(encoding='utf-8')
    rules = tar.catalogue()['rule']
    assert [rule for rule in rules if f'`{rule}' not in pages or f'`{rule}`' not in ledger] == []


def test_the_published_waterloo_rows_are_current(results, mirror):
    rules = results.parse_rules(['FiniteTarget', 'AnytimeRecall', 'Calibrated', 'CMHHeuristic', 'Kneedle'])
    rows = results.measure('Waterloo B', 'tar:clef2017', 'run:Waterloo/B-rank-normal', rules)
    page = (DOCS / 'results-in-full.md').read_text(encoding='utf-8')
    assert set(results.full_table(results.summarise(rows)).splitlines()) <= set(page.split('\n## ')[1].splitlines())
