"""The level, in metres with y up."""

from pymunk import BB

WIDTH, HEIGHT = 24.0, 8.0
RADIUS = 0.45
PIT = (10.0, 11.8)
WALLS = [
    BB(-1, -1, PIT[0], 0),  # The floor on both sides of the pit, the ceiling and both ends.
    BB(PIT[1], -1, WIDTH + 1, 0),
    BB(-1, HEIGHT, WIDTH + 1, HEIGHT + 1),
    BB(-1, 0, 0, HEIGHT),
    BB(WIDTH, 0, WIDTH + 1, HEIGHT),
    BB(0, 3.4, 8.0, 3.8),  # The guardhouse: its roof, and its wall with a doorway.
    BB(7.0, 1.0, 8.0, 3.4),
    BB(0, 0, 1.6, 1.2),  # A crate inside, and a chimney.
    BB(4.0, 3.8, 4.8, 5.2),
    BB(15.5, 2.6, 19.6, 3.0),  # The ledges, and the steps up to them.
    BB(17.0, 5.4, 21.0, 5.8),
    BB(20.8, 0, WIDTH, 1.5),
    BB(22.3, 1.5, WIDTH, 3.2),
]
PLANKS = [
    BB(8.0, 3.65, 9.8, 3.8),
    BB(11.2, 4.95, 12.8, 5.1),
    BB(14.2, 5.25, 15.6, 5.4),
    BB(13.4, 1.35, 14.8, 1.5),
]
"""One-way platforms."""
LADDER = (8.9, RADIUS), (8.9, 3.8 + RADIUS)
POST = (8.3, RADIUS)
BEAT = [(4.0, RADIUS), (13.0, RADIUS)]
LAIRS = {"Ada": (19.1, 3.0 + RADIUS), "Bo": (20.3, 5.8 + RADIUS)}
