"""Random draws that depend on what they are for, and never on the order of work."""

import hashlib

import numpy as np


def seeded_generator(seed: int, *purpose: object) -> np.random.Generator:
    digest = hashlib.sha256("\0".join(map(str, (seed, *purpose))).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest, "little"))


def learner_seed(rng: np.random.Generator) -> int:
    """Draw a seed in the range that every learner takes."""
    return int(rng.integers(2**31 - 1))
