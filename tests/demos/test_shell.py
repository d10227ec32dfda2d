import argparse
import importlib

import pytest

from demos.__main__ import main

pygame = pytest.importorskip("pygame")
shell = importlib.import_module("demos.shell")
pytestmark = pytest.mark.filterwarnings("ignore:no fast renderer")

LEVEL = "type octile\nheight 3\nwidth 20\nmap\n" + "\n".join([20 * ".", "...TT.....TT...TT...", 20 * "."])


@pytest.fixture(autouse=True)
def no_display(tmp_path, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "level.map").write_text(LEVEL)


def in_window(name, *events, seconds=0.1):
    """Play a demo with these events waiting in the queue."""
    demo = importlib.import_module(f"demos.{name}").make(argparse.Namespace(seed=0, path="level.map"))
    pygame.display.init()
    for event in events:
        pygame.event.post(event(demo) if callable(event) else event)
    shell.play_in_window(demo, name, seconds)
    return demo


def press(key):
    return pygame.event.Event(pygame.KEYDOWN, key=key, mod=0)


def click(pixel, button=1):
    return pygame.event.Event(pygame.MOUSEBUTTONDOWN, pos=pixel, button=button)


def test_with_no_display_the_guard_demo_prints_its_decisions_and_saves_a_picture(capsys):
    main([])
    printed = capsys.readouterr().out
    assert all(words in printed for words in ("guard shoots at", "guard reloads", "cover for guard"))
    picture = pygame.image.load("guard.png")
    assert len({tuple(picture.get_at((x, 383))) for x in range(picture.get_width())}) > 20


@pytest.mark.parametrize(
    "line",
    [
        "--seed 1 --picture out.png map level.map",
        "map --seed 1 level.map --picture out.png",
        "--headless map level.map --seed=1 --picture out.png",
        "--seconds 0.1 stealth --picture out.png",
    ],
)
def test_options_may_come_before_or_after_the_name(line, tmp_path):
    main(line.split())
    assert [path.name for path in tmp_path.glob("*.png")] == ["out.png"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("map missing.map", "missing.map"),
        ("map .", "'.'"),
        ("map", "required: path"),
        ("gaurd", "invalid choice: 'gaurd'"),
        ("--seconds nan", "--seconds: must be finite"),
        ("--seed -1", "--seed: must be at least 0"),
        ("--picture nowhere/out.png", "there is no folder 'nowhere'"),
        ("--picture out.jpg", "must end in .png"),
    ],
)
def test_a_mistake_ends_with_its_cause_and_no_traceback(line, cause, capsys):
    with pytest.raises(SystemExit) as stop:
        main(line.split())
    assert stop.value.code
    assert cause in f"{capsys.readouterr().err}{stop.value.code}"


def test_a_paused_game_stands_still_until_escape_ends_it():
    demo = in_window("guard", press(pygame.K_SPACE), press(pygame.K_ESCAPE), seconds=None)
    assert demo.game.world.time == 0


def test_a_key_or_a_click_takes_the_player_over_from_the_script():
    assert in_window("guard").game.heading is None
    assert in_window("guard", press(pygame.K_LEFT)).game.heading is not None
    assert in_window("stealth", press(pygame.K_x)).game.script is not None
    game = in_window("stealth", click((75, 400))).game
    assert game.script is None
    assert len(game.bullets.flying) == 1


def test_e_opens_the_door_only_from_beside_it():
    def press_by_the_door(demo):
        demo.game.player.thing.body.position = (225, 120)
        return press(pygame.K_e)

    assert not in_window("stealth", press(pygame.K_e), seconds=0.02).game.door.sensor
    assert in_window("stealth", press_by_the_door, seconds=0.02).game.door.sensor


def test_f2_saves_and_f3_loads():
    def move_and_load(demo):
        demo.handle(press(pygame.K_F2))
        demo.game.player.thing.body.position = (600, 345)
        return press(pygame.K_F3)

    assert in_window("stealth", move_and_load, seconds=0.02).game.player.thing.position.x < 100


def test_a_click_on_the_map_moves_the_agent_and_asks_again():
    demo = in_window("map", lambda demo: click(demo.camera.to_screen((7.4, 2.6))))
    assert demo.game.agent.position == (7.5, 2.5)
    assert tuple(demo.result.trace.positions.mean(axis=0)) == pytest.approx((7.5, 2.5))


@pytest.mark.parametrize("name", ["guard", "stealth"])
def test_f1_lays_the_inspector_over_the_game_and_changes_nothing_in_it(name):
    plain, inspected = in_window(name), in_window(name, press(pygame.K_F1))
    assert not plain.inspector.text
    assert any("out_of_ammo" in text or "must_hide" in text for text, _ in inspected.inspector.text)
    places = [[thing.position for thing in demo.game.world.things] for demo in (plain, inspected)]
    assert places[0] == places[1]
