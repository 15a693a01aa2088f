"""Building result frames."""

from collections.abc import Mapping

import pandas as pd

from ..stats.arrays import Array


def table(columns: Mapping[str, Array]) -> pd.DataFrame:
    """A frame of equally long one-dimensional arrays, at the least fixed cost."""
    return pd.DataFrame(columns)
