"""The condition that most trees begin with."""

from collections.abc import Hashable

from behavior.brain import Brain
from eqs.base.value import Value
from eqs.things.thing import SenseKind, Thing, checked_terms


class AnyPercept(Value):
    """A condition: what `agent.perceives` says. A tree that waits asks it only when the agent's percepts change.

    Args:
        sense: A class of sense, such as `Sight`. None means any.
        active: True counts only what is sensed now, and False only what is remembered.
        hostile: True counts only hostiles, and False only the others.
        tag: Counts only the things that have it.

    >>> from behavior import Wait, When
    >>> from physics_bridge.testing import scene
    >>> Brain(When(AnyPercept(hostile=True), Wait(0)), scene("A.E").agent).tick(0)
    Status.SUCCESS
    """

    def __init__(
        self,
        sense: SenseKind = None,
        *,
        active: bool | None = None,
        hostile: bool | None = None,
        tag: Hashable | None = None,
    ) -> None:
        self.sense, self.active, self.hostile, self.tag = checked_terms(sense, active, hostile, tag)

    def __call__(self, brain: Brain) -> bool:
        """Its answer for the `brain`."""
        if not isinstance(agent := brain.agent, Thing):
            raise TypeError(f"{self!r} needs an agent from world.add(...), not {agent!r}")
        return agent.perceives(self.sense, active=self.active, hostile=self.hostile, tag=self.tag)

    def __bool__(self) -> bool:
        raise TypeError(
            f"{self!r} has no answer without a brain, so `and`, `or` and `not` cannot take it: "
            "put one When inside another, or write a function that calls brain.agent.perceives(...)"
        )

    def __repr__(self) -> str:
        return super().__repr__().replace("(sense=", "(", 1)
