"""What the inspector says about an item, and about a run."""

import pygame
import pymunk
import pytest

from behavior import Brain, Select, Sequence, Wait, When
from eqs import Agent, At, Distance, EnvQuery, Filter, Grid, LineOfSight, Measure, Param, Pick, Places, Score
from eqs.view import Inspector
from eqs.view.paint import colours

SPOTS = EnvQuery(Places(At((2, -2), (5, -2)))).score(Distance(to=Agent), Score.lower(scale=(0, 10)))


def test_hovering_a_kept_item_shows_raw_normalised_and_weighted_values(user):
    user.hover((-6, 0))
    trace = user.inspector.result.trace
    index, step = trace.positions.tolist().index([-6, 0]), trace.steps[-1]
    assert (
        f"14 {step.measure!r} = {step.weighted[index]:.3f} normalised {step.normalised[index]:.2f}"
        in user.text
    )


def test_hovering_a_dropped_item_shows_the_filter_its_bound_and_the_value(yard, use):
    user = use(Inspector(yard.world, [yard.cover.filter(Distance(to=Agent), Filter.at_most(4.5))]))
    user.hover((-4, 3))
    assert "5 Distance(Agent) fails Filter.at_most(4.5)" in user.text


def test_a_sight_line_shows_the_shape_that_blocks_it(yard, user):
    user.hover((5, -3))
    assert "blocks sight" not in user.text and user.colour((6.5, -1.5)) == colours.ALERT
    yard.world.add(yard.crate, name="crate")
    user.hover((2, 6))
    assert "crate blocks sight" in user.text and user.colour((3.5, 5.8)) == colours.ALERT


def test_the_walk_to_the_hovered_item_goes_round_the_wall(yard, user):
    user.hover((-5, 1))
    start, corner = yard.world.path(yard.guard, (-5, 1))[:2]
    leg = [user.colour(start + (corner - start) * tenth / 10) for tenth in range(1, 10)]
    # Where a label covers it depends on the font.
    assert "walk 7." in user.text and leg.count(colours.AGENT) >= 4
    user.hover((-3, 1))
    assert "no walk here" in user.text


def test_from_the_side_no_walk_is_drawn(yard, user):
    yard.space.gravity = 0, -10
    user.hover((-5, 1))
    assert "walk " not in user.text


def test_a_pinned_item_says_where_it_lost_until_it_is_unpinned(user):
    user.click((-6, 2))
    user.hover((20, 20))
    assert "lost most on Distance(Agent)" in user.text and "raw 6.325" in user.text
    assert user.key(pygame.K_ESCAPE) and "lost most" not in user.text
    assert not user.key(pygame.K_ESCAPE)


def test_stepping_through_the_filters_counts_what_is_left(user):
    steps, left = user.inspector.result.trace.steps, 169
    for done, dropped in enumerate([0, steps[0].dropped.sum(), steps[1].dropped.sum()]):
        user.key(pygame.K_f)
        left -= dropped
        assert f"{left} left after {done} of 2 filters" in user.text
        assert (user.colour((5, -5)) == colours.SOFT) == (done < 2)
    assert f"{steps[1].seconds * 1e3:.2f} ms" in user.text


def test_items_can_be_coloured_by_one_score(user):
    by_total = user.colour((-6, 2))
    user.key(pygame.K_c)
    user.key(pygame.K_c)
    assert by_total != user.colour((-6, 2)) and user.colour((-6, 2)) in colours.SCALE[-4:]


def test_a_slider_changes_the_pick_and_the_tuned_query_prints_as_python(yard, user, capsys):
    assert user.inspector.result.position == (-4, 0)
    user.slide("higher, weight 0.25", 1)
    assert "weight 2 (was 0.25)" in user.text and user.inspector.result.position[0] == -6
    user.key(pygame.K_p)
    names = {}
    exec("from eqs import *\n" + capsys.readouterr().out, names)
    assert names["cover"] == user.inspector.query != yard.cover
    user.key(pygame.K_BACKSPACE)
    assert user.inspector.result.position == (-4, 0)


def test_a_claimed_spot_says_who_holds_it(yard, use):
    query = SPOTS.claiming(1)
    query.run(yard.intruder)
    user = use(Inspector(yard.world, [query]))
    user.hover((5, -2))
    assert "held by intruder" in user.text and "but claimed by intruder" in user.text


def test_a_fallback_says_why_the_first_option_failed_and_can_show_it(yard, use):
    query = SPOTS.filter(Distance(to=Agent), Filter.at_most(1)).otherwise(yard.cover)
    user = use(Inspector(yard.world, [query]))
    assert "option 0 found nothing Distance(Agent), Filter.at_most(1) dropped all 2 items" in user.text
    assert "option 1 (cover) answered" in user.text
    user.key(pygame.K_o)
    assert len(user.inspector.result.trace.positions) == 2


def test_the_last_pick_is_marked_and_survives_a_slider(yard, use):
    query = SPOTS.sticky(0.5)
    query.run(yard.guard)
    yard.guard.body.position = 6, 0
    user = use(Inspector(yard.world, [query]))
    user.slide("lower, weight 1", 0.6)
    user.click((5, -2))
    assert user.inspector.result.position == (2, -2)
    assert "last pick" in user.text and "sticky margin, 0.5" in user.text


def test_a_real_run_shows_the_items_that_it_skipped(yard, use):
    query = (
        EnvQuery(Grid(Agent, 6, 0.25))
        .score(Distance(to=(4, 4)), Score.lower(scale=(0, 20)))
        .score(LineOfSight(yard.intruder), Score.higher(0.1, scale=(0, 1)))
    )
    user = use(Inspector(yard.world, [query]))
    assert "skipped" not in user.text
    user.key(pygame.K_RETURN)
    user.key(pygame.K_COMMA)
    assert f"{user.inspector.result.trace.skipped.sum():,} skipped: could not beat the pick" in user.text


def test_an_empty_result_says_why(yard, use):
    yard.world.remove(yard.intruder)
    user = use(Inspector(yard.world, [yard.cover]))
    assert "Nothing picked" in user.text and "is nowhere" in user.text


def test_a_query_that_raises_shows_its_error(yard, use):
    query = EnvQuery(Grid(Param("target"), 1, 1))
    assert "needs the param 'target'" in use(Inspector(yard.world, [query])).text
    assert "pick (2, 2)" in use(Inspector(yard.world, [query], params={"target": (3, 3)})).text


def test_the_tree_shows_its_running_branch_and_folds_the_rest_when_long(yard, use):
    def calm(brain):
        return False

    for length, folded in [(2, False), (80, True)]:
        brain = Brain(Select(When(calm, Sequence(*[Wait(1)] * length)), Wait(7)), yard.guard)
        brain.tick(0.1)
        user = use(Inspector(yard.world, [yard.cover], brains=[brain]))
        assert "running Wait(7)" in user.text and "failure When(calm)" in user.text
        assert ("Wait(1)" not in user.text) == folded


@pytest.mark.parametrize("size", [(1400, 820), (900, 600), (640, 360), (200, 150)])
def test_text_never_piles_up(yard, use, size):
    def a_measure_with_a_name_that_goes_on_for_much_longer_than_any_panel_is_wide(item):
        return 1e12 * item.position[0]

    for number in range(40):
        yard.person(f"intruder with a long name {number}", "intruders", (7 + number / 30, number % 5 / 9))
    yard.world.update(1)
    wordy = Measure.each(a_measure_with_a_name_that_goes_on_for_much_longer_than_any_panel_is_wide)
    user = use(Inspector(yard.world, [yard.cover.score(wordy, Score.lower()).pick(Pick.top(8))]), size)
    assert user.overlaps() == []
    user.click((-5, 1))
    for point in [(-6, -1), (5, 5), (-3, 0)]:
        user.hover(point)
        assert user.overlaps() == []


def test_a_panel_taller_than_the_window_scrolls(yard, use):
    user = use(Inspector(yard.world, [yard.cover]), (900, 400))
    assert "PAST RUNS" not in user.text
    user.send(pygame.MOUSEMOTION, pos=user.find("cover").center)
    user.send(pygame.MOUSEWHEEL, y=-50)
    assert "PAST RUNS" in user.text


def test_the_keys_are_listed_until_they_are_put_away(user):
    assert "P print query" in user.text
    user.key(pygame.K_h)
    assert "print query" not in user.text and "H keys" in user.text


def test_the_panel_folds_to_its_title(user):
    user.key(pygame.K_i)
    assert "for guard" in user.text and "FILTERS" not in user.text


def test_a_world_with_nothing_in_it_says_so(yard, use):
    assert "no things" in use(Inspector(type(yard.world)(pymunk.Space()))).text


def test_an_error_in_a_users_measure_shows_its_file_and_line(yard, use):
    def broken(*_):
        return 1 / 0

    user = use(Inspector(yard.world, [SPOTS.score(Measure.each(broken), Score.lower())]))
    assert f"(test_reasons.py, line {broken.__code__.co_firstlineno + 1})" in user.text


def test_a_printed_query_says_what_must_be_put_back(yard, use, capsys):
    query = SPOTS.score(Distance(to=yard.intruder), Score.lower(curve=lambda x: x))
    use(Inspector(yard.world, [query])).key(pygame.K_p)
    comment = capsys.readouterr().out.splitlines()[0]
    assert comment.startswith("#") and comment.endswith(f"back: {yard.intruder!r}, <lambda>")
