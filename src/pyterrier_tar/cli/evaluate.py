"""``pyterrier-tar evaluate``: replay rankings through stopping rules, and print or write the report."""

import argparse
import sys
import warnings
from pathlib import Path
from typing import Any

from ..datasets.demo import RUN
from ..experiments.evaluate import evaluate
from ..experiments.result import export_format
from ..experiments.runner import TARGETS
from ..formats.runs import read_qrels, read_run
from ..replay.parameters import COUNT
from .rule_syntax import parse_rules

DEFAULT_RULES = ('Oracle', 'ConsecutiveIrrelevant(50)', 'Kneedle', 'IPHyperbolic', 'CMHHeuristic', 'AnytimeRecall')
DEMO = 'tar:demo'
EXAMPLES = """examples:
  pyterrier-tar evaluate
  pyterrier-tar evaluate tar:clef2017 --run Waterloo/B-rank-normal --rules all
  pyterrier-tar evaluate tar:synergy --ranker cal bm25 --output results
  pyterrier-tar evaluate --run my.run --qrels my.qrels --rules 'IPHyperbolic(process=cox)' QBCB --seeds 20
  pyterrier-tar evaluate simulation.asreview --export report.html"""


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the subcommand's arguments."""
    parser.epilog, parser.formatter_class = EXAMPLES, argparse.RawDescriptionHelpFormatter
    several: dict[str, Any] = {'nargs': '+', 'action': 'extend'}
    data = parser.add_argument_group('what to replay').add_argument
    data('data', nargs='*', metavar='DATA', help=f'a dataset id (default: {DEMO}), or exports of finished reviews')
    data('--dataset', help='the dataset id, as an option')
    data('--run', dest='runs', **several, default=[], metavar='RUN', help="a run file, or a dataset's released run")
    data('--ranker', '--rankers', **several, default=[], help='bm25, random, or a simulated review such as cal')
    data('--qrels', type=Path, help='your own qrels file, in place of a dataset')
    data('--qrels-variant', metavar='NAME', help="a dataset's labels or split, such as content or test")
    data('--topics', **several, metavar='QID', help='only these topics')
    data('--query-column', metavar='NAME', help='what BM25 searches for, such as title (default: query)')
    data('--ranking-seed', type=int, default=0, metavar='SEED', help='for random and simulated rankers')
    data('--round-size', type=int, default=200, metavar='SIZE', help='if a ranking records no rounds (default: 200)')
    rules = parser.add_argument_group('how to stop').add_argument
    rules(
        '--rules', '--rule', **several, metavar='RULE', help="such as 'FixedDepth(500)'; all is every label-only rule"
    )
    rules('--targets', '--target', **several, type=float, metavar='RECALL', help='default: 0.8 0.9 0.95')
    rules('--seeds', type=int, default=1, metavar='COUNT', help='how often to repeat a rule that draws a sample')
    output = parser.add_argument_group('output').add_argument
    output('--baseline', metavar='RULE', help='add paired tests against this rule')
    output('--output', type=Path, metavar='FOLDER', help='keep results and reports here; a later run resumes them')
    output('--export', **several, type=Path, default=[], metavar='FILE', help='write .html, .md, .tex, .txt or .csv')
    output('--jobs', type=int, help='how many processes; -1 is one for each CPU')


def run(arguments: argparse.Namespace) -> int:
    """Evaluate and print. The status is 1 if some tasks failed."""
    rules = parse_rules(arguments.rules or DEFAULT_RULES)
    if arguments.baseline not in (None, *rules):
        raise ValueError(f'--baseline must be one of the rules, {", ".join(rules)}, not {arguments.baseline!r}.')
    for file in arguments.export:
        export_format(file)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(f'pyterrier-tar: warning: {message}', file=sys.stderr)
        dataset, rankers = _sources(arguments)
        result = evaluate(
            dataset,
            rankers=rankers or None,
            rules=rules,
            topics=arguments.topics,
            targets=arguments.targets or TARGETS,
            seeds=range(COUNT.check('--seeds', arguments.seeds)),
            query_column=arguments.query_column,
            qrels_variant=arguments.qrels_variant,
            ranking_seed=arguments.ranking_seed,
            round_size=arguments.round_size,
            output=arguments.output,
            n_jobs=arguments.jobs,
        )
        print(result.report('text', baseline=arguments.baseline, worst=0), end='')
        written = [result.export(file, baseline=arguments.baseline) for file in arguments.export]
    for path in filter(None, [arguments.output, *written]):
        print(f'Wrote {path}', file=sys.stderr)
    return int(result.per_topic['error'].notna().any())


def _sources(arguments: argparse.Namespace) -> tuple[Any, dict[str, Any]]:
    """What ``evaluate`` takes as its dataset and its rankers."""
    data = [*arguments.data, *filter(None, [arguments.dataset])]
    files = [name for name in arguments.runs if arguments.qrels or Path(name).is_file()]
    rankers = {name: read_run(name) if name in files else f'run:{name}' for name in arguments.runs}
    rankers |= {name: name for name in arguments.ranker}
    if arguments.qrels:
        if data or not files:
            raise ValueError('--qrels goes with --run FILE, and takes the place of a dataset.')
        return read_qrels(arguments.qrels), rankers
    if not data:
        if set(arguments.runs) - {RUN}:
            raise ValueError('--run needs its labels: name a dataset such as tar:clef2017, or give --qrels FILE.')
        data = [DEMO]
    if not any(name.startswith('tar:') for name in data):
        return data, rankers
    if len(data) > 1:
        raise ValueError('Give one dataset, or several exports of finished reviews.')
    return data[0], rankers or ({RUN: f'run:{RUN}'} if data == [DEMO] else {'bm25': 'bm25'})
