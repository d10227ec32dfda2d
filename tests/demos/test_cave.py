import pytest
import shapely

from demos.cave import cave


@pytest.mark.parametrize(("width", "height"), [(3, 3), (12, 7), (48, 30)])
@pytest.mark.parametrize("seed", [-1, 0, 1, 2])
def test_a_cave_is_one_cavern_with_a_wall_all_round(width, height, seed):
    rows = cave(width, height, seed)
    assert [len(row) for row in rows] == [width] * height
    assert set(rows[0] + rows[-1] + "".join(row[0] + row[-1] for row in rows)) == {"#"}
    floor = [
        shapely.box(c, r, c + 1, r + 1) for r, row in enumerate(rows) for c in range(width) if row[c] == "."
    ]
    assert shapely.union_all(floor).geom_type == "Polygon"


def test_the_seed_alone_decides_the_cave():
    assert cave(40, 30, 7) == cave(40, 30, 7) != cave(40, 30, 8)


def test_a_cave_too_small_to_hold_a_cavern_is_refused():
    with pytest.raises(ValueError, match="at least 3, not 2 by 30"):
        cave(2, 30, 0)
