"""What a soldier does: empty the magazine, reload in cover, and come out again."""

from collections.abc import Callable, Iterator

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
    Timeout,
    Wait,
    When,
)
from demos.squad.queries import Tactics
from eqs import EnvQuery, Sight

SPEED = 4.0
RADIO = 30.0
HOLD = 1.0
"""Seconds for which a soldier keeps to its cover, unless that goes bad."""
GLANCE = 0.2
"""Seconds between looks at the target, or at the cover."""


def knows_of_enemy(brain: Brain) -> bool:
    return bool(brain.agent.perceives(hostile=True))


def sees_enemy(brain: Brain) -> bool:
    return bool(brain.agent.perceives(Sight, active=True, hostile=True))


def is_loaded(brain: Brain) -> bool:
    return bool(brain.agent.data.rifle.loaded)


def has_target(brain: Brain) -> bool:
    return brain.agent.data.rifle.target is not None


def watching(target: EnvQuery) -> Callable[[Brain], Iterator[None]]:
    def watch(brain: Brain) -> Iterator[None]:
        """Choose a target, and tell the team what is in view."""
        soldier = brain.agent
        in_view = sees_enemy(brain)
        soldier.data.rifle.aim(target.run(soldier).thing if in_view and is_loaded(brain) else None)
        if in_view:
            soldier.world.share(soldier, RADIO)
        yield from brain.wait(GLANCE)

    return watch


def await_target(brain: Brain) -> Iterator[None]:
    while not has_target(brain):
        yield


def stand(brain: Brain) -> Iterator[None]:
    """The floor has no friction, so a soldier that was jostled would slide away."""
    while True:
        brain.agent.body.velocity = 0, 0
        yield


def hold(brain: Brain) -> Iterator[None]:
    """Until the rifle is loaded, or the spot goes bad."""
    until = brain.after(HOLD)
    while brain.time < until or not is_loaded(brain):
        yield from brain.wait(GLANCE)
        if not brain.board["spot"].still_valid():
            return


def note_nearest_enemy(brain: Brain) -> None:
    """Sounds carry in a cave: a team that has lost the other knows which way to go."""
    soldier = brain.agent
    enemies = [thing.position for thing in soldier.world.things if thing.team != soldier.team]
    brain.board["enemy"] = min(enemies, key=soldier.position.get_distance, default=None)


def say(what: str) -> Callable[[Brain], None]:
    def announce(brain: Brain) -> None:
        soldier = brain.agent
        if soldier.data.doing != what:
            soldier.data.doing = what
            soldier.data.log.note(soldier, what)

    return announce


def give_up_last_claim(brain: Brain) -> None:
    """Each query keeps a claim of its own, and a soldier needs only the newest."""
    if last := brain.board.get("claimed"):
        last.release()
    brain.board["claimed"] = brain.board["spot"]


def claim(query: EnvQuery, what: str) -> Node:
    return Sequence(RunQuery(query, into="spot"), give_up_last_claim, say(what))


def tree(tactics: Tactics) -> Node:
    """One team's tree. The rifle fires by itself at whatever `watching` aims it at."""
    move = MoveTo("spot", SPEED, face=False)
    advance = Sequence(say("advances"), note_nearest_enemy, Succeed(Timeout(1.5, MoveTo("enemy", SPEED))))
    peek = Sequence(RunQuery(tactics.step_out, into="spot"), say("peeks"))
    come_out = Sequence(Fallback(peek, claim(tactics.flank, "flanks")), Succeed(move), Wait(2 * GLANCE))
    attack = Sequence(
        Parallel(await_target, Fallback(come_out, advance), until="any"),
        Succeed(When(has_target, Sequence(say("fires"), stand))),
    )
    hide = Sequence(
        Fallback(claim(tactics.cover, "takes cover"), claim(tactics.flee, "falls back")),
        Succeed(Sequence(move, Parallel(stand, hold, until="any"))),
    )
    # The fight is one branch that never fails, so a soldier's claim on its cover lasts while it peeks.
    fight = Repeat(Fallback(When(is_loaded, attack), hide, Wait(GLANCE)))
    return Parallel(Repeat(watching(tactics.target)), Repeat(Select(When(knows_of_enemy, fight), advance)))
