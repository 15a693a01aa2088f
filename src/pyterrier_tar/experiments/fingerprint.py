"""Digests that change whenever data, settings or code do, and are the same from one process to the next."""

import contextlib
import copyreg
import dis
import functools
import hashlib
import importlib.metadata
import platform
import site
import sys
import sysconfig
import types
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..replay.rule import StoppingRule

PACKAGE = Path(__file__).parents[1]
LIBRARIES = ('pyterrier-tar', 'numpy', 'pandas', 'scipy', 'scikit-learn', 'torch', 'stable-baselines3')
ATOMS = (type(None), bool, int, float, complex, str, bytes, range, type(...))
BOOKKEEPING = {'__dict__', '__weakref__', '__doc__', '__slotnames__', '__firstlineno__', '_abc_impl'}
"""What Python keeps on a class that has no bearing on how it behaves."""


def fingerprint(*values: Any) -> str:
    """A digest of ``values``. If one cannot be looked into, such as an open handle, the digest is never seen again."""
    digest = _Digest()
    try:
        digest.add(values)
    except Exception:
        return uuid.uuid4().hex
    return digest.hash.hexdigest()[:32]


@functools.cache
def environment() -> dict[str, str]:
    """The versions that results depend on, with a digest of this package's source."""
    versions = {'python': platform.python_version()}
    for name in LIBRARIES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions | {'source': fingerprint([path.read_bytes() for path in sorted(PACKAGE.rglob('*.py'))])}


class _Digest:
    """Installed code is known by its name and version; the user's own code by its instructions and what they use."""

    def __init__(self) -> None:
        self.hash = hashlib.sha256()
        self._open: list[int] = []

    def add(self, value: Any) -> None:
        if type(value) in ATOMS:
            self.hash.update(f'{value!r};'.encode())
        elif id(value) in self._open:
            self.add(('cycle', self._open.index(id(value))))
        else:
            self._open.append(id(value))
            self.hash.update(f'{type(value).__name__}('.encode())
            for part in self._parts(value):
                self.add(part)
            self.hash.update(b')')
            self._open.pop()

    def _parts(self, value: Any) -> Any:
        if type(value) in (list, tuple):
            return value
        if type(value) in (dict, types.MappingProxyType):
            return value.items()
        if isinstance(value, set | frozenset):
            return sorted(map(fingerprint, value))
        if type(value) is np.ndarray:
            return self._array(value)
        if isinstance(value, pd.Series):
            return value.index.to_numpy(), value.to_numpy()
        if isinstance(value, pd.DataFrame):
            return value.index.to_numpy(), [(name, column.to_numpy()) for name, column in value.items()]
        if isinstance(value, StoppingRule):
            return type(value), sorted(item for item in vars(value).items() if not _is_cache(type(value), item[0]))
        return _code_parts(value) or _pickled_parts(value)

    def _array(self, array: np.ndarray) -> Any:
        self.add((str(array.dtype), array.shape))
        if array.dtype != object:
            self.hash.update(array.tobytes())
        elif pd.api.types.infer_dtype(array.ravel(), skipna=False) == 'string':
            self.hash.update('\0'.join(array.ravel().tolist()).encode(errors='surrogatepass'))
        else:
            return array.ravel().tolist()
        return ()


def _is_cache(cls: type, name: str) -> bool:
    ours = cls.__module__.startswith(f'{PACKAGE.name}.') and name.startswith('_')
    return ours or isinstance(getattr(cls, name, None), functools.cached_property)


def _code_parts(value: Any) -> tuple[Any, ...] | None:
    if isinstance(value, types.ModuleType):
        return value.__name__, _installed(value.__name__)
    if isinstance(value, types.CodeType):
        return value.co_code, value.co_consts, value.co_names, value.co_varnames
    if isinstance(value, property | functools.cached_property | classmethod | staticmethod):
        return tuple(getattr(value, name, None) for name in ('fget', 'func', '__func__'))
    if isinstance(value, type):
        return _class_parts(value)
    if isinstance(value, types.FunctionType):
        return _function_parts(value)
    return (value.__wrapped__,) if hasattr(value, 'cache_info') else None


def _class_parts(cls: type) -> tuple[Any, ...]:
    if version := _installed(cls.__module__):
        return cls.__module__, cls.__qualname__, version
    skipped = BOOKKEEPING | {'__annotations__', '__dataclass_fields__', '__dataclass_params__', '__repr__'}
    members = {name: member for name, member in vars(cls).items() if name not in skipped}
    return cls.__name__, cls.__bases__, members


def _function_parts(function: types.FunctionType) -> tuple[Any, ...]:
    closure = [cell.cell_contents for cell in function.__closure__ or ()]
    module = function.__globals__.get('__name__', '')
    if version := _installed(module):
        return module, function.__qualname__, version, closure
    code, scope = function.__code__, function.__globals__
    named = sorted(set(_named(code)))
    used = [scope[name] for step, name in named if step in ('LOAD_GLOBAL', 'LOAD_NAME') and name in scope]
    used += [importlib.import_module(name) for step, name in named if step == 'IMPORT_NAME']
    used += closure
    for value in used:  # grows with what the function reads from modules of the user's own
        if isinstance(value, types.ModuleType) and not _installed(value.__name__):
            members = (vars(value)[name] for _, name in named if name in vars(value))
            used += [member for member in members if not isinstance(member, types.ModuleType) or _new(member, used)]
    return code, function.__defaults__, function.__kwdefaults__, used


def _new(module: types.ModuleType, used: list[Any]) -> bool:
    return all(module is not value for value in used)


def _named(code: types.CodeType) -> Iterator[tuple[str, str]]:
    """Each instruction that names a global, an attribute or a module, with that name."""
    yield from ((step.opname, step.argval) for step in dis.get_instructions(code) if step.opcode in dis.hasname)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _named(constant)


def _pickled_parts(value: Any) -> list[Any]:
    """What pickle would rebuild the object from."""
    reduce = copyreg.dispatch_table.get(type(value))
    parts = reduce(value) if reduce else value.__reduce_ex__(4)
    if isinstance(parts, str):
        return [getattr(value, '__module__', None), parts]
    return [list(part) if isinstance(part, Iterator) else part for part in parts]


@functools.cache
def _installed(module: str) -> str | None:
    """The version of the library that holds ``module``, or ``None`` for the user's own code."""
    top = module.partition('.')[0]
    if top in sys.stdlib_module_names or top == PACKAGE.name:
        return 'pinned by the environment'
    folders = [sysconfig.get_path('purelib'), *site.getsitepackages(), site.getusersitepackages()]
    file = Path(getattr(sys.modules.get(top), '__file__', None) or '')
    if top == '__main__' or not any(file.is_relative_to(folder) for folder in folders):
        return None
    return str(getattr(sys.modules[top], '__version__', file.stat().st_mtime_ns))
