"""Whose code a module holds: ours or Python's, an installed library's, or the user's, which may change at any time."""

import ast
import importlib.util
import sys
from pathlib import Path
from typing import Any

from ..replay.stage import Stage

PACKAGE = Path(__file__).parents[1]


def is_ours_or_pythons(module: str) -> bool:
    """Whether a module is part of this package or of the standard library."""
    package = module.partition('.')[0]
    return package in sys.stdlib_module_names or package == PACKAGE.name


def is_installed(file: str | Path) -> bool:
    """Whether a source file was installed, and so is not one that the user is working on."""
    return not {'site-packages', 'dist-packages'}.isdisjoint(Path(file).parts)


def is_users(module: str) -> bool:
    """Whether a module is outside the installed libraries, or in someone else's installed package of rules."""
    if is_ours_or_pythons(module):
        return False
    package = module.partition('.')[0]
    defines_rules = any(name.partition('.')[0] == package for name in stage_modules())
    return defines_rules or not is_installed(source_file(package))


def stage_modules() -> set[str]:
    """The modules that have defined a rule or a simulator."""
    stages = [Stage]
    for stage in stages:
        stages += stage.__subclasses__()
    return {stage.__module__ for stage in stages}


def source_file(module: str) -> Path:
    """A module's source file. One that has none, such as a notebook, raises an error."""
    loaded: Any = sys.modules.get(module)
    return Path(loaded.__file__ if loaded else importlib.util.find_spec(module).origin)  # type: ignore


def imported_by_functions(source: bytes, package: str | None) -> set[str]:
    """The modules that are imported inside the functions of a source file, and so may not have been loaded yet."""
    names: set[str] = set()
    functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    for node in (node for function in functions for node in ast.walk(function)):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = importlib.util.resolve_name('.' * node.level + (node.module or ''), package)
            # A name that the parent does not hold yet may be a submodule.
            unloaded = [alias.name for alias in node.names if not hasattr(sys.modules.get(parent), alias.name)]
            names.update([parent], (f'{parent}.{name}' for name in unloaded))
    return names
