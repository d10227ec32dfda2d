import pytest

from eqs import (
    Agent,
    At,
    Clearance,
    Distance,
    EnvQuery,
    Filter,
    Hostiles,
    LineOfSight,
    Percepts,
    Pick,
    Places,
    Row,
    Score,
    Sight,
)
from physics_bridge.testing import scene

SEEN = LineOfSight(Hostiles.active(Sight))
HIDE = (
    EnvQuery(Row(Agent, extent=5, spacing=1), name="hide")
    .filter(SEEN, Filter.is_(False))
    .score(Distance(to=Agent), Score.lower())
)


@pytest.fixture
def yard():
    return scene("c.a#.Ab.E...z")


@pytest.mark.parametrize("size", [0.01, 1, 32])
def test_a_result_is_drawn_in_its_cells_at_any_size(size):
    yard = scene("c.a#.Ab.E...z", size=size)
    hide = EnvQuery(Row(Agent, 5 * size, size)).filter(SEEN, Filter.is_(False))
    assert yard.draw(hide.score(Distance(to=Agent), Score.lower()).run(yard.agent)) == "04*#-A--E--.z"


def test_a_cell_shows_its_best_item_and_a_wall_shows_what_was_kept_in_it():
    yard = scene("..#A")
    query = EnvQuery(Places(At((0.2, 0.5), (0.8, 0.5), (1.2, 0.5), (1.8, 0.5), (2.5, 0.5))))
    query = query.filter(Distance(to=Agent), Filter.at_most(3)).score(Distance(to=Agent), Score.higher())
    assert yard.draw(query.run(yard.agent)) == "*60A"


def test_a_picked_enemy_is_marked():
    yard = scene("E..A.E")
    target = EnvQuery(Percepts(Sight)).score(Distance(to=Agent), Score.lower())
    assert yard.draw(target.run(yard.agent)) == "E..A.*"


def test_a_claimed_item_is_marked():
    yard = scene("a.b.AE")
    query = EnvQuery(Places(At(yard["a"], yard["b"]))).claiming(1)
    query.run(yard.enemies[0])
    assert yard.draw(query.run(yard.agent)) == "!.*.AE"


def test_a_pick_off_the_drawing_is_told_below_it():
    yard = scene("A.")
    assert (
        yard.draw(EnvQuery(Places(At((-1, 0)))).run(yard.agent)) == "A.\n* is outside the drawing, at (-1, 0)"
    )


def test_a_result_with_no_items_leaves_the_drawing_as_it_is():
    yard = scene("A.#")
    assert yard.draw(EnvQuery(Percepts(Sight)).run(yard.agent)) == "A.#"


def test_true_assertions_pass(yard):
    result = HIDE.run(yard.agent)
    yard.assert_picks(result, "a")
    yard.assert_picks(result, (2.5, 0.5))
    yard.assert_picks(HIDE.pick(Pick.top(2, apart=2)).run(yard.agent), "a", "c")
    yard.assert_picks(EnvQuery(Percepts(Sight)).run(yard.agent), yard.enemies[0])
    yard.assert_picks_nothing(HIDE.filter(Distance(to=Agent), Filter.at_most(1)).run(yard.agent))
    yard.assert_keeps(result, "c")
    for culprit in (None, SEEN, LineOfSight, Filter.is_(False)):
        yard.assert_drops(result, "b", by=culprit)


@pytest.mark.parametrize(
    ("assertion", "arguments", "message"),
    [
        ("assert_picks", ["c"], r"expected 'c' to be picked, but got \(2.5, 0.5\)"),
        ("assert_picks", ["a", "c"], "expected 'a', 'c' to be picked"),
        ("assert_picks", [(2.6, 0.5)], r"no item was generated at \(2.6, 0.5\)"),
        ("assert_picks_nothing", [], "expected nothing to be picked"),
        ("assert_keeps", ["b"], "'b' is .*: dropped by LineOfSight"),
        ("assert_keeps", ["z"], "no item was generated at 'z'"),
        ("assert_drops", ["c"], "'c' is .*: kept"),
        ("assert_drops", ["z"], "no item was generated at 'z'"),
        ("assert_drops", ["b", Clearance], "expected 'b' to be dropped by Clearance"),
    ],
)
def test_a_false_assertion_fails_with_the_drawing_and_the_explanation(yard, assertion, arguments, message):
    result = HIDE.run(yard.agent)
    with pytest.raises(AssertionError, match=message) as failure:
        getattr(yard, assertion)(result, *arguments)
    assert yard.draw(result) in str(failure.value)
    assert result.explain() in str(failure.value)


def test_an_empty_result_has_picked_no_place(yard):
    with pytest.raises(AssertionError, match="but got nothing"):
        yard.assert_picks(HIDE.filter(Distance(to=Agent), Filter.at_most(1)).run(yard.agent), "a")


def test_a_mistaken_assertion_is_an_error_and_not_a_failure(yard):
    with pytest.raises(TypeError, match="result must be a Result"):
        yard.assert_picks(HIDE, "a")
    with pytest.raises(TypeError, match="by must be"):
        yard.assert_drops(HIDE.run(yard.agent), "b", by="sight")
    with pytest.raises(KeyError, match="no 'q'"):
        yard.assert_picks(HIDE.run(yard.agent), "q")


def test_after_a_fallback_a_place_is_judged_by_the_options_that_had_it(yard):
    nothing = HIDE.filter(Distance(to=Agent), Filter.at_least(50))
    elsewhere = nothing.otherwise(EnvQuery(Places(Agent))).run(yard.agent)
    yard.assert_drops(elsewhere, "b")
    with pytest.raises(AssertionError, match=r"in option 0, 'b' is .*: dropped by"):
        yard.assert_keeps(elsewhere, "b")
    again = nothing.otherwise(HIDE).run(yard.agent)
    yard.assert_drops(again, "b", by=LineOfSight)
    with pytest.raises(AssertionError, match=r"in option 1, 'c' is .*: kept"):
        yard.assert_drops(again, "c")


@pytest.mark.parametrize("assertion", ["assert_keeps", "assert_drops"])
def test_an_assertion_on_a_skipped_item_suggests_a_preview(assertion):
    yard = scene("a..........#...A...E")
    query = EnvQuery(Row(Agent, 15, 0.02)).filter(SEEN, Filter.is_(True))
    result = query.score(Distance(to=Agent), Score.lower(scale=(0, 30))).run(yard.agent)
    with pytest.raises(AssertionError, match=r"use query\.preview"):
        getattr(yard, assertion)(result, "a")


def test_a_thing_is_named_once():
    yard = scene("E...A.E")
    result = EnvQuery(Percepts(Sight)).score(Distance(to=Agent), Score.lower()).run(yard.agent)
    with pytest.raises(AssertionError, match=r"\n\nE0 at \(0.5, 0.5\): kept"):
        yard.assert_picks(result, yard.enemies[0])
