"""Imports of optional dependencies."""

import importlib
from typing import Any


def require(module: str, extra: str) -> Any:
    """Import ``module``, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"{error.name} is not installed. It comes with pyterrier_tar's '{extra}' extra: "
            f"in a clone, run pip install '.[{extra}]'."
        ) from error
