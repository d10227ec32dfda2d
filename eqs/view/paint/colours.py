"""The palette. Wherever a colour means something, a shape or a word says it too."""

import numpy as np

Colour = tuple[int, int, int]

GROUND = (18, 21, 28)
PANEL = (27, 31, 41)
RAISED = (45, 51, 66)
WALL = (62, 69, 86)
PROP = (120, 104, 82)
INK = (236, 239, 244)
SOFT = (166, 175, 192)
FAINT = (112, 121, 140)
AGENT = (110, 190, 255)
ALERT = (255, 150, 70)
GOLD = (250, 225, 90)
SENSOR = (150, 130, 220)
FIELD = (235, 200, 150)
REACHED = (90, 200, 150)
PRICE = (235, 80, 90)

ANCHORS = (ALERT, (240, 140, 215), (235, 220, 180), (170, 160, 255))
FILTERS = (
    (128, 137, 158),
    (172, 104, 100),
    (190, 150, 96),
    (176, 122, 180),
    (120, 150, 200),
    (200, 190, 180),
)
TEAMS = ((66, 128, 190), (200, 108, 48), (160, 104, 170), (150, 150, 90))

SHADES = 32
# Viridis, without its darkest tenth, which would vanish on a dark ground.
_STOPS = ((78, 52, 140), (56, 96, 152), (38, 134, 144), (36, 170, 131), (122, 209, 81), (253, 231, 37))
SCALE: list[Colour] = [
    (int(r), int(g), int(b))
    for r, g, b in np.transpose(
        [
            np.interp(np.linspace(0, 1, SHADES), np.linspace(0, 1, len(_STOPS)), c)
            for c in np.transpose(_STOPS)
        ]
    )
]
