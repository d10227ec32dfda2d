import copy
import enum
import gc
import math
import pickle
from functools import partial
from random import Random

import numpy as np
import pymunk
import pytest

from demos.guard.game import Game as Guard
from demos.squad.game import Game as Squad
from demos.squad.queries import AIMLESS, COOKBOOK
from demos.stealth.game import Game as Stealth
from eqs import (
    Agent,
    AnyOf,
    Attitude,
    Budget,
    Clearance,
    Clue,
    Distance,
    EnvQuery,
    Field,
    Filter,
    Gait,
    Grid,
    Hearing,
    Hostiles,
    Measure,
    Nearby,
    Param,
    PathDistance,
    Percepts,
    Pick,
    Places,
    Score,
    Sense,
    Sight,
    SinceSeen,
)  # fmt: skip
from physics_bridge import Inside, Recording
from physics_bridge.testing import scene
from tests.recording.skirmish import Skirmish, cover, roam

NEAR = EnvQuery(Grid(Agent, extent=2, spacing=1), name="near").score(Distance(to=Agent), Score.lower())


def picks(result):
    return [(pick.position, pick.thing and pick.thing.order, pick.score) for pick in result]


class Log:
    def __init__(self, world):
        self.runs = []
        world.observe(self.note)

    def note(self, result):
        self.runs.append((result.query, picks(result), result.explain()))


def assert_replays(path, log):
    runs = Recording(path).runs()
    assert len(runs) == len(log.runs) > 0
    for run, (query, picked, told) in zip(runs, log.runs, strict=True):
        assert picks(run.replay(query)) == picked, run
        assert run.explain() == told


def only_run(path, room, query=NEAR, **params):
    with room.world.record(path):
        query.run(room.agent, **params)
    (run,) = Recording(path).runs()
    return run


@pytest.mark.parametrize(
    ("make", "seconds"), [(Guard, 10), (Stealth, 12), (partial(Squad, 0, COOKBOOK, AIMLESS), 3)]
)
def test_every_run_of_a_demo_comes_out_as_it_was_recorded(path, make, seconds):
    game = make()
    log = Log(game.world)
    with game.world.record(path):
        for _ in range(seconds * 60):
            game.step(1 / 60)
    assert_replays(path, log)


def test_restoring_gives_claims_sticky_picks_and_random_ones_and_recording_changes_none(path):
    plain, recorded = Skirmish(), Skirmish()
    plain.play(6)
    with recorded.world.record(path):
        recorded.play(6)
    assert [picks(result) for _, result in plain.results] == [picks(result) for _, result in recorded.results]
    traces = [result.trace for _, result in plain.results]
    assert any(any(trace.held_by) for trace in traces) and any(trace.last_pick for trace in traces)
    for run, (time, result) in zip(Recording(path).runs(), recorded.results, strict=True):
        assert (run.time, run.agent, run.position) == (time, result.agent.name, result.position)
        assert picks(result.query.run(run.restore())) == picks(result)


def test_a_request_served_in_slices_meets_the_claims_that_changed_meanwhile(path):
    room = scene("A@@")
    world, (early, late) = room.world, room.allies
    post = EnvQuery(Grid((0, 50), Param("extent"), 1), name="post").score(Distance((0, 50)), Score.lower())
    post, log = post.claiming(1.5), Log(world)
    world.budget = Budget(items=600)
    with world.record(path):
        post.run(early, extent=3)
        request = world.request(post, room.agent, extent=40)
        world.update(1 / 60)
        post.run(late, extent=3)
        world.release(early)
        while not request.done:
            world.update(1 / 60)
    runs = {run.order: run for run in Recording(path).runs()}
    assert picks(runs[room.agent.order].replay(post)) == log.runs[-1][1]
    assert request.result.position == (0, 50) and Recording(path).changes(post) == []


def test_each_agent_of_a_batch_meets_the_claims_that_it_met_then(path):
    room = scene("A@@@")
    team, log = [room.agent, *room.allies], Log(room.world)
    spots = EnvQuery(Places([(0, 5), (1, 5)]), name="post").otherwise(
        EnvQuery(Places([(x, 9) for x in range(3)]))
    )
    with room.world.record(path):
        for order in (team, team[::-1], team + team[:1]):
            spots.claiming(0.1).run_many(order)
            NEAR.pick(Pick.random_of_best(1)).run_many(order)
            room.world.release(team[0])
    assert_replays(path, log)


def test_changes_lists_the_runs_that_another_query_of_that_name_would_answer_otherwise(path):
    fight = Skirmish()
    with fight.world.record(path):
        fight.play(6)
    recording, bolder = Recording(path), cover.weighing(0, 1, 3)
    assert recording.changes(cover) == recording.changes(roam) == recording.changes(NEAR) == []
    moved = [run for run in recording.runs("cover") if bolder.run(run.restore()).position != run.position]
    assert recording.changes(bolder) == moved != []


def test_an_edited_query_inherits_the_last_pick_but_not_one_that_the_run_did_not(path):
    room = scene("A....")
    stay = (
        EnvQuery(Grid(Agent, 3, 1), name="stay").score(Distance(Agent), Score.lower(scale=(0, 9))).sticky(0.5)
    )
    other = stay.filter(Clearance(), Filter.is_(True))
    with room.world.record(path):
        for x, query in enumerate([stay, stay, other]):
            room.agent.body.position = x, 0
            query.run(room.agent)
    assert [run.position for run in Recording(path).runs()] == [(0, 0), (0, 0), (2, 0)]
    assert Recording(path).changes(other) == Recording(path).changes(stay) == []


def test_any_history_of_shapes_and_things_is_restored_in_any_order(path):
    random, room = Random(0), scene("A..E\n.#..", senses=[Sight(9)])
    space, world, log = room.space, room.world, Log(room.world)
    free = EnvQuery(Grid(Agent, 4, 1), name="free").filter(Clearance(), Filter.is_(True))
    query = free.generate(Nearby("loot", Agent, 9)).score(SinceSeen(), Score.higher()).pick(Pick.all())
    extras = []

    def add():
        body = pymunk.Body(
            1, 1, random.choice([pymunk.Body.STATIC, pymunk.Body.KINEMATIC, pymunk.Body.DYNAMIC])
        )
        body.position, body.angle = (random.uniform(-3, 3), random.uniform(-3, 3)), random.random()
        shape = random.choice([pymunk.Circle, pymunk.Poly.create_box])
        extras.append(shape(body, 0.7 if shape is pymunk.Circle else (1, 2)))
        space.add(body, extras[-1])
        if random.random() < 0.5:
            world.add(body, tags=["loot"], team=random.choice([None, "rats"]))

    def remove(shape):
        extras.remove(shape)
        space.remove(shape.body, shape)

    edits = [
        remove,
        lambda shape: setattr(shape, "sensor", not shape.sensor),
        lambda shape: setattr(shape, "filter", pymunk.ShapeFilter(mask=random.choice([0, 0xFFFFFFFF]))),
        lambda shape: setattr(shape.body, "position", shape.body.position + pymunk.Vec2d(0.5, 0)),
        lambda shape: [setattr(each, "blocks", False) for each in world.things if each.body is shape.body],
        lambda shape: [world.remove(each) for each in world.things if each.body is shape.body],
    ]
    with world.record(path):
        for _ in range(60):
            add() if len(extras) < 4 else random.choice(edits)(random.choice(extras))
            space.step(0.05)
            world.update(0.05)
            query.run(room.agent)
    assert_replays(path, log)
    recording, replay = Recording(path), None
    for run, (_, picked, _) in random.sample(list(zip(recording.runs(), log.runs, strict=True)), 60):
        replay = run.world(replay)
        assert picks(query.preview(replay.things[run.order])) == picked


class Side(enum.Enum):
    RED = 1


def test_plain_data_teams_and_tags_come_back_and_the_rest_does_not(path):
    room = scene("A.E")
    agent, loop = room.agent, []
    loop.append(loop)
    plain = {
        "ammo": 3,
        "far": math.inf,
        "post": pymunk.Vec2d(1, 2),
        "bag": {("a", 1): [None, {2}]},
        "side": Side.RED,
    }
    vars(agent.data).update(plain, foe=room.enemies[0], heat=np.eye(2), gun=object(), loop=loop)
    agent.team, agent.tags, agent.facing, agent.eye = Side.RED, {("squad", 2)}, 1.5, (0, -0.3)
    twin = only_run(path, room).restore()
    assert {name: vars(twin.data)[name] for name in plain} == plain
    assert twin.data.foe is twin.world.things[1] and twin.data.heat.tolist() == [[1, 0], [0, 1]]
    assert not hasattr(twin.data, "gun")
    assert (twin.team, twin.tags, twin.facing, twin.eye) == (Side.RED, {("squad", 2)}, 1.5, (0, -0.3))


def test_from_the_side_a_driven_agent_comes_back_with_the_routes_of_one_and_can_walk(path):
    room = scene("a.A.......\n##########", gravity=20, gait=Gait(4, accel=5))
    room.space.add(pymunk.Poly(room.space.static_body, [(4, 1), (7, -1), (10, -1), (10, 1)]))
    for shape in room.agent.body.shapes:
        shape.friction = 0
    assert PathDistance().values(room.agent, [top := (9, -1.5)]) < 10
    room.agent.gait = Gait(4, accel=5, drive=print)  # Such a controller would slide down the ramp.
    twin = only_run(path, room).restore()
    assert np.isnan([PathDistance().values(each, [top]) for each in (room.agent, twin)]).all()
    walk = twin.world.walk(twin, room["a"])
    for _ in range(240):
        twin.body.space.step(1 / 60)
        twin.world.update(1 / 60)
    assert walk.arrived


def test_a_gait_keeps_its_numbers_tags_and_built_in_measures_and_ones_own_can_be_passed(path):
    room = scene("A....a")
    mud = pymunk.Circle(room.space.static_body, 1, (3, 0.5))
    mud.sensor = True
    room.space.add(mud)
    room.world.link((0.5, 0.5), (0.5, 20), "lift", length=1)
    own = Measure.batch(lambda items: np.ones(len(items)))
    gait = room.agent.gait = Gait(
        3, jump=2, avoid={Inside(mud): 5, own: 1}, uses={"lift": print}, drive=print
    )
    run, places = only_run(path, room), [room["a"], (0.5, 20)]
    twin = run.restore()
    assert (twin.gait.speed, twin.gait.jump, list(twin.gait.uses)) == (3, 2, ["lift"])
    assert (
        PathDistance().values(run.restore(gait), places).tolist()
        == PathDistance().values(room.agent, places).tolist()
    )
    room.agent.gait = Gait(3, avoid={Inside(mud): 5}, uses={"lift": print})
    assert PathDistance().values(twin, places).tolist() == PathDistance().values(room.agent, places).tolist()


def test_the_games_own_sense_is_found_by_its_query_and_has_a_namesake_once_it_is_gone(path):
    def record():
        class Whiff(Sense):
            def detect(self, agent):
                return [Clue((3, 4))]

        query = EnvQuery(Percepts(Whiff), name="sniff")
        assert query.run(only_run(path, scene("A", senses=[Whiff()]), query).restore()).position == (3, 4)

    record()
    gc.collect()
    twin = Recording(path).runs()[0].restore()
    twin.world.update(0.1)
    assert [(each.position, each.sense.__name__) for each in twin.percepts()] == [((3, 4), "Whiff")]


def test_params_are_recorded_and_can_be_replaced(path):
    room = scene("A...E")
    target = EnvQuery(Percepts()).run(room.agent)
    query = EnvQuery(Grid(Agent, Param("far"), 1), name="toward").score(Distance(Param("to")), Score.lower())
    for to in (room.enemies[0], target, room.agent.percepts()[0], Hostiles.active(), np.array([4.5, 0.5])):
        run = only_run(path, room, query, far=2, to=to)
        assert run.replay(query).position == run.position == (2.5, 0.5)
    assert run.replay(query, far=1).position == (1.5, 0.5)


def test_a_run_is_explained_without_its_code_and_runs_again_if_it_had_none(path):
    room = scene("A#.E")
    heat = np.arange(9.0).reshape(3, 3)
    either = AnyOf((Clearance(), Filter.is_(False)), (Distance(Agent), Filter.at_least(1)))
    plain = NEAR.filter(either, Filter.is_(True)).score(Field(heat, (0, 0), 1), Score.higher(2))
    own = plain.score(Measure.each(lambda item: item.position[0]), Score.lower(curve=lambda x: x**3))
    with room.world.record(path):
        results = [plain.run(room.agent), own.run(room.agent)]
        heat[:] = heat[::-1]
        results.append(plain.run(room.agent))
    runs = Recording(path).runs("near")
    for run, result in zip(runs, results, strict=True):
        assert (run.explain(), run.explain((1.5, 0.5))) == (result.explain(), result.explain((1.5, 0.5)))
    for run in runs[::2]:
        assert run.replay(run.query(run.world())).position == run.position
    with pytest.raises(ValueError, match=r"holds no code, so it cannot run Measure\.each\(<lambda>\)"):
        runs[1].replay(runs[1].query(runs[1].world()))


def test_a_restored_world_is_live_and_its_own(path):
    fight = Skirmish()
    with fight.world.record(path):
        fight.play(3)
    run = Recording(path).runs("cover")[-1]
    agent, other = run.restore(), run.restore()
    assert cover.run(copy.deepcopy(agent)).position == cover.run(pickle.loads(pickle.dumps(agent))).position
    walk = agent.world.walk(agent, run.position)
    for _ in range(300):
        agent.world.space.step(1 / 60)
        agent.world.update(1 / 60)
    assert walk.arrived
    assert other.world.time == run.time


def test_a_moment_has_the_walks_trees_and_boards_of_its_time(path):
    fight = Skirmish()
    with fight.world.record(path, every=0):
        fight.play(0.25)
        walk = fight.world.walk_of(fight.room.agent)
        fight.room.space.step(1 / 60)
        fight.world.update(1 / 60)
        then = fight.world.time, fight.brains[0].rows(), walk.state, walk.route.points.tolist()
        spot = fight.brains[0].board["spot"].position
        fight.play(2)
    recording = Recording(path)
    replay = recording.world_at(recording.times.index(then[0]))
    brain, walk = replay.brains()[0], replay.walks()[0]
    assert (replay.world.time, brain.rows(), walk.state, walk.route.points.tolist()) == then
    assert brain.board["spot"][0].position == spot
    told = [(kind, words) for _, kind, _, words in recording.events]
    assert ("sense", "noticed: a noise, by Hearing") in told
    assert any(kind == "walk" and "(15.5, 7.5) failed" in words for kind, words in told)


def test_a_shield_on_a_joint_is_no_obstacle_in_the_restored_world_either(path):
    room = scene("#####\n#A.a#\n#####")
    shield = pymunk.Body(1, 1)
    shield.position = 2.5, 1.5
    joint = pymunk.PinJoint(room.agent.body, shield)
    joint.collide_bodies = False
    room.space.add(shield, pymunk.Poly.create_box(shield, (0.2, 0.9)), joint)
    walks = [
        PathDistance().values(each, [room["a"]]).tolist()
        for each in (room.agent, only_run(path, room).restore())
    ]
    assert walks == [[2], [2]]


def test_data_is_followed_when_it_changes_in_place_and_a_huge_or_endless_value_is_left_out(path):
    room, graph = scene("A"), [[] for _ in range(30)]
    for node in graph:
        node += graph
    vars(room.agent.data).update(bag={"keys": []}, heat=np.zeros(2), graph=graph, log=[0] * 20_000)
    with room.world.record(path):
        NEAR.run(room.agent)
        room.agent.data.bag["keys"].append("red")
        room.agent.data.heat[0] = 1
        NEAR.run(room.agent)
    first, second = (vars(run.restore().data) for run in Recording(path).runs())
    assert (first["bag"], second["bag"]) == ({"keys": []}, {"keys": ["red"]})
    assert (first["heat"][0], second["heat"][0], second.keys()) == (0, 1, {"bag", "heat"})


def test_a_recording_opens_without_the_games_enums(path):
    def record():
        team, kind = enum.Enum("Faction", "RED BLUE"), enum.Enum("Sound", "SHOT")
        room = scene("A.E", senses=[Hearing(9)])
        room.agent.team, room.enemies[0].team = team
        room.world.set_attitude(*team, Attitude.NEUTRAL)
        room.world.noise((1, 1), kind=kind.SHOT)
        room.world.update(0.1)
        only_run(path, room)

    record()
    gc.collect()
    twin = Recording(path).runs()[0].restore()
    assert (repr(twin.team), twin.perceives(hostile=True)) == ("Faction.RED", False)
    assert twin.percepts(Hearing)[0].kind == "Sound.SHOT"


def test_what_an_agent_was_made_to_forget_stays_forgotten(path):
    room = scene("A....", senses=[Sight(9, fov=1)])
    unseen = (
        EnvQuery(Grid(Agent, 3, 1), name="unseen")
        .score(SinceSeen(), Score.higher(scale=(0, 10)))
        .pick(Pick.all())
    )
    log = Log(room.world)
    with room.world.record(path):
        for turn in range(150):
            room.agent.facing = turn / 10
            room.world.update(0.1)
            if turn == 120:
                room.agent.forget()
            if turn == 60:
                room.agent.senses = room.agent.senses[::-1]
            if turn % 7 == 0:
                unseen.run(room.agent)
    assert_replays(path, log)


def test_what_a_world_has_come_to_hold_is_restored_though_it_could_not_be_added_so(path):
    room = scene("A.a.E")
    room.world.link(room["A"], room["a"], "vent")
    room.space.add(pymunk.Circle(room.space.static_body, 0.5, room["a"]))
    room.world.update(0.1)
    room.enemies[0].body.position = math.nan, 0
    twin = only_run(path, room).restore()
    assert [link.b for link in twin.world.paths.links.all] == [room["a"]]
    assert math.isnan(twin.world.things[1].position.x)


def test_a_crowd_of_lone_runs_in_one_frame_is_restored_and_each_run_adds_little(path):
    def record(count):
        room = scene("A" + "@" * count + "E", senses=[Sight(2, math.tau)])
        log, anywhere = Log(room.world), NEAR.generate(Percepts()).pick(Pick.random_of_best(1))
        with room.world.record(path):
            for number, agent in enumerate(room.allies):
                agent.remember(room.enemies[0], at=(number, 3))
                agent.facing = number
                anywhere.run(agent)
        return room, log, path.stat().st_size

    *_, small = record(20)
    room, log, large = record(80)
    assert large < 5 * small
    recording, replay = Recording(path), None
    for run, (query, picked, _) in list(zip(recording.runs(), log.runs, strict=True))[::7]:
        replay = run.world(replay)
        agent = replay.things[run.order]
        assert (picks(query.preview(agent)), agent.facing) == (picked, room.world.things[run.order].facing)
