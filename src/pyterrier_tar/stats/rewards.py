"""What RLStop and GRLStop earn for each window read.

``reached`` holds, for each episode, the number of the first window at which recall reaches the target. Results have
one row an episode and one column a window.
"""

import numpy as np

from .arrays import Floats, Ints


def rlstop_rewards(reached: Ints, windows: int, released: bool) -> Floats:
    """Rewards that fall in a line to the target window, and on to -1 at the last."""
    i, target = np.arange(1, windows + 1), reached[:, None]
    return np.where(i <= target, 1 - (i - released) / target, (target - i) / np.maximum(windows - target, 1))


def grlstop_rewards(reached: Ints, windows: int, recall_power: float, cost_power: float) -> Floats:
    """The steps of a total that rises to 1 at the target window, and falls to 0 at the last."""
    i, target = np.arange(windows + 1), reached[:, None]
    rising = np.minimum(i / target, 1) ** recall_power
    falling = np.minimum((windows - i) / np.maximum(windows - target, 1), 1) ** cost_power
    return np.diff(np.where(i <= target, rising, falling))
