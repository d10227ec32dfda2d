import math
import subprocess
import sys
from itertools import combinations, pairwise
from typing import NamedTuple

import pytest

from demos.clock import DT
from demos.squad import queries
from demos.squad.game import Game
from demos.squad.queries import AIMLESS, CLAIM, COOKBOOK
from docs.draw_cookbook import recipes


class Choice(NamedTuple):
    time: float
    position: tuple[float, float]
    last_went_bad: bool


class Witness:
    """Plays a fight to its end, noting each choice of cover and how near teammates' spots came."""

    def __init__(self, seed):
        self.game = game = Game(seed, COOKBOOK, COOKBOOK)
        self.choices = {soldier: [] for soldier in game.soldiers}
        self.gaps = []
        self._covers = {}
        self._bad = set()
        game.world.observe(self._note)
        while len(game.teams_left) > 1 and game.world.time < 30:
            game.step(DT)
            claims = combinations(game.world.claims.all(), 2)
            self.gaps += [
                math.dist(one.position, other.position)
                for one, other in claims
                if one.holder is not other.holder and one.holder.team == other.holder.team
            ]
            self._bad |= {
                soldier
                for soldier, cover in self._covers.items()
                if soldier not in self._bad
                and game.world.time < self.choices[soldier][-1].time + 1
                and not cover.still_valid()
            }

    def _note(self, result):
        if result and result.query == COOKBOOK.cover:
            soldier = result.agent
            self.choices[soldier].append(Choice(self.game.world.time, result.position, soldier in self._bad))
            self._covers[soldier] = result
            self._bad.discard(soldier)


@pytest.fixture(scope="module")
def fights():
    return [Witness(seed) for seed in range(4)]


def test_no_two_teammates_ever_hold_spots_within_the_claim_radius(fights):
    closest = min(gap for fight in fights for gap in fight.gaps)
    assert CLAIM < closest < 2 * CLAIM


def test_nobody_changes_cover_more_than_once_a_second_unless_the_spot_went_bad(fights):
    pairs = [pair for fight in fights for choices in fight.choices.values() for pair in pairwise(choices)]
    changes = [(old, new) for old, new in pairs if old.position != new.position]
    assert len(changes) > 10
    assert [(old, new) for old, new in changes if new.time - old.time < 1 and not new.last_went_bad] == []


def test_soldiers_use_every_tactic(fights):
    done = {entry.what for fight in fights for entry in fight.game.log}
    assert done == {"advances", "fires", "takes cover", "peeks", "flanks", "falls back", "falls"}


def test_few_fall_to_their_own_side(fights):
    falls = [entry for fight in fights for entry in fight.game.log if entry.what == "falls"]
    assert sum(entry.who.team in entry.detail for entry in falls) < len(falls) / 5


def test_a_seed_replays_alike():
    def play():
        game = Game(5, COOKBOOK, AIMLESS)
        for _ in range(400):
            game.step(DT)
        return [str(entry) for entry in game.log], [soldier.position for soldier in game.soldiers]

    assert play() == play()


def test_the_squad_fights_with_the_cookbooks_queries():
    *_, (_, cookbook) = recipes()
    for name in ("cover_with_shot", "step_out", "flank", "flee", "target"):
        assert getattr(queries, name) == cookbook[name]


def test_the_game_needs_no_pygame():
    code = "import sys, demos.squad.game; print('pygame' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
