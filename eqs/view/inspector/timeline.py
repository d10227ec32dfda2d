"""Where in a recording the inspector stands.

`recording` is a `physics_bridge.Recording` throughout. That package is built on this one, so it is not imported here.
"""

import bisect
from collections.abc import Iterator
from difflib import SequenceMatcher
from operator import attrgetter
from time import perf_counter
from typing import Any, Literal, NamedTuple

import numpy as np

from eqs.base.checks import Point
from eqs.engine import explain
from eqs.query import EnvQuery
from eqs.view.inspector.selection import Selection
from eqs.world import World

_MOMENT = attrgetter("moment")


class Stop(NamedTuple):
    """Something to jump to."""

    moment: int
    kind: Literal["run", "sense", "walk"]
    order: int
    """Its agent's."""
    words: str
    run: Any = None


def _stop_at(run: Any) -> Stop:
    return Stop(run.moment, "run", run.order, "", run)


class Timeline:
    def __init__(self, recording: Any) -> None:
        if not recording.times:
            raise ValueError(f"{recording.path} ends before its first moment")
        self.recording = recording
        # The world's own clock goes back when a saved game is loaded.
        self.elapsed = np.append(0, np.diff(recording.times).clip(min=0).cumsum())
        self._runs = runs = recording.runs()
        self._stops: dict[int | None, list[Stop]] = {}
        self.moments_of = {
            kind: np.array([event[0] for event in recording.events if event[1] == kind], np.int64)
            for kind in ("sense", "walk")
        } | {"run": np.fromiter(map(_MOMENT, runs), np.int64)}
        """Of all agents' stops."""
        self.stop: Stop | None = _stop_at(runs[0]) if runs else None
        self.moment = runs[0].moment if runs else 0
        self.span = 0.0, float(self.elapsed[-1]) or 1.0
        """The seconds that the strip shows."""
        self.as_recorded = False
        """Whether to show what was recorded, even where there is a query to run live."""
        self.changed: dict[Any, Stop] = {}
        """The runs that would now pick otherwise."""
        self.checked = self.to_check = 0
        self.error: Exception | None = None
        """Why the checking stopped."""
        self.replay: Any = None
        self.brains: list[Any] = []
        self.walks: list[Any] = []
        self._firsts = {run.label: run for run in reversed(self._runs)}
        self._shown: object = None
        self._followed: object = None
        self._counterparts: dict[str, EnvQuery] = {}
        self._compared: list[EnvQuery] = []
        self._checks: Iterator[tuple[Any, bool]] = iter(())
        self._playhead = 0.0

    def stops(self, order: int | None) -> list[Stop]:
        """Those of the agent with that `order`, in turn."""
        if order not in self._stops:
            events = (Stop(*event) for event in self.recording.events if event[2] == order)
            runs = (_stop_at(run) for run in self._runs if run.order == order)
            self._stops[order] = sorted([*events, *runs], key=_MOMENT)
        return self._stops[order]

    def rebuild(self) -> World:
        """A new world, of the classes that the program has now."""
        self.replay = self._followed = None
        self._counterparts = {}
        self._show()
        world: World = self.replay.world
        return world

    def go(self, moment: int, stop: Stop | None = None) -> None:
        """The world follows in the next `sync`, so that many steps in one frame cost as much as one."""
        self.moment, self.stop = min(max(moment, 0), len(self.elapsed) - 1), stop
        self._playhead = now = self.elapsed.item(self.moment)
        begin, end = self.span
        if not begin <= now <= end:
            self._look_at(now - (end - begin) / 2, end - begin)

    def open_at(self, moment: int) -> None:
        """At its first run if it has one, which chooses the agent."""
        self.go(moment, next((_stop_at(run) for run in self._runs if run.moment == moment), None))

    def go_to_time(self, seconds: float, order: int | None = None, snap: float = 0.0) -> None:
        """To that agent's stop if one is within `snap` seconds, and a run before any other."""
        near = [stop for stop in self.stops(order) if abs(self.elapsed[stop.moment] - seconds) <= snap]
        if stop := min(
            near, key=lambda each: (not each.run, abs(self.elapsed[each.moment] - seconds)), default=None
        ):
            self.go(stop.moment, stop)
        else:
            self.go(int(abs(self.elapsed - seconds).argmin()))

    def play(self, dt: float) -> bool:
        """Returns whether there is more."""
        playhead = self._playhead + dt
        self.go(max(int(self.elapsed.searchsorted(playhead, "right")) - 1, self.moment))
        self._playhead = playhead
        return self.moment < len(self.elapsed) - 1

    def jump(self, stops: list[Stop], way: int) -> None:
        """To the next or the previous of some stops, which are in order."""
        if self.stop in stops:
            number = stops.index(self.stop) + way
        else:
            number = bisect.bisect(stops, self.moment - 0.5 + (way > 0), key=_MOMENT) - (way < 0)
        if 0 <= number < len(stops):
            self.go(stops[number].moment, stops[number])

    def jump_to_change(self, way: int) -> None:
        self.jump(sorted(self.changed.values(), key=_MOMENT), way)

    def zoom(self, factor: float, share: float) -> None:
        """The time at that `share` of the strip stays where it is."""
        begin, end = self.span
        length = min(max((end - begin) / factor, 1.0), self.elapsed[-1] or 1.0)
        self._look_at(begin + share * (end - begin - length), length)

    def _look_at(self, begin: float, length: float) -> None:
        begin = max(min(begin, self.elapsed[-1] - length), 0.0)
        self.span = begin, begin + length

    @property
    def busy(self) -> bool:
        return self.checked < self.to_check

    def caption(self) -> str:
        if (stop := self.stop) is None or stop.run is None:
            return stop.words if stop else ""
        return f"{stop.run.label} picked {'nothing' if stop.run.position is None else explain.place(stop.run.position)}"

    def recorded_pick(self, selection: Selection) -> Point | None:
        """Where the run of this moment picked, if its query now picks otherwise."""
        run, result = self.stop and self.stop.run, selection.result
        if (
            run is None
            or result is None
            or (result.agent.order, result.query.label) != (run.order, run.label)
        ):
            return None
        return run.position if run.position != result.position else None

    def sync(self, selection: Selection) -> bool:
        """Bring the world to the moment, and show the agent's latest run. Returns whether the world changed."""
        order = selection.agent and selection.agent.order
        if moved := self._shown != (self.moment, self.stop):
            self._show()
            self._followed = None
        if self._followed is None:
            agent = self.replay.things.get(self.stop.order if self.stop else order)
            selection.choose_agent(agent or next(iter(selection.agents()), None))
        elif self.stop is not None and self.stop.order != order:  # The user has chosen another agent.
            self.stop, self._shown = None, (self.moment, None)
        if self._followed != (followed := (selection.agent, self.as_recorded)):
            self._followed = followed
            self._follow(selection)
        return moved

    def _show(self) -> None:
        replay, run, self._shown = self.replay, self.stop and self.stop.run, (self.moment, self.stop)
        self.replay = run.world(replay) if run else self.recording.world_at(self.moment, replay)
        self.brains, self.walks = self.replay.brains(), self.replay.walks()

    def _follow(self, selection: Selection) -> None:
        stops = self.stops(selection.agent.order) if selection.agent else []
        before = reversed(stops[: bisect.bisect(stops, self.moment, key=_MOMENT)])
        run = (self.stop and self.stop.run) or next((stop.run for stop in before if stop.run), None)
        selection.history.clear()
        selection.recall(None)
        if run is None:
            return
        past = selection.history.add(run.result(self.replay), run.time)
        own = self._counterpart(selection, run)
        if self.as_recorded or (own is None and not selection.is_tuned(past.result.query)):
            if self.as_recorded or self.stop or selection.query not in selection.setup.queries:
                selection.recall(past)
        elif self.stop or selection.query not in selection.setup.queries:
            selection.choose_query(own or past.result.query)

    def _counterpart(self, selection: Selection, run: Any) -> EnvQuery | None:
        """The given query that a run was of. Of several with its name, the chosen one, or else the most alike."""
        namesakes = [query for query in selection.setup.queries if query.label == run.label]
        if run.label not in self._counterparts and namesakes:
            written = run.query(self.replay).source().splitlines()
            self._counterparts[run.label] = max(
                namesakes,
                key=lambda query: SequenceMatcher(None, written, query.source().splitlines()).ratio(),
            )
        return self._counterparts.get(run.label)

    def check(self, selection: Selection, seconds: float) -> None:
        """Go on finding the runs that would now pick otherwise, for about that long."""
        if selection.query is not None and selection.query in selection.setup.queries and self._followed:
            self._counterparts[selection.query.label] = selection.query
        queries = {
            label: own for label, run in self._firsts.items() if (own := self._counterpart(selection, run))
        }
        if selection.query is not None and selection.is_tuned(selection.query):
            queries[selection.query.label] = selection.query
        tuned = [selection.tuning_of(query) for query in queries.values()]
        if tuned != self._compared:
            self._compared, self.changed, self.checked, self.error = tuned, {}, 0, None
            self.to_check = sum(run.label in queries for run in self._runs)
            tuned = sorted(tuned, key=lambda query: not selection.is_chosen(query))
            self._checks = (verdict for query in tuned for verdict in self.recording.compare(query))
        deadline = perf_counter() + seconds
        try:
            while self.busy and perf_counter() < deadline:
                run, changed = next(self._checks)
                self.checked += 1
                if changed:
                    self.changed[run] = _stop_at(run)
        except Exception as error:  # The user's query has raised it.
            self.to_check, self.error = self.checked, error
