import ast
import subprocess
import sys
from pathlib import Path

import pytest

import pyterrier_tar as tar


def python(code):
    return subprocess.run([sys.executable, '-c', code], capture_output=True, text=True, check=True).stdout.strip()


@pytest.mark.parametrize('imports', ['pyterrier as pt, pyterrier_tar', 'pyterrier_tar, pyterrier as pt'])
def test_pt_tar_in_either_import_order(imports):
    assert python(f'import {imports}; print(pt.tar is pyterrier_tar, pt.tar.Kneedle())') == 'True Kneedle()'


def test_importing_pyterrier_loads_none_of_our_code():
    loaded = python(
        "import sys, pyterrier; print(*[m for m in sys.modules if m.startswith(('pyterrier_tar.', 'scipy'))])"
    )
    assert set(loaded.split()) <= {'pyterrier_tar.datasets', 'pyterrier_tar.datasets.provider'}


def test_every_public_name_loads_without_the_extras():
    code = """
import sys
class WithoutExtras:
    def find_spec(self, name, *_):
        if name in ('sklearn', 'matplotlib', 'torch', 'stable_baselines3', 'gymnasium', 'pomdp_py'):
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, WithoutExtras())
import pyterrier_tar as tar
print(len([getattr(tar, name) for name in tar.__all__]))
try:
    tar.Kneedle().plot(tar.testing.example_reviews(), 'steep')
except ImportError as error:
    print(error)
"""
    count, advice = python(code).splitlines()
    assert int(count) == len(tar.__all__)
    assert "'plot' extra" in advice


def test_only_public_pyterrier_modules_are_imported():
    imported = set()
    for path in Path(tar.__file__).parent.rglob('*.py'):
        for node in ast.walk(ast.parse(path.read_text(encoding='utf-8'))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported |= {'.'.join(filter(None, [getattr(node, 'module', ''), name.name])) for name in node.names}
    upstream = {name for name in imported if name.split('.')[0] in ('pyterrier', 'ir_measures')}
    assert 'pyterrier' in upstream
    assert not [name for name in upstream if '._' in name]
