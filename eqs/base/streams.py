"""Random numbers that depend only on a seed and a count, so that batches and copies cannot disturb them."""

import hashlib

import numpy as np

from eqs.base.compiled import kernel

_GOLDEN = 0.6180339887498949


def stagger(order: int) -> float:
    """A share in [0, 1). Those of 0, 1, 2 ... spread evenly, however many are taken."""
    return order * _GOLDEN % 1


def derive(*keys: int) -> int:
    """A 63-bit seed made from whole numbers; the same in every process."""
    return int.from_bytes(hashlib.blake2b(repr(keys).encode(), digest_size=8).digest()) >> 1


@kernel
def uniform(seed: int, count: int) -> float:
    """The `count`-th number in [0, 1) of a seed's stream, by the SplitMix64 mixing function."""
    bits = np.uint64(seed) + np.uint64(count) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) / 2.0**53
