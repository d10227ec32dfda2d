"""What an inspector is given: in code, or by a file that it runs again whenever it is saved."""

import runpy
import sys
import traceback
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import Any

from eqs.base import checks
from eqs.base.value import Value
from eqs.query import EnvQuery
from eqs.world import World

Queries = EnvQuery | Iterable[EnvQuery] | Mapping[str, EnvQuery]

_NOT_THE_USERS = {"eqs", "physics_bridge", "behavior", *sys.stdlib_module_names}


class Setup(Value):
    """`Inspector`'s arguments, checked. `brains` is the game's own list or dict, which may change."""

    def __init__(
        self,
        world: World,
        queries: Mapping[EnvQuery, str],
        brains: Collection[Any],
        params: Mapping[str, Any],
        step: Callable[[float], object] | None,
    ) -> None:
        checks.instance("world", world, World, "PymunkWorld(space)")
        checks.instance("brains", brains, Collection, "[brain]")
        for brain in _members(brains):
            if not _is_brain(brain):
                raise TypeError(f"each of brains must be a Brain, not {brain!r}")
        checks.instance("params", params, Mapping, '{"target": (3, 4)}')
        self.world, self.queries, self.brains, self.params = world, queries, brains, params
        self.step = checks.optional(checks.function, "step", step)

    def brain_of(self, agent: object) -> Any:
        return next((brain for brain in _members(self.brains) if brain.agent is agent), None)


def named(queries: Queries) -> dict[EnvQuery, str]:
    """Each with the name that it is listed under."""
    queries = [queries] if isinstance(queries, EnvQuery) else queries
    checks.instance("queries", queries, Iterable, "[cover, target]")
    names: dict[EnvQuery, str] = {}
    for name, query in queries.items() if isinstance(queries, Mapping) else (("", each) for each in queries):
        checks.instance("each of queries", query, EnvQuery, "EnvQuery(Donut(Agent, 5))")
        names.setdefault(query, name or query.label)
    return names


class Script:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._stamp = self._stamp_now()

    def changed(self) -> bool:
        with suppress(OSError):  # Many editors take a file away for a moment as they save it.
            return self._stamp_now() != self._stamp
        return False

    def load(self, make_world: Callable[[], World] | None = None) -> Setup:
        """Run the file as `python FILE.py` would, but for its `if __name__ == "__main__":`.

        With `make_world`, only its queries and params count.
        """
        self._stamp = self._stamp_now()
        if (folder := str(self.path.resolve().parent)) not in sys.path:
            sys.path.insert(0, folder)
        names = runpy.run_path(str(self.path), run_name="__inspected__")
        if make_world is not None:
            names |= {"world": make_world(), "brains": [], "step": None}
        if "world" not in names:
            raise ValueError(f"{self.path.name} must define `world`, as in: world = PymunkWorld(space)")
        queries = {name: value for name, value in names.items() if isinstance(value, EnvQuery)}
        # A file may use these names for things of its own, such as `step = 0.5`.
        brains, params, step = map(names.get, ("brains", "params", "step"))
        if not (isinstance(brains, Collection) and all(map(_is_brain, _members(brains)))):
            brains = [value for value in names.values() if _is_brain(value)]
        return Setup(
            names["world"],
            named(queries),
            brains,
            params if isinstance(params, Mapping) else {},
            step if callable(step) else None,
        )

    def _stamp_now(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_mtime_ns, status.st_size


def describe_error(error: BaseException) -> str:
    """An error in a line, with the last place in the user's own code that it passed through."""
    places = [
        f" ({Path(frame.f_code.co_filename).name}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if _is_the_users(frame)
    ]
    return f"{type(error).__name__}: {error}{''.join(places[-1:])}"


def _is_the_users(frame: FrameType) -> bool:
    package = (frame.f_globals.get("__package__") or frame.f_globals.get("__name__", "")).partition(".")[0]
    return package not in _NOT_THE_USERS and "site-packages" not in frame.f_code.co_filename


def _members(brains: Collection[Any]) -> Iterable[Any]:
    return brains.values() if isinstance(brains, Mapping) else brains


def _is_brain(value: object) -> bool:
    return hasattr(type(value), "rows") and hasattr(type(value), "tick") and not isinstance(value, type)
