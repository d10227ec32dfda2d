import math

import numpy as np
import pygame
import pymunk

from eqs import (
    Agent,
    Allies,
    AnyOf,
    Clearance,
    Count,
    Distance,
    EnvQuery,
    Field,
    Filter,
    Gait,
    Grid,
    Hearing,
    Hits,
    Hostiles,
    InLineOfFire,
    Measure,
    PathDistance,
    Random,
    Score,
    Sight,
)  # fmt: skip
from eqs.view import Camera, Inspector, draw, draw_world
from eqs.view.paint import colours
from physics_bridge import Inside
from physics_bridge.testing import scene

ROOM = """
    ############
    #..........#
    #.A......a.#
    #..........#
    #..........#
    #..........#
    ############
"""


def play(room, seconds):
    for _ in range(round(seconds * 60)):
        room.space.step(1 / 60)
        room.world.update(1 / 60)


def has(user, point, colour, reach=6):
    """Whether a pixel near a point is about that colour."""
    x, y = map(round, user.pixel(point))
    patch = pygame.surfarray.array3d(user.surface.subsurface((x - reach, y - reach, 2 * reach, 2 * reach)))
    return bool((abs(patch.astype(int) - colour).sum(axis=2) < 60).any())


def mud(room, centre, radius):
    shape = pymunk.Circle(room.space.static_body, radius, centre)
    shape.sensor = True
    room.space.add(shape)
    return shape


def test_a_walk_is_drawn_with_its_route_and_state_until_g_hides_it(use):
    room = scene(ROOM, gait=Gait(3))
    room.world.walk(room.agent, room["a"])
    play(room, 0.2)
    user = use(Inspector(room.world))
    assert has(user, (7, 2.5), colours.AGENT) and "walking" in user.text
    user.key(pygame.K_g)
    assert not has(user, (7, 2.5), colours.AGENT)


def test_a_walk_says_whom_it_waits_for_and_which_door_it_uses(use):
    for text, words in [("#####\n#AEa#\n#####", "waiting for E"), ("#####\n#A+a#\n#####", "using door")]:
        room = scene(text, gait=Gait(3, uses={"door": lambda agent, door: None}))
        room.world.walk(room.agent, room["a"])
        play(room, 0.5)
        assert words in use(Inspector(room.world)).text


def test_dear_ground_is_shaded_round_the_route_and_priced_in_a_hovered_walk(use):
    room = scene(ROOM)
    room.agent.gait = Gait(3, avoid={Inside(mud(room, (6, 2), 1.5)): 2})
    room.world.walk(room.agent, room["a"])
    play(room, 0.2)
    user = use(Inspector(room.world, EnvQuery(Grid(Agent, 4, 4)).score(PathDistance(), Score.lower())))
    user.key(pygame.K_HOME)
    dear, cheap = user.colour((5.2, 2)), user.colour((9, 1.5))
    assert dear[0] > cheap[0] + 40 and "costs x 3" in user.text
    user.hover(room.agent.position + pymunk.Vec2d(4, 0))
    assert ", costs " in user.text
    user.key(pygame.K_b)
    assert user.colour((5.2, 2)) == cheap


def test_pricing_the_ground_neither_draws_random_numbers_nor_ends_the_game(use):
    room = scene(ROOM)
    query = EnvQuery(Grid(Agent, 1, 1)).score(PathDistance(avoid={Random(): 1}), Score.lower())
    use(Inspector(room.world, query)).hover((3.5, 2.5))
    assert room.agent.draws == 0
    room.agent.gait = Gait(3)
    room.world.walk(room.agent, room["a"])
    play(room, 0.1)
    room.agent.gait = Gait(3, avoid={Measure.batch(lambda items: 1 / 0): 1})
    assert "ZeroDivisionError" in use(Inspector(room.world)).text


def test_a_sensor_is_outlined_and_a_field_is_deeper_where_it_is_higher():
    room, surface, camera = scene(ROOM), pygame.Surface((600, 350), depth=32), Camera(50)
    mud(room, (9, 4), 1)
    draw_world(surface, room.world, camera)
    assert (pygame.surfarray.array3d(surface)[395:405, 180:220] == colours.SENSOR).all(axis=2).any()
    heat = Field(np.array([[0, 1, math.nan]]), (1, 1), 3)
    draw(
        surface, EnvQuery(Grid(Agent, 0, 1)).score(heat, Score.higher()).run(room.agent), camera, legend=None
    )
    low, high, unknown = (surface.get_at((x, 70)).r for x in (70, 270, 370))
    assert colours.GROUND[0] == unknown < low < high


def test_suspicion_noises_and_hits_are_told_apart(use):
    room = scene(ROOM, senses=[Sight(20, notice=2), Hearing(9), Hits()])
    body = pymunk.Body(1, 1)
    body.position = 8, 4.5
    room.space.add(body, pymunk.Circle(body, 0.4))
    thief = room.world.add(body, name="thief", team="thieves")
    room.world.noise((5, 1.5), kind="footstep")
    play(room, 1)
    text = use(Inspector(room.world)).text
    assert "glimpse" in text and "% noticed" in text and "footstep, sensed 1.0 s ago" in text
    room.world.hit(room.agent, thief)
    play(room, 0.5)
    assert "thief, hit from here" in use(Inspector(room.world)).text


def test_a_hovered_item_shows_its_circle_the_lanes_and_the_pair_that_passed_it(use):
    room = scene("@.......E\n.........\n...A.....")
    either = AnyOf((Clearance(), Filter.is_(False)), (Distance(Agent), Filter.at_least(1)))
    query = (
        EnvQuery(Grid(Agent, 2, 2))
        .filter(either, Filter.is_(True))
        .score(Count(Allies(), within=0.7), Score.lower())
        .score(InLineOfFire(Allies(), Hostiles.active(), width=1), Score.lower())
    )
    user = use(Inspector(room.world, query, agent=room.agent))
    user.key(pygame.K_HOME)
    assert not has(user, (6.5, 1), colours.ALERT)
    user.hover((5.5, 2.5))
    assert has(user, (6.5, 1), colours.ALERT) and has(user, (6.2, 2.5), colours.SOFT)
    assert "by Distance(Agent), Filter.at_least(1)" in user.text


LEDGES = """
    ....................
    ...............###..
    ....................
    ....................
    ........___.........
    ....................
    .A...##.............
    ###########...######
"""


def test_under_gravity_it_shows_which_floors_are_reached_and_why_a_ledge_is_not(use):
    room = scene(LEDGES, gravity=20, gait=Gait(4, jump=2.3))
    play(room, 0.3)
    user = use(Inspector(room.world))
    assert has(user, (9.5, 3.6), colours.REACHED) and not has(user, (16.5, 0.6), colours.REACHED)
    assert has(user, (16.5, 0.6), colours.PRICE, reach=10) and "high" in user.text
    room.world.walk(room.agent, (9.5, 3.6))
    play(room, 0.1)
    user.look()
    assert "jump" in [text for text, _ in user.inspector.text]
