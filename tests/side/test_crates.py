"""Loose crates, which shift under whoever lands on them."""

from itertools import pairwise

import pytest


@pytest.mark.parametrize("rate", [30, 60, 120])
@pytest.mark.parametrize("shift", [0.3, 0.6, 2])
def test_it_drops_off_a_crate_whose_edge_has_come_nearer_since_it_planned(make_game, rate, mover, shift):
    game, walks, crates = make_game(rate=rate), [], []
    for k in range(20):  # Their strides end at every distance from the edge.
        x = 1000 * k
        game.ground(x, x + 500)
        crates.append(game.body(x + 200, 0, size=(80, 32), mass=20))
        walks.append(game.send(game.walker(mover, x + 180 + 0.27 * k, 32), x + 350, 14))
    game.idle(0.1)
    for crate in crates:
        crate.position -= game.at(shift, 0)
    assert game.play(*walks, seconds=2)
    for walk in walks:
        assert all(b > a - 0.5 for (a, _), (b, _) in pairwise(game.trails[walk.agent]))
