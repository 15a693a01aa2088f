"""The rows of a CSV or TSV file."""

import csv
import functools
import importlib.util
from collections.abc import Iterator
from typing import IO, Any

from .files import MAX_LINE_BYTES


def delimited_rows(text: IO[str], name: str, separator: str, strict: bool) -> Iterator[list[str]]:
    """The rows from the start of the text. A broken row is refused if ``strict``, and otherwise ends them."""
    text.seek(0)
    lines, module, done = (line.replace('\0', '') for line in text), _csv_module(), 0
    try:
        for row in module.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict):
            yield row
            done += 1
    except module.Error as error:
        if strict:
            raise ValueError(
                f'Row {done + 1} of {name} has a quotation mark out of place, or the file is cut short ({error}). '
                'Export or save it again.'
            ) from error


@functools.cache
def _csv_module() -> Any:
    """The module behind ``csv.reader``, with room for lists of thousands of authors.

    The limit on a cell's length belongs to the module, so we load a copy of our own and leave the program's alone.
    """
    spec: Any = importlib.util.find_spec(csv.reader.__module__)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(MAX_LINE_BYTES)
    return module
