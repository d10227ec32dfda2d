"""Sharing a kernel's work among the processor's cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

THREADS = min(os.cpu_count() or 1, 4)
_helpers = ThreadPoolExecutor(max(THREADS - 1, 1), "pymunk-eqs")  # It starts no thread before it has work.


def together(kernel: Callable[..., Any], calls: Sequence[Sequence[Any]]) -> None:
    """Call a threaded kernel with each list of arguments. This thread makes the calls that no other has begun."""
    futures: list[Future[Any] | None] = [None] * len(calls)
    with suppress(RuntimeError):  # Python starts no work on other threads once its main thread has ended.
        futures[1:] = [_helpers.submit(kernel, *arguments) for arguments in calls[1:]]
    for future, arguments in zip(futures, calls, strict=True):
        if future is None or future.cancel():
            kernel(*arguments)
        else:
            future.result()
