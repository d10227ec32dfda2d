import itertools
import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pygame
import pymunk
import pytest
import shapely

from demos import paint as lettering
from eqs import Agent, At, Distance, EnvQuery, Filter, Grid, Places, Score
from eqs.view import Camera, draw, draw_world, save_png
from eqs.view.layers.shading import LAPSED, UNDECIDED, Shading
from eqs.view.paint import colours, text

NUMBERS = itertools.count()

CAMERA = Camera(30, (500, 250))


def drawn(result, camera=CAMERA, **options):
    surface = pygame.Surface((800, 500), depth=32)
    draw(surface, result, camera, **options)
    return surface


def pixels(surface):
    return pygame.surfarray.array3d(surface)


def patch(surface, point):
    x, y = map(round, CAMERA.to_screen(point))
    return pixels(surface)[x - 8 : x + 8, y - 8 : y + 8]


def test_without_a_camera_world_coordinates_are_pixels_and_better_items_are_lighter(yard):
    points = [(100 * step, 300) for step in range(1, 6)]
    query = EnvQuery(Places(At(*points))).score(Distance(to=Agent), Score.higher())
    surface = drawn(query.run(yard.guard), None)
    shades = [tuple(surface.get_at(point))[:3] for point in points]
    assert (shades[0], shades[-1]) == (colours.SCALE[0], colours.SCALE[-1])
    assert np.all(np.diff(np.dot(shades, (0.21, 0.72, 0.07))) > 0)


def test_each_filter_marks_its_items_with_its_own_shape(yard):
    surface = drawn(yard.cover.run(yard.guard), legend=None)
    in_wall, seen, also_seen, kept = (
        patch(surface, point).any(axis=2).tobytes() for point in [(-3, 2), (2, -5), (5, -3), (-6, 2)]
    )
    assert seen == also_seen
    assert len({in_wall, seen, kept}) == 3


def test_the_legend_lies_in_the_corner_asked_for(yard):
    result = yard.cover.run(yard.guard)
    changed = np.argwhere(
        (pixels(drawn(result, legend="bottomleft")) != pixels(drawn(result, legend=None))).any(2)
    )
    assert changed[:, 0].max() < 340 and changed[:, 1].min() > 200


def test_a_games_own_function_serves_as_the_camera(yard):
    result = yard.cover.run(yard.guard)
    by_function = drawn(result, lambda point: (int(400 + 30 * point[0]), int(250 - 30 * point[1])))
    assert np.array_equal(pixels(by_function), pixels(drawn(result, Camera(30, (400, 250), y_up=True))))


def test_drawing_keeps_within_the_surfaces_clip_and_leaves_it_set(yard):
    surface, clip = pygame.Surface((800, 500), depth=32), pygame.Rect(350, 100, 400, 200)
    surface.set_clip(clip)
    draw(surface, yard.cover.run(yard.guard), CAMERA)
    assert surface.get_clip() == clip
    assert pixels(surface).any() and pixels(surface).sum() == pixels(surface.subsurface(clip)).sum()


@pytest.mark.parametrize("kind", [{"depth": 8}, {"depth": 16}, {"depth": 24}, {"flags": pygame.SRCALPHA}])
@pytest.mark.parametrize("size", [(800, 500), (20, 20)])
def test_any_surface_can_be_drawn_on(yard, kind, size):
    surface = pygame.Surface(size, **kind)
    draw(surface, yard.cover.run(yard.guard), Camera(30, (10, 10)))
    assert pixels(surface).any()


@pytest.mark.parametrize("y_up", [False, True])
def test_scenery_is_drawn_where_shapely_puts_it(yard, y_up):
    body = yard.space.static_body
    corners = [(3, -6), (7, -5), (4, -3)]
    yard.space.add(
        pymunk.Segment(body, (-9, -6), (-5, -4), 0.7),
        pymunk.Poly(body, corners, radius=0.8),
        pymunk.Circle(body, 1.5, (-2, -6)),
    )
    truth = shapely.union_all(
        [
            shapely.LineString([(-9, -6), (-5, -4)]).buffer(0.7),
            shapely.Polygon(corners).buffer(0.8),
            shapely.Point(-2, -6).buffer(1.5),
            shapely.box(-3.4, -2.4, -2.6, 2.4),
        ]
    )
    surface, camera = pygame.Surface((800, 600), depth=32), Camera(30, (400, 300), y_up)
    draw_world(surface, yard.world, camera)
    for point in np.random.default_rng(0).uniform((-11, -9), (9, -1), (1500, 2)):
        if truth.boundary.distance(shapely.Point(point)) > 0.1:
            shown = surface.get_at([round(each) for each in camera.to_screen(point)])[:3]
            assert shown == (colours.WALL if truth.contains(shapely.Point(point)) else colours.GROUND)


def test_a_wall_fills_the_surface_however_far_one_zooms_into_it(yard):
    surface = pygame.Surface((200, 200), depth=32)
    draw_world(surface, yard.world, Camera(1e10, (3e10, 0)))
    assert (pixels(surface) == colours.WALL).all()


def test_a_png_needs_no_display_and_leaves_a_games_display_alone(yard, tmp_path):
    pygame.quit()
    save_png(yard.cover.run(yard.guard), tmp_path / "first.png", size=(640, 400))
    assert not pygame.display.get_init()
    pygame.quit()
    pygame.init()
    screen = pygame.display.set_mode((64, 48))
    screen.fill("red")
    save_png(
        yard.hidden.filter(Distance(to=Agent), Filter.at_most(0.1)).run(yard.guard), tmp_path / "empty.png"
    )
    assert pygame.display.get_surface() is screen and (pixels(screen) == (255, 0, 0)).all()
    pygame.quit()
    assert pygame.image.load(tmp_path / "first.png").get_size() == (640, 400)


@pytest.mark.parametrize(("gravity", "up"), [(-10, True), (10, False), (0, False)])
def test_in_a_png_things_fall_downward(yard, tmp_path, gravity, up):
    yard.space.gravity = 0, gravity
    save_png(yard.cover.run(yard.guard), tmp_path / "a.png")
    crate = np.argwhere((pixels(pygame.image.load(tmp_path / "a.png")) == colours.PROP).all(axis=2))
    assert (crate[:, 1].mean() < 360) == up


def test_a_result_with_no_items_or_a_lost_agent_can_be_saved(yard, tmp_path):
    result = EnvQuery(Grid(At(), 1, 1)).run(yard.guard)
    yard.crate.position = math.nan, 0
    yard.world.remove(yard.guard)
    save_png(result, tmp_path / "a.png")
    assert (pixels(pygame.image.load(tmp_path / "a.png")) == colours.WALL).all(axis=2).any()


def test_a_fitted_camera_centres_its_region_and_goes_both_ways():
    camera = Camera.fit(((10, 10), (30, 20)), (0, 0, 400, 400), y_up=True)
    assert camera.to_screen((10, 10)) == (0, 300)
    assert camera.to_world((400, 100)) == (30, 20)
    assert camera.zoomed(3, about=(0, 300)).to_screen((11, 10)) == (60, 300)


@pytest.mark.parametrize("words", ["Score(" * 30, "word " * 40, "x" * 300, "nul\0 and\nnewline " * 9])
def test_long_text_wraps_and_then_shortens_to_its_room(words):
    lines = text.wrapped(words, 120, text.BODY, 3)
    assert len(lines) == 3 and lines[-1].endswith("…")
    assert all(text.rendered(line, colours.INK, text.BODY).get_width() <= 120 for line in lines)


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        (lambda result: draw(None, result), "surface must be"),
        (lambda result: drawn(result.query), "result must be"),
        (lambda result: drawn(result, (3, 4)), r"camera must be .* \(3, 4\)"),
        (lambda result: drawn(result, lambda point: (0, 0)), "different pixels"),
        (lambda result: drawn(result, legend="left"), "legend must be .*'left'"),
        (lambda result: save_png(result, "never.png", size=(0, 5)), "size must be"),
        (lambda result: save_png(result, "never.png", region=((1, 1), (0, 0))), "region must"),
        (lambda result: Camera(scale=0), "scale must be"),
    ],
)
def test_a_mistake_names_its_argument(yard, mistake, said):
    with pytest.raises((TypeError, ValueError), match=said):
        mistake(yard.cover.run(yard.guard))


def test_without_pygame_the_error_names_the_extra():
    code = "import sys; sys.modules['pygame'] = None; import eqs; print('core'); import eqs.view"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "core\n" and "pymunk-eqs[view]" in done.stderr


def test_drawing_brings_no_kernel_to_compile():
    code = """if True:
        import eqs
        from eqs.base.compiled import kernels
        before = len(kernels.KERNELS)
        import eqs.view
        print(len(kernels.KERNELS) - before)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "0\n"


@pytest.mark.parametrize("restart", [pygame.font.quit, pygame.quit])
@pytest.mark.parametrize("again", [pygame.font.init, lambda: None])
def test_text_is_drawn_after_the_game_has_shut_the_fonts_down(yard, user, restart, again, tmp_path):
    def named():
        return yard.cover.named(f"cover {next(NUMBERS)}").run(yard.guard)  # Words that no cache holds.

    for paint in (
        lambda: draw(user.surface, named()),
        lambda: save_png(named(), tmp_path / "cover.png"),
        lambda: lettering.write(user.surface, named().query.name, (0, 0)),
        lambda: (setattr(yard.guard, "name", named().query.name), user.look()),
    ):
        paint()
        restart()
        again()
        paint()
    assert yard.guard.name in user.text


def test_an_item_that_lapsed_is_drawn_as_dropped(yard):
    trace = yard.cover.run(yard.guard).trace
    lapsed = np.arange(len(trace.scores)) == trace.picks[0]
    shading = Shading(replace(trace, lapsed=lapsed, scores=np.where(lapsed, np.nan, trace.scores)))
    assert shading.marks[shading.mark_of[trace.picks[0]]] == LAPSED
    assert shading.count(UNDECIDED) == 0


def test_a_camera_is_a_value():
    assert Camera(2).panned((3, 4)) == Camera(2, (3, 4)) != Camera(2, (3, 4), y_up=True)
    with pytest.raises(AttributeError, match="immutable"):
        Camera().offset = (1, 1)
