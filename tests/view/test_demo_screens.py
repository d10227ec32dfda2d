import pygame

from demos import paint
from demos.map.screen import CLOSE_UP, MapDemo
from demos.squad.queries import COOKBOOK
from demos.squad.screen import SquadDemo


def test_r_gives_the_squad_another_cave():
    demo = SquadDemo(0, COOKBOOK)
    demo.handle(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_r))
    assert demo.seed == 1 and "Space" not in demo.keys


def test_the_map_points_to_a_threat_beyond_the_close_up():
    demo = MapDemo(["." * 120] * 3, 0)
    surface, edge = pygame.Surface(demo.size), (CLOSE_UP.right - 12, CLOSE_UP.centery)
    for distance, pointed_to in [(5, False), (60, True)]:
        demo.game.threats[0].body.position = demo.game.agent.body.local_to_world((distance, 0))
        demo.draw(surface)
        assert (surface.get_at(edge)[:3] == paint.ORANGE) == pointed_to
