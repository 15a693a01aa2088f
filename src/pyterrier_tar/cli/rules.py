"""``pyterrier-tar rules``: the catalogue, or one rule in full."""

import argparse

from ..replay.facts import PROMISES
from ..rules.discovery import FAMILIES, catalogue
from ..rules.reference import describe_rule
from ..rules.syntax import find_rule_class


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the subcommand's arguments."""
    parser.add_argument('rule', nargs='?', help='describe this rule in full; one of your own is module:Class')
    parser.add_argument('--family', help=f'list one family: {", ".join(FAMILIES)}')
    parser.add_argument('--promise', choices=list(PROMISES), help='list the rules that make one promise')


def run(arguments: argparse.Namespace) -> None:
    """Print the rules, grouped by promise."""
    if arguments.rule:
        print(describe_rule(find_rule_class(arguments.rule)))
        return
    table = catalogue(arguments.family, arguments.promise)
    for promise, meaning in PROMISES.items():
        rules = table[table['promise'] == promise]
        if len(rules):
            print(f'{promise}: {meaning}')
            for row in rules.itertuples():
                print(f'  {row.rule:<23} {row.family:<11} needs: {row.needs}')
            print()
