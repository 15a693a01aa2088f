import numpy as np
import pytest


@pytest.fixture(scope='session')
def collection():
    """Vectors and labels of 600 made-up records, of which a classifier can learn most."""
    rng = np.random.default_rng(0)
    labels = (rng.random(600) < 0.1).astype(int)
    return rng.normal(size=(600, 8)) + 0.9 * labels[:, None], labels
