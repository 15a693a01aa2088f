"""The keys under which finished work is kept. A key changes whenever the data, a setting or the code does."""

import ast
import contextlib
import functools
import hashlib
import importlib.metadata
import importlib.util
import io
import logging
import pickle
import platform
import sys
import uuid
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from ..replay.stage import Stage
from ..replay.topic import Topic
from ..version import __version__

PACKAGE = Path(__file__).parents[1]
LIBRARIES = ('numpy', 'pandas', 'scipy', 'scikit-learn', 'torch', 'stable-baselines3')
PLAIN = {type(None), bool, int, float, str, bytes, tuple, list, dict}
DESCRIPTORS = (property, functools.cached_property, classmethod, staticmethod)

_record = logging.makeLogRecord({})
STARTED = _record.created - _record.relativeCreated / 1000
"""When this process loaded ``logging``, which is before it could define any rule."""

_IMPORTS: dict[int, tuple[object, str]] = {}


@functools.cache
def environment() -> dict[str, str]:
    """The versions that results depend on, with a digest of this package's own files."""
    versions = {'python': platform.python_version(), 'pyterrier_tar': __version__}
    for name in LIBRARIES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    files = sorted(path for path in PACKAGE.rglob('*.*') if '__pycache__' not in path.parts)
    return versions | {'source': digest(b''.join(path.read_bytes() for path in files))}


def digest(content: bytes) -> str:
    """A short hash."""
    return hashlib.sha256(content).hexdigest()[:32]


def is_library(file: str) -> bool:
    """Whether a source file was installed, and so is not one that the user is working on."""
    return not {'site-packages', 'dist-packages'}.isdisjoint(Path(file).parts)


class Keys:
    """Makes the keys of one run. Each topic, rule and module is read once, however many keys it is part of.

    A user's class or function stands for the source file of its module, the values that the module holds now, and the
    same for the user's modules that it refers to. Other libraries stand for the time at which they were installed.
    """

    def __init__(self) -> None:
        self._parts: dict[Topic | Stage | str, tuple[str, set[str]]] = {}

    def key(self, *values: object) -> str:
        """The key of ``values``. In any doubt, as for a class defined in a notebook, it is one that never recurs."""
        try:
            value_digest, waiting = _read((values, environment()), self)
            modules: dict[str, str] = {}
            while waiting:
                name = waiting.pop()
                modules[name], referred_to = self.part(name)
                waiting |= referred_to.difference(modules)
        except Exception:
            return uuid.uuid4().hex
        return digest(repr((value_digest, sorted(modules.items()))).encode())

    def part(self, part: Topic | Stage | str) -> tuple[str, set[str]]:
        """The digest of a topic, a rule, a ranker or a named module, and the modules that it refers to."""
        if part not in self._parts:
            self._parts[part] = _read_module(part, self) if isinstance(part, str) else _read(_state(part), self)
        return self._parts[part]


class _Reader(pickle.Pickler):
    """Pickles equal values to equal bytes in any process, and notes the modules whose code they hold."""

    def __init__(self, file: io.BytesIO, keys: Keys):
        super().__init__(file, protocol=4)
        self.fast = True  # Otherwise the bytes would depend on which equal values are the same object.
        self.modules: set[str] = set()
        self._keys = keys
        self._opened: set[object] = set()

    def persistent_id(self, value: Any) -> Any:
        """What stands for a value, or ``None`` to pickle the value itself."""
        if type(value) in PLAIN:
            return None
        if isinstance(value, Topic | Stage):
            part_digest, modules = self._keys.part(value)
            self.modules |= modules
            return part_digest
        if isinstance(value, pd.DataFrame | pd.Series):
            return value.index.to_numpy(), [(name, cells.to_numpy()) for name, cells in pd.DataFrame(value).items()]
        if isinstance(value, np.ndarray) and value.ndim == 1 and pd.api.types.infer_dtype(value, False) == 'string':
            return digest(repr(value.tolist()).encode())  # This is much faster than one call for each id.
        if isinstance(value, set | frozenset):
            return sorted(map(self._keys.key, value))
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
            return value.__name__
        if isinstance(value, type | FunctionType) or hasattr(type(value), 'cache_info'):
            return self._definition(value)
        return 'a method' if isinstance(value, DESCRIPTORS) else None

    def _definition(self, code: Any) -> tuple[Any, ...]:
        name = code.__module__, code.__qualname__
        if not is_standard(code.__module__):
            self.modules.add(code.__module__)
        if functools.reduce(getattr, code.__qualname__.split('.'), sys.modules[code.__module__]) is not code:
            raise LookupError(f'{name} is not the definition that its source file gives that name.')
        if code in self._opened or is_standard(code.__module__) or not _is_users(code.__module__):
            return name
        self._opened.add(code)
        if isinstance(code, type):
            return name, code.__bases__, _settings(code)
        function = code if isinstance(code, FunctionType) else code.__wrapped__
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        # A decorator's closure holds the function that it wraps, which the same source defines under the same name.
        captured = [value for value in closure if value is not getattr(function, '__wrapped__', function)]
        return name, function.__defaults__, function.__kwdefaults__, captured, _settings(function)


def _read(value: object, keys: Keys) -> tuple[str, set[str]]:
    reader = _Reader(pickled := io.BytesIO(), keys)
    reader.dump(value)
    return digest(pickled.getvalue()), reader.modules


def _read_module(name: str, keys: Keys) -> tuple[str, set[str]]:
    if is_standard(name):
        return '', set()
    if not _is_users(name):
        return str(_file(name.partition('.')[0]).stat().st_mtime_ns), set()
    module, file = sys.modules[name], _file(name)
    source, loaded = file.read_bytes(), ''
    if file.stat().st_mtime > STARTED:
        # The code in memory may be older than the file, so its results hold only until it is imported again.
        loaded = _IMPORTS.setdefault(id(module.__spec__), (module.__spec__, uuid.uuid4().hex))[1]
    module_digest, modules = _read((source, loaded, _settings(module)), keys)
    return module_digest, modules | _imported_by_functions(source, module.__package__)


def _imported_by_functions(source: bytes, package: str | None) -> set[str]:
    names: set[str] = set()
    functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    for node in (node for function in functions for node in ast.walk(function)):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = importlib.util.resolve_name('.' * node.level + (node.module or ''), package)
            unloaded = [alias.name for alias in node.names if not hasattr(sys.modules.get(parent), alias.name)]
            names.update([parent], (f'{parent}.{name}' for name in unloaded))
    return names


def _settings(owner: object) -> list[tuple[str, object]]:
    """What a module, class or function holds now, without Python's own bookkeeping."""
    return sorted(item for item in vars(owner).items() if not item[0].startswith(('__', '_abc_')))


def _state(part: Topic | Stage) -> tuple[type, list[tuple[str, object]]]:
    """An object's class and attributes, without those that only save it work."""
    cls = type(part)
    caches = {name for name in vars(part) if isinstance(getattr(cls, name, None), functools.cached_property)}
    if is_standard(cls.__module__):
        caches |= {name for name in vars(part) if name.startswith('_') or name == 'memo'}
    return cls, sorted(item for item in vars(part).items() if item[0] not in caches)


def is_standard(module: str) -> bool:
    """Whether ``environment`` already covers a module."""
    package = module.partition('.')[0]
    return package in sys.stdlib_module_names or package == PACKAGE.name


def _is_users(module: str) -> bool:
    """Whether a module is outside the installed libraries, or in an installed package that defines rules."""
    package = module.partition('.')[0]
    return any(name.partition('.')[0] == package for name in stage_modules()) or not is_library(str(_file(package)))


def stage_modules() -> set[str]:
    """The modules that have defined a rule or a simulator."""
    stages = [Stage]
    for stage in stages:
        stages += stage.__subclasses__()
    return {stage.__module__ for stage in stages}


def _file(module: str) -> Path:
    """A module's source file. One that has none, such as a notebook, raises an error."""
    loaded: Any = sys.modules.get(module)
    return Path(loaded.__file__ if loaded else importlib.util.find_spec(module).origin)  # type: ignore
