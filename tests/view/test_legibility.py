"""Nothing that matters is covered, cut off or left unsaid."""

import numpy as np
import pygame
import pytest

from eqs import Agent, At, Distance, EnvQuery, Filter, Grid, PathDistance, Places, Row, Score
from eqs.view import Camera, Inspector, draw, draw_world, save_png
from eqs.view.layers.legend import legend
from eqs.view.layers.shading import Shading
from eqs.view.paint import colours
from eqs.view.paint.canvas import Canvas
from eqs.view.paint.column import Column


def legend_text(result, width):
    canvas = Canvas(pygame.Surface((width, 600)))
    legend(Column(canvas, 0, 0, width), result, Shading(result.trace))
    return [text for text, _ in canvas.written]


@pytest.mark.parametrize("origin", [(300, 240), (200, 130), (240, 400), (660, 260)])
def test_in_a_small_window_no_card_covers_the_agent_the_pick_the_pin_or_the_pointer(yard, use, origin):
    player = use(Inspector(yard.world, [yard.cover]), (800, 600), Camera(20, origin))
    player.click((-5, 1))
    for point in [(-6, -2), (3, 3), (-5, -1)]:
        player.hover(point)
        assert "lost most" in player.text and "raw value" in player.text
        for place in (point, (0, 0), (-4, 0), (-5, 1)):
            round_it = pygame.Rect(player.pixel(place), (0, 0)).inflate(28, 28)
            ground = pygame.surfarray.array3d(player.surface.subsurface(round_it))
            assert (ground == 255).all(axis=2).any(), place


def test_the_pinned_item_gets_one_card(user):
    user.click((-6, 2))
    user.hover((-6, 2))
    assert [text for text, _ in user.inspector.text].count("(-6, 2)") == 1


def test_the_picks_label_keeps_off_the_best_items(yard, use):
    query = EnvQuery(Grid(Agent, 9, 1)).filter(Distance(to=(6, -6)), Filter.at_most(5))
    user = use(
        Inspector(yard.world, [query.score(Distance(to=(2, -2)), Score.lower())]),
        camera=Camera(18, (400, 400)),
    )
    trace, label = user.inspector.result.trace, user.find("pick 1.00").inflate(10, 6)
    assert not any(label.collidepoint(user.pixel(point)) for point in trace.positions[trace.scores > 0])


def test_a_wide_result_gets_all_the_width_beside_the_panel(yard, use):
    user = use(Inspector(yard.world, [EnvQuery(Row(Agent, 16, 1))]))
    assert user.pixel((16, 0))[0] - user.pixel((-16, 0))[0] > 950 and user.pixel((16, 0))[0] < 1072


def test_the_generator_is_listed_above_the_filters(user):
    assert user.find("ITEMS").top < user.find("Grid(").top < user.find("FILTERS").top


def test_a_narrow_legend_keeps_its_numbers(yard):
    result = yard.cover.run(yard.guard)
    wide, narrow = ({text for text in legend_text(result, width) if " of " in text} for width in (296, 176))
    assert len(wide) == 3 and narrow == wide


def test_a_legend_too_long_for_its_picture_still_ends_in_it(yard, tmp_path):
    query = yard.cover
    for bound in range(20, 25):
        query = query.filter(Distance(to=Agent), Filter.at_most(bound))
    save_png(query.run(yard.guard), tmp_path / "a.png", size=(400, 300))
    side = pygame.surfarray.array3d(pygame.image.load(tmp_path / "a.png"))[200:].astype(int)
    assert (side[:20, 150:, 0] - side[:20, 150:, 2] > 60).any()  # The anchor's orange mark comes last.


def test_the_legend_says_when_items_were_dropped_for_want_of_an_answer(yard):
    spots = EnvQuery(Places(At((-3, 0), (1, 1), (9, 9))))
    said = legend_text(spots.filter(PathDistance(), Filter.at_most(5)).run(yard.guard), 296)
    assert "dropped 2 of 3" in said and "1 with no answer" in said


def test_a_dropped_things_mark_lies_on_dark_and_not_on_its_body(yard):
    result = EnvQuery(Places(yard.intruder)).filter(Distance(to=Agent), Filter.at_most(1)).run(yard.guard)
    surface, camera = pygame.Surface((600, 200), depth=32), Camera(50, (50, 100))
    draw_world(surface, yard.world, camera)
    draw(surface, result, camera, legend=None)
    assert surface.get_at((450, 100))[:3] == colours.GROUND


def test_a_picture_shows_only_the_claims_that_bore_on_its_result(yard):
    def picture(result):
        surface = pygame.Surface((800, 500), depth=32)
        draw(surface, result, Camera(30, (400, 250)))
        return pygame.surfarray.array3d(surface)

    query = EnvQuery(Grid(At((0, 0)), 6, 1)).score(Distance(to=Agent), Score.lower()).claiming(2)
    first = query.run(yard.guard)
    before = picture(first)
    query.run(yard.intruder)
    assert np.array_equal(picture(first), before)
    second = query.run(yard.guard)
    with_claim = picture(second)
    yard.world.release(yard.intruder)
    without = picture(second)
    assert not np.array_equal(with_claim, without)
    yard.intruder.body.position = 5, 1
    query.run(yard.intruder)
    assert np.array_equal(picture(second), without)
