"""Picking from a finished attempt, with regard to claims and last picks."""

import math

import numpy as np

from eqs.base import streams
from eqs.base.checks import Point
from eqs.base.compiled import Floats
from eqs.base.spot_table import SpotTable, starts_of
from eqs.base.tolerance import ALIKE
from eqs.engine.attempt import Attempt
from eqs.rules.picks import best_of_each
from eqs.world.claims import Claim
from eqs.world.thing import Thing


class Outcome:
    """Each agent's picks, as rows of `attempt.alive`."""

    __slots__ = ("attempt", "claims", "holders", "picks", "totals")

    def __init__(self, attempt: Attempt, key: str, undo: list[tuple[Thing, Claim | None]]) -> None:
        """`key` is the query's, if it claims or sticks.

        Claims are made at once, so that later agents respect them; `undo` gets what each replaced.
        """
        assert attempt.totals is not None
        self.attempt = attempt
        self.totals: Floats = attempt.totals
        self.picks: list[list[int]] = []
        self.holders: dict[int, dict[int, Thing]] = {}  # By owner, then by the item's index.
        self.claims: dict[int, Claim] = {}
        option, agents = attempt.option, attempt.batch.agents
        if option.pick.kind == "best" and not key:
            for row in best_of_each(self.totals, attempt.alive, len(agents)):
                self.picks.append([row] if row >= 0 else [])
            return
        lucks = [0.0] * len(agents)
        if option.pick.is_random:
            lucks = streams.uniform(attempt.batch.seeds, np.zeros(len(agents), np.int64)).tolist()
        starts = starts_of(attempt.alive, len(agents)).tolist()
        book = attempt.batch.world.claims
        for owner, agent in enumerate(agents):
            first, end = starts[owner], starts[owner + 1]
            rows = (
                self._choose(owner, attempt.alive[first:end], self.totals[first:end], lucks[owner])
                if end > first
                else []
            )
            self.picks.append([first + row for row in rows] if first else rows)
            if key:
                undo.append((agent, book.get(agent, key)))
                if rows and option.claim_radius is not None:
                    position, thing = self.place(first + rows[0])
                    self.claims[owner] = book.make(agent, key, position, option.claim_radius, thing)
                else:
                    book.put(agent, key, None)

    def place(self, row: int) -> tuple[Point, Thing | None]:
        x, y, _, _, _, note, _ = self.attempt.alive.item(row)
        return (x, y), self.attempt.batch.thing(note)

    def _choose(self, owner: int, items: SpotTable, scores: Floats, luck: float) -> list[int]:
        option, batch = self.attempt.option, self.attempt.batch
        if option.claim_radius is not None:
            rows, slots = batch.world.claims.covered(batch.agents[owner], items)
            if len(rows):
                things = batch.world.roster.by_slot
                self.holders[owner] = dict(
                    zip(items["index"][rows].tolist(), map(things.__getitem__, slots), strict=True)
                )
                scores = scores.copy()
                scores[rows] = math.nan
        favourite = None
        if option.sticky_margin is not None and (last := self.attempt.favourite(owner)) >= 0:
            indices = items["index"]
            row = int(indices.searchsorted(last))
            if (
                row < len(items)
                and indices[row] == last
                and np.fmax.reduce(scores) - scores[row] <= option.sticky_margin + ALIKE
            ):
                favourite = row
        return option.pick.choose(scores, items, luck, favourite)
