"""The world's filters in the kernels' form."""

from pymunk import ShapeFilter

from physics_bridge.kernels.tables import Rule
from physics_bridge.mirror.store import signed

Key = tuple[str, int | None, bool]


class Rules(dict[Key, Rule]):
    """`rules["sight" or "solid", layers, whether actors count]`, each made on first use."""

    def __init__(self, sight: ShapeFilter, solid: ShapeFilter) -> None:
        self.filters = {"sight": sight, "solid": solid}

    def __missing__(self, key: Key) -> Rule:
        blocking, layers, actors = key
        group, categories, mask = self.filters[blocking]
        self[key] = Rule(signed(group), categories, mask if layers is None else layers, int(actors))
        return self[key]
