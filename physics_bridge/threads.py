"""Sharing a large table among the processor's cores. No item's answer depends on another's, so none changes."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from eqs.base.compiled import Floats
from eqs.base.spot_table import SpotTable

CORES = min(os.cpu_count() or 1, 4)
_LEAST_EACH = 50_000  # With fewer items each, waking a thread costs more than it saves.
MANY = 2 * _LEAST_EACH


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(CORES - 1, "pymunk-eqs")


if hasattr(os, "register_at_fork"):  # A forked child has the pool, but not its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


def spread(
    work: Callable[..., Floats], room: Callable[[], object], items: SpotTable, *arguments: object
) -> Floats:
    """`work(part, *arguments, room())` for parts of the items at once, joined."""
    first, *others = np.array_split(items, min(CORES, len(items) // _LEAST_EACH))
    futures = [_pool().submit(work, part, *arguments, room()) for part in others]
    return np.concatenate([work(first, *arguments, room()), *(future.result() for future in futures)])
