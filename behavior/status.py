"""How a tick ends."""

from enum import Enum
from typing import Final


class Status(Enum):
    """Only `FAILURE` is false, so a leaf that returns a status also serves as a condition."""

    RUNNING = "running"
    SUCCESS = "success"
    FAILURE = "failure"

    def __bool__(self) -> bool:
        return self is not FAILURE

    def __repr__(self) -> str:
        return f"Status.{self.name}"


# Looking a member up on its enum costs about as much as ticking a node.
RUNNING: Final = Status.RUNNING
SUCCESS: Final = Status.SUCCESS
FAILURE: Final = Status.FAILURE
