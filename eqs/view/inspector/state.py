"""All that an inspector keeps between frames, and the commands that go beyond choosing what to show."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from eqs.base.checks import Point
from eqs.things.thing import Thing
from eqs.view.inspector import dragging, export
from eqs.view.inspector.selection import Selection
from eqs.view.inspector.setup import Script, Setup, describe_error
from eqs.view.inspector.timeline import Timeline
from eqs.view.inspector.viewport import Viewport
from eqs.view.layers import scenery

_CHECKING = 0.012  # Seconds of each frame that go to finding the runs that would now pick otherwise.


class State:
    def __init__(self, setup: Setup, agent: Thing | None, y_up: bool | None) -> None:
        self.selection = Selection(setup, agent)
        self.file: Script | None = None
        self.timeline: Timeline | None = None
        self.alone = False
        """Whether the last frame was its own window's, and not a game's."""
        self.viewport = Viewport(scenery.is_y_up(setup.world) if y_up is None else y_up)
        self.playing = False
        self.shows = dict.fromkeys(("inspector", "panel", "senses", "walks", "ground", "tree", "keys"), True)
        self.scroll = 0
        self.panel_left = False
        self.fault = ""
        """An error from the scene's own code."""
        self.notice = ""
        self._drawing_fault = ""
        self.edits = 0
        self.thorough = False
        """Whether a frame waits for all of a recording's runs to be checked."""
        self._looked = False
        self._moved: dict[Thing, tuple[Point, float]] = {}  # Each with the pose that the file gave it.

    def toggle(self, what: str) -> None:
        self.shows[what] = not self.shows[what]
        self.selection.history.recording = self.shows["inspector"]
        if not self.shows["inspector"]:
            self.selection.history.clear()
            self.selection.recall(None)

    @property
    def is_present(self) -> bool:
        """Whether the world's senses and walks belong in the picture."""
        return self.selection.past is None or self.timeline is not None

    def brain(self) -> Any:
        """The chosen agent's."""
        agent = self.selection.agent
        if self.timeline is None:
            return self.selection.setup.brain_of(agent)
        return next((brain for brain in self.timeline.brains if brain.agent is agent), None)

    def walks(self) -> list[Any]:
        if self.timeline is None:
            return list(self.selection.setup.world.steering.walks.values())
        return self.timeline.walks

    def play(self) -> None:
        playable = self.timeline is not None or self.selection.setup.step is not None
        self.playing = not self.playing and playable
        self.notice = "" if playable else "To play, the scene needs a function step(dt)."

    def step(self, dt: float) -> None:
        if self.playing and self.timeline is not None:
            self.playing = self.timeline.play(dt)
        elif self.playing and (step := self.selection.setup.step):
            self.playing = self._guarded(lambda: step(dt))

    def next_run(self, way: int) -> None:
        if self.timeline is None:
            self.selection.next_run(way)
        elif self.selection.agent is not None:
            self.timeline.jump(self.timeline.stops(self.selection.agent.order), way)

    def fit(self) -> None:
        self._with_pin(self.selection.fit)

    def write_test(self) -> None:
        self._with_pin(self._export)

    def _with_pin(self, command: Callable[[], str]) -> None:
        if self.selection.pinned_now() is None:
            way_back = "N for the present" if self.timeline is None else ", to go back to it"
            moved_on = f"The world has moved on since that run. Press {way_back}."
            self.notice = "Click an item to pin it first." if self.selection.past is None else moved_on
            return
        try:
            self.notice = command()
        except Exception as error:  # The user's query has raised it, or the disk is full.
            self.notice = describe_error(error)

    def _export(self) -> str:
        selection, script = self.selection, None
        shown, query = selection.result, selection.query
        assert shown is not None and query is not None
        x, y = shown.trace.positions[selection.pinned(shown.trace)].tolist()
        if self.file is not None and query in selection.setup.queries:
            script = self.file.path, selection.name_of(query)
        beside = self.file or (self.timeline and self.timeline.recording)
        folder = beside.path.parent if beside else Path("tests" if Path("tests").is_dir() else "")
        test = export.write_test(selection.answer or shown, query, (x, y), folder, script)
        return f"Wrote {test.name} in {test.parent.resolve()}."  # A long path is broken, or cut short.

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
        self.alone, self._drawing_fault = alone, ""
        if self.file is not None and self.file.changed():
            self.reload(keep_moves=True)
        self._guarded(self._follow_timeline)
        world = self.selection.setup.world
        world.refresh()
        if alone and not (self._looked or self.timeline):  # Nobody else is going to update the world.
            self._looked = True
            self._guarded(world.look)
        if self.shows["inspector"]:
            self.selection.update(
                (world.time, self.edits, world.physics.shapes.poses.tobytes()) if alone else object()
            )

    def _follow_timeline(self) -> None:
        if self.timeline is not None:
            self.edits += self.timeline.sync(self.selection)
            self.timeline.check(self.selection, math.inf if self.thorough else _CHECKING)

    def reload(self, keep_moves: bool = False) -> None:
        """A broken file leaves the last good scene in place."""
        if (file := self.file) is None:
            return
        if self._guarded(
            lambda: self._adopt(file.load(self.timeline.rebuild if self.timeline else None), keep_moves)
        ):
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
        if self.timeline is not None:
            return
        setup.world.look()
        for thing, written in moved.items():
            twin = twins.get(thing)
            if twin is not None and _pose(twin) == written:  # Where the file has moved it, the file wins.
                self._moved[twin] = written
                dragging.put(twin.body, twin, *_pose(thing))
                setup.world.look(reveal=twin)

    @contextmanager
    def measuring(self) -> Iterator[None]:
        """For drawing what calls the game's measures, which must neither end the game nor use up its random numbers."""
        things = self.selection.setup.world.things
        draws = [thing.draws for thing in things]
        try:
            yield
        except Exception as error:
            self._drawing_fault = describe_error(error)
        for thing, count in zip(things, draws, strict=True):
            thing.draws = count

    def errors(self) -> list[str]:
        error = self.selection.error
        return [
            words
            for words in (self.fault, self._drawing_fault, describe_error(error) if error else "")
            if words
        ]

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
