"""Draws the pictures of debugging.md and recording.md by working the inspector: `python -m docs.draw_inspector`."""

import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pygame

from demos.clock import DT, FPS
from demos.stealth import queries
from demos.stealth.game import Game
from eqs.view import Inspector
from physics_bridge import Recording

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / "docs" / "images" / "recording"
QUERY = "cover"


def press(inspector: Inspector, *keys: int) -> None:
    for key in keys:
        inspector.handle(pygame.event.Event(pygame.KEYDOWN, key=key))
        inspector.draw_alone(pygame.Surface((1400, 820)))


def click(inspector: Inspector, place: tuple[float, float]) -> None:
    for kind in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
        inspector.handle(pygame.event.Event(kind, pos=inspector.camera.to_screen(place), button=1))
    inspector.handle(pygame.event.Event(pygame.WINDOWLEAVE))


def warier_pick(run) -> tuple[float, float] | None:
    """Where the query would send the guard if its last score counted for much more."""
    query = getattr(queries, QUERY)
    return run.replay(query.weighing(0, len(query.options[0].scores) - 1, 1.5)).position


def draw_workbench() -> None:
    inspector = Inspector.open(ROOT / "demos" / "workbench.py")
    press(inspector, pygame.K_h, pygame.K_h)
    click(inspector, (6.5, 13.5))
    inspector.handle(pygame.event.Event(pygame.MOUSEMOTION, pos=inspector.camera.to_screen((13, 5))))
    inspector.save_png(FOLDER.parent / "inspector.png")


def draw_story() -> None:
    game = Game()
    with game.world.record("fight.eqs"):
        for _ in range(90 * FPS):
            game.step(DT)
    recording = Recording("fight.eqs")
    runs = [run for run in recording.runs(QUERY) if run.position]
    run = max(runs, key=lambda run: np.hypot(*np.subtract(warier_pick(run), run.position)))
    inspector = Inspector.replay(recording, shutil.copy(queries.__file__, "."), moment=run.moment - 1)
    press(inspector, pygame.K_h, pygame.K_h)
    while inspector.agent.order != run.order:
        press(inspector, pygame.K_TAB)
    while inspector.world.time < run.time or not any(" picked " in line.text for line in inspector.text):
        press(inspector, pygame.K_PERIOD)
    press(inspector, pygame.K_HOME, pygame.K_HOME)
    FOLDER.mkdir(exist_ok=True)
    inspector.save_png(FOLDER / "moment.png")
    click(inspector, warier_pick(run))
    press(inspector, pygame.K_x)
    inspector.save_png(FOLDER / "pinned.png")
    press(inspector, pygame.K_m)
    inspector.save_png(FOLDER / "fitted.png")
    print(Path(f"test_{QUERY}_1.py").read_text())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        draw_workbench()
        draw_story()
