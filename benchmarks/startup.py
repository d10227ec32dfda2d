"""From starting Python to the first result, with no kernel cache and then with one.

python -m benchmarks.startup
"""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory
from time import perf_counter

PROGRAM = """
import pymunk
from eqs import Agent, Clearance, Donut, EnvQuery, Filter
from physics_bridge import PymunkWorld
import behavior

agent = PymunkWorld(pymunk.Space()).add(pymunk.Body())
assert EnvQuery(Donut(Agent, 1)).filter(Clearance(radius=1), Filter.is_(True)).run(agent)
"""


def main() -> None:
    with TemporaryDirectory() as cache:
        for state in ("cold", "warm"):
            began = perf_counter()
            subprocess.run(
                [sys.executable, "-c", PROGRAM], env={**os.environ, "NUMBA_CACHE_DIR": cache}, check=True
            )
            print(f"{state}: {perf_counter() - began:.1f} s")


if __name__ == "__main__":
    main()
