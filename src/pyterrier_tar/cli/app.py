"""``pyterrier-tar app``: open the page for reviewers."""

import argparse

from ..screening.app.server import serve

MAX_PORT = 65_535


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument('--port', type=_port, default=0, metavar='N', help='the port (default: any that is free)')
    parser.add_argument('--no-browser', action='store_true', help='print the address, and open no browser')


def run(arguments: argparse.Namespace) -> None:
    """Serve the page until the user ends the program."""
    serve(arguments.port, open_browser=not arguments.no_browser)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > MAX_PORT:
        raise argparse.ArgumentTypeError(f'write a number up to {MAX_PORT}, not {text!r}')
    return int(text)
