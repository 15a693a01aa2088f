"""Times every shared rule beside pyterrier-tar 0.1.2, and compares the answers.

python benchmarks/side_by_side.py PEER_PYTHON
"""

import argparse
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import inputs
import pandas as pd
import shared_calls

COLUMNS = {
    '100': ('100', False),
    '10k': ('10k', False),
    '1M': ('1M', False),
    '1000x100': ('1000x100', False),
    'Waterloo': ('Waterloo', True),
}
"""Each column's workload, and whether it is passed one topic at a time."""

DEPARTURES = {
    'Kneedle': 'the default schedule of 0.1.2 is not the published one',
    'PoissonPoint': "our default is the paper's model",
    'IPHyperbolic': "our default is the paper's model",
    'AutoStop': '0.1.2 fires with nothing found',
    'EVPISmooth': "0.1.2 reads later rows' beliefs",
    'EVPIBatch': "0.1.2 reads later rows' beliefs and decides at every row",
}
"""Where the definitions differ, so that the answers may."""

RUN_TO_THE_END = ('CMHHeuristic', 'stop_report', 'Waterloo')
"""The case for which the peer is not cut off, however long it takes."""

PATIENCE = 12
"""Seconds after which a call of ours is given up."""


def start(*python):
    threads = dict.fromkeys(['OMP_NUM_THREADS', 'OPENBLAS_NUM_THREADS'], '1')
    command = [*python, str(Path(__file__).with_name('worker.py'))]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=os.environ | threads)


def ask(case, limits):
    """Each side's timing of a case, within that side's limit in seconds."""
    for side, limit in limits.items():
        print(json.dumps({**case, 'limit': limit}), file=side.stdin, flush=True)
    return [json.loads(side.stdout.readline()) for side in limits]


def measure(arguments):
    """One row a case. The two sides run at the same time, each on its own CPU clock."""
    peer_python = arguments.peer, '-E'  # The peer has our import name, so it must not follow PYTHONPATH.
    with tempfile.TemporaryDirectory() as folder, start(sys.executable) as ours, start(*peer_python) as peer:
        inputs.write_real_runs(folder)
        for column, name, view in itertools.product(COLUMNS, shared_calls.RULES, shared_calls.VIEWS):
            if not re.search(arguments.only, f'{name}|{view}|{column}'):
                continue
            workload, by_topic = COLUMNS[column]
            whole = (name, view, column) == RUN_TO_THE_END
            case = {'name': name, 'view': view, 'workload': workload, 'by_topic': by_topic, 'folder': folder}
            case['seed'] = arguments.seed
            mine, theirs = ask(case, {ours: PATIENCE, peer: 3600 if whole else arguments.limit})
            if 'cut_off' in theirs and 'answer' in mine and theirs['seconds'] < 2.5 * mine['seconds']:
                [theirs] = ask(case, {peer: 3.5 * mine['seconds']})
            row = {
                'call': name,
                'view': view,
                'column': column,
                'ours': None if 'cut_off' in mine else mine.get('seconds'),
                'peer': theirs.get('seconds'),
                'cut_off': 'cut_off' in theirs,
                'agrees': 'answer' not in theirs or mine.get('answer') == theirs['answer'],
                'error': mine.get('error', ''),
                'peer_error': theirs.get('error', ''),
            }
            print(*row.values(), file=sys.stderr)
            yield row


def markdown(rows):
    """The least speed-up over the views of each rule, CMH's times, and every case under 2x."""
    rows = rows.assign(ratio=rows['peer'] / rows['ours']).dropna(subset='ratio')
    rows['cell'] = [
        f'{">" * cut}{ratio:,.{int(ratio < 10)}f}' for cut, ratio in zip(rows.cut_off, rows.ratio, strict=True)
    ]
    least = rows.sort_values('ratio').drop_duplicates(['call', 'column']).pivot(index='call', columns='column')['cell']
    least = least.reindex(index=rows['call'].unique(), columns=rows['column'].unique()).fillna('')
    lines = [['Rule', *least], ['---'] * (len(least.columns) + 1), *([name, *row] for name, row in least.iterrows())]
    yield from (f'| {" | ".join(line)} |' for line in lines)
    for row in rows.itertuples():
        if (row.call, row.view, row.column) == RUN_TO_THE_END:
            yield f'{row.call} on {row.column}: {row.ours:.3f} s against {row.peer:.1f} s, {row.cell}x'
    for row in rows[rows['ratio'] < 2].itertuples():
        yield f'Under 2x: {row.call} {row.view}, {row.column}: {row.cell}'


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('peer', help='a Python with pyterrier-tar==0.1.2 installed')
    parser.add_argument('--only', default='', help='a pattern for "call|view|column"')
    parser.add_argument('--seed', type=int, default=0, help='of the synthetic reviews')
    parser.add_argument('--limit', type=float, default=1, help='CPU seconds after which a call of the peer is cut off')
    parser.add_argument('--csv', help='where to save every timing')
    arguments = parser.parse_args()
    rows = pd.DataFrame(measure(arguments))
    if arguments.csv:
        rows.to_csv(arguments.csv, index=False)
    print(*markdown(rows), sep='\n')
    for row in rows[rows['ours'].isna()].itertuples():
        print(f'No time of ours: {row.call} {row.view}, {row.column}: {row.error or "given up"}')
    for name in rows.loc[~rows['agrees'], 'call'].unique():
        print(f'Other answers: {name}: {DEPARTURES.get(name, "UNEXPLAINED")}')
    return int((~rows['agrees'] & ~rows['call'].isin(DEPARTURES) | rows['error'].ne('')).any())


if __name__ == '__main__':
    sys.exit(main())
