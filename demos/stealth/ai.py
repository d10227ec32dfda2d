"""What a guard does: one tree, shared by all twelve."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from behavior import (
    Brain,
    Fallback,
    MoveTo,
    Node,
    Parallel,
    Repeat,
    RunQuery,
    Select,
    Sequence,
    Succeed,
    Wait,
    When,
)
from demos.stealth import queries
from demos.stealth.gaze import look_round, watch
from eqs import EnvQuery, Gait, Hearing, Hits, Percept, Shared, Sight, Thing

RANGE = 190
SHOUT = 330
MAGAZINE = 4
WALK, RUN = 45, 100


def seconds_to_notice(guard: Thing, thing: Thing) -> float:
    """Fewer close by, and far fewer for a guard on alert. Colleagues and doors need no second look."""
    if thing.team != "player":
        return 0.0
    seconds = 0.4 + 1.2 * math.dist(guard.position, thing.position) / RANGE
    return seconds / 6 if is_on_alert(guard) else seconds


def open_door(guard: Thing, door: Thing) -> None:
    for leaf in door.body.shapes:
        leaf.sensor = True
    guard.data.log.note(guard, "opens the door")


SIGHT = Sight(RANGE, fov=math.radians(100), lose_range=260, memory=20, notice=seconds_to_notice)
HEARING = Hearing(range=200, memory=6, through_walls=False)
SENSES = (SIGHT, HEARING, Hits(memory=20), Shared(memory=20))
GAIT = Gait(RUN, uses={"door": open_door})


def is_on_alert(guard: Thing) -> bool:
    return any(guard.perceives(sense, hostile=True) for sense in (Sight, Hits, Shared))


def the_player(guard: Thing) -> Percept | None:
    return next(iter(guard.percepts(hostile=True)), None)


def a_glimpse(guard: Thing) -> Percept | None:
    glimpses = (each for each in guard.percepts(Sight, active=False) if each.kind == "glimpse")
    return next((each for each in glimpses if each.age < 6), None)


def must_hide(brain: Brain) -> bool:
    return not brain.agent.data.ammo or bool(brain.agent.data.hurt)


def sees_player(brain: Brain) -> bool:
    guard: Thing = brain.agent
    return guard.perceives(Sight, active=True, hostile=True)


def saw_player(brain: Brain) -> bool:
    guard: Thing = brain.agent
    return guard.perceives(Sight, hostile=True)


def on_alert(brain: Brain) -> bool:
    return is_on_alert(brain.agent)


def others_see_player(brain: Brain) -> bool:
    """The news is fresh, and not its own."""
    known = the_player(brain.agent)
    return known is not None and known.age < 3 and not saw_player(brain)


def suspects(brain: Brain) -> bool:
    return a_glimpse(brain.agent) is not None


def glimpse_fades(brain: Brain) -> Iterator[None]:
    while (glimpse := a_glimpse(brain.agent)) and glimpse.age < 1:
        brain.board["glimpse"] = glimpse.position
        yield


def heard_player(brain: Brain) -> bool:
    guard: Thing = brain.agent
    return guard.perceives(Hearing, hostile=True)


def stage(name: str) -> Callable[[Brain], None]:
    """A leaf that says what the guard does from here on."""

    def announce(brain: Brain) -> None:
        guard = brain.agent
        if guard.data.stage != name:
            guard.data.stage = name
            guard.data.log.note(guard, name)

    announce.__name__ = announce.__qualname__ = f"stage({name!r})"  # For the tree's outline.
    return announce


def shout(brain: Brain) -> None:
    brain.agent.world.share(brain.agent, SHOUT)


def shoot(brain: Brain) -> Iterator[None]:
    guard = brain.agent
    yield from brain.wait(0.7)
    guard.data.ammo -= 1
    guard.data.bullets.fire(guard, guard.facing + brain.random.gauss(0, 0.05))


def recover(brain: Brain) -> Iterator[None]:
    yield from brain.wait(2.0)
    brain.agent.data.ammo, brain.agent.data.hurt = MAGAZINE, False


def note_last_known(brain: Brain) -> None:
    brain.board["last_known"] = brain.agent.percepts(hostile=True)[0].position


def next_post(brain: Brain) -> None:
    guard = brain.agent
    brain.board["post"] = max(guard.data.beat, key=guard.position.get_distance)


def go(query: EnvQuery, speed: float, **how: Any) -> Sequence:
    return Sequence(RunQuery(query, into="spot"), MoveTo("spot", speed, **how))


def watching(what: Node | Callable[[Brain], Any]) -> Parallel:
    """Do it with an eye on the player, or on the corner round which the player would come."""
    return Parallel(Repeat(watch(the_player)), what, until="any")


take_cover = Sequence(stage("takes cover"), Succeed(go(queries.cover, RUN)), watching(recover))
fight = watching(
    Sequence(
        stage("sees the player"),
        Wait(0.4),
        stage("alerts the others"),
        shout,
        Wait(0.4),
        stage("fights"),
        Parallel(
            Repeat(Sequence(shoot, shout)),
            Repeat(Sequence(Succeed(go(queries.firing_spot, RUN, face=False)), Wait(1))),
        ),
    )
)
flank = Sequence(
    others_see_player,
    stage("flanks"),
    go(queries.flank, RUN, avoid=queries.unseen, recheck=False),
    watching(Wait(0.6)),
)
chase = Sequence(note_last_known, Succeed(MoveTo("last_known", RUN, within=40)))
hunt = Sequence(
    Fallback(When(saw_player, stage("loses the player")), stage("answers the call")),
    Fallback(flank, chase),
    stage("searches"),
    Repeat(Sequence(Succeed(go(queries.hiding_place, 1.5 * WALK, recheck=False)), look_round)),
)
check = Sequence(
    stage("suspects"),
    Parallel(watch(a_glimpse), glimpse_fades, until="any"),
    Succeed(MoveTo("glimpse", WALK, within=30)),
    Repeat(look_round),
)
investigate = Sequence(
    stage("hears a noise"),
    watching(Wait(0.5)),
    stage("investigates"),
    Repeat(Sequence(Succeed(go(queries.near_noise, 1.5 * WALK)), look_round)),
)
patrol = Sequence(stage("patrols"), next_post, Succeed(MoveTo("post", WALK, within=25)), look_round)

tree = Select(
    When(must_hide, take_cover),
    When(sees_player, fight),
    When(on_alert, hunt),
    When(suspects, check),
    When(heard_player, investigate),
    patrol,
)
