"""A pymunk space, mirrored in arrays and kept current."""

from physics_bridge.mirror.mirror import Mirror

__all__ = ["Mirror"]
