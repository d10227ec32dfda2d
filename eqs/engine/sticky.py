"""Weighing an agent's last pick again."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from eqs.base.checks import Point
from eqs.base.spot_table import SPOT, SpotTable, joined, starts_of
from eqs.batch.batch import Batch, Params
from eqs.batch.pairing import distances
from eqs.world.thing import Thing


class LastPick(NamedTuple):
    option: int
    position: Point
    thing: Thing | None
    params: Any


def frozen(value: Any) -> Any:
    """Params in a form that compares by content, and that later changes to a list or an array leave alone."""
    if isinstance(value, dict):
        return {name: frozen(each) for name, each in value.items()}
    if isinstance(value, np.ndarray):
        return frozen(value.tolist())
    if hasattr(value, "still_valid"):  # A result, whose scores are no part of what was asked.
        return [(pick.position, pick.thing) for pick in value]
    if isinstance(value, list | tuple):
        return [frozen(each) for each in value]
    return value


def last_picks(batch: Batch, key: str, option: int) -> list[LastPick | None]:
    def valid(agent: Thing, params: Params) -> LastPick | None:
        last = batch.world.last_picks.get(agent, {}).get(key)
        return last if last and last.option == option and last.params == frozen(params) else None

    return list(map(valid, batch.agents, batch.params))


def with_last_picks(
    items: SpotTable, lasts: Iterable[LastPick | None], agents: int
) -> tuple[SpotTable, list[int]]:
    """The items, with each last point added unless it is among them, and each last pick's index, or -1."""
    wanted = np.array(
        [
            (*last.position, 0, owner, -1 if last.thing is None else last.thing.slot, -1, 0)
            for owner, last in enumerate(lasts)
            if last and not (last.thing and last.thing._removed)
        ],
        SPOT,
    )
    indices = np.full(agents, -1)
    if len(wanted):
        which = np.full(agents, -1)
        which[wanted["owner"]] = np.arange(len(wanted))
        which = which[items["owner"]]
        slots = wanted["slot"][which]
        same = (
            (which >= 0) & (items["slot"] == slots) & ((slots >= 0) | (distances(items, wanted, which) == 0))
        )
        starts = starts_of(items, agents)
        rows = np.flatnonzero(same)[::-1]  # Backwards, so that the first match is written last.
        indices[items["owner"][rows]] = rows - starts[items["owner"][rows]]
        # Where the generator has nothing at all to offer, its reason for the last point is gone too.
        owners, counts = wanted["owner"], np.diff(starts)
        added = wanted.compress((wanted["slot"] < 0) & (indices[owners] < 0) & (counts[owners] > 0))
        if len(added):
            indices[added["owner"]] = counts[added["owner"]]
            items = joined([items, added])
    return items, indices.tolist()
