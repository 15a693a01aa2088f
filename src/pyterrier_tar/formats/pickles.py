"""Numbers out of a gzipped pickle, without importing or calling anything that it names."""

import gzip
import io
import itertools
import pickle
import pickletools
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from ..stats.arrays import Array
from .files import check_file, unpacked_limit

MAX_STEPS = 1_000_000
MAX_TUPLE_PARTS = 1000
NUMBERS = frozenset({'b1', 'f2', 'f4', 'f8', 'i1', 'i2', 'i4', 'i8', 'u1', 'u2', 'u4', 'u8'})
ALLOWED = ('tarexp.', 'numpy.random.', 'numpy.ndarray', 'numpy.dtype', 'numpy.core.multiarray._reconstruct')
"""What a TARexp checkpoint names, by the start of the name. Each is replaced by ``Inert``."""


class Inert:
    """Stands in for an object, and only keeps what it would have been built from."""

    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: Any):
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class InertUnpickler(pickle.Unpickler):
    """Refuses names outside the allow-list, or if ``trusted`` makes them inert too."""

    def __init__(self, data: bytes, trusted: bool):
        super().__init__(io.BytesIO(data))
        self.trusted = trusted

    def find_class(self, module: str, name: str) -> Any:
        full = f'{module}.{name}'.replace('numpy._core.', 'numpy.core.')
        if full == 'collections.OrderedDict':
            return dict
        if full == 'numpy.core.multiarray.scalar':
            return lambda dtype, data: _numbers(data, dtype, (), 'C').item()
        if full == 'numpy.core.numeric._frombuffer':
            return lambda data, dtype, shape, order: _numbers(data, dtype, shape, order)
        if self.trusted or full.startswith(ALLOWED):
            return type('Inert', (Inert,), {})
        raise ValueError(f'it names {full}, which TARexp does not write. To skip such objects, pass trusted=True')


def read_pickle(path: Path, trusted: bool) -> Any:
    """The file's contents, in which arrays and other objects are ``Inert``."""
    check_file(path)
    limit = unpacked_limit(path.stat().st_size)
    try:
        with gzip.open(path) as file:
            data = b''.join(itertools.islice(iter(lambda: file.read(10**6), b''), limit // 10**6))
            if file.read(1):
                raise ValueError(f'it unpacks to more than the limit for its size, {limit // 10**6:,} MB')
        _check_steps(data)
        return InertUnpickler(data, trusted).load()
    except (gzip.BadGzipFile, zlib.error, EOFError, pickle.UnpicklingError, MemoryError, OverflowError,
            AttributeError, LookupError, TypeError, ValueError) as error:  # fmt: skip
        cause = str(error) or 'it is damaged'
        raise ValueError(f'{path} cannot be read as a gzipped TARexp pickle: {cause}.') from error


def _check_steps(data: bytes) -> None:
    """Go through a pickle without building anything, and refuse what would crash Python or fill its memory.

    Python hashes a tuple by unbounded recursion, so ``stack`` holds the number of nested parts of each value. Python
    also allocates whatever length a pickle declares, which ``genops`` first checks against the data.
    """
    stack: list[int] = []
    marks: list[int] = []
    memo: dict[Any, int] = {}
    for count, (step, argument, _) in enumerate(pickletools.genops(data)):
        if count > MAX_STEPS:
            raise ValueError(f'it holds more than the limit of {MAX_STEPS:,} values')
        if step.name == 'MARK':
            marks.append(len(stack))
        elif step.name.endswith(('PUT', 'MEMOIZE')):
            if argument and argument > MAX_STEPS:
                raise ValueError('it is damaged')
            memo[len(memo) if argument is None else argument] = stack[-1]
        elif step.name.endswith('GET'):
            stack.append(memo[argument])
        else:
            takes = [value.name for value in step.stack_before]
            start = marks.pop() - takes.index('mark') if 'mark' in takes else len(stack) - len(takes)
            taken, stack[start:] = stack[start:], []
            parts = 1 + sum(taken) if 'TUPLE' in step.name else taken[0] if taken else 1
            if parts > MAX_TUPLE_PARTS:
                raise ValueError(f'it nests more than the limit of {MAX_TUPLE_PARTS:,} values in a tuple')
            stack += [parts] * len(step.stack_after)


def as_array(value: Any, name: str) -> Array:
    """The numbers that a pickled array held, or that an array or list in memory holds."""
    try:
        if not isinstance(value, Inert):
            return np.asarray(value, dtype=float)
        _, shape, dtype, fortran, data = value.state
        return _numbers(data, dtype, shape, 'F' if fortran else 'C').astype(float, copy=False)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f'{name} must be a NumPy array of numbers.') from error


def _numbers(data: bytes, dtype: Inert, shape: Any, order: Any) -> Array:
    code, byte_order = dtype.arguments[0], dtype.state[1]
    if code not in NUMBERS or byte_order not in ('<', '>', '|', '='):
        raise ValueError('an array holds something other than numbers')
    return np.frombuffer(data, dtype=byte_order + code).reshape(shape, order=order)
