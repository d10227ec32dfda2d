"""Environment queries: where an agent should go, or what it should aim at, and why."""

from eqs.anchors import Agent, Allies, Anchor, At, Claims, Hostiles, Param
from eqs.batch.batch import Batch
from eqs.batch.items import Item, Items
from eqs.batch.spots import Spots
from eqs.engine.request import Budget, Request
from eqs.generators.cover import CoverSpots
from eqs.generators.generator import Generator
from eqs.generators.grounded import Grounded
from eqs.generators.patterns import Donut, Fan, Grid, Row
from eqs.generators.things import Nearby, Percepts, Places
from eqs.measures.measure import Cost, Measure
from eqs.measures.room import Clearance, Footing, OccluderDistance
from eqs.measures.sight import Exposure, LineOfSight, Peek
from eqs.measures.spatial import Directness, Distance, Dot, Field
from eqs.measures.things import Perceives, Random, Tagged
from eqs.measures.walks import PathDistance, PathExposure, ReachesFirst
from eqs.query import EnvQuery
from eqs.results.result import Picked, Result, still_valid
from eqs.results.trace import Trace
from eqs.rules.filters import Filter
from eqs.rules.picks import Pick
from eqs.rules.scores import Curve, Score
from eqs.senses.memory import Event, Percept
from eqs.senses.others import Hearing, Shared, Touch
from eqs.senses.sense import Clue, Sense
from eqs.senses.sight import Sight
from eqs.world.roster import Attitude
from eqs.world.thing import Thing
from eqs.world.world import World

__all__ = [
    "Agent",
    "Allies",
    "Anchor",
    "At",
    "Attitude",
    "Batch",
    "Budget",
    "Claims",
    "Clearance",
    "Clue",
    "Cost",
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
    "Generator",
    "Grid",
    "Grounded",
    "Hearing",
    "Hostiles",
    "Item",
    "Items",
    "LineOfSight",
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
    "Spots",
    "Tagged",
    "Thing",
    "Touch",
    "Trace",
    "World",
    "still_valid",
]
