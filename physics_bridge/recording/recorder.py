"""Listening to a world, and deciding when to write down a moment."""

import functools
import math
import warnings
import weakref
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from os import PathLike
from typing import Any, NamedTuple, Self

from pymunk import ShapeFilter, Space

from eqs import Attitude, EnvQuery, Result, Sight, Thing, Walk, World
from eqs.base import checks
from eqs.base.callbacks import Listeners
from eqs.engine import explain
from eqs.engine.recheck import frozen
from eqs.parts.params import Params
from eqs.things.claims import Claim
from physics_bridge.recording import results
from physics_bridge.recording.archive import Packed, Writer, sealed
from physics_bridge.recording.watch import WorldWatch, describe_claim

_FLUSH = 0.98  # Seconds of game time, so that a crash costs less than one.
_EARLY_FLUSH = 0.75  # From then on, a moment that is taken anyway serves for it.
_AFTER_SIGHT = 0.2  # The longest that a sight's event waits for a moment.
_KNOWN_PARTS = 128
_POLLS = 512
"""After this many looks at things in one frame, a further run looks only at the things that run. Otherwise
a frame in which each agent runs a query by itself would cost the square of their number."""


class _Begun(NamedTuple):
    """What is known of a run before it is made."""

    moment: int
    params: Any
    last_pick: bool
    draws: int
    """How often its agent came earlier in the same batch, and drew from its random stream."""
    claims: frozenset[Claim] | None
    """Those that stood, if it runs alone: such a run may be paused while others claim."""


class _Part(NamedTuple):
    """A query or an anchor, as it was last written."""

    part: object
    """Held, so that no other gets its id."""
    packed: Packed
    changeable: bool


class Recorders:
    """Keeps a world's open recorders alive, and knows how the world was made. A copy of the world has none."""

    def __init__(self, sight: ShapeFilter, solid: ShapeFilter, one_way: Iterable[int]) -> None:
        given = {"sight": sight, "solid": solid, "one_way": sorted(one_way)}
        self.settings = {name: list(map(int, numbers)) for name, numbers in given.items()}
        self.open: set[Recorder] = set()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "open": set()}


def _guarded(method: Callable[..., None]) -> Callable[..., None]:
    """Whatever stops a recording, the game goes on."""

    @functools.wraps(method)
    def guarded(self: "Recorder", *arguments: Any) -> None:
        try:
            if not self.closed:
                method(self, *arguments)
        except Exception as error:
            self._stop()
            warnings.warn(
                f"the recording {self.path} has ended early: {error!r}", RuntimeWarning, stacklevel=2
            )

    return guarded


class Recorder:
    """A recording that is being written. Made by `world.record`; use it in a `with`, or `close` it.

    Attributes:
        path: The file.
        closed: Whether it has ended, by `close` or because the file could not be written.
    """

    def __init__(
        self, world: World, space: Space, recorders: Recorders, path: str | PathLike[str], every: float
    ) -> None:
        self._every = checks.not_negative("every", every, infinite=True)
        if not isinstance(path, str | PathLike):
            raise TypeError(f'path must be a path, such as "fight.eqs", not {path!r}')
        self.path, self.closed, self._world = path, False, world
        self._writer = Writer(open(path, "wb"))  # noqa: SIM115 - it stays open until `close`
        self._finish = weakref.finalize(self, _close_quietly, self._writer)
        self._watch = WorldWatch(world, space, self._writer)
        self._writer.put("world", recorders.settings)
        self._parts: dict[int, _Part] = {}
        self._begun: dict[tuple[Thing, int], list[_Begun]] = {}
        self._ran: Sequence[Thing] = ()
        self._polls, self._ripe = 0, False
        self._taken = self._due = self._flushed = -math.inf
        self._open = recorders.open
        self._open.add(self)
        self._hooks: list[tuple[Listeners, Callable[..., None]]] = [
            (world.before_run, self._before_run),
            (world.observers, self._after_run),
            (world.after_update, self._after_update),
            (world.steering.on_failure, self._walk_failed),
        ]
        for listeners, method in self._hooks:
            listeners.add(method)
        self._start()

    def keep(self, result: Result) -> None:
        """Add the `result` of a `preview` that was made just now. Real runs are added by themselves."""
        checks.instance("result", result, Result, "query.preview(agent)")
        self._before_run(result.query, [result.agent], [result.params])
        self._after_run(result)

    def close(self) -> None:
        """Write the last moment, and end. Doing so twice does no harm."""
        self._close()

    @_guarded
    def _start(self) -> None:
        self._moment()
        self._flush()

    @_guarded
    def _close(self) -> None:
        if self._taken != self._world.time or self._due < self._taken:
            self._moment()
        self._writer.close()
        self._stop()

    def _stop(self) -> None:
        self.closed = True
        self._finish()
        self._open.discard(self)
        for listeners, _ in self._hooks:
            listeners.discard(self)

    def _moment(self, running: Sequence[Thing] = ()) -> int:
        now, everyone = self._world.time, len(self._world.roster.by_body)
        whole = now != self._taken or not self._polls or self._polls + everyone <= _POLLS
        moment = self._watch.take(running, None if whole else [*self._ran, *running])
        self._polls += everyone
        self._ran, self._taken = running, now
        self._ripe = not self._flushed <= now < self._flushed + _EARLY_FLUSH
        self._due = min(now + self._every * (1 - 1e-6), (now if self._ripe else self._flushed) + _FLUSH)
        return moment

    def _flush(self) -> None:
        self._writer.flush()
        self._flushed, self._ripe = self._taken, False
        while len(self._begun) > 2 * len(self._world.roster.by_body) + _KNOWN_PARTS:
            del self._begun[next(iter(self._begun))]  # Of runs that raised an error.

    def _after_update(self) -> None:
        """Loading a game turns the clock back."""
        self._polls, world = 0, self._world
        if self._ripe or world.events or not self._taken <= world.time < self._due:
            self._catch_up()

    @_guarded
    def _catch_up(self) -> None:
        world = self._world
        for event in world.events:
            if event.thing and world.roster.attitude(event.agent.team, event.thing.team) is Attitude.FRIENDLY:
                continue
            what = "a noise" if event.thing is None else explain.name(event.thing)
            words = f"{event.kind}: {what}, by {event.sense.__name__}"
            self._writer.add_event([self._writer.moments, "sense", event.agent.order, words])
            if issubclass(event.sense, Sight):  # What was heard or told stays where it was.
                self._due = min(self._due, world.time + _AFTER_SIGHT)
        if self._ripe:
            self._flush()
        if not self._taken <= world.time < self._due:
            self._moment()
        if self._ripe or self._writer.full:
            self._flush()

    @_guarded
    def _walk_failed(self, walk: Walk) -> None:
        """It is marked at the next moment, since the world is in the middle of a step."""
        words = f"the walk to {explain.place(walk.position)} failed: {walk.reason}"
        self._writer.add_event([self._writer.moments, "walk", walk.agent.order, words])
        self._due = -math.inf

    @_guarded
    def _before_run(self, query: EnvQuery, agents: Sequence[Thing], params: Sequence[Params]) -> None:
        moment, plan = self._moment(agents), query.plan
        claims = frozenset(self._world.claims) if plan.remembers and len(agents) == 1 else None
        for agent in agents:
            self._begun.pop((agent, id(query)), None)
        for agent, given in zip(agents, params, strict=True):
            last = self._world.last_picks.get(agent, {}).get(plan.key)
            inherits = last is not None and last.answers(plan, last.option, frozen(given))
            runs = self._begun.setdefault((agent, id(query)), [])
            encoded = {name: self._watch.encode(value) for name, value in given.items()}
            runs.append(_Begun(moment, encoded, inherits, len(runs) * plan.is_random, claims))

    @_guarded
    def _after_run(self, result: Result) -> None:
        query, agent, encode = result.query, result.agent, self._watch.encode
        if not (runs := self._begun.get((agent, id(query)))):
            return  # It began before the recording did.
        begun = runs.pop(0)
        if not runs:
            del self._begun[agent, id(query)]
        run = {
            "query": self._sealed(query),
            "key": encode(query.plan.key),
            "params": begun.params,
            "last_pick": begun.last_pick,
            "draws": begun.draws,
            "claim": describe_claim(claim, encode) if (claim := result.record.memo.claim) else None,
            "tried": results.describe(result, self._sealed),
        }
        if begun.claims is not None and (since := self._claimed_since(begun.claims, agent)):
            run["since"] = since
        name = None if agent.name is None else str(agent.name)
        entry = [begun.moment, agent.order, name, query.name, query.label, result.position]
        self._writer.add_run(entry, run, sum(len(each["items"].data) + 1000 for each in run["tried"]))
        if self._writer.full:
            self._flush()

    def _claimed_since(self, before: frozenset[Claim], agent: Thing) -> list[list[Any]]:
        """What others have freed, and then what they have claimed."""
        now, encode = self._world.claims, self._watch.encode
        changed = sorted(
            before.symmetric_difference(now), key=lambda claim: (claim not in before, claim.holder.order)
        )
        return [
            [
                claim.holder.order,
                encode(claim.key),
                None if claim in before else describe_claim(claim, encode),
            ]
            for claim in changed
            if claim.holder is not agent
        ]

    def _sealed(self, part: object) -> Packed:
        known, encode = self._parts.get(id(part)), self._watch.encode
        if known and not known.changeable:
            return known.packed
        encode.changeable = False
        packed = sealed(results.describe_query(part, encode) if isinstance(part, EnvQuery) else encode(part))
        if known and known.packed == packed:
            return known.packed
        self._parts[id(part)] = _Part(part, packed, encode.changeable)
        if len(self._parts) > _KNOWN_PARTS:
            del self._parts[next(iter(self._parts))]
        return packed

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _close_quietly(writer: Writer) -> None:
    with suppress(Exception):
        writer.close()
