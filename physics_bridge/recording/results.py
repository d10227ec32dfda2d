"""A result's record as plain data, and the result that comes back from that."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from eqs import EnvQuery, Result, Thing
from eqs.base.tables import from_rows
from eqs.engine.plan import OptionPlan
from eqs.engine.record import Heading, Memo, Record
from eqs.engine.stretch import FATE, FIRST_STEP
from eqs.parts.params import Params
from physics_bridge.recording.archive import Packed, unsealed
from physics_bridge.recording.values import Decoder


def describe(result: Result, encode: Callable[[Any], Packed]) -> list[dict[str, Any]]:
    """One entry for each option that was tried."""
    record, memo = result.record, result.record.memo
    told = {
        "items": Packed.of(record.cells),
        "steps": _written_places(record.heading.plan),
        "origins": None if record.origins is None else Packed.of(record.origins),
        "things": [thing and thing.order for thing in record.notes],
        "picks": list(map(int, record.picks)),
        "last_pick": int(memo.last_pick),
        "held": [[item, holder.order] for item, holder in memo.holders.items()],
        "standpoint": record.standpoint,
        "anchors": [
            [
                encode(anchor),
                [[x, y, facing, note] for x, y, facing, _, _, note, _ in record.table(number).tolist()],
            ]
            for number, anchor in enumerate(record.heading.anchors)
        ],
    }
    return [*([] if result.earlier is None else describe(result.earlier, encode)), told]


def _written_places(plan: OptionPlan) -> list[int]:
    """For each step in running order, its place among the option's filters and then its scores."""
    places: dict[int, list[int]] = {}
    for number, (measure, _) in enumerate((*plan.option.filters, *plan.option.scores)):
        places.setdefault(id(measure), []).append(number)
    return [places[id(step.measure)].pop(0) for step in plan.steps]


def rebuild(
    tried: list[dict[str, Any]],
    query: EnvQuery,
    agent: Thing,
    params: Params,
    things: Mapping[Any, Thing],
    decode: Decoder,
) -> Result:
    result = None
    for plan, told in zip(query.plan.options, tried, strict=False):
        picks, stood = told["picks"], told["standpoint"]
        record = Record(
            heading=Heading(plan, [decode(unsealed(anchor)) for anchor, _ in told["anchors"]], {}, 0),
            agent=agent,
            params=params,
            rows=_in_todays_order(told["items"].array(), told["steps"], _written_places(plan)),
            origins=told["origins"] and told["origins"].array(),
            notes=list(map(things.get, told["things"])),
            here=from_rows([] if stood is None else [(stood[0], stood[1], stood[2], 0, -1, 0, 0)]),
            tables=[
                from_rows([(x, y, facing, 0, -1, note, 0) for x, y, facing, note in places])
                for _, places in told["anchors"]
            ],
            pick=picks[0] if picks else -1,
            memo=Memo(
                picks,
                {item: things[order] for item, order in told["held"] if order in things},
                told["last_pick"],
                None,
            ),
        )
        result = Result(query, record, result)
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
