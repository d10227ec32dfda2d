"""A live world that takes on any recorded state. It changes only what differs from the last one."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from pymunk import Body, PivotJoint, Shape, ShapeFilter, Space

from behavior.brain import OutlineRow
from eqs import Thing
from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.compiled import Matrix
from eqs.engine.plan import Plan
from eqs.engine.recheck import LastPick
from eqs.navigation.route import Kind, Leg, Route
from eqs.saving.format import COLUMNS, plain
from eqs.saving.ledger import THING, tables_of
from eqs.things.claims import Claim
from eqs.things.gait import Avoid
from physics_bridge.recording import shapes
from physics_bridge.recording.archive import Moment, State
from physics_bridge.recording.things import NEXT_ROW, STATUSES
from physics_bridge.recording.values import Decoder, enum_member, holds_code, is_code
from physics_bridge.world import PymunkWorld

_EYE = [THING.index("eye_x"), THING.index("eye_y")]
_NODE = re.compile("([0-9]{1,3}) (.*)", re.DOTALL)
Sections = defaultdict[str, dict[Any, Any]]


class RecordedBrain(NamedTuple):
    agent: Thing
    board: dict[Any, Any]
    tree: str
    statuses: str

    def rows(self) -> list[OutlineRow]:
        """As far as they make sense."""
        nodes = map(_NODE.fullmatch, self.tree.split(NEXT_ROW))
        return [
            OutlineRow(int(node[1]), node[2], STATUSES.get(told[:1], "idle"), told[1:])
            for node, told in zip(nodes, self.statuses.split(NEXT_ROW), strict=False)
            if node
        ]


class RecordedWalk(NamedTuple):
    """The members of a `Walk` that tell how it stood."""

    agent: Thing
    state: str
    waits_for: Thing | None
    leg: int
    position: Point
    route: Route | None
    avoid: Avoid


class _Inherited(LastPick):
    """It passes to the query as that has since been edited, which is what one wants to try on a past moment."""

    def answers(self, plan: Plan, option: int, params: Any) -> bool:
        return option == self.option and self.params in (None, params)


class Replay:
    def __init__(self, settings: dict[str, Any]) -> None:
        sight, solid = (ShapeFilter(*settings[name]) for name in ("sight", "solid"))
        self.world = PymunkWorld(Space(), sight=sight, solid=solid, one_way=settings["one_way"])
        self.things: dict[int, Thing] = {}
        """By their `order`."""
        self._bodies: dict[int, Body] = {}
        self._shapes: dict[int, Shape] = {}
        self._gaits: dict[int, Any] = {}
        self._shown: Sections = defaultdict(dict)
        self.decode = Decoder(self.things, self._bodies)

    def show(self, time: float, moment: Moment) -> None:
        _, state, numbers, log = moment
        world, space, sections = self.world, self.world.space, _sections(state)
        *gravity, slop, damping = (checks.number("a setting", each, infinite=True) for each in state["space"])
        space.gravity, space.collision_slop, space.damping = (gravity[0], gravity[1]), slop, max(damping, 0)
        old, new = self._shown, sections
        stale = {number for number, told in old["body"].items() if new["body"].get(number) != told}
        if new["thing"] != old["thing"] or any(told["body"] in stale for told in old["thing"].values()):
            while self.things:
                world.remove(self.things.popitem()[1])
        rows = [told["row"] for _, told in sorted(new["thing"].items())]
        tables, poses = tables_of(numbers, state["tables"], rows)
        self._show_space(state, new, stale, poses.reshape(-1, shapes.POSE))
        self._shown = new
        if anew := not self.things:
            self._add_things()
        if anew or stale:  # A gait may hold things, and shapes of bodies.
            self._gaits = {order: self.decode(told["gait"]) for order, told in new["thing"].items()}
        for (order, thing), eye in zip(self.things.items(), tables["things"][:, _EYE].tolist(), strict=True):
            thing.gait, thing.eye = self._gaits[order], None if math.isnan(eye[0]) else eye
            vars(thing.data).clear()
            vars(thing.data).update(
                self.decode.attributes(
                    {name: told for name, told in new["data"].get(order, {}).items() if not is_code(told)}
                )
            )
        if new["links"] != old["links"]:
            for link in list(world.paths.links.all):
                link.remove()
            for ax, ay, bx, by, tag, length, both_ways in state["links"]:
                # Not by `world.link`, which refuses an end that a wall has since covered.
                a, b = checks.point("a link's end", (ax, ay)), checks.point("a link's end", (bx, by))
                world.paths.links.add(
                    a, b, self.decode(tag), checks.not_negative("length", length), bool(both_ways)
                )
        world.load(self._saved(time, tables, np.concatenate(log).reshape(-1, len(COLUMNS["looks"]))))
        for told in new["claim"].values():
            self.claim(told[0], told[1], told)
        for order, lasts in new["picks"].items():
            world.last_picks[self.things[order]] = dict(map(self._last_pick, lasts))

    def claim(self, holder: int, key: Any, told: list[Any] | None) -> None:
        """Replace a thing's claim under a key, or with None free it."""
        agent, key = self.things[holder], self.decode(key)
        if told is None:
            return self.world.claims.put(agent, key, None)
        x, y, radius = (checks.number("a claim's place", each) for each in told[2:5])
        return self.world.claims.put(
            agent, key, Claim(agent, key, (x, y), radius, self.things.get(told[5]), bool(told[6]))
        )

    def brains(self) -> list[RecordedBrain]:
        shown = self._shown
        boards = {order: self.decode.attributes(board) for order, board in shown["board"].items()}
        return [
            RecordedBrain(self.things[order], boards.get(order, {}), str(tree), str(shown["statuses"][order]))
            for order, tree in shown["tree"].items()
        ]

    def walks(self) -> list[RecordedWalk]:
        walks = []
        for order, (state, waits_for, leg, x, y) in self._shown["walk"].items():
            told = self._shown["route"][order]
            points, legs = told["points"].array(), [Leg(Kind[kind.upper()]) for kind in told["legs"]]
            route = Route(points, float("nan"), legs=legs) if len(points) else None
            avoid = {
                measure: weight
                for measure, weight in (self.decode(told["avoid"]) or {}).items()
                if not holds_code(measure)
            }
            walks.append(
                RecordedWalk(self.things[order], state, self.things.get(waits_for), leg, (x, y), route, avoid)
            )
        return walks

    def _show_space(self, state: State, new: Sections, stale: set[int], poses: Matrix) -> None:
        space = self.world.space
        space.remove(*space.constraints)
        for number, told in self._shown["shape"].items():
            if new["shape"].get(number) != told or told["body"] in stale:
                if (shape := self._shapes.pop(number)).space is not None:
                    space.remove(shape)
                shape.body = None
        for number in stale:
            if (body := self._bodies.pop(number)).space is not None:
                space.remove(body)
        for number, told in new["body"].items():
            if number not in self._bodies:
                self._bodies[number] = shapes.make_body(told)
        for number, body in self._bodies.items():
            if shapes.pose_of(body) != (pose := poses[number].tolist()):
                shapes.set_pose(body, pose)
        space.add(
            *(
                body
                for number, body in self._bodies.items()
                if new["body"][number]["inside"] and body.space is None
            )
        )
        for number, told in new["shape"].items():
            if number not in self._shapes:
                self._shapes[number] = shape = shapes.make_shape(told, body := self._bodies[told["body"]])
                if body.space is not None:
                    space.add(shape)
        for pair in state["joints"]:
            if all(number in self._bodies and self._bodies[number].space for number in pair):
                joint = PivotJoint(self._bodies[pair[0]], self._bodies[pair[1]], (0, 0), (0, 0))
                joint.collide_bodies, joint.max_force = False, 0
                space.add(joint)

    def _add_things(self) -> None:
        senses: dict[str, Any] = {}  # A crowd shares them, and they are slow to make.
        for order, told in sorted(self._shown["thing"].items()):
            self.world.roster.ever_added = order  # A thing's random stream and its memories go by its order.
            traits = {name: self.decode(told[name]) for name in ("name", "team", "tags", "blocks")}
            if (text := repr(told["senses"])) not in senses:
                senses[text] = self.decode(told["senses"])
            self.things[order] = self.world.add(self._bodies[told["body"]], senses=senses[text], **traits)

    def _last_pick(self, told: list[Any]) -> tuple[Hashable, LastPick]:
        key, option, params, x, y, thing, origin = self.decode(told)
        params, at = None if holds_code(params) else params, checks.point("a last pick", (x, y))
        return key, _Inherited(
            None, option, params, at, thing if isinstance(thing, Thing) else None, origin, ""
        )

    def _saved(self, time: float, tables: dict[str, Matrix], looks: Matrix) -> dict[str, Any]:
        shown, own = self._shown, tables["things"][:, : len(COLUMNS["things"])]
        own[:, 1] = [shown["draws"].get(order, 0) for order in self.things]
        return {
            **_without_unknown_enums(shown["saved"]),
            **tables,
            "things": own,
            "looks": looks[np.isin(looks[:, 0], list(self.things))],
            "time": time,
            "names": [plain(thing.name) for thing in self.things.values()],
            "claims": [],
            "last_picks": [],
        }


def _without_unknown_enums(value: Any) -> Any:
    """A saved game needs the game's enums, but a recording must open without them."""
    if isinstance(value, list):
        return list(map(_without_unknown_enums, value))
    if isinstance(value, dict) and "enum" in value:
        return plain(enum_member(value))
    return (
        {key: _without_unknown_enums(each) for key, each in value.items()}
        if isinstance(value, dict)
        else value
    )


def _sections(state: State) -> Sections:
    """The key "body/7" becomes `sections["body"][7]`, and "data/7/ammo" `sections["data"][7]["ammo"]`."""
    sections: Sections = defaultdict(dict)
    for key, value in state.items():
        match key.split("/", 2):
            case section, order, name:
                sections[section].setdefault(int(order), {})[name] = value
            case section, name:
                sections[section][int(name) if name.isdigit() else name] = value
            case _:
                sections[key][""] = value
    return sections
