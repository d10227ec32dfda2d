import gc
import weakref

import pygame
import pytest

from behavior import Brain, Wait
from eqs import Agent, Distance, Donut, EnvQuery, Grid, Param, PathDistance, Pick, Random, Score
from eqs.view import Camera, Inspector, draw
from eqs.view.inspector import history

CAMERA = Camera(30, (650, 380), y_up=True)
AROUND = EnvQuery(Donut(Param("spot"), 1), name="around")


@pytest.fixture
def player(yard, use):
    return use(Inspector(yard.world, [yard.cover]), camera=CAMERA)


def test_the_games_picture_shows_through_and_the_result_follows_the_game(yard, player):
    yard.guard.body.position = 0.5, 1
    player.look()
    assert player.inspector.result.position == yard.cover.run(yard.guard).position
    assert player.colour((-3, 1.5)) == (255, 255, 255)


def test_the_game_keeps_the_events_that_are_not_the_inspectors(player):
    for code in (pygame.K_w, pygame.K_a, pygame.K_s, pygame.K_d, pygame.K_LEFT, pygame.K_SPACE):
        assert not player.key(code)
    assert not player.key(pygame.K_q, pygame.KMOD_LCTRL)
    assert not player.click((9, -8)) and not player.hover((1, 1)) and not player.send(pygame.MOUSEWHEEL, y=1)
    assert player.key(pygame.K_c) and player.click((-5, 1)) and player.stroke(player.find("RESULT").center)


def test_the_tree_keeps_off_the_agent_and_the_panel_off_the_stage(yard, use):
    inspector = Inspector(yard.world, [yard.cover], brains=[Brain(Wait(1), yard.guard)])
    for y, tree_is_high in [(100, False), (700, True)]:
        player = use(inspector, camera=Camera(30, (150, y)))
        assert (player.find("TREE").top < 400) == tree_is_high
        assert not Inspector.stage(player.surface.get_rect()).colliderect(player.find("FILTERS"))


def test_a_held_body_stays_in_hand_while_the_game_steps(yard, player):
    yard.space.gravity = 0, -100
    player.send(pygame.MOUSEBUTTONDOWN, pos=player.pixel((0, 0)), button=1)
    player.hover((1, 3))
    for _ in range(5):
        yard.space.step(0.1)
        yard.space.step(0.1)
        player.look()
    assert yard.guard.position == pytest.approx((1, 3))


def test_hidden_it_draws_nothing_takes_nothing_and_keeps_nothing(yard, player):
    before = weakref.ref(yard.cover.run(yard.guard))
    assert player.key(pygame.K_F1)
    after = weakref.ref(yard.cover.run(yard.guard))
    assert (pygame.surfarray.array3d(player.surface) == 255).all()
    assert not player.key(pygame.K_c) and not player.stroke(CAMERA.to_screen((0, 0)))
    gc.collect()
    assert before() is None and after() is None
    assert player.key(pygame.K_F1) and "PAST RUNS: 0" in player.text


def test_a_query_that_the_game_runs_is_found_with_its_params(yard, player):
    AROUND.run(yard.guard, spot=(4, 4))
    player.key(pygame.K_q)
    assert player.inspector.result.position == (5, 4) and "2/2 around" in player.text


def test_one_can_go_back_through_an_agents_runs(yard, player):
    runs = []
    for x in range(3):
        runs.append(AROUND.run(yard.guard, spot=(x, 0)))
        AROUND.run(yard.intruder, spot=(x, 0))
        yard.world.update(1)
    for run in [*runs[::-1], runs[0]]:
        player.key(pygame.K_COMMA)
        assert player.inspector.result is run
    assert "showing 3.00 s ago" in player.text
    player.key(pygame.K_PERIOD)
    assert player.inspector.result is runs[1]
    player.key(pygame.K_n)
    assert "showing now" in player.text


def test_the_history_is_bounded_and_goes_with_the_inspector(yard, monkeypatch):
    monkeypatch.setattr(history, "MOST_ITEMS", 5000)
    inspector, query = Inspector(yard.world), EnvQuery(Grid(Agent, 8, 0.5))
    runs = [weakref.ref(query.run(yard.guard)) for _ in range(20)]
    gc.collect()
    assert [run() is not None for run in runs] == [False] * 16 + [True] * 4
    del inspector
    gc.collect()
    assert runs[-1]() is None


def test_clicking_an_actor_chooses_it_and_its_removal_chooses_another(yard, player):
    player.click((8, 0))
    assert "for intruder" in player.text and "has no Sight sense" in player.text
    yard.world.remove(yard.intruder)
    player.look()
    assert player.inspector.agent is yard.guard


def test_drawing_and_hovering_change_no_answer_and_use_no_random_stream(yard, use):
    query = (
        yard.hidden.score(Random(), Score.higher(scale=(0, 1)))
        .score(PathDistance(), Score.lower(scale=(0, 20)))
        .score(Distance(to=Agent), Score.lower(scale=(0, 20)))
        .pick(Pick.random_of_best(0.5))
        .claiming(1)
        .sticky(0.05)
    )

    def play(yard, watched):
        mate = yard.person("mate", "guards", (0, 2), senses=yard.guard.senses)
        user = use(Inspector(yard.world, [query]), camera=CAMERA) if watched else None
        log = []
        for turn in range(8):
            yard.world.update(0.1)
            results = query.run_many([yard.guard, mate])
            if user:
                user.hover((-5, turn - 4))
                user.slide("lower, weight", turn / 8)
                user.key(pygame.K_TAB, pygame.KMOD_SHIFT * (turn % 2))
                draw(user.surface, results[0], CAMERA)
                assert user.inspector.result
            claims = [claim.position for claim in yard.world.claims.all()]
            log.append(([result.position for result in results], claims, len(yard.world.events)))
        return log, yard.guard.draw_seed(), mate.draw_seed(), yard.world.stats[query].runs

    assert play(yard, watched=True) == play(type(yard)(), watched=False)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"queries": ["cover"]}, "each of queries must be"),
        ({"agent": "guard"}, "agent must be"),
        ({"brains": [3]}, "each of brains must be"),
        ({"step": 0.1}, "step must be"),
    ],
)
def test_a_mistake_names_its_argument(yard, arguments, said):
    with pytest.raises(TypeError, match=said):
        Inspector(yard.world, **arguments)
