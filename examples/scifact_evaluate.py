"""Score verdict stopping on SciFact from a reader's reports, beside reading nothing and reading everything.

REPORTS is a CSV file of qid, docno and report, with a row for each of the first TOP abstracts of each claim; --worklist
writes those abstracts as JSON lines. With no arguments, made-up records and a toy reader stand in.
"""

import argparse
import tempfile

import pandas as pd

from pyterrier_tar.decision import ExactPlanner, ObservationModel, ReadAll, VerdictStop
from pyterrier_tar.scifact import SciFactBM25, SciFactDataset, made_up_scifact, toy_reader


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--data', help="SciFact's archive, or a folder of its files")
    parser.add_argument('--reports')
    parser.add_argument('--worklist')
    parser.add_argument('--top', type=int, default=5)
    parser.add_argument('--cost', type=float, default=0.05)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        data = SciFactDataset('train', arguments.data or made_up_scifact(folder))
    ranking = (SciFactBM25(data) % arguments.top)(data.get_topics())
    if arguments.worklist:
        ranking.to_json(arguments.worklist, orient='records', lines=True)
        return
    if arguments.reports:
        reports = pd.read_csv(arguments.reports, dtype=str)
    else:
        reports = ranking.assign(report=ranking.apply(toy_reader, axis=1))
    print(f'Claims: {arguments.data or "made up"}. Reports: {arguments.reports or "from a toy reader"}.')

    manifest = data.manifest()
    model = ObservationModel.estimate(reports, manifest.query('split == "training"'), data.verdict_names)
    planners = {
        'declare at once': ExactPlanner(model, arguments.cost, depth=0),
        'plan 1 ahead': ExactPlanner(model, arguments.cost, depth=1),
        'plan 3 ahead': ExactPlanner(model, arguments.cost, depth=3),
        f'read all {arguments.top}': ReadAll(model, arguments.cost),
    }
    held_out = manifest.query('split == "evaluation"')
    means = {
        name: VerdictStop(planner, reports).evaluate(ranking, held_out)[['stop', 'correct', 'total']].mean()
        for name, planner in planners.items()
    }
    print(pd.DataFrame(means).T.round(3))


if __name__ == '__main__':
    main()
