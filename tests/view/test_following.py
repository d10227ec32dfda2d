"""Which agent, query and item the inspector stays with as the game goes on."""

import pygame
import pytest

from eqs import Agent, At, Distance, Donut, EnvQuery, Grid, Places, Score
from eqs.view import Camera, Inspector

CAMERA = Camera(30, (650, 380))


def chase(x, name="chase"):
    return EnvQuery(Grid(Agent, 6, 1), name=name).score(Distance(to=(x, 0)), Score.lower())


@pytest.fixture
def player(yard, use):
    return use(Inspector(yard.world), camera=CAMERA)


@pytest.mark.parametrize("name", ["chase", None])
def test_a_query_built_each_frame_is_followed_and_listed_once(yard, player, name):
    for x in [0, 1, 2, 1, 5]:
        result = chase(x, name).run(yard.guard)
        player.look()
        assert player.inspector.result.position == result.position and "1/1" in player.text


def test_a_rebuilt_query_keeps_its_sliders_its_pin_and_its_past(yard, player):
    first = chase(0).run(yard.guard)
    player.look()
    player.slide("lower, weight 1", 1)
    player.click((-5, 3))
    chase(4).run(yard.guard)
    player.look()
    assert "weight 2 (was 1)" in player.text and "pick (4, 0)" in player.text and "(-5, 3)" in player.text
    player.key(pygame.K_COMMA)
    player.key(pygame.K_COMMA)
    assert player.inspector.result is first
    player.key(pygame.K_n)
    assert player.inspector.result.position == (4, 0)


def test_two_lasting_queries_of_one_label_stay_apart(yard, player):
    near, far = EnvQuery(Donut(Agent, 2)), EnvQuery(Donut(Agent, 5))
    near.run(yard.guard), far.run(yard.guard), near.run(yard.guard)
    player.look()
    chosen = player.inspector.query
    for query in (far, near, far):
        query.run(yard.guard)
        player.look()
        assert player.inspector.query is chosen and "1/2" in player.text


def test_the_list_of_queries_is_bounded(yard, player):
    for x in range(40):
        chase(x, f"chase {x}").run(yard.guard)
    player.look()
    assert "1/12" in player.text


def test_it_goes_to_the_agent_that_asks_unless_one_was_chosen(yard, player, use):
    told = use(Inspector(yard.world, agent=yard.guard), camera=CAMERA)
    chase(8).run(yard.intruder)
    player.look(), told.look()
    assert player.inspector.result.agent is yard.intruder and told.inspector.agent is yard.guard
    player.key(pygame.K_TAB)
    assert player.inspector.agent is yard.guard


@pytest.mark.parametrize(("mate_at", "stays"), [((0, 2), True), ((0.3, 2), False), ((40, 0), False)])
def test_a_pin_goes_to_another_agent_only_if_its_place_is_an_item_there(yard, use, mate_at, stays):
    yard.person("mate", "guards", mate_at, senses=yard.guard.senses)
    user = use(Inspector(yard.world, [chase(0)]))
    user.click((-5, 3))
    user.key(pygame.K_TAB)
    assert ("unpin" in user.text) == ("(-5, 3)" in user.text) == stays


def test_a_pin_goes_to_another_query_only_if_its_place_is_an_item_there(yard, use):
    user = use(Inspector(yard.world, [chase(0), chase(1, "other"), EnvQuery(Places(At((-5, 3.2))))]))
    user.click((-5, 3))
    user.key(pygame.K_q)
    assert "(-5, 3)" in user.text
    user.key(pygame.K_q)
    assert "unpin" not in user.text


def test_a_pin_that_the_items_have_left_behind_holds_none_of_them(yard, use):
    player = use(Inspector(yard.world, [chase(0)]), camera=CAMERA)
    player.click((-5, 3))
    yard.guard.body.position = 5, 0
    player.look()
    assert "lost most" not in player.text
