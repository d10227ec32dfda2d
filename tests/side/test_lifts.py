"""A platform that is at rest when a route is planned over it, and then starts."""

import pytest


def cross(game, mover, velocity, starts):
    """Over a platform between two pits, which moves by 50 once the walker is beyond x = `starts`."""
    game.ground(-200, 300, 560, 900)
    deck, guard = game.deck(370, 490, (0, 0)), game.walker(mover, 200)

    def move():
        started = deck.velocity.length or game.where(guard)[0] > starts
        deck.velocity = game.at(*velocity) if started and deck.position.length < 50 else (0, 0)

    return game.play(game.send(guard, 700, 14), each_frame=move)


@pytest.mark.parametrize("rate", [30, 60, 120])
@pytest.mark.parametrize("velocity", [(60, 0), (0, 60), (0, -60)])
@pytest.mark.parametrize("starts", [315, 350, 400, 440])
def test_it_lands_on_a_platform_that_starts_and_leaves_it_on_the_move(
    make_game, mover, rate, velocity, starts
):
    assert cross(make_game(rate=rate), mover, velocity, starts)


@pytest.mark.parametrize("velocity", [(60, 0), (-60, 0), (0, 60), (0, -60)])
@pytest.mark.parametrize("starts", [230, 270, 285])
def test_it_does_not_fall_for_a_platform_that_starts_as_it_runs_up(game, mover, velocity, starts):
    cross(game, mover, velocity, starts)
    game.idle(1)
    assert not game.fallen


def test_a_controller_that_is_slow_to_stop_brakes_in_time_for_a_landing_that_has_gone(game):
    far = game.ground(-200, 300, 370, 700)[1]
    guard = game.walker("sluggish", 100)
    walk = game.send(guard, 600, 14)
    while game.where(guard)[0] < 280:
        game.idle(1 / 60)
    game.space.remove(far)
    assert not game.play(walk)
    game.idle(1)
    assert not game.fallen


@pytest.mark.parametrize("beyond", [0, 8, 20])
def test_it_waits_on_firm_ground_for_a_lift_that_is_away(game, mover, beyond):
    game.ground(-200, 300)
    game.box(360, -60, 600, 200)
    game.world.link(game.at(300 + beyond, 14), game.at(400, 214), "lift")
    called = []
    guard = game.walker(mover, 100, uses={"lift": lambda *_: called.append(game.world.time)})
    walk = game.send(guard, 500, 214)
    game.idle(4)
    assert called and not walk.done
    assert game.where(guard) == pytest.approx((293, 14), abs=7)
    guard.body.position = game.at(400, 214)
    assert game.play(walk)
