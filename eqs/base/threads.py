"""Sharing a kernel's work among the processor's cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

THREADS = min(os.cpu_count() or 1, 4)
_helpers = ThreadPoolExecutor(max(THREADS - 1, 1), "pymunk-eqs")  # It starts no thread before it has work.


def together(kernel: Callable[..., Any], calls: Sequence[Sequence[Any]]) -> None:
    """Call a threaded kernel with each list of arguments. This thread makes the calls that no other has begun."""
    futures = [_helpers.submit(kernel, *arguments) for arguments in calls[1:]]
    kernel(*calls[0])
    for future, arguments in zip(futures, calls[1:], strict=True):
        if future.cancel():
            kernel(*arguments)
        else:
            future.result()
