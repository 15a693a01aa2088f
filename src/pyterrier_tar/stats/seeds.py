"""Random numbers that are the same on every machine and in every process."""

import hashlib

import numpy as np


def keyed_rng(*key: object) -> np.random.Generator:
    """A generator that depends on ``key`` alone, such as ``(qid, target, seed)``."""
    digest = hashlib.sha256(':'.join(map(str, key)).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest[:8], 'little'))
