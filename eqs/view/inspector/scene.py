"""What an inspector is given: in code, or by a file that it runs again whenever it is saved."""

import runpy
import sys
import traceback
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eqs.base import checks
from eqs.query import EnvQuery
from eqs.world.world import World

Queries = EnvQuery | Iterable[EnvQuery] | Mapping[str, EnvQuery]


@dataclass(frozen=True)
class Scene:
    world: World
    queries: dict[EnvQuery, str]
    """Each with the name that it is listed under."""
    brains: Collection[Any]
    """The game's own list or dict, which may change."""
    params: Mapping[str, Any]
    step: Callable[[float], object] | None

    def __post_init__(self) -> None:
        checks.instance("world", self.world, World, "PymunkWorld(space)")
        checks.instance("brains", self.brains, Collection, "[brain]")
        for brain in _members(self.brains):
            if not _is_brain(brain):
                raise TypeError(f"each of brains must be a Brain, not {brain!r}")
        checks.instance("params", self.params, Mapping, '{"target": (3, 4)}')
        checks.optional(checks.function, "step", self.step)

    def brain_of(self, agent: object) -> Any:
        return next((brain for brain in _members(self.brains) if brain.agent is agent), None)


def named(queries: Queries) -> dict[EnvQuery, str]:
    queries = [queries] if isinstance(queries, EnvQuery) else queries
    checks.instance("queries", queries, Iterable, "[cover, target]")
    names: dict[EnvQuery, str] = {}
    for name, query in queries.items() if isinstance(queries, Mapping) else (("", each) for each in queries):
        checks.instance("each of queries", query, EnvQuery, "EnvQuery(Donut(Agent, 5))")
        names.setdefault(query, name or query.label)
    return names


class SceneFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._stamp = self._stamp_now()

    def changed(self) -> bool:
        with suppress(OSError):  # Many editors take a file away for a moment as they save it.
            return self._stamp_now() != self._stamp
        return False

    def load(self) -> Scene:
        """Run the file as `python FILE.py` would, but for its `if __name__ == "__main__":`."""
        self._stamp = self._stamp_now()
        if (folder := str(self.path.resolve().parent)) not in sys.path:
            sys.path.insert(0, folder)
        names = runpy.run_path(str(self.path), run_name="__inspected__")
        if "world" not in names:
            raise ValueError(f"{self.path.name} must define `world`, as in: world = PymunkWorld(space)")
        queries = {name: value for name, value in names.items() if isinstance(value, EnvQuery)}
        return Scene(
            names["world"],
            named(queries),
            names.get("brains", [value for value in names.values() if _is_brain(value)]),
            names.get("params", {}),
            names.get("step"),
        )

    def _stamp_now(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_mtime_ns, status.st_size


def told(error: BaseException, path: Path | None) -> str:
    """An error in a line, with the place in the scene's file that it came from."""
    words = f"{type(error).__name__}: {error}"
    if path is None:
        return words
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path)]
    return f"{words} ({path.name}, line {lines[-1]})" if lines else words


def _members(brains: Collection[Any]) -> Iterable[Any]:
    return brains.values() if isinstance(brains, Mapping) else brains


def _is_brain(value: object) -> bool:
    return hasattr(type(value), "rows") and hasattr(type(value), "tick") and not isinstance(value, type)
