"""The inspector, in a window of its own or over a game."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Collection, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pygame

from eqs.base import checks
from eqs.engine.result import Result
from eqs.query import EnvQuery
from eqs.things.thing import Thing, check_member
from eqs.view.inspector import gizmos, keys, strip
from eqs.view.inspector.frame import Frame
from eqs.view.inspector.layout import stage
from eqs.view.inspector.pointer import Pointer
from eqs.view.inspector.setup import Queries, Script, Setup, named
from eqs.view.inspector.state import State
from eqs.view.inspector.timeline import Timeline
from eqs.view.inspector.viewport import Backdrop
from eqs.view.paint import colours
from eqs.view.paint.camera import Camera, CameraLike, as_camera
from eqs.view.paint.canvas import Canvas, TextLine
from eqs.view.picture import write_png
from eqs.world import World

WINDOW = (1400, 820)
_RATE = 60


def has_display() -> bool:
    """Whether a window would be seen."""
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        return False  # SDL would find the same, and print errors on the way.
    try:
        pygame.display.init()
    except pygame.error:
        return False
    return pygame.display.get_driver() not in ("dummy", "offscreen")


class Inspector:
    """Shows why a query picks what it picks. `run` opens a window; a game calls `handle` and `draw`.

    Args:
        world: The world to look into.
        queries: One query, a list, or a dict by name. Those that an agent runs are listed unasked.
        agent: The thing to begin with.
        brains: A list or a dict, which may change later. The chosen agent's tree is shown.
        params: For a query, until the agent has run it with its own.
        step: `step(dt)` advances the scene, for playing it in the inspector's window.
        y_up: Whether y runs up: by default, if gravity pulls toward -y.
    """

    def __init__(
        self,
        world: World,
        queries: Queries = (),
        *,
        agent: Thing | None = None,
        brains: Collection[Any] = (),
        params: Mapping[str, Any] | None = None,
        step: Callable[[float], object] | None = None,
        y_up: bool | None = None,
    ) -> None:
        setup = Setup(world, named(queries), brains, {} if params is None else params, step)
        if agent is not None:
            check_member("agent", agent, world, present=True)
        self._state = State(setup, agent, checks.optional(checks.flag, "y_up", y_up))
        self._pointer = Pointer(self._state)
        self._backdrop = Backdrop()
        self._followed: object = None
        self._frame: Frame | None = None

    @staticmethod
    def open(path: str | PathLike[str], *, y_up: bool | None = None) -> Inspector:
        """On the Python file at `path`, which it runs again whenever it is saved. `y_up` is as for the class."""
        file = Script(Path(path))
        return Inspector._of(file.load(), file, None, y_up)

    @staticmethod
    def replay(
        recording: Any,
        path: str | PathLike[str] | None = None,
        *,
        moment: int | None = None,
        y_up: bool | None = None,
    ) -> Inspector:
        """On a recording, with a timeline.

        Args:
            recording: A `physics_bridge.Recording`.
            path: A Python file whose queries run live on the past moment. Saving it runs it again.
            moment: The number of the moment to begin at; by default, that of the first run.
            y_up: As for the class.
        """
        if not hasattr(recording, "world_at"):
            raise TypeError(
                f'recording must be a Recording, such as Recording("fight.eqs"), not {recording!r}'
            )
        timeline, file = Timeline(recording), None if path is None else Script(Path(path))
        if moment is not None:
            timeline.open_at(checks.whole("moment", moment))
        setup = file.load(timeline.rebuild) if file else Setup(timeline.rebuild(), {}, (), {}, None)
        return Inspector._of(setup, file, timeline, y_up)

    @staticmethod
    def _of(setup: Setup, file: Script | None, timeline: Timeline | None, y_up: bool | None) -> Inspector:
        queries = {name: query for query, name in setup.queries.items()}
        inspector = Inspector(
            setup.world, queries, brains=setup.brains, params=setup.params, step=setup.step, y_up=y_up
        )
        inspector._state.file, inspector._state.timeline = file, timeline
        return inspector

    @staticmethod
    def stage(area: pygame.Rect) -> pygame.Rect:
        """The part of a surface's `area` that the panels leave free, for fitting a camera to."""
        return stage(area)

    @property
    def world(self) -> World:
        """The world that it shows. Running a file again replaces it."""
        return self._state.selection.setup.world

    @property
    def agent(self) -> Thing | None:
        """The chosen agent."""
        return self._state.selection.agent

    @property
    def query(self) -> EnvQuery | None:
        """The chosen query, as the sliders have it."""
        return self._state.selection.tuned

    @property
    def result(self) -> Result | None:
        """What the last frame showed."""
        return self._state.selection.result

    @property
    def errors(self) -> list[str]:
        """What the scene or the query raised, as the last frame showed it."""
        return self._state.errors()

    @property
    def camera(self) -> Camera | None:
        """The last frame's."""
        return None if self._frame is None else self._frame.camera

    @property
    def text(self) -> list[TextLine]:
        """Every line of text in the last frame, as `(text, rect)`."""
        return [] if self._frame is None else self._frame.canvas.written

    @property
    def visible(self) -> bool:
        """Hidden, it draws nothing over a game, records nothing and takes no event but F1."""
        return self._state.shows["inspector"]

    @visible.setter
    def visible(self, visible: bool) -> None:
        if checks.flag("visible", visible) != self.visible:
            self._state.toggle("inspector")

    def handle(self, event: pygame.event.Event) -> bool:
        """Returns True if the `event` was for the inspector, so that the game should pass over it."""
        pointer, frame = self._pointer, self._frame
        if event.type in (pygame.KEYDOWN, pygame.KEYUP) and event.key in (pygame.K_LSHIFT, pygame.K_RSHIFT):
            pointer.shift = event.type == pygame.KEYDOWN
        elif event.type == pygame.KEYDOWN:
            held = getattr(event, "mod", 0)
            shortcut = held & (pygame.KMOD_CTRL | pygame.KMOD_ALT | pygame.KMOD_META)
            return not shortcut and keys.press(self._state, event.key, bool(held & pygame.KMOD_SHIFT))
        elif event.type == pygame.WINDOWLEAVE and pointer.hover(None):
            pointer.at = None
        elif frame is None or not self.visible:
            return False
        elif event.type == pygame.MOUSEBUTTONDOWN:
            return pointer.press(frame, event.pos, event.button)
        elif event.type == pygame.MOUSEBUTTONUP:
            return pointer.release(frame, event.button)
        elif event.type == pygame.MOUSEMOTION:
            return pointer.move(frame, event.pos)
        elif event.type == pygame.MOUSEWHEEL:
            return pointer.wheel(frame, event.y)
        return False

    def draw(self, surface: pygame.Surface, camera: CameraLike = None) -> None:
        """One frame, over what the game has drawn on the `surface`. `camera` is as for `eqs.view.draw`."""
        canvas, camera = Canvas(surface), as_camera(camera)
        if not self.visible:
            self._frame = None
            self._pointer.let_go()
            return
        self._begin(alone=False)
        self._cones(canvas, camera)
        self._finish(canvas, camera)

    def draw_alone(self, surface: pygame.Surface) -> None:
        """One frame of its own window, on any `surface`: the world too, through its own camera."""
        canvas, state = Canvas(surface), self._state
        self.visible = True
        self._begin(alone=True)
        window = canvas.area
        window.height -= strip.HEIGHT if state.timeline else 0
        if (timeline := state.timeline) and self._followed != (now := (timeline.moment, timeline.stop)):
            self._followed = now
            state.viewport.follow(state.selection, window, bool(timeline.stop and timeline.stop.run))
        camera = state.viewport.camera(state.selection, window, has_tree=state.brain() is not None)
        surface.fill(colours.GROUND)
        self._cones(canvas, camera)
        drag = self._pointer.drag
        self._backdrop.draw(canvas, camera, self.world, None if drag is None else drag.body)
        self._finish(canvas, camera)

    def save_png(self, path: str | PathLike[str], size: tuple[int, int] = WINDOW) -> None:
        """Write one frame of its own window, of that `size`, to a `path`. It needs no display."""
        surface = pygame.Surface(size, depth=32)
        self._state.thorough = True
        self.draw_alone(surface)
        self._state.thorough = False
        write_png(surface, path)

    def run(self, size: tuple[int, int] = WINDOW) -> None:
        """Open a window of that `size`, and return when it is closed."""
        pygame.display.init()
        pygame.display.set_mode(size, pygame.RESIZABLE)
        pygame.key.set_repeat(300, 50)
        state, clock = self._state, pygame.time.Clock()
        files = filter(None, (state.timeline.recording if state.timeline else None, state.file))
        pygame.display.set_caption(" - ".join(["eqs inspector", *(file.path.name for file in files)]))
        self._frame, held = None, set[int]()
        try:
            while True:
                for event in (events := pygame.event.get()):
                    if event.type == pygame.QUIT:
                        return
                    if event.type == pygame.KEYUP:
                        held.discard(event.key)
                    elif event.type == pygame.KEYDOWN and event.key not in keys.REPEATING:
                        if event.key in held:
                            continue
                        held.add(event.key)
                    self.handle(event)
                state.step(1 / _RATE)
                busy = state.playing or (state.timeline and state.timeline.busy)
                stale = events or busy or self._frame is None or (state.file and state.file.changed())
                if stale and (surface := pygame.display.get_surface()):
                    self.draw_alone(surface)
                    pygame.display.flip()
                clock.tick(_RATE)
        finally:
            pygame.display.quit()

    def _begin(self, alone: bool) -> None:
        world = self.world
        if self._frame is not None:
            self._pointer.hold(self._frame)
        self._state.begin_frame(alone)
        if self.world is not world:
            self._pointer.let_go()

    def _cones(self, canvas: Canvas, camera: Camera) -> None:
        state = self._state
        if self.agent is not None and state.shows["senses"] and state.is_present:
            gizmos.draw_cones(canvas, camera, self.agent, filled=state.alone)

    def _finish(self, canvas: Canvas, camera: Camera) -> None:
        hover, busy = self._pointer.hover(self._frame), self._pointer.is_busy(self._frame)
        self._frame = Frame(canvas, camera, self._state)
        self._frame.draw(hover, steady=busy)
