"""The familiar stopping criteria, shown beside the verdict. None of them carries a guarantee."""

from ..replay.topic import Topic
from ..rules.checkpoint.cmh import CMHHeuristic
from ..rules.trajectory.depth import Rule2399
from ..stats.arrays import Bools
from ..stats.exact import ceil
from .answer import Comparison

RUNS = (50, 100)
RUN_SHARE = 0.05


def compare(
    labels: Bools, left: int, dry_run: int, target: float, alpha: float
) -> tuple[float, tuple[Comparison, ...]]:
    """CMH's p-value and each criterion, after the last of ``labels`` with ``left`` records unscreened."""
    n, size = len(labels), len(labels) + left
    review = [Topic('review', labels, collection_size=size)]
    cmh = CMHHeuristic(target, alpha=alpha, initial_documents=n).stop_trace(review).iloc[0]
    depth = Rule2399(initial_documents=n).stop_trace(review).iloc[0]
    pvalue, share = float(cmh['cmh_pvalue']), int(ceil(RUN_SHARE * size))
    return pvalue, (
        Comparison('CMH test (buscar)', bool(cmh['fired']), f'p = {pvalue:.3g}, with no allowance for repeated checks'),
        *(Comparison(f'{run} irrelevant in a row', dry_run >= run, f'{dry_run:,} so far') for run in RUNS),
        Comparison(f'{RUN_SHARE:.0%} of the records in a row', dry_run >= share, f'asks for {share:,}'),
        Comparison('Half of the records screened', n >= size // 2, f'{n / size:.0%} so far'),
        Comparison('2399 rule', bool(depth['fired']), f'asks for {ceil(depth["required_review_depth"]):,} screened'),
    )
