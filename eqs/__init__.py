"""Environment queries: where an agent should go, or what it should aim at, and why."""

from eqs.base.compiled import compile_kernels
from eqs.engine.result import Result, still_valid
from eqs.engine.trace import Trace
from eqs.navigation.links import Link
from eqs.parts.anchors import Agent, Ahead, Allies, Anchor, At, Claims, Hostiles, Param
from eqs.parts.batch import Batch, Spots
from eqs.parts.generators.generator import Generator
from eqs.parts.generators.patterns import Donut, Fan, Grid, Row
from eqs.parts.generators.terrain import CoverSpots, Grounded
from eqs.parts.generators.things import Nearby, Percepts, Places
from eqs.parts.items import Item, Items
from eqs.parts.measures.any_of import AnyOf
from eqs.parts.measures.company import Count, InLineOfFire
from eqs.parts.measures.knowledge import Age, Harm, Perceives, SinceSeen
from eqs.parts.measures.measure import Cost, Measure
from eqs.parts.measures.room import Clearance, Footing, OccluderDistance
from eqs.parts.measures.sight import Exposure, LineOfSight, Peek
from eqs.parts.measures.spatial import Directness, Distance, Dot, Field
from eqs.parts.measures.things import Random, Tagged
from eqs.parts.measures.walks import PathDistance, PathExposure, ReachesFirst
from eqs.parts.notes import Picked
from eqs.parts.picks import Pick
from eqs.parts.rules import Curve, Filter, Score
from eqs.query import EnvQuery
from eqs.scheduling.request import Budget, Request
from eqs.senses.memory import Event
from eqs.senses.others import Hearing, Hits, Shared, Touch
from eqs.senses.sight import Sight
from eqs.steering.walk import Walk, Wish
from eqs.things.gait import Gait
from eqs.things.roster import Attitude
from eqs.things.thing import Clue, Percept, Sense, Thing
from eqs.world import World

__all__ = [
    "Age",
    "Agent",
    "Ahead",
    "Allies",
    "Anchor",
    "AnyOf",
    "At",
    "Attitude",
    "Batch",
    "Budget",
    "Claims",
    "Clearance",
    "Clue",
    "Cost",
    "Count",
    "CoverSpots",
    "Curve",
    "Directness",
    "Distance",
    "Donut",
    "Dot",
    "EnvQuery",
    "Event",
    "Exposure",
    "Fan",
    "Field",
    "Filter",
    "Footing",
    "Gait",
    "Generator",
    "Grid",
    "Grounded",
    "Harm",
    "Hearing",
    "Hits",
    "Hostiles",
    "InLineOfFire",
    "Item",
    "Items",
    "LineOfSight",
    "Link",
    "Measure",
    "Nearby",
    "OccluderDistance",
    "Param",
    "PathDistance",
    "PathExposure",
    "Peek",
    "Perceives",
    "Percept",
    "Percepts",
    "Pick",
    "Picked",
    "Places",
    "Random",
    "ReachesFirst",
    "Request",
    "Result",
    "Row",
    "Score",
    "Sense",
    "Shared",
    "Sight",
    "SinceSeen",
    "Spots",
    "Tagged",
    "Thing",
    "Touch",
    "Trace",
    "Walk",
    "Wish",
    "World",
    "compile_kernels",
    "still_valid",
]
