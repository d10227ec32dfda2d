from demos.clock import DT
from demos.crowd.game import Game, level_for
from eqs import Budget


def test_the_crowd_roams_and_hides_and_the_dead_leave_nothing_behind():
    rows = level_for(60, seed=1)
    game = Game(rows, 60, seed=1)
    game.world.budget = Budget(items=2000)
    starts = {agent: agent.position for agent in game.brains}
    for _ in range(620):
        game.step(DT)
    world = game.world
    assert all(rows[int(agent.position[1])][int(agent.position[0])] == "." for agent in game.brains)
    assert sum(agent.position.get_distance(start) > 1 for agent, start in starts.items()) > 30
    assert min(world.stats["cover"].runs, world.stats["stroll"].runs) > 20
    assert sum(agent.removed for agent in starts) == 6
    assert world.things == list(game.brains)
    assert {claim.holder for claim in world.claims.all()} <= set(game.brains)
