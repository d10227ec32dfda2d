"""Dragging, turning, panning and zooming."""

import math

import pygame
import pymunk
import pytest

from eqs import Agent, Donut, EnvQuery
from eqs.view import Inspector
from eqs.view.paint import colours


def test_the_query_runs_again_while_the_agent_is_dragged(yard, user):
    user.send(pygame.MOUSEBUTTONDOWN, pos=user.pixel((0, 0)), button=1)
    user.hover((1.5, 0.5))
    assert yard.guard.position == pytest.approx((1.5, 0.5))
    assert user.inspector.result.position == yard.cover.run(yard.guard).position
    assert [1.5, 0.5] in user.inspector.result.trace.positions.round(6).tolist()


def test_a_dragged_body_is_set_down_at_rest_and_drawn_in_its_new_place(yard, user):
    yard.crate.velocity, yard.crate.angular_velocity = (50, 0), 3
    user.drag((3.5, 5.5), (5, -2), (7.5, -3.5))
    yard.space.step(0.1)
    assert (*yard.crate.position, yard.crate.angle) == pytest.approx((7, -4, 0))
    assert user.colour((7.5, -4.5)) == colours.PROP != user.colour((3.5, 4.5))


def test_pymunk_finds_a_static_body_where_it_was_dragged(yard, user):
    post = pymunk.Body(body_type=pymunk.Body.STATIC)
    post.position = 4, -4
    yard.space.add(post, pymunk.Circle(post, 1))
    user.drag((4.5, -4.5), (-4.5, 4.5))
    assert yard.space.point_query_nearest((-5, 5), 0, pymunk.ShapeFilter()).shape.body is post


def test_a_remembered_threat_follows_the_drag_out_of_sight_and_no_time_passes(yard, user):
    user.drag((8, 0), (4, -3), (-5, 0))
    assert not yard.guard.perceives(active=True, hostile=True)
    assert user.inspector.result.trace.anchors[-1].positions[0] == pytest.approx((-5, 0))
    assert yard.world.time == 0.1


def test_a_threat_dragged_with_shift_is_remembered_where_it_was_last_seen(yard, user):
    user.key(pygame.K_LSHIFT)
    user.drag((8, 0), (4, -3), (-5, 0))
    assert user.inspector.result.trace.anchors[-1].positions[0] == pytest.approx((4, -3))
    assert "intruder, sensed 0.0 s ago" in user.text


def test_a_right_drag_turns_the_body_and_its_sight_cone(yard, user):
    ahead, behind = user.colour((1.5, -3.5)), user.colour((-1.5, -3.5))
    user.drag((0, 0), (-4, 0), button=3)
    assert abs(yard.guard.body.angle) == pytest.approx(math.pi) and yard.guard.position == (0, 0)
    assert (user.colour((-1.5, -3.5)), user.colour((1.5, -3.5))) == (ahead, behind) != (behind, ahead)


def test_a_facing_that_was_set_turns_without_its_body(yard, user):
    yard.guard.facing = 0.0
    user.drag((0, 0), (0, 4), button=3)
    assert (yard.guard.facing, yard.guard.body.angle) == pytest.approx((math.pi / 2, 0))


def test_dragging_the_level_pans_and_home_fits_again(yard, user):
    x, y = user.pixel((-3, 0.5))
    user.stroke((x, y), (x + 2, y), (x + 30, y + 5), (x + 50, y - 20))
    assert user.pixel((-3, 0.5)) == pytest.approx((x + 50, y - 20))
    assert yard.space.static_body.position == (0, 0)
    user.key(pygame.K_HOME)
    assert user.pixel((-3, 0.5)) == pytest.approx((x, y))


def test_the_wheel_zooms_about_the_pointer_as_far_as_one_likes(user):
    user.hover((-5, 1))
    pixel, scale = user.pixel((-5, 1)), user.inspector.camera.scale
    for _ in range(8):
        user.send(pygame.MOUSEWHEEL, y=10)
    assert user.inspector.camera.scale > 1e4 * scale
    assert user.pixel((-5, 1)) == pytest.approx(pixel, abs=0.01)


def test_y_can_be_flipped(user):
    assert user.pixel((0, 1))[1] > user.pixel((0, 0))[1]
    user.key(pygame.K_y)
    assert user.pixel((0, 1))[1] < user.pixel((0, 0))[1]


@pytest.mark.parametrize("radius", [3, 3000])
def test_the_scene_fits_the_window_in_any_unit_and_after_resizing(yard, use, radius):
    user = use(Inspector(yard.world, [EnvQuery(Donut(Agent, radius))]))
    for size in [(1400, 820), (800, 500)]:
        user.surface = pygame.Surface(size)
        user.look()
        pixels = user.inspector.camera.pixels(user.inspector.result.trace.positions)
        assert (pixels > 0).all() and (pixels < size).all()
        assert pixels[:, 0].max() - pixels[:, 0].min() > size[0] / 6


def test_choosing_an_agent_far_away_brings_it_into_view(yard, user):
    scout = yard.person("scout", "guards", (500, 0), senses=yard.guard.senses)
    user.key(pygame.K_TAB)
    assert user.inspector.agent is scout
    assert user.surface.get_rect().collidepoint(user.pixel((500, 0)))
