import itertools
import re

import numpy as np
import pytest

from eqs import Agent, Distance, EnvQuery, Filter, Grid, Measure, Param, Percepts, Pick, Places, Score
from physics_bridge.testing import scene


def table(values, weights, total="sum"):
    """Item i lies at (i, 0), and has row i of `values` as its scores."""
    values = np.array(values, float)
    query = EnvQuery(Places([(i, 0) for i in range(len(values))]), name="table", total=total)
    for column, weight in zip(values.T, weights, strict=True):
        measure = Measure.batch(lambda items, column=column: column[items.positions[:, 0].astype(int)])
        query = query.score(measure, Score.higher(weight, scale=(0, 1)))
    return query


def weights_of(query, option=0):
    return np.array([score.weight for _, score in query.options[option].scores])


@pytest.fixture
def agent():
    return scene("A").agent


@pytest.mark.parametrize("total", ["sum", "product"])
def test_no_weights_on_a_fine_grid_are_nearer_and_none_exist_where_it_refuses(agent, total):
    random, grid = np.random.default_rng(0), np.array(list(itertools.product(np.arange(41) / 20, repeat=3)))
    outcomes = set()
    for _ in range(40):
        values, own, mark = random.uniform(0.05, 1, (7, 3)), random.uniform(0.2, 1.5, 3), random.integers(7)
        totals = grid @ (values if total == "sum" else np.log(values)).T
        winning = grid[totals[:, mark] > np.delete(totals, mark, axis=1).max(axis=1) + 1e-6]
        try:
            fitted = table(values, own, total).fit([(agent, (mark, 0))])
        except ValueError as error:
            assert not len(winning)
            assert re.match(rf"no weights pick \({mark}, 0\) for A: .*\(\d, 0\)", str(error))
            outcomes.add("refused")
            continue
        assert fitted.run(agent).position == (mark, 0)
        nearest = np.linalg.norm(winning - own, axis=1).min(initial=np.inf)
        assert np.linalg.norm(weights_of(fitted) - own) <= nearest + 0.005
        outcomes.add("fitted")
    assert outcomes == {"fitted", "refused"}


def test_a_query_that_picks_the_mark_comes_back_as_it_is(agent):
    query = table([[1, 0], [0, 1]], [2, 1])
    assert query.fit([(agent, (0, 0))]) is query.fit([]) is query


def test_the_weights_are_short_numbers_and_one_that_need_not_move_stays(agent):
    fitted = table([[1, 0, 0.5], [0, 1, 0.5]], [2, 1, 1 / 3]).fit([(agent, (1, 0))])
    assert weights_of(fitted).tolist() == pytest.approx([1.5, 1.5, 1 / 3], abs=0.005)
    assert weights_of(fitted)[2] == 1 / 3
    assert all(len(repr(weight)) <= 5 for weight in weights_of(fitted)[:2].tolist())


@pytest.mark.parametrize(
    ("values", "mark", "cause"),
    [
        ([[0.2, 0.2], [0.9, 0.3]], 0, r"\(1, 0\) does at least as well on every score$"),
        ([[0.5, 0.5], [0.5, 0.5]], 1, r"\(0, 0\) does at least as well on every score, and comes first"),
        ([[1, 0], [0.4, 0.4], [0, 1]], 1, r"whatever they are, \(0, 0\) or \(2, 0\) beats it"),
        ([[1, 0], [0, 1]], 7, "no item was generated there"),
    ],
)
def test_it_says_what_beats_a_mark(agent, values, mark, cause):
    with pytest.raises(ValueError, match=cause):
        table(values, [1, 1]).fit([(agent, (mark, 0))])


def test_it_says_which_filter_or_claim_rules_a_mark_out():
    room = scene("A..E")
    query = table([[1, 0], [0, 1], [0.6, 0.6]], [2, 1])
    with pytest.raises(ValueError, match=r"\(2, 0\) for A: dropped by Distance\(\(0, 0\)\), Filter.at_most"):
        query.filter(Distance(to=(0, 0)), Filter.at_most(1)).fit([(room.agent, (2, 0))])
    query.claiming(0.1).run(room.enemies[0])
    with pytest.raises(ValueError, match="claimed by E"):
        query.claiming(0.1).fit([(room.agent, (0, 0))])
    assert query.claiming(0.1).fit([(room.agent, (1, 0))]).run(room.agent).position == (1, 0)


def test_marks_in_several_worlds_are_met_together_or_the_clash_is_named():
    one, other = scene("A").agent, scene("......A").agent
    query = (
        EnvQuery(Grid(Agent, extent=3, spacing=1))
        .score(Distance(to=Agent), Score.lower())
        .score(Distance(to=Param("goal")), Score.lower(weight=0.1))
    )
    marks = [(one, (3.5, 0.5)), (other, (3.5, 0.5))]
    fitted = query.fit(marks, goal=(3.5, 0.5))
    assert [fitted.run(agent, goal=(3.5, 0.5)).position for agent in (one, other)] == [(3.5, 0.5)] * 2
    with pytest.raises(ValueError, match=r"\(0.5, 0.5\) for A as well as \(3.5, 0.5\) for A.*beats it"):
        query.fit([marks[0], (one, (0.5, 0.5))], goal=(3.5, 0.5))


@pytest.mark.parametrize("total", ["sum", "product"])
def test_a_mark_must_beat_the_last_pick_by_the_sticky_margin(agent, total):
    query = table([[1, 0.3], [0.3, 1]], [1, 0.5], total).sticky(0.2)
    assert query.run(agent).position == (0, 0)
    fitted = query.fit([(agent, (1, 0))])
    scores = fitted.preview(agent).trace.scores
    assert scores[1] - scores[0] == pytest.approx(0.2, abs=0.03)
    assert fitted.run(agent).position == (1, 0)


def test_nothing_beats_a_last_pick_that_sticks_for_good(agent):
    query = table([[1, 0], [0, 1]], [1, 0.5]).sticky(float("inf"))
    query.run(agent)
    with pytest.raises(ValueError, match=r"the last pick, \(0, 0\), by the sticky margin"):
        query.fit([(agent, (1, 0))])


def test_a_score_is_switched_off_if_nothing_else_helps(agent):
    assert weights_of(table([[0, 1], [1, 1], [1, 0]], [1, 1]).fit([(agent, (0, 0))])).tolist() == [0, 1]
    assert weights_of(table([[1, 0.5], [0, 1]], [1, 1], "product").fit([(agent, (1, 0))])).tolist() == [0, 1]


def test_a_thing_is_marked_in_the_option_that_answers_and_fitting_changes_nothing():
    room = scene("A.E....E")
    aim = (
        EnvQuery(Percepts())
        .score(Distance(to=Agent), Score.lower())
        .score(Distance(to=(9, 0)), Score.lower(0.5))
    )
    query = EnvQuery(Places([])).otherwise(aim).claiming(1)
    fitted = query.fit([(room.agent, room.enemies[1])])
    assert not room.world.claims.all()
    assert fitted.run(room.agent).thing is room.enemies[1]


def test_under_a_random_pick_the_mark_gets_the_best_score(agent):
    fitted = table([[1, 0], [0, 1]], [2, 1]).pick(Pick.random_of_best(1)).fit([(agent, (1, 0))])
    assert fitted.preview(agent).trace.scores.argmax() == 1


@pytest.mark.parametrize("marks", [None, [3], [("guard", (0, 0))]])
def test_what_is_no_list_of_marks_is_refused(marks):
    with pytest.raises(TypeError, match="mark"):
        table([[1]], [1]).fit(marks)


def test_a_weight_that_is_a_param_stays_as_it_is(agent):
    query = table([[1, 0], [0, 1]], [Param("greed"), 1])
    fitted = query.fit([(agent, (1, 0))], greed=2)
    assert fitted.options[0].scores[0] == query.options[0].scores[0]
    assert fitted.run(agent, greed=2).position == (1, 0)
