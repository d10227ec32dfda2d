"""Small, common jobs, each beside the loop over pymunk that a game would otherwise hold.

    python -m benchmarks.everyday [--seed N] [WORD...]

With words, it runs the jobs whose names hold one. A ratio below 1 means that the loop is faster.
"""

import argparse
import math
import sys
from collections.abc import Callable, Iterator
from functools import partial

from pymunk import Body, Circle, Poly, ShapeFilter, Space, Vec2d

from benchmarks.race import Race, run
from benchmarks.scatter import RADIUS, WALLS, Level
from eqs import (
    Agent,
    Clearance,
    Distance,
    Donut,
    EnvQuery,
    Filter,
    LineOfSight,
    Measure,
    Nearby,
    Param,
    Percepts,
    Score,
    Sight,
    Thing,
)
from physics_bridge import PymunkWorld

Point = tuple[float, float]
DT = 1 / 60
ONLY_WALLS = ShapeFilter(mask=WALLS)


def targets(seed: int, by_sight: bool, foes: int, guards: int) -> Race:
    """The nearest and weakest foe. Ten guards share a room, and the loop is handed that room's foes."""
    level = Level(0, seed)
    world, rooms = PymunkWorld(level.space), []
    for room in range(-(-guards // 10)):
        bodies = [_disc(level.space, Vec2d(50 * room + k % 7, k // 7)) for k in range(foes + min(guards, 10))]
        level.random.shuffle(bodies)
        for body in bodies[:foes]:
            world.add(body, team="foes", tags=["foe"]).data.health = body.health = level.random.random()
        eyes = [Sight(range=20, fov=math.tau)]
        rooms += [(world.add(body, team="guards", senses=eyes), bodies[:foes]) for body in bodies[foes:]]
    world.look()
    query = (
        EnvQuery(Percepts(active=True, hostile=True) if by_sight else Nearby("foe", Agent, 20))
        .score(Distance(to=Agent), Score.lower())
        .score(Measure.each(lambda item: item.thing.data.health), Score.lower(weight=0.5))
    )

    def best(here: Vec2d, bodies: list[Body]) -> Body:
        gaps, healths = [math.dist(here, body.position) for body in bodies], [body.health for body in bodies]
        near, weak = min(gaps), min(healths)
        per_gap, per_health = 1 / (max(gaps) - near), 0.5 / (max(healths) - weak)
        costs = [gap * per_gap + health * per_health for gap, health in zip(gaps, healths, strict=True)]
        return bodies[costs.index(min(costs))]

    agents = [guard for guard, _ in rooms]
    ask = _asker(query, agents)
    return Race(
        f"target among {foes}, by {'Percepts' if by_sight else 'Nearby'}, {_cast(guards)}",
        _shaker(level, agents),
        lambda: [best(guard.body.position, bodies) for guard, bodies in rooms],
        lambda: [result.thing.body for result in ask()],
        per=guards,
        calls=max(1, 60 // guards),
    )


def retreats(seed: int, points: int, hidden: bool, guards: int, shapes: int = 500) -> tuple[Race, Level]:
    """The point farthest from a threat: any, or only of those that are free and `hidden` from it."""
    level = Level(shapes, seed)
    world = PymunkWorld(level.space)
    agents = [world.add(level.add_agent(), team="guards") for _ in range(guards)]
    threat, rings = level.threat_to(agents[0].body), Donut(Agent, (2, 8), rings=points // 8, points=8)
    offsets = (rings.positions(agents[0]) - agents[0].position).tolist()
    query = EnvQuery(rings).score(Distance(to=Param("threat")), Score.higher())
    if hidden:
        query = query.filter(Clearance(radius=RADIUS), Filter.is_(True))
        query = query.filter(LineOfSight(Param("threat")), Filter.is_(False))
    not_them = [ShapeFilter(group=next(iter(agent.body.shapes)).filter.group) for agent in agents]
    space, ask = level.space, _asker(query, agents, threat=threat)

    def farthest(body: Body, not_me: ShapeFilter) -> Point | None:
        x, y = body.position
        spots = [(x + dx, y + dy) for dx, dy in offsets]
        if hidden:
            free = [spot for spot in spots if not space.point_query_nearest(spot, RADIUS, not_me)]
            spots = [spot for spot in free if space.segment_query_first(threat, spot, 0, ONLY_WALLS)]
        return max(spots, key=partial(math.dist, threat), default=None)

    race = Race(
        f"farthest of {points} {'hidden ' * hidden}points, {_cast(guards)}",
        _shaker(level, agents),
        lambda: [farthest(agent.body, not_me) for agent, not_me in zip(agents, not_them, strict=True)],
        lambda: [result.position for result in ask()],
        per=guards,
        calls=max(1, 60 // guards),
        alike=_same_points,
    )
    return race, level


def among_crates(seed: int, moving: bool) -> Race:
    race, level = retreats(seed, 48, True, 1)
    crates = [_box(level.space, Body(1, math.inf), level.free_point(), (0.9, 0.9)) for _ in range(500)]

    def drift() -> None:
        for crate in crates if moving else ():
            crate.position += level.random.gauss(0, 0.01), level.random.gauss(0, 0.01)
            level.space.reindex_shapes_for_body(crate)
        race.between()

    return race._replace(
        name=f"48 hidden points among 500 {'moving' if moving else 'resting'} crates", between=drift
    )


def by_a_door(seed: int, change: str) -> Race:
    race, level = retreats(seed, 48, True, 1, shapes=2_000)
    (guard,) = level.space.bodies
    hinge = Body(body_type=Body.KINEMATIC if change == "turns" else Body.STATIC)
    (leaf,) = _box(level.space, hinge, guard.position + Vec2d(0, 3), (4, 0.2)).shapes

    def work() -> None:
        if change == "turns":
            hinge.angle += 0.2
            level.space.reindex_shapes_for_body(hinge)
        elif change == "changes its filter":
            leaf.filter = ShapeFilter(categories=leaf.filter.categories ^ WALLS)
        else:
            (level.space.remove if leaf.space else level.space.add)(leaf)

    return race._replace(name=f"48 hidden points after a door {change}", between=work)


def bullets(seed: int) -> Race:
    """Both sides step a space. Ours also has a world to keep up, so the best ratio is 1."""
    plain, watched = Level(500, seed).space, Level(500, seed).space
    world = PymunkWorld(watched)

    def gun(space: Space) -> Callable[[], None]:
        flying = [_disc(space, Vec2d(-5, -k)) for k in range(50)]

        def fire() -> None:
            spent = flying.pop(0)
            space.remove(spent, *spent.shapes)
            flying.append(_disc(space, spent.position))
            space.step(DT)

        return fire

    fire = gun(watched)
    return Race(
        "a step with a bullet added and one removed", int, gun(plain), lambda: fire() or world.update(DT)
    )


def loading(seed: int) -> Race:
    levels: list[Level] = []
    query = EnvQuery(Donut(Agent, 2)).filter(Clearance(), Filter.is_(True))

    def first_answer() -> None:
        level = levels.pop()
        query.run(PymunkWorld(level.space).add(level.add_agent()))

    name = "a world of 10,000 shapes, beside making its space"
    return Race(name, int, lambda: levels.append(Level(10_000, seed)), first_answer, calls=1)


def races(seed: int) -> Iterator[Race]:
    for guards in (1, 200):
        for foes in (3, 30):
            yield from (targets(seed, by_sight, foes, guards) for by_sight in (True, False))
        for points, hidden in ((8, False), (8, True), (48, True)):
            yield retreats(seed, points, hidden, guards)[0]
    yield from (among_crates(seed, moving) for moving in (False, True))
    yield from (by_a_door(seed, change) for change in ("turns", "changes its filter", "comes or goes"))
    yield bullets(seed)
    yield loading(seed)


def _asker(query: EnvQuery, agents: list[Thing], **params: object) -> Callable[[], list]:
    if len(agents) == 1:
        return lambda: [query.run(agents[0], **params)]
    return partial(query.run_many, agents, **params)


def _cast(guards: int) -> str:
    return "alone" if guards == 1 else f"each of {guards}"


def _shaker(level: Level, agents: list[Thing]) -> Callable[[], None]:
    homes = [agent.position for agent in agents]

    def shake() -> None:
        for agent, home in zip(agents, homes, strict=True):
            agent.body.position = home + Vec2d(level.random.gauss(0, 0.02), level.random.gauss(0, 0.02))
            level.space.reindex_shapes_for_body(agent.body)

    return shake


def _same_points(theirs: list[Point | None], ours: list[Point | None]) -> bool:
    return all(math.dist(a, b) < 1e-6 if a and b else a == b for a, b in zip(theirs, ours, strict=True))


def _disc(space: Space, at: Vec2d) -> Body:
    body = Body(1, math.inf)
    body.position = at
    space.add(body, Circle(body, RADIUS))
    return body


def _box(space: Space, body: Body, at: Vec2d, size: Point) -> Body:
    body.position, shape = at, Poly.create_box(body, size)
    shape.filter = ShapeFilter(categories=WALLS)
    space.add(body, shape)
    return body


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("words", nargs="*")
    args = parser.parse_args()
    print(f"{'us':56}{'loop':>10}{'ours':>10}{'ratio':>9}")
    chosen = (race for race in races(args.seed) if any(word in race.name for word in args.words or [""]))
    return int(not all([run(race) for race in chosen]))  # noqa: C419 - all of them must run


if __name__ == "__main__":
    sys.exit(main())
