"""Noticing changes to a space.

pymunk has no change events, and asking every shape for its filter takes milliseconds. So importing this
module wraps the public setters and methods listed at its end. Each does what it did, and also counts a move or
makes a note in the journals of the object's space, if there are any. Nothing here keeps a space or a world alive.
"""

import functools
import weakref
from collections.abc import Callable
from typing import Any

from pymunk import Arbiter, Body, Circle, Poly, Segment, Shape, Space, batch

from physics_bridge.versions import watch_passes

Member = Body | Shape
Method = Callable[..., None]

_MOST_PASSES = 10_000

moves = 0
"""How often a step or a setter has moved a body, in any space."""

stirred: dict[int, float | None] = {}
"""The id of each body that was given a position or an angle, with any angle; or minus that id for a velocity. A new
dict says that any body may have stirred: a step begins one, and so does a mirror that has read this one."""

unwatched: dict[int, None] = {}
"""The steps in progress, and the game's batch buffers. While there are any, poses may change with no note."""


class OwnBuffer(batch.Buffer):
    """One that is written only through the wrapped `set_space_bodies`."""

    float_buf = batch.Buffer.float_buf


class Journal:
    """What has happened to one space since one mirror last looked. Dicts serve as ordered sets."""

    gravity: tuple[float, float]
    slop: float
    """These two follow the space's from the first `read_settings`."""

    def __init__(self, space: Space) -> None:
        self.changed: dict[Member, bool | None] = {}  # True for a shape that has only been given a filter.
        self.leaving: dict[Member, None] = {}  # During a step, pymunk puts a removal off until its end.
        self.departing: dict[Body, bool] = {}  # True once it has left.
        self.steps = 0.0, 0.0  # The length of the first step, and of all, since the motors last asked.
        self.let_through: dict[tuple[Body, Body], None] = {}  # By a collision handler.
        self.newly_let_through = False
        self.space = space
        self.note_removal([member for member in _put_off if member.space is space])
        _journals[id(space)] = (*_journals.get(id(space), ()), weakref.ref(self, _closer(id(space))))

    def read_settings(self) -> None:
        self.gravity, self.slop = self.space.gravity, self.space.collision_slop

    def note_removal(self, members: list[Member]) -> None:
        for member in members:
            self.leaving[member] = None
            if isinstance(member, Body):
                self.departing.setdefault(member, False)

    def settle(self) -> None:
        """Take note of the removals that have happened by now."""
        for member in list(self.leaving):
            if member.space is not self.space:
                del self.leaving[member]
                self.changed[member] = None
                if isinstance(member, Body):
                    self.departing[member] = True


# By the space's id, as a subclass may not hash. A journal keeps its space, and so that id, alive.
_journals: dict[int, tuple[weakref.ref[Journal], ...]] = {}
_put_off: weakref.WeakSet[Member] = weakref.WeakSet()
"""What a callback removed, for a journal that begins before the step ends."""


def _closer(key: int) -> Callable[[object], None]:
    def close(_: object) -> None:
        if others := tuple(held for held in _journals.pop(key, ()) if held()):
            _journals[key] = others

    return close


def _journals_of(space: Space | None) -> list[Journal]:
    return [journal for held in _journals.get(id(space), ()) if (journal := held())]


def _noting_add(add: Method) -> Method:
    def wrapper(space: Space, *objects: Any) -> None:
        members = [each for each in objects if isinstance(each, Member)]
        if members and _put_off:
            _put_off.difference_update(each for each in members if each.space is None)
        for journal in _journals_of(space) if members else ():
            journal.settle()  # Before a body that left can come back unnoticed.
            journal.changed.update(dict.fromkeys(members))
        add(space, *objects)

    return wrapper


def _noting_remove(remove: Method) -> Method:
    def wrapper(space: Space, *objects: Any) -> None:
        members = [each for each in objects if isinstance(each, Member)]
        inside = [each for each in members if each.space is space]
        coming = [each for each in members if each.space is None]
        for journal in _journals_of(space):
            journal.note_removal(inside)
        remove(space, *objects)
        _put_off.update(each for each in inside if each.space is space)
        for journal in _journals_of(space) if coming else ():  # No error, so this same step was to add them.
            journal.note_removal(coming)

    return wrapper


def _noting_change(change: Method) -> Method:
    def wrapper(member: Member, *args: Any, **kwargs: Any) -> None:
        change(member, *args, **kwargs)
        for journal in _journals_of(member.space):
            journal.changed[member] = None

    return wrapper


def _noting_filter(change: Method) -> Method:
    def wrapper(shape: Shape, filter: Any) -> None:
        change(shape, filter)
        for journal in _journals_of(shape.space):
            journal.changed.setdefault(shape, True)

    return wrapper


def _noting_setting(change: Method) -> Method:
    def wrapper(space: Space, value: Any) -> None:
        change(space, value)
        for journal in _journals_of(space):
            journal.read_settings()

    return wrapper


def _noting_move(move: Method) -> Method:
    def wrapper(body: Body, position: Any) -> None:
        global moves
        moves += 1
        stirred.setdefault(id(body))
        move(body, position)

    return wrapper


def _noting_turn(turn: Method) -> Method:
    def wrapper(body: Body, angle: float) -> None:
        turn(body, angle)
        stirred[id(body)] = float(angle)

    return wrapper


def _noting_push(push: Method) -> Method:
    def wrapper(body: Body, *args: Any, **kwargs: Any) -> None:
        stirred[-id(body)] = None
        push(body, *args, **kwargs)

    return wrapper


def _noting_stir(stir: Method) -> Method:
    def wrapper(*args: Any, **kwargs: Any) -> None:
        _stir_all()
        stir(*args, **kwargs)

    return wrapper


def _stir_all() -> None:
    global stirred
    stirred = {}


def _noting_step(step: Method) -> Method:
    def wrapper(space: Space, dt: float) -> None:
        global moves
        moves, unwatched[id(space)] = moves + 1, None
        try:
            step(space, dt)
        finally:
            moves += 1
            _watch_again(id(space))
        for journal in _journals_of(space):
            journal.steps = journal.steps[0] or dt, journal.steps[1] + dt

    return wrapper


def _noting_buffer(expose: Callable[..., Any]) -> Callable[..., Any]:
    """A game may have imported `set_space_bodies` before it was wrapped, but it cannot write without a buffer."""

    def wrapper(buffer: batch.Buffer, *args: Any, **kwargs: Any) -> Any:
        if id(buffer) not in unwatched:
            unwatched[id(buffer)] = None
            weakref.finalize(buffer, _watch_again, id(buffer))
        return expose(buffer, *args, **kwargs)

    return wrapper


def _watch_again(key: int) -> None:
    _stir_all()
    unwatched.pop(key, None)


def _note_pass(arbiter: Arbiter) -> None:
    a, b = (shape.body for shape in arbiter.shapes)
    if a is not None and b is not None and Body.STATIC not in (a.body_type, b.body_type):
        for journal in _journals_of(a.space):
            if len(journal.let_through) > _MOST_PASSES:  # Nobody is walking, or they would be read.
                journal.let_through.clear()
            journal.newly_let_through |= (a, b) not in journal.let_through
            journal.let_through[a, b] = None


def _wrap(kind: object, name: str, noting: Callable[[Method], Method]) -> None:
    member = getattr(kind, name)
    method: Any = member.fset if isinstance(member, property) else member
    wrapper: Any = functools.wraps(method)(noting(method))
    if isinstance(vars(kind).get(name), staticmethod):
        wrapper = staticmethod(wrapper)
    setattr(kind, name, member.setter(wrapper) if isinstance(member, property) else wrapper)


watch_passes(_note_pass)
_wrap(Space, "add", _noting_add)
_wrap(Space, "remove", _noting_remove)
_wrap(Space, "step", _noting_step)
_wrap(Space, "gravity", _noting_setting)
_wrap(Space, "collision_slop", _noting_setting)
_wrap(Body, "position", _noting_move)
_wrap(Body, "body_type", _noting_change)
_wrap(Body, "angle", _noting_turn)
for _name in ("velocity", "update_velocity", "apply_impulse_at_world_point", "apply_impulse_at_local_point"):
    _wrap(Body, _name, _noting_push)
_wrap(Body, "update_position", _noting_stir)
_wrap(batch, "set_space_bodies", _noting_stir)
_wrap(batch.Buffer, "float_buf", _noting_buffer)
_wrap(batch.Buffer, "set_float_buf", _noting_buffer)
_wrap(Shape, "filter", _noting_filter)
for _name in ("sensor", "body", "collision_type"):
    _wrap(Shape, _name, _noting_change)
for _kind in (Circle, Segment, Poly):
    for _name in [name for name in vars(_kind) if name.startswith("unsafe_set_")]:
        _wrap(_kind, _name, _noting_change)
