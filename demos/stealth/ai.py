"""What a guard does: one tree, shared by all twelve."""

import math
from collections.abc import Callable, Iterator

from behavior import (
    Brain,
    Fallback,
    MoveTo,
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
from eqs import EnvQuery, Hearing, Shared, Sight, Thing

SIGHT = Sight(range=190, fov=math.radians(100), lose_range=260, memory=12)
HEARING = Hearing(range=170, memory=6)
SENSES = (SIGHT, HEARING, Shared(memory=12))
SHOUT = 330
MAGAZINE = 4
WALK, RUN = 45, 100


def must_hide(brain: Brain) -> bool:
    return not brain.agent.data.ammo or bool(brain.agent.data.hurt)


def sees_player(brain: Brain) -> bool:
    guard: Thing = brain.agent
    return guard.perceives(Sight, active=True, hostile=True)


def saw_player(brain: Brain) -> bool:
    guard: Thing = brain.agent
    return guard.perceives(Sight, hostile=True)


def on_alert(brain: Brain) -> bool:
    guard: Thing = brain.agent
    return saw_player(brain) or guard.perceives(Shared, hostile=True)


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


def face_player(brain: Brain) -> Iterator[None]:
    guard = brain.agent
    while known := guard.percepts(hostile=True):
        guard.facing = (known[0].position - guard.position).angle
        yield


def shoot(brain: Brain) -> Iterator[None]:
    guard = brain.agent
    yield from brain.wait(0.7)
    guard.data.ammo -= 1
    guard.data.bullets.fire(guard, guard.facing + brain.random.gauss(0, 0.05))


def recover(brain: Brain) -> Iterator[None]:
    yield from brain.wait(2.0)
    brain.agent.data.ammo, brain.agent.data.hurt = MAGAZINE, False


def look_round(brain: Brain) -> Iterator[None]:
    turn = brain.random.choice((-2.0, 2.0))
    for _ in brain.wait(1.5):
        brain.agent.facing += turn * brain.dt
        yield


def note_last_known(brain: Brain) -> None:
    brain.board["last_known"] = brain.agent.percepts(hostile=True)[0].position


def next_post(brain: Brain) -> None:
    guard = brain.agent
    brain.board["post"] = max(guard.data.beat, key=guard.position.get_distance)


def go(query: EnvQuery, speed: float, face: bool = True) -> Sequence:
    return Sequence(RunQuery(query, into="spot"), MoveTo("spot", speed, face=face))


def pause(seconds: float) -> Parallel:
    """Stand and stare."""
    return Parallel(face_player, Wait(seconds), until="any")


take_cover = Sequence(stage("takes cover"), Succeed(go(queries.cover, RUN)), recover)
fight = Sequence(
    stage("sees the player"),
    pause(0.4),
    stage("alerts the others"),
    shout,
    pause(0.4),
    stage("fights"),
    Parallel(
        face_player,
        Repeat(Sequence(shoot, shout)),
        Repeat(Sequence(Succeed(go(queries.firing_spot, RUN, face=False)), Wait(1))),
    ),
)
hunt = Sequence(
    Fallback(When(saw_player, stage("loses the player")), stage("answers the call")),
    note_last_known,
    Succeed(MoveTo("last_known", RUN, within=40)),
    stage("searches"),
    Repeat(Sequence(Succeed(go(queries.hiding_place, 1.5 * WALK)), look_round)),
)
investigate = Sequence(
    stage("hears a noise"),
    pause(0.5),
    stage("investigates"),
    Repeat(Sequence(Succeed(go(queries.near_noise, 1.5 * WALK)), look_round)),
)
patrol = Sequence(stage("patrols"), next_post, Succeed(MoveTo("post", WALK)), look_round)

tree = Select(
    When(must_hide, take_cover),
    When(sees_player, fight),
    When(on_alert, hunt),
    When(heard_player, investigate),
    patrol,
)
