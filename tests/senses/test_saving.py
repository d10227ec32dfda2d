"""A loaded world answers as the saved one would have, and data that does not fit changes nothing."""

import copy
import enum
import json
import math
import random
from pathlib import Path

import pytest

import eqs as q
from tests.build import actor, empty_world, wall

DT = 1 / 30


class Sound(enum.Enum):
    STEP = 1


class Smell(q.Sense):
    interval = 0.3

    def detect(self, agent):
        return [q.Clue((round(agent.position.x), 0))]


SENSES = [
    [q.Sight(9, 2, 11, memory=2, notice=0.5), q.Hearing(6, 1, through_walls=False), q.Shared(2), q.Hits(1.5)],
    [
        q.Sight(7, interval=0.1, exposure=0.3, notice=lambda agent, thing: 0.3),
        q.Touch(),
        q.Shared(),
        q.Hits(),
    ],
    [q.Hearing(12), Smell(), q.Sight(5, math.tau)],
]
KNOWN = q.Hostiles.remembered()
QUERIES = [
    q.EnvQuery(q.Percepts(hostile=True), "target")
    .score(q.Harm(), q.Score.higher(scale=(0, 5)))
    .score(q.Age(), q.Score.lower(scale=(0, 3)))
    .sticky(0.3)
    .claiming(0, limit=2),
    q.EnvQuery(q.Donut(q.Agent, 4, points=8), "search")
    .score(q.SinceSeen([q.Agent, q.Allies()]), q.Score.higher(scale=(0, 10)))
    .score(q.Distance(q.Param("home")), q.Score.lower(scale=(0, 30)))
    .score(q.Random(), q.Score.higher(weight=0.2))
    .sticky(0.2)
    .claiming(1),
    q.EnvQuery(q.Places(q.Ahead(KNOWN, 0.5)))
    .score(q.Distance(q.Claims()), q.Score.higher())
    .pick(q.Pick.all()),
]


def build(numbers):
    """The odd ones have names."""
    world = empty_world(seed=len(numbers))
    wall(world, (-0.3, 0.3), (-3, 2))
    wall(world, (2, 5), (3, 3.5))
    things = {
        n: actor(world, name=f"no. {n}" if n % 2 else None, team=("clan", n % 3), senses=SENSES[n % 3])
        for n in numbers
    }
    return world, things


def play(world, things, seed, frame):
    """One frame, which depends on nothing but its number. Returns all that can be asked."""
    rng, things = random.Random(f"{seed} {frame}"), dict(sorted(things.items()))
    number = {thing: n for n, thing in things.items()} | {None: None}
    for n, thing in things.items():
        turn = seed + n * 2.1 + frame * DT * (n % 4 - 1.5)
        thing.body.position = (1 + n * 0.6) * math.cos(turn), (1 + n * 0.6) * math.sin(turn)
        thing.body.velocity, thing.body.angle = (math.sin(turn), n), 2 * turn
    world.update(DT * rng.choice([1, 1, 1, 1, 0, 4]))
    told = [world.time, [(e.kind, number[e.agent], number.get(e.thing), e.sense) for e in world.events]]
    for thing in things.values():
        told.append(
            [(number[p.thing], p.position, p.velocity, p.active, p.age, p.kind) for p in thing.percepts()]
        )
        told.append([thing.facing, thing.perceives(hostile=True), *map(thing.awareness, things.values())])
    a, b = rng.sample(list(things.values()), 2)
    for agent, home in ((a, b), (b, (1, 2))):
        for query in QUERIES if q.Hits in map(type, agent.senses) else QUERIES[1:]:
            told.append(
                [(pick.position, number[pick.thing], pick.score) for pick in query.run(agent, home=home)]
            )
    rng.choice(
        [
            lambda: world.noise(a, 1.5, a, kind=Sound.STEP),
            lambda: world.noise((rng.randint(-4, 4), 1), kind=("thud", 2)),
            lambda: world.hit(a, b, 2),
            lambda: world.share(a, 8),
            lambda: a.remember(b),
            lambda: a.forget(b),
            lambda: setattr(a, "facing", rng.choice([None, rng.random()])),
            lambda: world.set_attitude(a.team, b.team, rng.choice(list(q.Attitude)), mutual=False),
        ]
    )()
    return told


def as_json(world):
    return json.loads(json.dumps(world.save(), allow_nan=False))


@pytest.mark.parametrize("seed", range(8))
def test_a_game_saved_at_any_frame_gives_the_same_answers_in_a_rebuilt_world(seed):
    rng, (world, things) = random.Random(seed), build(range(8))
    saved_at = rng.randrange(3, 70)
    for frame in range(saved_at):
        if frame == saved_at // 2:
            body = things.pop(rng.randrange(8)).body
            world.space.remove(body, *body.shapes)
        play(world, things, seed, frame)
    named = rng.sample([n for n in things if n % 2], sum(n % 2 for n in things))
    rebuilt, twins = build([*named, *(n for n in things if n % 2 == 0)])
    rebuilt.load(as_json(world))
    for frame in range(saved_at, saved_at + 40):
        assert play(rebuilt, twins, seed, frame) == play(world, things, seed, frame)


def test_a_world_goes_back_to_an_earlier_save_as_often_as_asked():
    world, things = build(range(6))
    for frame in range(20):
        play(world, things, 0, frame)
    data, runs = world.save(), []
    for _ in range(2):
        world.load(data)
        runs.append([play(world, things, 0, frame) for frame in range(20, 40)])
    assert runs[0] == runs[1]


@pytest.mark.parametrize("number", [float, lambda text: int(n) if (n := float(text)).is_integer() else n])
def test_a_store_with_one_kind_of_number_gives_back_the_same_game(number):
    world, things = build(range(6))
    things[0].name, things[2].name = ("squad", 7), 3.0
    for frame in range(20):
        play(world, things, 0, frame)
    saved = as_json(world)
    world.load(json.loads(json.dumps(saved), parse_int=number, parse_float=number))
    assert as_json(world) == saved


def test_a_file_of_version_1_loads():
    world, things = build(range(6))
    world.load(json.loads((Path(__file__).parent / "saved_game_1.json").read_text("utf-8")))
    glimpse, thud = (None, "glimpse"), (None, ("thud", 2))
    known = [(percept.thing, percept.kind) for percept in things[0].percepts()]
    assert known == [(things[1], Sound.STEP), glimpse, glimpse, (things[4], None), thud, thud, thud]
    assert len(world.claims.all()) == 12
    assert QUERIES[1].run(things[5], home=(1, 2)).trace.last_pick is not None
    world.update(DT)
    assert q.Harm().values(things[0], [things[1]]).tolist() == [3]


def test_loading_drops_requests_and_the_claims_of_nameless_queries():
    world, things = build(range(2))
    nameless = q.EnvQuery(q.Places((3, 3))).claiming(1)
    nameless.run(things[0])
    request = world.request(nameless, things[1])
    world.load(world.save())
    world.update(DT)
    assert (world.claims.all(), request.done) == ([], False)


def test_another_query_under_a_saved_name_does_not_inherit_its_pick():
    def post(*xs):
        return q.EnvQuery(q.Places([(x, 9) for x in xs]), "post").sticky(math.inf)

    world, things = build(range(1))
    post(5).run(things[0])
    data = as_json(world)
    for query, last_pick in [(post(5), 0), (post(1, 5), None)]:
        world.load(data)
        assert query.run(things[0]).trace.last_pick == last_pick


def test_teams_may_be_enums_or_the_games_own_objects():
    side = enum.Enum("side", "RED BLUE")

    def sides():
        world = empty_world()
        return world, [
            actor(world, (k, 0), team=team, senses=[q.Sight(9)]) for k, team in enumerate([*side, object()])
        ]

    (world, (red, _, other)), (rebuilt, twins) = sides(), sides()
    world.set_attitude(red.team, other.team, q.Attitude.NEUTRAL)
    world.look()
    rebuilt.load(as_json(world))
    assert [percept.hostile for percept in twins[0].percepts()] == [True, False]


@pytest.mark.parametrize(
    ("numbers", "reason"),
    [(range(5), "'no. 5' that the world lacks"), (range(1, 6), "without a name"), (range(7), "1 thing")],
)
def test_other_things_do_not_fit(numbers, reason):
    with pytest.raises(ValueError, match=reason):
        build(numbers)[0].load(build(range(6))[0].save())


def test_other_senses_and_later_versions_do_not_fit():
    world, things = build(range(2))
    data = world.save()
    with pytest.raises(ValueError, match="version is 2"):
        world.load(data | {"version": 2})
    with pytest.raises(ValueError, match=r"json\.loads"):
        world.load(json.dumps(data))
    things[1].senses = [q.Touch()]
    with pytest.raises(ValueError, match=r"had the senses \['Sight'"):
        world.load(data)


def places_in(data):
    for key, value in data.items() if isinstance(data, dict) else enumerate(data):
        yield data, key
        if isinstance(value, dict | list):
            yield from places_in(value)


def test_damaged_data_is_refused_and_changes_nothing_or_else_leaves_a_sound_world():
    rng, (world, things) = random.Random(0), build(range(6))
    good = json.loads((Path(__file__).parent / "saved_game_1.json").read_text("utf-8"))
    refused = 0
    for _ in range(150):
        data, before = copy.deepcopy(good), world.save()
        part = rng.choice(list(data))
        holder, key = rng.choice(
            [(data, part), *places_in(data[part] if isinstance(data[part], list) else [])]
        )
        holder[key] = rng.choice([None, -1, 0.5, 7, 10**30, "nan", "x", [], {}, True])
        try:
            world.load(data)
        except ValueError:
            refused += 1
            assert world.save() == before
        else:
            play(world, things, 0, 99)
    assert refused > 90
