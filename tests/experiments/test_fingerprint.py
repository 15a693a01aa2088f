"""What makes a kept result stale. Each change is tried through ``run_experiment``, on a rule in a real source file."""

import importlib
import os
import subprocess
import sys
import threading
import types

import numpy as np
import pandas as pd
import pytest
from reviews import trajectory

import pyterrier_tar as tar
from pyterrier_tar.experiments.fingerprint import Keys
from pyterrier_tar.testing.reviews import example_reviews

DATA = tar.ReplayDataset('d', 'r', trajectory([1] + [0] * 19))
RULE = """
import functools
import pyterrier_tar as tar
{top}

class Mine(tar.StoppingRule):
    extra = 0

    @functools.cached_property
    def unused(self):
        return 1

    def judge(self, seen, target):
        {inside}
        return {{'fired': seen.n >= {depth} + self.extra}}
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write and import a module, which by default looks as if it had been saved before this process began."""
    monkeypatch.setattr(sys, 'dont_write_bytecode', True)
    names = []

    def write(name, text, folder='work', old=True, load=True):
        path = tmp_path / folder / f'{name}.py'
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        if old:
            os.utime(path, (10**9, 10**9))
        monkeypatch.syspath_prepend(path.parent)
        names.append(name)
        if load:
            sys.modules.pop(name, None)
            return importlib.import_module(name)
        return None

    yield write
    for name in names:
        sys.modules.pop(name, None)


@pytest.fixture
def stop(tmp_path):
    """A rule's stop, and whether it was computed and not read back."""
    log = tmp_path / 'results' / 'tasks.jsonl'

    def stop(rule):
        before = log.exists() and log.read_bytes()
        results = tar.run_experiment(DATA, {'rule': rule}, targets=1, output=log.parent)
        return results['stop'].item(), log.read_bytes() != before

    return stop


def rule_text(depth, top='', inside=''):
    return RULE.format(depth=depth, top=top, inside=inside)


@pytest.mark.parametrize('folder', ['work', 'site-packages'])
def test_an_edited_rule_is_recomputed_and_an_unchanged_one_is_not(write, stop, folder):
    stops = [stop(write('mine', rule_text(depth, "__version__ = '1'"), folder).Mine) for depth in (3, 3, 4, 3)]
    assert stops == [(3, True), (3, False), (4, True), (3, False)]


@pytest.mark.parametrize(
    ('top', 'inside', 'depth'),
    [
        ('import helper', '', 'helper.depth()'),
        ('from helper import depth', '', 'depth()'),
        ('from helper import cached', '', 'cached()'),
        ('', 'from helper import depth', 'depth()'),
        ('import helper', '', "getattr(helper, 'DEPTH')"),
    ],
)
def test_a_helper_module_counts_as_edited_or_as_set_at_run_time(write, stop, top, inside, depth):
    def load(value):
        text = f'import functools\nDEPTH = {value}\ndef depth(): return DEPTH\n'
        helper = write('helper', text + '@functools.lru_cache(0)\ndef cached(): return DEPTH')
        return helper, write('mine', rule_text(depth, top, inside)).Mine

    assert [stop(load(value)[1]) for value in (3, 3, 4)] == [(3, True), (3, False), (4, True)]
    helper, rule = load(3)
    helper.DEPTH = 5
    assert stop(rule) == (5, True)


def test_a_submodule_that_is_first_imported_while_judging_counts(write, stop, tmp_path):
    write('mine', '')
    (tmp_path / 'work' / 'parts').mkdir()
    write('parts/__init__', '', load=False)
    stops = []
    for depth in 3, 14:
        write('parts/depths', f'DEPTH = {depth}', load=False)
        for name in 'parts', 'parts.depths':
            sys.modules.pop(name, None)
        stops.append(stop(write('mine', rule_text('depths.DEPTH', 'import parts', 'from parts import depths')).Mine))
    assert stops == [(3, True), (14, True)]


def test_settings_changed_at_run_time_count(write, stop):
    mine = write('mine', rule_text("SETTINGS['depth']", "SETTINGS = {'depth': 3}"))
    assert stop(mine.Mine) == (3, True)
    mine.SETTINGS['depth'] = 4
    assert stop(mine.Mine) == (4, True)
    mine.Mine.extra = 1
    assert stop(mine.Mine) == (5, True)
    rule = mine.Mine()
    rule.extra = 2
    assert stop(rule) == (6, True)


def test_a_factory_is_keyed_by_the_rule_that_it_builds(write, stop, monkeypatch):
    spec = tar.RuleSpec('rule', lambda context: tar.FixedDepth(int(os.environ['DEPTH'])))
    stops = []
    for depth in '3', '3', '4':
        monkeypatch.setenv('DEPTH', depth)
        stops.append(stop(spec))
    assert stops == [(3, True), (3, False), (4, True)]
    spec.config = {'file': 'version 2'}
    assert stop(spec) == (4, True)


def test_a_file_saved_after_its_import_does_not_vouch_for_the_old_code(write, stop):
    mine = write('mine', rule_text(3), old=False)
    assert [stop(mine.Mine), stop(mine.Mine)] == [(3, True), (3, False)]
    write('mine', rule_text(14), old=False, load=False)
    assert stop(mine.Mine) == (3, True)
    assert stop(importlib.reload(mine).Mine) == (14, True)


def test_a_class_from_before_a_reload_is_not_taken_for_the_new_one(write, stop):
    old = write('mine', rule_text(3)).Mine
    new = write('mine', rule_text(4)).Mine
    assert [stop(rule)[0] for rule in (new, old, new)] == [4, 3, 4]


def test_a_notebooks_class_is_always_recomputed(stop, monkeypatch):
    notebook = types.ModuleType('notebook')
    monkeypatch.setitem(sys.modules, 'notebook', notebook)
    stops = []
    for depth in 3, 3, 4:
        exec(rule_text(depth), vars(notebook))
        stops.append(stop(notebook.Mine))
    assert stops == [(3, True), (3, True), (4, True)]


def test_a_scripts_rule_is_reused_by_the_next_run_of_it(tmp_path):
    script = tmp_path / 'study.py'
    ending = "tar.run_experiment(tar.ReplayDataset('d', 'r', example_reviews()), Mine, output='out')"
    top = "from pyterrier_tar.testing.reviews import example_reviews\nimport numpy as np\nWORDS = {'a', 'b', 'c'}"
    script.write_text(rule_text(3, top) + ending)
    for hash_seed in '12':
        subprocess.run(
            [sys.executable, script], cwd=tmp_path, env=os.environ | {'PYTHONHASHSEED': hash_seed}, check=True
        )
    assert len((tmp_path / 'out' / 'tasks.jsonl').read_text().splitlines()) == 4


def test_using_a_rule_leaves_its_key():
    reviews = example_reviews()
    fitted = tar.Calibrated(0.8, 0.5).fit(reviews.assign(qid=reviews['qid'] + ' before'))
    for rule in (
        fitted,
        tar.SAFE(estimated_relevant=5, key_papers=reviews.groupby('qid').head(2)),
        tar.IPHyperbolic(0.9),
    ):
        before = Keys().key(rule)
        rule.replay(reviews)
        assert Keys().key(rule) == before
    assert Keys().key(fitted) != Keys().key(tar.Calibrated(0.8, 0.5).fit(reviews[reviews['qid'] != 'tiny']))


@pytest.mark.parametrize('value', [threading.Lock(), lambda: 1])
def test_what_cannot_be_read_is_never_taken_for_the_same(value):
    assert Keys().key(value) != Keys().key(value)


def test_equal_values_agree_and_similar_ones_differ():
    def values():
        yield from [1, 1.0, True, '1', [1], (1,), [[1]], [1, 1], {1}, np.array([1]), np.array([[1]]), np.array([1.0])]
        yield from (np.array(texts, dtype=object) for texts in (['a', 'bc'], ['ab', 'c'], ['a', None]))
        yield from (pd.DataFrame({'a': ['x'] * 999, 'b': np.arange(999) == row}) for row in (500, 501))

    first, second = ([Keys().key(value) for value in values()] for _ in range(2))
    assert first == second and len(set(first)) == len(first)
