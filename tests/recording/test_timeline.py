import ast
import os
import subprocess
import sys
from pathlib import Path

import pygame
import pytest

from eqs import Agent, Distance, EnvQuery, Grid, Measure, Score
from eqs.view import Camera, Inspector
from physics_bridge import Recording
from physics_bridge.cli import main
from physics_bridge.testing import scene
from tests.recording import skirmish
from tests.view.conftest import User

ENVIRONMENT = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
QUERIES = f"from eqs import *\n\ncover = {skirmish.cover.source()}\n"


@pytest.fixture
def fight(path):
    fight = skirmish.Skirmish()
    with fight.world.record(path):
        fight.play(6)
    return fight


@pytest.fixture
def script(tmp_path):
    (tmp_path / "queries.py").write_text(QUERIES)
    return tmp_path / "queries.py"


def scrub(user, share):
    lane = next(rect for text, rect in user.inspector.text if text == "senses" and rect.left < 100)
    user.stroke((105, lane.centery), (100 + share * (user.surface.get_width() - 116), lane.centery))


def settle(user):
    while "still to check" in user.text:
        user.look()


def passes(test, monkeypatch):
    """Runs a written test in this process, as pytest would."""
    names = {"__file__": str(test)}
    exec(compile(test.read_text("utf-8"), test, "exec"), names)
    (function,) = (value for name, value in names.items() if name.startswith("test_"))
    try:
        function(*[monkeypatch][: function.__code__.co_argcount])
    except AssertionError:
        return False
    return True


def runner_up(result):
    """A place that the query would pick if it cared more for distance."""
    return result.query.weighing(0, 1, 4).preview(result.agent).position


def test_from_a_bad_moment_to_a_failing_test_and_on_to_a_passing_one(
    fight, path, script, capsys, monkeypatch
):
    user = User(Inspector.replay(Recording(path), script))
    scrub(user, 0.6)
    assert user.inspector.world.time == pytest.approx(3.6, abs=0.4)
    while "cover picked" not in user.text:
        user.key(pygame.K_COMMA)
    then = next(
        result
        for time, result in fight.results
        if (time, result.agent.name) == (user.inspector.world.time, "A")
    )
    assert user.inspector.result.position == then.position
    better = runner_up(user.inspector.result)
    user.click(better)
    user.key(pygame.K_x)
    test = path.with_name("test_cover_1.py")
    assert test.name in user.text and test.with_suffix(".eqs").stat().st_size < 20_000
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", test.name]
    done = subprocess.run(command, cwd=test.parent, capture_output=True, text=True, env=ENVIRONMENT)
    assert "1 failed" in done.stdout and "against" in done.stdout

    user.key(pygame.K_m)
    assert user.inspector.result.position == better and "recorded pick" in user.text
    user.key(pygame.K_p)
    script.write_text(f"from eqs import *\n{capsys.readouterr().out}")
    assert passes(test, monkeypatch)
    user.look()
    settle(user)
    assert user.inspector.result.position == better and "(was" not in user.text
    changed = Recording(path).changes(user.inspector.query)
    assert (
        f"{len(changed)} of {len(Recording(path).runs('cover'))} runs would now pick otherwise" in user.text
    )
    scrub(user, 0)
    visited = []
    for _ in changed:
        user.key(pygame.K_j)
        visited.append((user.inspector.world.time, user.inspector.agent.name))
    assert visited == [(run.time, run.agent) for run in changed]


def test_the_keys_step_and_jump_between_an_agents_runs_and_events(fight, path):
    user = User(Inspector.replay(Recording(path)))
    assert "as recorded" in user.text and "running" in user.text
    shown = {user.inspector.world.time: user.inspector.result.position}
    heard = False
    for _ in range(25):
        user.key(pygame.K_PERIOD)
        heard |= "noticed: a noise" in user.text
        if " picked " in user.text:
            shown[user.inspector.world.time] = user.inspector.result.position
    assert heard and shown == {
        time: result.position for time, result in fight.results if result.agent.name == "A"
    }
    time = user.inspector.world.time
    user.key(pygame.K_LEFT, pygame.KMOD_SHIFT)
    assert user.inspector.world.time == pytest.approx(time - 1, abs=0.3)
    earlier = user.inspector.world.time
    user.key(pygame.K_RIGHT)
    assert earlier <= user.inspector.world.time < time
    while user.inspector.agent.name != "E":
        user.key(pygame.K_TAB)
    user.key(pygame.K_COMMA)
    assert "the walk to (15.5, 7.5) failed" in user.text
    assert not user.inspector.errors and not user.overlaps()


def test_the_walls_are_those_of_the_moment(path):
    room = scene("A.+.E")
    with room.world.record(path):
        room.world.update(1)
        room.space.remove(room.doors[0].body, *room.doors[0].body.shapes)
        room.world.update(1)
    user = User(Inspector.replay(Recording(path)))
    shut = user.colour((2.5, 0.3))
    scrub(user, 1)
    assert user.colour((2.5, 0.3)) != shut
    scrub(user, 0.5)
    assert user.colour((2.5, 0.3)) == shut


def test_with_no_file_the_recorded_query_can_be_fitted_and_is_written_into_the_test(fight, path, monkeypatch):
    user = User(Inspector.replay(Recording(path)))
    better = runner_up(user.inspector.result)
    user.click(better)
    user.key(pygame.K_m)
    assert user.inspector.result.position == better
    settle(user)
    assert "runs would now pick otherwise" in user.text
    user.key(pygame.K_x)
    test = path.with_name("test_cover_1.py")
    assert not passes(test, monkeypatch)
    test.write_text(test.read_text().replace("weight=0.2", "weight=4"))
    assert passes(test, monkeypatch)
    user.key(pygame.K_r)
    assert user.inspector.result.position == fight.results[0][1].position


def test_over_a_running_game_the_test_imports_the_games_query_and_nothing_is_overwritten(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    fight = skirmish.Skirmish()
    user = User(Inspector(fight.world, agent=fight.room.agent), camera=Camera(40, (320, 100)))
    fight.play(0.2)
    user.look()
    for place in (user.inspector.result.position, runner_up(user.inspector.result)):
        user.click(place)
        user.key(pygame.K_x)
    assert "from tests.recording.skirmish import cover" in Path("test_cover_1.py").read_text()
    assert [passes(tmp_path / f"test_cover_{number}.py", monkeypatch) for number in (1, 2)] == [True, False]


@pytest.mark.parametrize("own_code", [False, True])
def test_names_from_a_recording_stay_text_in_the_test(path, own_code):
    name = '../"""\'\n$x{boom()}\nboom() #\\'

    class Sly(Measure):
        def measure(self, items):
            return items.positions[:, 0]

        def __repr__(self):
            return "boom()"

    room = scene("A")
    room.agent.name = name
    query = EnvQuery(Grid(Agent, 2, 1), name=name).score(
        Sly() if own_code else Distance(Agent), Score.lower()
    )
    with room.world.record(path):
        query.run(room.agent)
    user = User(Inspector.replay(Recording(path)))
    user.click((1.5, 0.5))
    user.key(pygame.K_x)
    (test,) = path.parent.glob("test_*.py")
    assert "boom" not in {
        node.id for node in ast.walk(ast.parse(test.read_text())) if isinstance(node, ast.Name)
    }


def test_a_broken_file_leaves_the_timeline_working(fight, path, script):
    user = User(Inspector.replay(Recording(path), script))
    script.write_text("cover = (")
    scrub(user, 0.5)
    assert "SyntaxError" in user.text and user.inspector.result.query.name == "cover"
    script.write_text(
        QUERIES + "cover = cover.score(Measure.each(lambda item: 1 / 0), Score.lower(scale=(0, 1)))"
    )
    user.look()
    scrub(user, 0.8)
    assert "ZeroDivisionError" in user.text and user.inspector.world.time > 4


def test_the_command_opens_a_recording_with_or_without_a_file_and_names_a_bad_one(
    fight, path, script, capsys
):
    picture = path.with_suffix(".png")
    for files in ([path], [script, path]):
        main([*map(str, files), "--png", str(picture)])
        assert pygame.image.load(picture).get_size() == (1400, 820)
        picture.unlink()
    path.write_bytes(b"nonsense")
    with pytest.raises(SystemExit):
        main([str(path), "--png", str(picture)])
    assert "fight.eqs is not a recording" in capsys.readouterr().err


def test_the_view_follows_the_agent_through_time(path):
    room = scene("A")
    with room.world.record(path):
        for x in (0, 500, 1000):
            room.agent.body.position = x, 0
            room.world.update(1)
            skirmish.roam.run(room.agent)
    user = User(Inspector.replay(Recording(path)))
    for key in (pygame.K_PERIOD, pygame.K_PERIOD, pygame.K_LEFT, pygame.K_LEFT):
        user.key(key)
        assert Inspector.stage(user.surface.get_rect()).collidepoint(
            user.pixel(user.inspector.agent.position)
        )


def test_opening_at_a_moment_shows_the_agent_that_ran_in_it(path, fight):
    recording = Recording(path)
    firsts = {run.moment: run for run in reversed(recording.runs())}
    for run in {run.order: run for run in firsts.values()}.values():
        user = User(Inspector.replay(recording, moment=run.moment))
        user.look()
        assert user.inspector.agent.order == run.order
