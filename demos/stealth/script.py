"""Plays the player when nobody else does: out of the door, some noise, a fight, and back into hiding."""

from collections.abc import Iterator

from pymunk import Vec2d

from behavior import Brain
from demos.stealth import level
from demos.stealth.player import Player

HIDEOUT = level.cells("@")[0]
INSIDE, OUTSIDE, HALL = (230, 120), (325, 120), (385, 120)


def script(brain: Brain) -> Iterator[None]:
    """One generator leaf is a whole tree, and its agent may be any object."""
    player: Player = brain.agent
    yield from walk(player, INSIDE)
    if not player.door.sensor:
        player.use_door()
    yield from walk(player, OUTSIDE, sneaking=True)
    hits = player.hits
    while not any(guard.perceives(hostile=True) for guard in player.thing.world.things):
        player.shoot((OUTSIDE[0], 0))  # At the wall, to draw a guard.
        yield from brain.wait(1.5)
    while player.hits == hits:
        yield from walk(player, HALL, OUTSIDE, sneaking=True)
    for _ in range(3):
        guards = [thing for thing in player.thing.world.things if thing.team == "guards"]
        player.shoot(min((guard.position for guard in guards), key=player.thing.body.position.get_distance))
        yield from brain.wait(0.5)
    yield from walk(player, INSIDE)
    player.use_door()
    yield from walk(player, HIDEOUT, sneaking=True)
    yield from brain.wait(12)


def walk(player: Player, *goals: tuple[float, float], sneaking: bool = False) -> Iterator[None]:
    player.sneaking = sneaking
    for goal in goals:
        while (path := player.thing.world.path(player.thing, goal, radius=12)) is not None:
            if player.thing.body.position.get_distance(goal) < 6:
                break
            player.heading = Vec2d(*path[1].tolist()) - player.thing.position
            yield
    player.heading = Vec2d(0, 0)
