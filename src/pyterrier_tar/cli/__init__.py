"""The ``pyterrier-tar`` command. Each subcommand is a module with ``configure(parser)`` and ``run(arguments)``."""

import argparse
import importlib
import sys
from collections.abc import Sequence

from ..version import __version__

COMMANDS = {
    'evaluate': 'replay rankings through stopping rules and summarise the results (the default)',
    'check': 'say whether screening may stop, from an export or from counts',
    'plan': 'estimate the work before screening begins, and draft a paragraph for the protocol',
    'app': 'open a page in your browser for planning and checking a review',
    'rules': 'list the stopping rules and what each promises',
    'fetch': 'download datasets into a mirror folder for offline use',
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv) or ['evaluate']
    parser = argparse.ArgumentParser(prog='pyterrier-tar', description='When may a reviewer stop screening?')
    parser.add_argument('--version', action='version', version=__version__)
    commands = parser.add_subparsers(required=True, metavar='COMMAND')
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == words[0]:  # the other subcommands are not even imported, which keeps start-up short
            module = importlib.import_module(f'.{name}', __name__)
            module.configure(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(words)
    try:
        return arguments.run(arguments) or 0
    except BrokenPipeError:  # The reader, such as head, has seen enough.
        return 0
    except (ValueError, OSError, ImportError) as error:
        print(f'pyterrier-tar: error: {error}', file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
