import functools
import os
import subprocess
import sys
import threading
import types

import numpy as np
import pandas as pd
import pytest

import pyterrier_tar as tar
from pyterrier_tar.experiments.fingerprint import fingerprint
from pyterrier_tar.testing.reviews import example_reviews

CELLS = {
    'constant': 'thing = lambda context: tar.FixedDepth({})',
    'global': 'depth = {}\nthing = lambda context: tar.FixedDepth(depth)',
    'closure': 'thing = (lambda depth: lambda context: tar.FixedDepth(depth))({})',
    'default': 'thing = lambda context, depth={}: tar.FixedDepth(depth)',
    'helper': 'def depth(n): return depth(n - 1) if n else {}\nthing = lambda context: [depth(n) for n in (1, 2)]',
    'cached helper': '@functools.cache\ndef depth(): return {}\nthing = lambda context: depth()',
    'module': "own = types.ModuleType('own'); own.depth = {}\nthing = lambda context: own.depth",
    'private': 'class Own(tar.StoppingRule): pass\nthing = Own(); thing._depth = {}',
    'partial': 'thing = functools.partial(tar.FixedDepth, depth={})',
    'set': "thing = {{'a', 'b', 'c', {}}}",
    'frame': "thing = pd.DataFrame({{'a': ['x'] * 999, 'b': np.arange(999) == 500 + {}}})",
    'parameter': 'thing = tar.AnyOf(tar.Oracle(.9, relevant_total=dict(a=5, b=5, c=5, d={})))',
    'method': 'class Own(tar.StoppingRule):\n  n: int = 3\n  def judge(self, seen, target): return {}\nthing = Own()',
    'property': 'class Own(tar.StoppingRule):\n  @property\n  def depth(self): return {}\nthing = Own',
    'field default': 'class Own(tar.StoppingRule):\n  n: int = {}\nthing = Own',
    'base class': 'class Base(tar.StoppingRule):\n  block = {}\nclass Own(Base): pass\nthing = Own()',
    'fit': 'class Own(tar.FittedRule): pass\nthing = Own(); thing.model_ = types.SimpleNamespace(w=np.ones({}))',
}


def defined(name, value):
    """What a notebook cell defines."""
    namespace = {'__name__': '__main__', 'tar': tar, 'np': np, 'pd': pd, 'types': types, 'functools': functools}
    exec(CELLS[name].format(value), namespace)
    return namespace['thing']


def every_digest():
    return fingerprint([defined(name, 1) for name in CELLS])


@pytest.mark.parametrize('name', CELLS)
def test_a_digest_follows_the_definition(name):
    assert fingerprint(defined(name, 1)) == fingerprint(defined(name, 1)) != fingerprint(defined(name, 2))


def test_digests_are_the_same_in_another_process():
    code = f'import runpy; print(runpy.run_path({__file__!r})["every_digest"]())'
    other = subprocess.check_output([sys.executable, '-c', code], env=os.environ | {'PYTHONHASHSEED': '7'}, text=True)
    assert other.strip() == every_digest()


def test_a_module_imported_inside_a_function_counts(monkeypatch):
    def factory():
        from own_settings import depth

        return depth

    digests = []
    for depth in 1, 1, 2:
        monkeypatch.setitem(sys.modules, 'own_settings', types.ModuleType('own_settings'))
        sys.modules['own_settings'].depth = depth
        digests.append(fingerprint(factory))
    assert digests[0] == digests[1] != digests[2]


def test_what_is_not_read_does_not_count():
    factories = [eval('lambda context: context.target', {'target': target}) for target in (0.8, 0.9)]
    assert fingerprint(factories[0]) == fingerprint(factories[1])


def test_using_a_rule_leaves_its_digest():
    reviews = example_reviews()
    fitted = tar.Calibrated(0.8, 0.5).fit(reviews.assign(qid=reviews['qid'] + ' before'))
    for rule in fitted, tar.SAFE(estimated_relevant=5, key_papers=reviews[:2]), tar.IPHyperbolic(0.9):
        before = fingerprint(rule)
        rule.replay(reviews)
        assert fingerprint(rule) == before


def test_what_cannot_be_read_is_never_taken_for_the_same():
    lock = threading.Lock()
    assert fingerprint(lambda: lock) != fingerprint(lambda: lock)


def test_similar_values_differ():
    values = [1, 1.0, True, '1', [1], (1,), [[1]], [1, 1], [[1], 1], np.array([1]), np.array([[1]]), np.array([1.0])]
    values += [np.array(texts, dtype=object) for texts in (['a', 'bc'], ['ab', 'c'])]
    assert len(set(map(fingerprint, values))) == len(values)
