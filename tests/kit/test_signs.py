import pytest

from behavior import Brain, MoveTo, Status, Wait
from eqs import Agent, Allies, Budget, Clearance, Gait, Hostiles, LineOfSight, Nearby, PathDistance, Places
from physics_bridge.testing import scene


def going(room, letter):
    brain = Brain(MoveTo("goal", 3), room.agent)
    brain.board["goal"] = room[letter]
    return brain


def settle(room, seconds=1.5):
    return room.play(Brain(Wait(seconds), room.agent), seconds + 1)


@pytest.mark.parametrize(
    ("sign", "seen", "solid"), [("#", 0, 1), ("=", 1, 1), ("~", 0, 0), ("+", 0, 1), ("_", 1, 0), (".", 1, 0)]
)
def test_each_sign_blocks_sight_walks_both_or_neither(sign, seen, solid):
    room = scene(f"#####\n#A{sign}a#\n#####")
    assert LineOfSight((1.5, 1.1)).values(room.agent, [(3.5, 1.1)]).tolist() == [seen]
    assert Clearance().values(room.agent, [(2.5, 1.5)]).tolist() == [1 - solid]
    assert (PathDistance().values(room.agent, [room["a"]])[0] == 2) != solid


@pytest.mark.parametrize(("sign", "passes"), [("=", False), ("~", True), ("+", False), ("_", True)])
def test_bodies_are_stopped_by_what_queries_call_solid(sign, passes):
    room = scene(f"A{sign}..")
    room.agent.body.velocity = (2, 0)
    settle(room)
    assert (room.agent.position.x > 3) == passes


def test_teammates_share_the_agents_team_sight_and_gait():
    room = scene("@.A#@E", gait=Gait(3))
    assert [ally.name for ally in room.allies] == ["ally0", "ally1"]
    assert Places(Allies()).positions(room.agent).tolist() == [[0.5, 0.5], [4.5, 0.5]]
    assert Places(Hostiles.active()).positions(room.allies[0]).tolist() == [[5.5, 0.5]]
    assert [thing.gait for thing in (room.agent, *room.allies, *room.enemies)] == [*[Gait(3)] * 3, None]


def test_a_door_is_a_tagged_thing_that_can_be_opened():
    room = scene("#####\n#A+a#\n#####")
    assert Nearby("door", Agent, 5).positions(room.agent).tolist() == [[2.5, 1.5]]
    room.space.remove(room.doors[0].body, *room.doors[0].body.shapes)
    assert room.play(going(room, "a"), 5) is Status.SUCCESS


@pytest.mark.parametrize("gravity", [20, (0, 20)])
def test_a_platform_is_jumped_through_and_then_stood_on(gravity):
    room = scene("...\n___\n.A.\n###", gravity=gravity)
    room.agent.body.velocity = (0, -10)
    settle(room, 2)
    assert tuple(room.agent.position) == pytest.approx((1.5, 0.6), abs=0.02)


def test_slopes_rise_as_they_are_drawn():
    room = scene("A./#\\")
    low, high = [(2.2, 0.3), (4.8, 0.3)], [(2.8, 0.3), (4.2, 0.3)]
    assert Clearance(radius=0.02).values(room.agent, low + high).tolist() == [1, 1, 0, 0]


def test_play_says_how_the_tree_ended_and_leaves_the_budget_as_it_was():
    room = scene("###....\n#A#...a\n###....")
    budget = room.world.budget = Budget(ms=2)
    assert room.play(Brain(Wait(5), room.agent), 1) is Status.RUNNING
    assert room.world.time == pytest.approx(1)
    assert room.play(going(room, "a"), 10) is Status.FAILURE
    assert room.world.time < 3
    assert room.world.budget is budget


@pytest.mark.parametrize("arguments", [{"gravity": "down"}, {"gravity": float("nan")}, {"gait": 3}])
def test_a_bad_gravity_or_gait_is_named(arguments):
    with pytest.raises((TypeError, ValueError), match=next(iter(arguments))):
        scene("A", **arguments)
