"""Environment queries over a pymunk space."""

from physics_bridge.inside import Inside
from physics_bridge.tilemap import tiles
from physics_bridge.world import PymunkWorld

__all__ = ["Inside", "PymunkWorld", "tiles"]
