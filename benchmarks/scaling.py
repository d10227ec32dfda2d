"""Each kind of part through each way of asking, for a few agents and for ten and a hundred times as many.

    python -m benchmarks.scaling [--agents N N...] [WORD...]

The level grows with the crowd, so an agent's job stays the same, and so should its microseconds.
"""

import argparse
import math
from collections.abc import Callable
from time import perf_counter

import eqs as q
from behavior import Brain, RunQuery
from benchmarks.scatter import Level
from physics_bridge import PymunkWorld

DT = 1 / 60
YES, LOW = q.Filter.is_(True), q.Score.lower()
THREATS, RING = q.Hostiles.remembered(), q.EnvQuery(q.Donut(q.Agent, (2, 6), rings=2))
WALK = q.PathDistance(limit=12)
QUERIES = {
    "Distance": RING.score(q.Distance(to=THREATS), LOW),
    "Clearance": RING.filter(q.Clearance(), YES),
    "LineOfSight": RING.filter(q.LineOfSight(THREATS), YES),
    "Exposure": RING.score(q.Exposure(THREATS, radius=0.4), LOW),
    "Peek": RING.filter(q.Peek(THREATS, step=1), YES),
    "CoverSpots": q.EnvQuery(q.CoverSpots(THREATS, q.Agent, radius=6, offset=0.5, spacing=1)),
    "Percepts": q.EnvQuery(q.Percepts()).score(q.Distance(to=q.Agent), LOW),
    "Nearby": q.EnvQuery(q.Nearby("actor", q.Agent, 10)).score(q.Distance(to=q.Agent), LOW),
    "Measure.each": RING.score(q.Measure.each(lambda item: item.position[0]), LOW),
    "PathDistance": RING.score(WALK, LOW),
    "PathExposure": RING.filter(WALK, q.Filter.at_most(12)).score(q.PathExposure(THREATS), LOW),
    "ReachesFirst": RING.filter(q.ReachesFirst(before=THREATS), YES),
    "claiming": RING.claiming(1),
    "sticky": RING.score(q.Distance(to=THREATS), q.Score.lower(scale=(0, 20))).sticky(0.1),
    "Distance(Claims)": RING.score(q.Distance(to=q.Claims()), q.Score.higher()).claiming(1),
    "Distance(Allies)": RING.score(q.Distance(to=q.Allies()), q.Score.higher()),
    "Count(Allies)": RING.score(q.Count(q.Allies(), within=3), LOW),
    "InLineOfFire": RING.score(q.InLineOfFire(q.Allies(12), THREATS, width=1), LOW),
}


class Crowd:
    """Each guard has a foe nearby that it has been shown."""

    def __init__(self, guards: int) -> None:
        self.level = level = Level(20 * guards, seed=1)
        self.world = world = PymunkWorld(level.space)
        senses = [q.Sight(range=10, fov=math.tau, interval=1e6, memory=1e6), q.Hearing(10)]
        self.guards = [
            world.add(level.add_agent(), team=0, tags=["actor"], senses=senses) for _ in range(guards)
        ]
        self.foes = [world.add(level.add_agent(), team=1, tags=["actor"]) for _ in range(guards)]
        for guard, foe in zip(self.guards, self.foes, strict=True):
            foe.body.position = level.threat_to(guard.body)
            guard.remember(foe)
        world.budget = q.Budget(ms=1000)
        world.update(DT)

    def time(self, job: Callable[[], object], rounds: int) -> float:
        """Microseconds for each guard. The first of several rounds only leaves claims and last picks."""
        times = []
        for _ in range(rounds):
            for guard in self.guards:
                guard.body.position += self.level.random.gauss(0, 0.01), 0
            began = perf_counter()
            job()
            times.append(perf_counter() - began)
        return min(times[1:] or times) / len(self.guards) * 1e6

    def ways_to_ask(self, query: q.EnvQuery) -> dict[str, Callable[[], object]]:
        world, guards = self.world, self.guards

        def request() -> None:
            requests = [world.request(query, guard) for guard in guards]
            while not all(each.done for each in requests):
                world.update(DT)

        brains = [Brain(RunQuery(query, "spot"), guard) for guard in guards]

        def tick() -> None:
            waiting = brains
            while waiting := [brain for brain in waiting if brain.tick(DT).name == "RUNNING"]:
                world.update(DT)

        return {
            "run": lambda: [query.run(guard) for guard in guards],
            "run_many": lambda: query.run_many(guards),
            "request": request,
            "tree": tick,
        }

    def chores(self) -> dict[str, Callable[[], object]]:
        """The last one spoils the crowd."""
        world, guards = self.world, self.guards
        return {
            "look": world.look,
            "noise": lambda: [world.noise(foe.position, source=foe) for foe in self.foes],
            "share": lambda: [world.share(guard, 10) for guard in guards],
            "save": world.save,
            "remove": lambda: [world.remove(self.foes.pop()) for _ in range(len(self.foes) // 2)],
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, nargs="+", default=[10, 100, 1000])
    parser.add_argument("words", nargs="*")
    args = parser.parse_args()
    crowds = [Crowd(count) for count in args.agents]
    print(f"{'us an agent':28}" + "".join(f"{count:10,}" for count in args.agents) + "    growth")

    def report(name: str, jobs: list[Callable[[], object]], rounds: int = 4) -> None:
        if any(word in name for word in args.words or [""]):
            times = [crowd.time(job, rounds) for crowd, job in zip(crowds, jobs, strict=True)]
            print(
                f"{name:28}" + "".join(f"{each:10.1f}" for each in times) + f"{times[-1] / times[-2]:9.1f}x",
                flush=True,
            )

    for name, query in QUERIES.items():
        ways = [crowd.ways_to_ask(query) for crowd in crowds]
        for way in ways[0]:
            report(f"{name}, {way}", [each[way] for each in ways])
    for name in crowds[0].chores():
        report(name, [crowd.chores()[name] for crowd in crowds], 1 if name == "remove" else 4)


if __name__ == "__main__":
    main()
