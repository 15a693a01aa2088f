"""The keys under which finished work is kept. A key changes whenever the data, a setting or the code does.

A key is a hash of pickled values. The pickles are never loaded, so a value may be replaced by whatever identifies it.
"""

import contextlib
import functools
import hashlib
import importlib.metadata
import io
import logging
import pickle
import platform
import sys
import uuid
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..replay.stage import Stage
from ..replay.topic import Topic
from ..version import __version__
from .modules import PACKAGE, imported_by_functions, is_ours_or_pythons, is_users, source_file

LIBRARIES = ('numpy', 'pandas', 'scipy', 'scikit-learn', 'torch', 'stable-baselines3')
PLAIN_TYPES = {type(None), bool, int, float, str, bytes, tuple, list, dict}
DESCRIPTORS = (property, functools.cached_property, classmethod, staticmethod)

_record = logging.makeLogRecord({})
STARTED = _record.created - _record.relativeCreated / 1000
"""When this process loaded ``logging``, which is before it could define any rule."""

_IMPORT_TOKENS: dict[int, tuple[object, str]] = {}
"""A random token for each import of an edited module, by the id of its spec. Keeping the spec keeps that id unique."""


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


class Fingerprint(NamedTuple):
    """The ``digest`` of a value, and the ``modules`` whose code it holds, which must be fingerprinted in turn."""

    digest: str
    modules: set[str]


class Keys:
    """Makes the keys of one run. Each topic, rule and module is read once, however many keys it is part of.

    A user's class or function stands for the source file of its module, the values that the module holds now, and the
    same for the user's modules that it refers to. Other libraries stand for the time at which they were installed.
    """

    def __init__(self) -> None:
        self._known: dict[Topic | Stage | str, Fingerprint] = {}

    def key(self, *values: object) -> str:
        """The key of ``values``. In any doubt, as for a class defined in a notebook, it is one that never recurs."""
        try:
            value_digest, unread_modules = _fingerprint((values, environment()), self)
            module_digests: dict[str, str] = {}
            while unread_modules:
                name = unread_modules.pop()
                module_digests[name], referred_to = self.remembered(name)
                unread_modules |= referred_to.difference(module_digests)
        except Exception:
            return uuid.uuid4().hex
        return digest(repr((value_digest, sorted(module_digests.items()))).encode())

    def remembered(self, part: Topic | Stage | str) -> Fingerprint:
        """The fingerprint of a topic, a rule, a ranker or a module given by name, which is taken only once."""
        if part not in self._known:
            self._known[part] = _of_module(part, self) if isinstance(part, str) else _fingerprint(_state(part), self)
        return self._known[part]


class _StablePickler(pickle.Pickler):
    """Pickles equal values to equal bytes in any process, and notes the modules whose code they hold."""

    def __init__(self, file: io.BytesIO, keys: Keys):
        super().__init__(file, protocol=4)
        self.fast = True  # Otherwise the bytes would depend on which equal values are the same object.
        self.modules: set[str] = set()
        self._keys = keys
        self._definitions_met: set[object] = set()

    def persistent_id(self, value: Any) -> Any:
        """What stands for a value, or ``None`` to pickle the value itself."""
        if type(value) in PLAIN_TYPES:
            return None
        if isinstance(value, Topic | Stage):
            part_digest, modules = self._keys.remembered(value)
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
        if isinstance(value, type | FunctionType) or hasattr(type(value), 'cache_info'):  # functools.cache adds that.
            return self._definition(value)
        # These cannot be pickled, and their source is in the class's module.
        return 'a method' if isinstance(value, DESCRIPTORS) else None

    def _definition(self, code: Any) -> tuple[Any, ...]:
        """What stands for a class or a function: its name, and for a user's, the values that it holds too."""
        name = code.__module__, code.__qualname__
        if not is_ours_or_pythons(code.__module__):
            self.modules.add(code.__module__)
        if functools.reduce(getattr, code.__qualname__.split('.'), sys.modules[code.__module__]) is not code:
            raise LookupError(f'{name} is not the definition that its source file gives that name.')
        if code in self._definitions_met or not is_users(code.__module__):
            return name
        self._definitions_met.add(code)
        if isinstance(code, type):
            return name, code.__bases__, _settings(code)
        function = code if isinstance(code, FunctionType) else code.__wrapped__
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        # A decorator's closure holds the function that it wraps, which the same source defines under the same name.
        captured = [value for value in closure if value is not getattr(function, '__wrapped__', function)]
        return name, function.__defaults__, function.__kwdefaults__, captured, _settings(function)


def _fingerprint(value: object, keys: Keys) -> Fingerprint:
    pickler = _StablePickler(pickled := io.BytesIO(), keys)
    pickler.dump(value)
    return Fingerprint(digest(pickled.getvalue()), pickler.modules)


def _of_module(name: str, keys: Keys) -> Fingerprint:
    if is_ours_or_pythons(name):
        return Fingerprint('', set())  # Every key holds ``environment``, which covers these.
    if not is_users(name):
        return Fingerprint(str(source_file(name.partition('.')[0]).stat().st_mtime_ns), set())
    module, file = sys.modules[name], source_file(name)
    source, import_token = file.read_bytes(), ''
    if file.stat().st_mtime > STARTED:
        # The code in memory may be older than the file, so its results hold only until it is imported again.
        _, import_token = _IMPORT_TOKENS.setdefault(id(module.__spec__), (module.__spec__, uuid.uuid4().hex))
    module_digest, modules = _fingerprint((source, import_token, _settings(module)), keys)
    return Fingerprint(module_digest, modules | imported_by_functions(source, module.__package__))


def _settings(owner: object) -> list[tuple[str, object]]:
    """What a module, class or function holds now, without Python's own bookkeeping."""
    return sorted(item for item in vars(owner).items() if not item[0].startswith(('__', '_abc_')))


def _state(part: Topic | Stage) -> tuple[type, list[tuple[str, object]]]:
    """An object's class and attributes, without those that only save it work."""
    cls = type(part)
    caches = {name for name in vars(part) if isinstance(getattr(cls, name, None), functools.cached_property)}
    if is_ours_or_pythons(cls.__module__):
        caches |= {name for name in vars(part) if name.startswith('_') or name == 'memo'}
    return cls, sorted(item for item in vars(part).items() if item[0] not in caches)
