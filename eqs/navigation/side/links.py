"""Links in a search from the side. Each end is a place, and putting it on its floor is the same for every search."""

import functools

import numpy as np

from eqs.base.compiled import kernel
from eqs.navigation.links import Link
from eqs.navigation.side.places import locate
from eqs.navigation.side.tables import LINK_END, PLACE, Places, Tables
from eqs.navigation.side.terrain import Terrain


@functools.lru_cache(maxsize=16)
def ends_of(links: tuple[Link, ...]) -> bytes:
    """The rows of a place for each end, on no floor yet. `other` counts from the first of them."""
    ends, firsts = np.zeros(2 * len(links), PLACE), np.arange(0, 2 * len(links), 2)
    ends["x"], ends["y"] = np.reshape([end for link in links for end in (link.a, link.b)], (-1, 2)).T
    ends["kind"], ends["slot"] = LINK_END, -1
    ends["length"] = np.repeat([link.length for link in links], 2)
    ends["other"][::2] = firsts + 1
    ends["other"][1::2] = np.where([link.both_ways for link in links], firsts, -1)
    return ends.tobytes()


@kernel
def locate_all(terrain: Terrain, tables: Tables, places: Places) -> None:
    for place in places:
        locate(terrain, tables, place)


@kernel
def copy_ends(ends: Places, places: Places) -> None:
    """To the last rows of a search's places."""
    first = len(places) - len(ends)
    for row in range(len(ends)):
        places[first + row] = ends[row]
        places[first + row].other += first * (ends[row].other >= 0)
