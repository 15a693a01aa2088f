"""Run every published_*.py script beside this one. The exit status is 1 if a check fails."""

import argparse
import importlib
import sys
from pathlib import Path

from parity_checks import Check, report


def all_checks() -> dict[str, Check]:
    scripts = [importlib.import_module(path.stem) for path in sorted(Path(__file__).parent.glob('published_*.py'))]
    return {title: check for script in scripts for title, check in script.CHECKS.items()}


if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--strict', action='store_true', help='also exit with 1 if a check could not be run')
    strict = parser.parse_args().strict
    sys.exit(report(all_checks(), strict))
