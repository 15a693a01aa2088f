"""The familiar stopping criteria, shown beside the verdict. None of them carries a guarantee."""

import dataclasses

from ..replay.topic import Topic
from ..rules.checkpoint.cmh import CMHHeuristic
from ..rules.trajectory.depth import Rule2399
from ..stats.arrays import Bools
from ..stats.exact import ceil
from .answer import Answer, Comparison

RUNS = (50, 100)
RUN_SHARE = 0.05


def compare(answer: Answer, labels: Bools, dry_run: int) -> Answer:
    """The answer with CMH's p-value and each criterion. ``labels`` are in order, without the irrelevant priors."""
    n, screened, total = len(labels), answer.screened, answer.total
    rule = CMHHeuristic(answer.target, n + total - screened, 1 - answer.confidence, initial_documents=n)
    cmh = rule.stop_trace([Topic('review', labels)]).iloc[0]
    pvalue, share = float(cmh['cmh_pvalue']), int(ceil(RUN_SHARE * total))
    depth = int(ceil(Rule2399.base + Rule2399.slope * answer.relevant))
    comparisons = (
        Comparison('CMH test (buscar)', bool(cmh['fired']), f'p = {pvalue:.3g}, with no allowance for repeated checks'),
        *(Comparison(f'{run} irrelevant in a row', dry_run >= run, f'{dry_run:,} so far') for run in RUNS),
        Comparison(f'{RUN_SHARE:.0%} of the records in a row', dry_run >= share, f'asks for {share:,}'),
        Comparison('Half of the records screened', screened >= total // 2, f'asks for {total // 2:,}'),
        Comparison('2399 rule', screened >= depth, f'asks for {depth:,} screened'),
    )
    return dataclasses.replace(answer, cmh_pvalue=pvalue, comparisons=comparisons)
