import math
import subprocess
import sys

import pymunk
import pytest

from eqs import Hearing, Hostiles, LineOfSight, Percepts, Places, Sight
from physics_bridge.testing import scene

YARD = """
    .a.#..E
    .A.#
    E..#.b.
"""


def test_letters_and_bodies_lie_at_cell_centres_with_y_down():
    yard = scene(YARD, size=32)
    assert (yard["a"], yard["b"]) == ((48, 16), (176, 80))
    assert yard.agent.position == yard["A"] == (48, 48)
    assert [enemy.position for enemy in yard.enemies] == [(208, 16), (16, 80)]
    assert "a" in yard and "z" not in yard


def test_bodies_are_four_tenths_of_a_cell_unless_a_radius_is_given():
    assert scene("AE", size=10).agent.size == pytest.approx(4)
    assert [thing.size for thing in scene("AE", size=10, radius=3).world.things] == pytest.approx([3, 3])


def test_walls_block_sight():
    yard = scene(YARD)
    assert LineOfSight(yard.agent).values(yard.agent, [yard["a"], yard["b"]]).tolist() == [1, 0]


@pytest.mark.parametrize(
    "text",
    [
        YARD.replace("\n", "\r\n"),
        f"\n  \n{YARD}\n\n      ",
        YARD.replace("    ", "\t"),
        YARD.replace("#\n", "#       \n"),
        ".a.#..E\n.A.#...\nE..#.b.",
        ".a.#..E\n A #\nE  # b\n    ",
        " a #  E\n A #\nE  # b",
    ],
)
def test_line_ends_margins_and_ragged_rows_read_the_same(text):
    assert scene(text).draw() == ".a.#..E\n.A.#...\nE..#.b."


def test_a_blank_line_inside_a_drawing_is_a_row():
    assert scene("A\n\nb")["b"] == (0.5, 2.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no agent"),
        ("..E", "no agent"),
        ("A.\n.A", "agent 'A' twice, at row 0, column 0 and at row 1, column 1"),
        ("a#.\n    .A.\n    ", "line after the opening quotes"),
        ("aAa", "letter 'a' twice"),
        ("A.%", "'%' at row 0, column 2"),
    ],
)
def test_a_faulty_drawing_says_what_is_wrong(text, message):
    with pytest.raises(ValueError, match=message):
        scene(text)


@pytest.mark.parametrize(
    "arguments",
    [{"text": ["A"]}, {"size": 0}, {"radius": math.nan}, {"senses": Sight(5)}, {"senses": [Sight]}],
)
def test_a_bad_argument_is_named(arguments):
    with pytest.raises((TypeError, ValueError), match=next(iter(arguments))):
        scene(**{"text": "A", **arguments})


def test_a_letter_that_is_not_one_point_says_so():
    with pytest.raises(KeyError, match="no 'z', only A, E, a, b"):
        scene(YARD)["z"]
    with pytest.raises(KeyError, match="enemies"):
        scene(YARD)["E"]


@pytest.mark.parametrize("senses", [None, [], [Hearing(5)]])
def test_enemies_stay_in_view_through_walls_and_behind_the_back(senses):
    yard = scene(YARD, senses=senses)
    for _ in range(3):
        for generator in (Places(Hostiles.active(Sight)), Percepts(Sight, active=True, hostile=True)):
            assert generator.positions(yard.agent).tolist() == [[6.5, 0.5], [0.5, 2.5]]
        yard.world.update(20)


def test_given_senses_work():
    yard = scene(YARD, senses=[Hearing(5)])
    yard.world.noise(yard["b"])
    yard.world.update(0.1)
    assert [percept.position for percept in yard.agent.percepts(Hearing)] == [yard["b"]]


def test_a_given_sight_takes_over_once_the_clock_moves():
    yard = scene("A.E#E", senses=[Sight(range=9, memory=1)])
    assert [percept.active for percept in yard.agent.percepts(Sight)] == [True, True]
    yard.world.update(0.5)
    assert [percept.active for percept in yard.agent.percepts(Sight)] == [True, False]
    yard.world.update(1)
    assert [percept.thing for percept in yard.agent.percepts(Sight)] == yard.enemies[:1]


def test_a_thing_added_later_is_seen_only_if_no_wall_hides_it():
    yard = scene("aA#b")
    for letter in "ab":
        body = pymunk.Body(1, 1)
        body.position = yard[letter]
        yard.space.add(body, pymunk.Circle(body, 0.4))
        yard.world.add(body, name=letter, team="enemies")
    yard.world.update(0.1)
    assert [percept.thing.name for percept in yard.agent.percepts(Sight)] == ["a"]


def test_a_removed_enemy_is_seen_no_more():
    yard = scene("A#E")
    yard.world.remove(yard.enemies[0])
    yard.world.update(0.1)
    assert yard.agent.percepts(Sight) == []


def test_the_kit_needs_neither_pytest_nor_pygame():
    code = "import sys, physics_bridge.testing; print({'pytest', 'pygame'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
