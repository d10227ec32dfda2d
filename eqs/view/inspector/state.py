"""All that an inspector keeps between frames, and the commands that go beyond choosing what to show."""

import re
from collections.abc import Callable
from typing import Any

from eqs.base.checks import Point
from eqs.things.thing import Thing
from eqs.view.inspector import dragging
from eqs.view.inspector.selection import Selection
from eqs.view.inspector.setup import Script, Setup, describe_error
from eqs.view.inspector.viewport import Viewport
from eqs.view.layers import scenery


class State:
    def __init__(self, setup: Setup, agent: Thing | None, y_up: bool | None) -> None:
        self.selection = Selection(setup, agent)
        self.file: Script | None = None
        self.alone = False
        """Whether the last frame was its own window's, and not a game's."""
        self.viewport = Viewport(scenery.is_y_up(setup.world) if y_up is None else y_up)
        self.playing = False
        self.shows = dict.fromkeys(("inspector", "panel", "senses", "walks", "tree", "keys"), True)
        self.scroll = 0
        self.panel_left = False
        self.fault = ""
        """An error from the scene's own code."""
        self.notice = ""
        self.edits = 0
        self._looked = False
        self._moved: dict[Thing, tuple[Point, float]] = {}  # Each with the pose that the file gave it.

    def toggle(self, what: str) -> None:
        self.shows[what] = not self.shows[what]
        self.selection.history.recording = self.shows["inspector"]
        if not self.shows["inspector"]:
            self.selection.history.clear()
            self.selection.recall(None)

    def play(self) -> None:
        self.playing = not self.playing and self.selection.setup.step is not None
        self.notice = "" if self.selection.setup.step else "To play, the scene needs a function step(dt)."

    def step(self, dt: float) -> None:
        if self.playing and (step := self.selection.setup.step):
            self.playing = self._guarded(lambda: step(dt))

    def fit(self) -> None:
        self._guarded(lambda: setattr(self, "notice", self.selection.fit()))

    def print_query(self) -> None:
        if (query := self.selection.tuned) is not None:
            name, code = self.selection.name_of(query), query.source()
            if stand_ins := dict.fromkeys(re.findall(r"<\w[^<>\n]*>", code)):
                print(f"# Python cannot print these, so put your own code back: {', '.join(stand_ins)}")
            print(f"{name if name.isidentifier() else 'query'} = {code}", flush=True)
            self.notice = "The query has been printed to the console."

    def pull(self, drag: dragging.Drag, point: Point, unseen: bool) -> None:
        if drag.thing is not None:
            self._moved.setdefault(drag.thing, _pose(drag.thing))
        drag.pull(point)
        self.edits += 1
        self.selection.recall(None)
        if self.alone:  # In a game, the senses look at its next update, and it gets their events.
            self._guarded(lambda: self.selection.setup.world.look(None if unseen else drag.thing))

    def begin_frame(self, alone: bool) -> None:
        self.alone = alone
        if self.file is not None and self.file.changed():
            self.reload(keep_moves=True)
        world = self.selection.setup.world
        world.refresh()
        if alone and not self._looked:  # Nobody else is going to update the world.
            self._looked = True
            self._guarded(world.look)
        if self.shows["inspector"]:
            self.selection.update(
                (world.time, self.edits, world.physics.shapes.poses.tobytes()) if alone else object()
            )

    def reload(self, keep_moves: bool = False) -> None:
        """A broken file leaves the last good scene in place."""
        if (file := self.file) is None:
            return
        if self._guarded(lambda: self._adopt(file.load(), keep_moves)):
            self.fault, self.notice = "", f"Reloaded {file.path.name}."

    def _adopt(self, setup: Setup, keep_moves: bool) -> None:
        old, moved = self.selection, self._moved if keep_moves else {}
        twins = _twins(old.setup.world.things, setup.world.things)
        self.selection = selection = Selection(setup, twins.get(old.agent) if old.agent else None)
        for query, name in setup.queries.items():
            if old.query is not None and name == old.name_of(old.query):
                selection.choose_query(query)
                selection.colour_by, selection.pin = (
                    old.colour_by,
                    None if isinstance(old.pin, Thing) else old.pin,
                )
        self._moved, self._looked = {}, True
        setup.world.look()
        for thing, written in moved.items():
            twin = twins.get(thing)
            if twin is not None and _pose(twin) == written:  # Where the file has moved it, the file wins.
                self._moved[twin] = written
                dragging.put(twin.body, twin, *_pose(thing))
                setup.world.look(reveal=twin)

    def errors(self) -> list[str]:
        error = self.selection.error
        return [words for words in (self.fault, describe_error(error) if error else "") if words]

    def _guarded(self, work: Callable[[], Any]) -> bool:
        """Run the user's code. Returns whether it went well; if not, `fault` tells why."""
        try:
            work()
        except (Exception, SystemExit) as error:
            self.fault = describe_error(error)
            return False
        return True


def _pose(thing: Thing) -> tuple[Point, float]:
    return thing.position, thing.facing


def _twins(old: list[Thing], new: list[Thing]) -> dict[Thing, Thing]:
    """Pairs the things of two runs of a file by name, and those of one name in order."""
    waiting: dict[str | None, list[Thing]] = {}
    for thing in reversed(new):
        waiting.setdefault(thing.name, []).append(thing)
    return {thing: waiting[thing.name].pop() for thing in old if waiting.get(thing.name)}
