"""Where each kernel's machine code comes from, and when.

The first world loads all that is prebuilt or cached. The rest is compiled when the game builds what needs it.
"""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from types import FunctionType, ModuleType
from typing import Any

from eqs.base.compiled.needs import Need, needs_of, with_implied
from eqs.base.compiled.source import STEPS, symbol
from eqs.base.compiled.workers import helping_with

try:
    import eqs_kernels as prebuilt  # What `eqs-compile` writes.
except ImportError:
    prebuilt = None

KERNELS: list["Kernel"] = []
"""Those of the modules imported so far."""

_built = Need(0)
_lock = threading.RLock()


class Kernel:
    # With `__call__` in a slot, a call goes straight to the compiled code.
    __slots__ = ("__call__", "__weakref__", "function", "name", "needs", "ready", "threaded")

    def __init__(self, function: FunctionType, threaded: bool) -> None:
        self.function, self.threaded = function, threaded
        self.name = f"{function.__module__}.{function.__name__}"
        self.needs = needs_of(self.name)
        self.ready = False
        self.__call__: Callable[..., Any] = self._first_call
        KERNELS.append(self)
        STEPS[self] = function

    def load(self) -> None:
        """Take its code from the prebuilt module or the cache, if either has it for today's source."""
        entry = getattr(prebuilt, symbol(self.function), None) or _jit().load(self.function, self.threaded)
        if entry:
            self.__call__, self.ready = entry, True

    def compile(self) -> None:
        """Compile it, unless a worker has cached it by now."""
        self.__call__, self.ready = _jit().build(self.function, self.threaded), True

    def _first_call(self, *arguments: Any) -> Any:
        """No part announced it, as with a first `world.path`. One wait then serves its whole kind."""
        need(self.needs & ~Need.WORLD)
        _prepare([self])
        return self(*arguments)


def need(needs: Need) -> None:
    """Say what the game is building, so that its kernels are compiled now and not in a frame."""
    global _built
    if needs not in _built:
        built = with_implied(_built | needs)
        if Need.WORLD in built:
            _prepare([kernel for kernel in KERNELS if kernel.needs in built], also_load=KERNELS)
        _built = built


def compile_kernels() -> None:
    """Compile every kernel now, whether the game has built what needs it or not.

    Only a first start needs this, and only in a game whose first path, gait or `MoveTo` comes in a frame.
    """
    _prepare(KERNELS)


def _prepare(kernels: Sequence[Kernel], also_load: Sequence[Kernel] = ()) -> None:
    with _lock:
        for kernel in also_load or kernels:
            if not kernel.ready:
                kernel.load()
        # Neighbours by name share steps, which each process has to translate for itself.
        missing = sorted((kernel for kernel in kernels if not kernel.ready), key=lambda kernel: kernel.name)
        with helping_with([kernel.name for kernel in missing]):
            for kernel in with_progress(missing, "which later starts load from disk"):
                kernel.compile()


def _jit() -> ModuleType:
    """Imported by name, so that packagers do not find numba and bundle it."""
    try:
        return import_module("eqs.base.compiled.jit")
    except ModuleNotFoundError as error:
        built = "were built from other source" if prebuilt else "are not prebuilt"
        raise ImportError(
            f"pymunk-eqs cannot compile here, and its kernels {built}: "
            "run eqs-compile in the game's folder before packaging it, or install numba"
        ) from error


def with_progress(kernels: Sequence[Kernel], purpose: str) -> Iterator[Kernel]:
    """One line that only grows, as a log or an editor's console can show it too."""
    if kernels:
        _say(f"pymunk-eqs: compiling its kernels ({len(kernels)}), {purpose}:")
        try:
            for done, kernel in enumerate(kernels, 1):
                yield kernel
                if (tenths := done * 10 // len(kernels)) > (done - 1) * 10 // len(kernels):
                    _say(f" {tenths}0%")
        finally:
            _say("\n")


def _say(text: str) -> None:
    if sys.stderr:  # A windowed program has none.
        print(text, end="", file=sys.stderr, flush=True)
