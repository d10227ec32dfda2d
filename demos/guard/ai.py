"""All that the guard knows how to do: two queries and one tree."""

import math
from collections.abc import Generator, Iterator

from behavior import Brain, Commit, MoveTo, RunQuery, Select, Sequence, Wait, When
from eqs import (
    Agent,
    CoverSpots,
    Distance,
    Dot,
    EnvQuery,
    Filter,
    Hostiles,
    LineOfSight,
    OccluderDistance,
    PathDistance,
    Percepts,
    Score,
    Sight,
    Thing,
)

MAGAZINE = 6

intruders = Hostiles.remembered(Sight)
cover = (
    EnvQuery(CoverSpots(intruders, around=Agent, radius=12, offset=0.6, spacing=0.6), name="cover")
    .filter(LineOfSight(intruders), Filter.is_(False))
    .filter(Distance(to=intruders), Filter.at_least(7))
    .filter(PathDistance(), Filter.at_most(20))
    .score(PathDistance(), Score.lower())
    .score(OccluderDistance(within=4, toward=intruders), Score.lower(weight=0.5))
)
target = (
    EnvQuery(Percepts(Sight, active=True, hostile=True), name="target")
    .score(Distance(to=Agent), Score.lower())
    .score(Dot(of=Agent), Score.higher(weight=0.5))
)


def out_of_ammo(brain: Brain) -> bool:
    return not brain.agent.data.ammo


def sees_intruder(brain: Brain) -> bool:
    guard: Thing = brain.agent
    return guard.perceives(Sight, active=True, hostile=True)


def shoot(brain: Brain) -> Generator[None, None, bool]:
    guard, enemy = brain.agent, brain.board["target"].thing
    if out_of_ammo(brain):
        return False
    yield from brain.wait(0.5)
    way = enemy.position - guard.position
    guard.facing = 0.0 if way.x > 0 else math.pi
    guard.data.ammo -= 1
    guard.data.bullets.fire(guard, way.angle)
    guard.data.log.note(guard, "shoots at", f"{enemy.name}, {guard.data.ammo} left")
    return True


def reload(brain: Brain) -> Iterator[None]:
    guard = brain.agent
    guard.data.log.note(guard, "reloads", f"at x = {guard.position.x:.1f}")
    yield from brain.wait(2.0)
    guard.data.ammo = MAGAZINE


def next_post(brain: Brain) -> None:
    """The far end of the beat."""
    guard = brain.agent
    brain.board["post"] = max(guard.data.beat, key=guard.position.get_distance)


def lost_intruder(brain: Brain) -> bool:
    """Remembers one whom it no longer sees."""
    known = brain.agent.percepts(hostile=True)
    brain.board["trail"] = known[0] if known else None
    return bool(known)


def give_up(brain: Brain) -> None:
    brain.agent.forget(brain.board["trail"].thing)


def cannot_hide(brain: Brain) -> bool:
    """The cover query found nothing: there is nowhere to hide, or nobody to hide from."""
    return out_of_ammo(brain) and "cover" in brain.board and not brain.board["cover"]


chase = Sequence(Select(MoveTo("trail"), Wait(0.5)), give_up)
patrol = Sequence(next_post, MoveTo("post", speed=3), Wait(1))

tree = Select(
    When(out_of_ammo, Sequence(RunQuery(cover, into="cover"), MoveTo("cover"), reload)),
    When(cannot_hide, Commit(reload)),
    When(sees_intruder, Sequence(RunQuery(target, into="target"), shoot)),
    When(lost_intruder, chase),
    patrol,
)
