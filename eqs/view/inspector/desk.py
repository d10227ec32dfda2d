"""All that an inspector keeps between frames, and the commands that are not the study's own."""

import re
from collections.abc import Callable
from typing import Any

from eqs.base.checks import Point
from eqs.things.thing import Thing
from eqs.view.inspector import hand
from eqs.view.inspector.scene import Scene, SceneFile, told
from eqs.view.inspector.study import Study
from eqs.view.inspector.view import View
from eqs.view.layers import framing


class Desk:
    def __init__(self, scene: Scene, agent: Thing | None, y_up: bool | None) -> None:
        self.study = Study(scene, agent)
        self.file: SceneFile | None = None
        self.alone = False
        """Whether the last frame was its own window's, and not a game's."""
        self.view = View(framing.is_y_up(scene.world) if y_up is None else y_up)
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
        self.study.history.recording = self.shows["inspector"]
        if not self.shows["inspector"]:
            self.study.history.clear()
            self.study.recall(None)

    def play(self) -> None:
        self.playing = not self.playing and self.study.scene.step is not None
        self.notice = "" if self.study.scene.step else "To play, the scene needs a function step(dt)."

    def step(self, dt: float) -> None:
        if self.playing and (step := self.study.scene.step):
            self.playing = self._guarded(lambda: step(dt))

    def print_query(self) -> None:
        if (query := self.study.tuned()) is not None:
            name, code = self.study.name_of(query), query.source()
            if stand_ins := dict.fromkeys(re.findall(r"<\w[^<>\n]*>", code)):
                print(f"# Python cannot print these, so put your own code back: {', '.join(stand_ins)}")
            print(f"{name if name.isidentifier() else 'query'} = {code}", flush=True)
            self.notice = "The query has been printed to the console."

    def pull(self, grip: hand.Grip, point: Point, unseen: bool) -> None:
        if grip.thing is not None:
            self._moved.setdefault(grip.thing, _pose(grip.thing))
        grip.pull(point)
        self.edits += 1
        self.study.recall(None)
        if self.alone:  # In a game, the senses look at its next update, and it gets their events.
            self._guarded(lambda: self.study.scene.world.look(None if unseen else grip.thing))

    def begin_frame(self, alone: bool) -> None:
        self.alone = alone
        if self.file is not None and self.file.changed():
            self.reload(keep_moves=True)
        world = self.study.scene.world
        world.refresh()
        if alone and not self._looked:  # Nobody else is going to update the world.
            self._looked = True
            self._guarded(world.look)
        if self.shows["inspector"]:
            self.study.update(
                (world.time, self.edits, world.physics.shapes.poses.tobytes()) if alone else object()
            )

    def reload(self, keep_moves: bool = False) -> None:
        """A broken file leaves the last good scene in place."""
        if (file := self.file) is None:
            return
        if self._guarded(lambda: self._adopt(file.load(), keep_moves)):
            self.fault, self.notice = "", f"Reloaded {file.path.name}."

    def _adopt(self, scene: Scene, keep_moves: bool) -> None:
        old, moved = self.study, self._moved if keep_moves else {}
        twins = _twins(old.scene.world.things, scene.world.things)
        self.study = study = Study(scene, twins.get(old.agent) if old.agent else None)
        for query, name in scene.queries.items():
            if old.query is not None and name == old.name_of(old.query):
                study.choose_query(query)
                study.colour_by, study.pin = old.colour_by, None if isinstance(old.pin, Thing) else old.pin
        self._moved, self._looked = {}, True
        scene.world.look()
        for thing, written in moved.items():
            twin = twins.get(thing)
            if twin is not None and _pose(twin) == written:  # Where the file has moved it, the file wins.
                self._moved[twin] = written
                hand.put(twin.body, twin, *_pose(thing))
                scene.world.look(reveal=twin)

    def errors(self) -> list[str]:
        return [words for words in (self.fault, told(self.study.error) if self.study.error else "") if words]

    def _guarded(self, work: Callable[[], Any]) -> bool:
        """Run the user's code. Returns whether it went well; if not, `fault` tells why."""
        try:
            work()
        except (Exception, SystemExit) as error:
            self.fault = told(error)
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
