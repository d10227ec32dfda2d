import os
import sys
from pathlib import Path

import pygame
import pytest

from eqs.view import Inspector, save_png
from physics_bridge.cli import main

WORKBENCH = Path(__file__).parents[2] / "demos" / "workbench.py"
SCENE = """\
import pymunk
from eqs import *
from physics_bridge import PymunkWorld

space = pymunk.Space()
body = pymunk.Body(1, 1)
space.add(body, pymunk.Circle(body, 0.4))
world = PymunkWorld(space)
world.add(body, name="guard")
near = EnvQuery(Donut(Agent, 2))
far = EnvQuery(Donut(Agent, 5))
if __name__ == "__main__":
    raise SystemExit("the game was started")
"""


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    path = tmp_path / "level.py"
    path.write_text(SCENE)
    return path


def save(file, text, user):
    later = file.stat().st_mtime + 1
    file.write_text(text)
    os.utime(file, (later, later))
    user.look()


def test_saving_reloads_and_keeps_the_query_the_view_and_what_was_dragged(file, use):
    user = use(Inspector.open(file))
    user.key(pygame.K_q)
    user.drag((0, 0), (0, 1))
    camera = user.inspector.camera
    save(file, SCENE.replace("Agent, 5", "Agent, 7"), user)
    assert "2/2 far" in user.text and "pick (7, 1)" in user.text and user.inspector.camera is camera
    user.key(pygame.K_F5)
    assert "pick (7, 0)" in user.text


def test_a_position_changed_in_the_file_wins_over_a_drag(file, use):
    user = use(Inspector.open(file))
    user.drag((0, 0), (0, 1))
    save(file, SCENE + "body.position = 0, -1", user)
    assert "pick (2, -1)" in user.text


@pytest.mark.parametrize(
    ("broken", "said"),
    [
        (SCENE + "def (", "SyntaxError"),
        (SCENE + "Grid(Agent, 1, 0)", "line 14"),
        (SCENE + "raise SystemExit(3)", "SystemExit: 3"),
        (SCENE + "world = space", "world must be a World"),
        ("", "must define `world`"),
    ],
)
def test_a_broken_file_shows_its_error_and_keeps_the_last_good_scene(file, use, broken, said):
    user = use(Inspector.open(file))
    save(file, broken, user)
    assert said in user.text and "pick (2, 0)" in user.text
    save(file, SCENE.replace("Agent, 2", "Agent, 3"), user)
    assert said not in user.text and "pick (3, 0)" in user.text


def test_a_file_that_is_away_for_a_moment_does_no_harm(file, use):
    user = use(Inspector.open(file))
    file.unlink()
    user.look()
    assert "pick (2, 0)" in user.text and "Error" not in user.text


def test_the_window_plays_the_files_step_until_it_is_closed(file):
    closing = "    if world.time > 0.1: pygame.event.post(pygame.event.Event(pygame.QUIT))"
    file.write_text(f"{SCENE}import pygame\ndef step(dt):\n    world.update(dt)\n{closing}")
    inspector = Inspector.open(file)
    pygame.init()
    inspector.draw_alone(pygame.Surface((800, 500)))
    pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_SPACE))
    pygame.time.set_timer(pygame.QUIT, 20_000, 1)  # Should it never play.
    inspector.run((800, 500))
    pygame.quit()
    assert 0.1 < inspector.world.time < 0.2


def test_the_command_saves_a_picture_of_the_workbench(file, tmp_path, use):
    main([str(WORKBENCH), "--png", str(tmp_path / "a.png")])
    assert pygame.image.load(tmp_path / "a.png").get_size() == (1400, 820)
    text = use(Inspector.open(WORKBENCH)).text
    assert "held by partner" in text and "running MoveTo" in text


@pytest.mark.parametrize(
    ("text", "said"), [(None, "there is no file"), ("1 / 0", "level.py, line 1"), (SCENE, "no display")]
)
def test_the_command_says_in_a_line_why_it_cannot_start(file, capsys, text, said):
    file.unlink() if text is None else file.write_text(text)
    with pytest.raises(SystemExit) as stop:
        main([str(file)])
    assert stop.value.code and said in capsys.readouterr().err


def test_a_picture_is_a_png_whatever_its_name(file, tmp_path, yard):
    main([str(file), "--png", str(tmp_path / "plain")])
    save_png(yard.cover.run(yard.guard), tmp_path / "a.tga")
    assert all((tmp_path / name).read_bytes().startswith(b"\x89PNG") for name in ("plain", "a.tga"))


@pytest.mark.parametrize(
    ("query", "picture", "said"),
    [
        ("near", "nowhere/a.png", "cannot write"),
        ("EnvQuery(Donut(Param('spot'), 2))", "a.png", "give params = {'spot': ...}"),
        ("near.score(Measure.each(lambda *_: 1 / 0), Score.lower())", "a.png", "(level.py, line 14)"),
    ],
)
def test_a_picture_that_fails_says_why_in_a_line(file, tmp_path, capsys, query, picture, said):
    file.write_text(f"{SCENE}near = {query}")
    with pytest.raises(SystemExit) as stop:
        main([str(file), "--png", str(tmp_path / picture)])
    [line] = capsys.readouterr().err.splitlines()
    assert stop.value.code == 1 and said in line


@pytest.mark.parametrize("line", ["step = 0.5", "params = [1, 2]", "brains = 3", "brains = ['big']"])
def test_a_file_may_use_a_reserved_name_for_something_else(file, use, line):
    file.write_text(SCENE + line)
    assert "pick (2, 0)" in use(Inspector.open(file)).text
