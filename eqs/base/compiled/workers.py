"""Other processes that compile into the cache, since numba compiles on one core.

They begin at other places in the list of kernels, and everyone loads what is cached by the time that it
gets there. So nobody waits for a worker, and nothing is lost if one fails.
"""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

_MOST = 3
_KERNELS_EACH = 3  # For fewer, a worker would only just have started.
_PROGRAM = """
import os, pkgutil, sys
if hasattr(os, "nice"):
    os.nice(10)
for kernel in map(pkgutil.resolve_name, sys.argv[1:]):
    kernel.compile()
"""


@contextlib.contextmanager
def helping_with(kernels: Sequence[str]) -> Iterator[None]:
    """Workers go backward through the kernels of these names, while the block goes forward."""
    names = [name for name in kernels if name.startswith("eqs.")]  # Another import might start the game.
    count = min(_spare_cores(), _MOST, len(names) // _KERNELS_EACH)
    with contextlib.ExitStack() as stack:
        for start in (len(names) * (i + 1) // count for i in range(count)):
            with contextlib.suppress(OSError):
                worker = stack.enter_context(_start((names[start:] + names[:start])[::-1]))
                stack.callback(worker.kill)
        yield


def _spare_cores() -> int:
    if getattr(sys, "frozen", False) or not Path(sys.executable or "").name.lower().startswith("python"):
        return 0  # The executable is the game itself, or a program that embeds Python.
    return (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1) - 1


def _start(names: list[str]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _PROGRAM, *names],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
