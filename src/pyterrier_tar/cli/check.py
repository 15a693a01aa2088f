"""``pyterrier-tar check``: may this review stop?"""

import argparse
import dataclasses
import io
import sys
from pathlib import Path

from ..screening.answer import Answer
from ..screening.checking import check
from ..screening.page import GENERATOR
from ..screening.readers.spreadsheet import Columns
from ..screening.worklist import write_worklist

COUNTS = ('screened', 'relevant', 'dry_run', 'batches')


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument('file', nargs='?', help='an export (file, folder or zip), or a worklist with its decisions')
    parser.add_argument('--target', type=_share, default=0.95, help='the recall to reach (default: 0.95)')
    parser.add_argument('--confidence', type=_share, default=0.95, help='how sure to be of it (default: 0.95)')
    parser.add_argument('--total', '--collection-size', type=_count, metavar='N', help='all records, screened or not')

    add = parser.add_argument_group('output').add_argument
    add('--json', action='store_true', help='print JSON instead of text')
    add('--html', type=Path, metavar='PAGE', help='also write a page with the gain curve')

    add = parser.add_argument_group('without a screening order').add_argument
    add('--screened', type=_count, metavar='N', help='records screened')
    add('--relevant', type=_count, metavar='N', help='relevant records found')
    add('--dry-run', '--irrelevant-run', type=_count, metavar='N', help='irrelevant records since the last relevant')
    add('--batches', type=_batch, nargs='+', metavar='N:R', help='screened and relevant in each batch, earliest first')
    add('--worklist', type=Path, metavar='NEW', help='write the unscreened records in random order (.csv or .ris)')
    add('--seed', type=int, default=0, metavar='N', help="the worklist's seed (default: 0)")

    add = parser.add_argument_group('your own spreadsheet').add_argument
    for name, holds in (('label', 'decision'), ('order', 'position or time'), ('id', 'id'), ('prior', 'prior flag')):
        add(f'--{name}-column', metavar='NAME', help=f"the column with each record's {holds}")
    for name in ('relevant', 'irrelevant', 'unscreened'):
        add(f'--{name}-values', nargs='+', metavar='WORD', help=f'further words that mean {name}')
    add('--day-first', action='store_const', const=True, help='02/03/2026 is 2 March')
    add('--month-first', action='store_const', const=False, dest='day_first', help='02/03/2026 is 3 February')


def run(arguments: argparse.Namespace) -> None:
    """Print the answer, and write the worklist or page that was asked for."""
    given = {name: value for name, value in vars(arguments).items() if value is not None}
    options = {field.name: given[field.name] for field in dataclasses.fields(Columns) if field.name in given}
    counts = {name: given[name] for name in COUNTS if name in given}
    goal = {'target': arguments.target, 'confidence': arguments.confidence}
    if arguments.worklist and (counts or not arguments.file):
        raise ValueError('A worklist is drawn from an export, so give the file and no counts.')
    answer = check(arguments.file, total=arguments.total, **goal, **counts, **options)
    if arguments.worklist:
        path = write_worklist(answer.screening, arguments.worklist, arguments.seed)
        print(
            f'Wrote {path}. Enter yes or no from the top, then check that file with the same target.\n', file=sys.stderr
        )
        answer = check(path, **goal)
    if arguments.html:
        _refuse_overwriting(arguments.html)
        arguments.html.write_text(answer.to_html(), encoding='utf-8')
    _show(answer, arguments.json)


def _show(answer: Answer, as_json: bool) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors='replace')  # a narrow console encoding should cost an accent, not the answer
    print(answer.to_json() if as_json else answer)


def _refuse_overwriting(page: Path) -> None:
    if page.exists():
        with page.open('rb') as file:
            if f'content="{GENERATOR}"'.encode() not in file.read(200):
                raise ValueError(f'{page} exists, and is not an earlier report. Choose another name for the page.')


def _share(text: str) -> float:
    try:
        return float(text[:-1]) / 100 if text.endswith('%') else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f'write a share such as 0.95 or 95%, not {text!r}') from None


def _count(text: str) -> int:
    if not text.replace(',', '').isdecimal():
        raise argparse.ArgumentTypeError(f'write a whole number such as 1200, not {text!r}')
    return int(text.replace(',', ''))


def _batch(text: str) -> tuple[int, int]:
    if text.count(':') != 1:
        raise argparse.ArgumentTypeError(f'write each batch as screened:relevant, as in 200:14 200:3, not {text!r}')
    screened, relevant = map(_count, text.split(':'))
    return screened, relevant
