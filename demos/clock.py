"""The fixed step that every demo plays by, so that a seed replays alike on any machine."""

FPS = 60
DT = 1 / FPS
