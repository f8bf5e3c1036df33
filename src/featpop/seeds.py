"""Seed each random draw by its purpose, so that results never depend on the order of work."""

import hashlib

import numpy as np


def seeded_generator(seed: int, *purpose: object) -> np.random.Generator:
    """Return a random generator that depends only on the run's seed and on what it is for.

    `purpose` is any values that identify the draw, such as the name of a step and a fold. They are
    hashed as text, so changing their spelling or order changes the results.
    """
    key = "\0".join(str(value) for value in (seed, *purpose))
    digest = hashlib.sha256(key.encode()).digest()
    return np.random.default_rng(int.from_bytes(digest, "little"))


def learner_seed(rng: np.random.Generator) -> int:
    """Draw a seed in the range that every learner accepts."""
    return int(rng.integers(2**31 - 1))
