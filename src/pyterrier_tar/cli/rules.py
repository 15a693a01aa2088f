"""``pyterrier-tar rules``: the catalogue, or one rule in full."""

import argparse

from ..replay.facts import PROMISES
from ..rules.discovery import FAMILIES, catalogue, rule_classes
from ..rules.reference import describe_rule


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the subcommand's arguments."""
    parser.add_argument('rule', nargs='?', help='describe this rule in full')
    parser.add_argument('--family', choices=FAMILIES)
    parser.add_argument('--promise', choices=list(PROMISES))


def run(arguments: argparse.Namespace) -> None:
    """Print the rules, grouped by promise."""
    if arguments.rule:
        classes = {name.lower(): cls for name, cls in rule_classes().items()}
        if arguments.rule.lower() not in classes:
            raise ValueError(f'There is no rule {arguments.rule!r}; "pyterrier-tar rules" lists them.')
        print(describe_rule(classes[arguments.rule.lower()]))
        return
    table = catalogue(arguments.family, arguments.promise)
    for promise, meaning in PROMISES.items():
        rules = table[table['promise'] == promise]
        if len(rules):
            print(f'{promise}: {meaning}')
            print(*(f'  {row.rule:<24}{row.family:<12}needs: {row.needs}' for row in rules.itertuples()), '', sep='\n')
