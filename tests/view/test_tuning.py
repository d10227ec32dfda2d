import pygame
import pytest

from eqs import Agent, Distance, Donut, EnvQuery, Filter, Grid, Grounded, Param
from eqs.view import Inspector


def slide(user, name, share):
    """Its track lies beside its name, and is 136 pixels long."""
    rect = next(rect for text, rect in user.inspector.text if text == name)
    user.stroke((rect.left + 95, rect.centery), (rect.left + 90 + 136 * share, rect.centery))


def test_sliders_change_a_generators_size_and_a_filters_bound_but_not_the_games_query(yard, use, capsys):
    query = EnvQuery(Grid(Agent, extent=4, spacing=1)).filter(Distance(to=Agent), Filter.at_most(3))
    user = use(Inspector(yard.world, query))
    slide(user, "extent", 1)
    slide(user, "at most", 0.5)
    assert user.inspector.result.items == 17 * 17
    user.key(pygame.K_p)
    printed = capsys.readouterr().out
    assert "extent=8" in printed and "at_most(5.5)" in printed
    assert query.run(yard.guard).items == 81
    user.key(pygame.K_BACKSPACE)
    assert user.inspector.query == query


def test_counts_stay_whole_and_a_range_cannot_be_reversed(yard, use):
    query = EnvQuery(Donut(Agent, (1, 4), rings=2, points=8)).filter(Distance(to=Agent), Filter.range(1, 2))
    user = use(Inspector(yard.world, query))
    slide(user, "points", 0.7)
    slide(user, "from", 1)
    slide(user, "radius to", 1)
    option = user.inspector.query.options[0]
    assert (option.generators[0].points, option.generators[0].radius) == (12, (1, 8))
    assert option.filters[0][1].bounds[0] <= 2
    assert not user.inspector.errors


def test_a_generator_within_another_has_sliders_and_a_param_has_none(yard, use):
    query = EnvQuery(Grounded(Grid(Agent, extent=Param("far"), spacing=1), drop=3, down=(0, 1)))
    names = {text for text, _ in use(Inspector(yard.world, query, params={"far": 4})).inspector.text}
    assert {"spacing", "drop"} <= names and "extent" not in names


def test_one_key_makes_the_pinned_item_win(user):
    user.click((-6, 0))
    user.key(pygame.K_m)
    assert user.inspector.result.position == (-6, 0)
    assert "(was 0.25)" in user.text


@pytest.mark.parametrize(
    ("place", "cause"), [((2, 3), "dropped by LineOfSight"), ((-4, 1), "No weights pick (-4, 1)")]
)
def test_or_says_why_no_weights_can(yard, user, place, cause):
    user.click(place)
    user.key(pygame.K_m)
    assert "No weights pick" in user.text and cause in user.text
    assert user.inspector.query == yard.cover
