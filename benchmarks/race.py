"""Timing two ways to do one job, in turns, so that the machine's moods touch both alike."""

from collections.abc import Callable
from time import perf_counter
from typing import Any, NamedTuple

ROUNDS = 9


class Race(NamedTuple):
    name: str
    between: Callable[[], object]
    """Changes the world before each call, untimed, so that no answer can be reused."""
    loop: Callable[[], Any]
    ours: Callable[[], Any]
    per: int = 1
    calls: int = 40
    alike: Callable[[Any, Any], bool] = lambda theirs, ours: theirs == ours


def run(race: Race) -> bool:
    """Print the microseconds that each side took in its best round. Returns whether they always agreed."""
    loop_times, our_times, agreed = [], [], True
    for _ in range(ROUNDS):
        loop_time = our_time = 0.0
        for _ in range(race.calls):
            race.between()
            began = perf_counter()
            expected = race.loop()
            switched = perf_counter()
            answer = race.ours()
            our_time += perf_counter() - switched
            loop_time += switched - began
            agreed &= race.alike(expected, answer)
        loop_times.append(loop_time)
        our_times.append(our_time)
    loop, ours = (min(times) / race.calls / race.per * 1e6 for times in (loop_times, our_times))
    print(
        f"{race.name:56}{loop:10.1f}{ours:10.1f}{loop / ours:8.2f}x{'' if agreed else '  DISAGREED'}",
        flush=True,
    )
    return agreed
