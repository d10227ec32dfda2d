"""The cookbook's search, run again at each arrival."""

import math
from itertools import combinations

import pytest

from behavior import Brain, MoveTo, Repeat, RunQuery, Sequence, Wait
from docs.draw_cookbook import recipes
from eqs import Gait, Sight
from physics_bridge.testing import scene

ROOMS = """
    #################
    #...#...#...#...#
    #...#...#...#...#
    ##.###.###.###.##
    #A@@....E.......#
    ##.###.###.###.##
    #...#...#...#...#
    #...#...#...#...#
    #################
"""


@pytest.fixture(scope="module")
def search():
    return next(names["search"] for _, names in recipes() if "search" in names)


def picks_of(search, searchers, seconds):
    """Each searcher's picks, once the enemy has vanished."""
    house = scene(ROOMS, senses=[Sight(range=6, memory=60)], gait=Gait(3))
    house.world.budget, team = None, [house.agent, *house.allies]
    for idle in team[searchers:]:
        house.space.remove(idle.body, *idle.body.shapes)
    house.enemies[0].body.position = 99, 99
    house.world.update(0.25)
    picks = {agent: [] for agent in team[:searchers]}

    def note(brain):
        picks[brain.agent].append(brain.board["spot"].position)

    tree = Repeat(Sequence(RunQuery(search, into="spot"), note, MoveTo("spot"), Wait(0.3)))
    brains = [Brain(tree, agent) for agent in picks]
    for _ in range(seconds * 30):
        house.space.step(1 / 30)
        house.world.update(1 / 30)
        for brain in brains:
            brain.tick(1 / 30)
    return list(picks.values())


def room_of(point):
    return int(point[0] // 4), point[1] > 4


def test_a_searcher_moves_on_from_room_to_room(search):
    (picks,) = picks_of(search, 1, 25)
    assert len(set(picks)) >= 0.9 * len(picks)
    assert len(set(map(room_of, picks))) >= 6


def test_a_team_splits_up(search):
    picks = picks_of(search, 3, 10)
    assert min(math.dist(a[0], b[0]) for a, b in combinations(picks, 2)) > 3
    assert len({room_of(pick) for own in picks for pick in own}) == 8
