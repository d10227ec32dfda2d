"""A result's record as plain data, and the result that comes back from that."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from eqs import EnvQuery, Result, Thing
from eqs.base.tables import SPOT, from_rows
from eqs.engine.plan import OptionPlan
from eqs.engine.record import Heading, Memo, Record
from eqs.engine.scoring import FATE, FIRST_STEP
from eqs.parts.params import Params
from physics_bridge.recording.archive import Packed, unsealed
from physics_bridge.recording.values import Decoder, Encoder


def describe(result: Result, encode: Callable[[Any], Packed]) -> list[dict[str, Any]]:
    """One entry for each option that was tried."""
    record, memo = result.record, result.record.memo
    places = [(x, y, facing, note, whose) for x, y, facing, _, _, note, whose in _rows(record.here)]
    for whose, table in enumerate(record.tables, len(record.heading.anchors) - len(record.tables) + 1):
        places += [(x, y, facing, note, whose) for x, y, facing, _, _, note, _ in _rows(table)]
    told = {
        "items": Packed.of(record.cells),
        "origins": None if record.origins is None else Packed.of(record.origins),
        "things": [thing and thing.order for thing in record.notes],
        "picks": list(map(int, record.picks)),
        "last_pick": int(memo.last_pick),
        "held": [[item, holder.order] for item, holder in memo.holders.items()],
        "anchors": list(map(encode, record.heading.anchors)),
        "places": Packed.of(np.array(places, np.float64)),
    }
    return [*([] if result.earlier is None else describe(result.earlier, encode)), told]


def _rows(table: Any) -> Any:
    return np.frombuffer(table, SPOT).tolist()


def describe_query(query: EnvQuery, encode: Encoder) -> dict[str, Any]:
    steps = list(map(_written_places, query.plan.options))
    return {"query": encode(query), "steps": steps}


def _written_places(plan: OptionPlan) -> list[int]:
    """For each step in running order, its place among the option's filters and then its scores."""
    places: dict[int, list[int]] = {}
    for number, (measure, _) in enumerate((*plan.option.filters, *plan.option.scores)):
        places.setdefault(id(measure), []).append(number)
    return [places[id(step.measure)].pop(0) for step in plan.steps]


def rebuild(
    tried: list[dict[str, Any]],
    steps: list[list[int]],
    query: EnvQuery,
    agent: Thing,
    params: Params,
    things: Mapping[Any, Thing],
    decode: Decoder,
) -> Result:
    result = None
    for plan, told, order in zip(query.plan.options, tried, steps, strict=False):
        picks, places = told["picks"], told["places"].array().tolist()
        record = Record(
            heading=Heading(plan, [decode(unsealed(anchor)) for anchor in told["anchors"]], [], 0),
            agent=agent,
            params=params,
            rows=_in_todays_order(told["items"].array(), order, _written_places(plan)),
            origins=told["origins"] and told["origins"].array(),
            notes=list(map(things.get, told["things"])),
            here=from_rows(
                [(x, y, facing, 0, -1, int(note), int(whose)) for x, y, facing, note, whose in places]
            ),
            tables=(),
            pick=picks[0] if picks else -1,
            memo=Memo(
                picks,
                {item: things[order] for item, order in told["held"] if order in things},
                told["last_pick"],
                None,
            ),
        )
        earlier, result = result, Result(query, record)
        result.earlier = earlier
        result.explain()  # So that what is wrong with the data shows now.
    if result is None:
        raise ValueError("a run tried no option")
    return result


def _in_todays_order(items: Any, recorded: list[int], today: list[int]) -> Any:
    """Another release may run a query's steps in another order."""
    columns = [recorded.index(place) for place in today]
    cells = np.ascontiguousarray(
        items[:, [*range(FIRST_STEP), *(FIRST_STEP + each for each in columns)]], np.float64
    )
    for step, column in enumerate(columns):
        cells[items[:, FATE] == column, FATE] = step
    return cells
