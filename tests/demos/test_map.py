import math

import pytest
import shapely

from demos.map.game import RADIUS, Game
from demos.maps import read_map
from eqs import LineOfSight

# Open at its edges, with pillars, and a sealed room that would be perfect cover.
ROWS = [
    "..............................",
    "....##.........##.....#####...",
    "....##.........##.....#...#...",
    "......................#####...",
    "..........##..................",
    "..........##........##........",
    "....................##........",
]
WALLS = shapely.union_all(
    [
        shapely.box(x, y, x + 1, y + 1)
        for y, row in enumerate(ROWS)
        for x, cell in enumerate(row)
        if cell == "#"
    ]
)


@pytest.mark.parametrize("place", [(8.5, 2.5), (18.5, 4.5), (28.5, 6.5)])
def test_cover_is_free_hidden_and_neither_sealed_in_nor_off_the_map(place):
    game = Game(ROWS)
    trace = game.go_to(place).trace
    kept = [
        tuple(spot) for spot, score in zip(trace.positions, trace.scores, strict=True) if math.isfinite(score)
    ]
    assert kept
    assert len(game.threats) == 2
    for x, y in kept:
        assert 0 < x < game.width and 0 < y < game.height
        assert not (23 < x < 26 and 2 < y < 3)
        assert WALLS.distance(shapely.Point(x, y)) >= RADIUS
        assert all(WALLS.intersects(shapely.LineString([(x, y), threat.position])) for threat in game.threats)


@pytest.mark.parametrize("rows", [["."], ["....", "...."]])
def test_a_level_with_no_cover_gives_an_empty_result(rows):
    assert not Game(rows).ask()


def test_a_level_of_solid_rock_is_refused():
    with pytest.raises(ValueError, match="no free cell"):
        Game(["##", "##"])


def test_water_blocks_walks_and_is_no_cover(tmp_path):
    path = tmp_path / "river.map"
    path.write_text("type octile\nheight 3\nwidth 9\nmap\n" + 3 * "....W....\n")
    game = Game(read_map(path))
    assert not game.go_to((1.5, 1.5))
    assert LineOfSight((7.5, 1.5)).values(game.agent, [(1.5, 1.5)]).tolist() == [1]
    assert game.world.path(game.agent, (7.5, 1.5)) is None
