import pytest

from eqs.scheduling.pace import Pace


def settled_batches(fixed, each):
    """The last batches' sizes when each is the largest that the pace says will fit in 1."""
    pace, sizes = Pace(), []
    for _ in range(60):
        fitting = [size for size in range(1, pace.most + 1) if pace.fixed + pace.each * size <= 1]
        sizes.append(max(fitting, default=1))
        pace.note(sizes[-1], fixed + each * sizes[-1])
    return sizes[-20:]


@pytest.mark.parametrize(("fixed", "each"), [(0.55, 0.02), (0.1, 0.01), (0.0, 0.3), (0.0, 0.6)])
def test_batches_settle_near_the_size_that_fills_the_time(fixed, each):
    times = [fixed + each * size for size in settled_batches(fixed, each)]
    assert min(times) >= 0.85 - each
    assert max(times) <= 1.25


def test_one_long_pause_is_soon_forgotten():
    pace = Pace()
    for seconds in [1] * 10 + [500] + [1] * 5:
        pace.note(10, seconds)
    assert pace.fixed + 10 * pace.each < 1.2
