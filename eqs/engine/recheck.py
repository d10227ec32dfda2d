"""Running a query's filters again, later, on a few of its items."""

from collections.abc import Sequence
from time import perf_counter

import numpy as np

from eqs.base.spot_table import SpotTable, rows_among
from eqs.batch.batch import Batch
from eqs.batch.items import Items
from eqs.engine.attempt import Attempt, Entry
from eqs.engine.option import Option
from eqs.measures.things import Random
from eqs.rules.filters import Filter


def batch_as_asked(askers: Sequence[tuple[Attempt, int]], parent: Batch | None = None) -> Batch:
    """A new batch, with each agent where it stood in its attempt."""
    batch = Batch(
        [attempt.batch.agents[owner] for attempt, owner in askers],
        [attempt.batch.params[owner] for attempt, owner in askers],
        parent,
    )
    batch.stand([attempt.batch.standpoint(owner) for attempt, owner in askers])
    return batch


def refilter(option: Option, batch: Batch, items: SpotTable) -> tuple[SpotTable, list[Entry]]:
    """The items that pass every filter but those on `Random`, and what each filter did."""
    entries: list[Entry] = []
    for step in option.steps:
        if isinstance(step.rule, Filter) and not isinstance(step.measure, Random) and len(items):
            began = perf_counter()
            raw = step.read(Items(batch, items))
            kept = step.rule.sift(raw, items, batch.params)
            entries.append((step, items, raw, kept, perf_counter() - began))
            items = kept
    return items, entries


def confirm(attempt: Attempt, most: int) -> bool:
    """Filter the best `most` items of a lone agent again, as the world moved on between its slices.

    Returns whether a pick can now be trusted: one of them passed, or nothing is left.
    """
    assert attempt.totals is not None
    if not len(attempt.alive):
        return True
    totals = attempt.totals
    bar = np.partition(totals, -most)[-most] if len(totals) > most else -np.inf
    above, level = np.flatnonzero(totals > bar), np.flatnonzero(totals == bar)
    favourite = (
        np.flatnonzero(attempt.alive["index"] == attempt.favourite(0)) if attempt.favourites else level[:0]
    )
    rows = np.unique(np.concatenate([above, level[: most - len(above)], favourite]))
    best = attempt.alive.take(rows)
    passed, entries = refilter(attempt.option, batch_as_asked([(attempt, 0)], attempt.batch), best)
    attempt.entries += entries
    if len(failed := np.delete(rows, rows_among(passed, best))):
        left = np.delete(np.arange(len(totals)), failed)
        attempt.alive, attempt.totals = attempt.alive.take(left), totals[left]
    return bool(len(passed))
