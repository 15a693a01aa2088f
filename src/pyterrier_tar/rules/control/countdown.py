"""What the rules that wait for positive controls share."""

import numpy as np

from ...replay import Ints, Judgement, Pool, Seen, ending_at, grid
from .controls import sample_of

UNIFORM_SAMPLE = 'The controls are a uniform random sample of the whole collection, and did not shape the ranking.'


def positive_positions(pool: Pool, first: int | None = None) -> Ints:
    """The rising positions of the positive controls, or of the ``first`` ones drawn; 0 for an unranked one."""
    sample = sample_of(pool)
    return pool.once(('positives', first), lambda: np.sort(sample.positions[sample.labels][:first]))


def batch_ends(pool: Pool, initial: int, step: int) -> Ints:
    """The end of each batch after ``initial`` documents, and of the ranking."""
    return ending_at(grid(pool.length, initial or step, step), pool.length)


def countdown(seen: Seen, positions: Ints, required: int, stops_when: str) -> tuple[Ints, Judgement]:
    """How many of the ``positions`` each checkpoint has passed, and the verdict on ``required`` of them."""
    unranked = int(positions.searchsorted(1))
    reviewed = positions.searchsorted(seen.n, 'right') - unranked
    if len(positions) < required:
        obstacle = f'the sample held {len(positions)} positive controls, too few for this target'
    elif unranked:
        obstacle = f'the ranking lacked {unranked} of the positive controls, and must hold them all'
    else:
        fired = reviewed >= required
        reasons = np.array(['some required positive controls were still ahead', stops_when], dtype=object)
        return reviewed, {'fired': fired, **({'reason': reasons[fired.astype(int)]} if seen.explaining else {})}
    return reviewed, {'fired': False, 'reason': obstacle}
