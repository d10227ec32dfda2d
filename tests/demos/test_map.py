import math

import pytest
import shapely

from demos.map.game import RADIUS, Game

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
