"""The pymunk side of a character."""

from pymunk import Body, Circle, Space, Vec2d

_GRIP = 0.3  # The share of the missing speed that one step makes up.


def add_disc(space: Space, position: tuple[float, float], radius: float, mass: float = 1.0) -> Body:
    """A round body that never spins."""
    body = Body(mass, float("inf"))
    body.position = position
    space.add(body, Circle(body, radius))
    return body


def steer(body: Body, velocity: tuple[float, float], dt: float) -> None:
    """Push towards a velocity. Setting it would carry the body through doors, which a force never does."""
    body.force += (Vec2d(*velocity) - body.velocity) * body.mass * _GRIP / dt
