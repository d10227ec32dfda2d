"""Keeping what sweeps have found, until the scenery there changes. A new atlas gives the same answers."""

import math

import numpy as np

from eqs.base.compiled import inner, prefetch
from eqs.geometry.tables import Level
from eqs.navigation.above.tables import COUNTS, SIGHT, VIEW, Pages, Sights
from eqs.navigation.above.workspace import longer, slots_for
from eqs.navigation.changes import ChangeLog

_FIRST_VIEWS = 1024
_SIGHTS_PER_CORNER = 24
"""Past this, an atlas starts again. On open ground all see all, and memory would grow with the square."""


class Atlas:
    """The views of one kind of walker."""

    def __init__(self, log: ChangeLog) -> None:
        self.log = log
        self.pages = Pages(
            counts=np.zeros(1, COUNTS),
            views=np.empty(_FIRST_VIEWS, VIEW),
            slots=np.zeros(2 * _FIRST_VIEWS, np.int64),
            sights=np.empty(2 * _FIRST_VIEWS, SIGHT),
            changes=log.ring,
        )

    def make_room(self, level: Level) -> None:
        """After a search has found a table full."""
        counts, views, slots, sights, changes = self.pages
        (used, _, seen, wanted, *_), most = counts.item(), 16_384 + _SIGHTS_PER_CORNER * len(level.corners)
        if not wanted:
            return
        counts["full"] = 0
        ample = 2 * len(level.corners)  # At once, as copying a large table would stall a frame.
        if max(seen, 2 * used) >= most:
            counts[0], slots[:] = 0, 0
        elif used + 1 == len(views):
            views = longer(views, max(4 * len(views), ample))
            counts["indexed"], slots = 0, slots_for(len(views))
        else:
            sights = longer(sights, min(max(8 * len(sights), ample), most) + wanted)
        self.pages = Pages(counts, views, slots, sights, changes)


@inner
def _slot_of(pages: Pages, key: int) -> int:
    slot = key & (len(pages.slots) - 1)
    while pages.slots[slot] and pages.views[pages.slots[slot]].key != key:
        slot = (slot + 1) & (len(pages.slots) - 1)
    return slot


@inner
def open_pages(pages: Pages, changes: int, most: int) -> bool:
    """Before a search uses an atlas: tell it how many changes there have been, and index it again if it has grown.

    False if that takes more than `most` rows, and then it is to be called again.
    """
    counts = pages.counts[0]
    counts.changes = changes
    for _ in range(min(counts.views - counts.indexed, most)):
        counts.indexed += 1
        pages.slots[_slot_of(pages, pages.views[counts.indexed].key)] = counts.indexed
    return bool(counts.indexed == counts.views)


@inner
def _note(pages: Pages, row: int, via: int) -> None:
    pages.counts[0].last = row
    if 0 <= via < pages.counts[0].sights and pages.sights[via].leads_to != row:
        pages.sights[via].leads_to = row


@inner
def look_up(pages: Pages, key: int, via: int) -> int:
    """The row of a view that still holds. Or else 0, where a blank one is ready to be filled in and kept.

    In a large level each look in the hash table waits for memory. So it first tries where the sight `via` last
    led, or without one the row after the last, as views are mostly wanted in the order in which they were made.
    """
    counts = pages.counts[0]
    row, changes = pages.sights[via].leads_to if 0 <= via < counts.sights else counts.last + 1, counts.changes
    if not (0 < row <= counts.views and pages.views[row].key == key):
        row = pages.slots[_slot_of(pages, key)]
    _note(pages, row, via)
    view = pages.views[row]
    if row and changes - view.checked <= len(pages.changes):
        while view.checked < changes:
            change = pages.changes[view.checked % len(pages.changes)]
            if (
                (change.x0 <= view.x1)
                & (change.x1 >= view.x0)
                & (change.y0 <= view.y1)
                & (change.y1 >= view.y0)
            ):
                break
            view.checked += 1
        if view.checked == changes:
            return int(row)
    blank = pages.views[0]
    blank.x0, blank.y0, blank.x1, blank.y1 = math.inf, math.inf, -math.inf, -math.inf
    blank.key, blank.checked = key, changes
    return 0


@inner
def foresee(pages: Pages, row: int) -> None:
    """Start to fetch the view in a row, and the next."""
    for k in range(3):
        prefetch(pages.views, row + k)


@inner
def keep(pages: Pages, sights: Sights, via: int) -> None:
    """Keep the view in row 0, with its sights, if there is room."""
    counts, view = pages.counts[0], pages.views[0]
    if counts.views + 1 == len(pages.views) or counts.sights + len(sights) > len(pages.sights):
        counts.full = len(sights) + 1
        return
    view.first, view.count = counts.sights, len(sights)
    for k in range(len(sights)):
        pages.sights[counts.sights + k] = sights[k]
    counts.sights += len(sights)
    slot = _slot_of(pages, view.key)
    if not pages.slots[slot]:
        pages.slots[slot] = counts.indexed = counts.views = counts.views + 1
    pages.views[pages.slots[slot]] = view
    _note(pages, pages.slots[slot], via)
