"""From starting Python to the README's first result: cold, with cached kernels, and with prebuilt ones.

python -m benchmarks.startup [FROZEN_EXAMPLE]
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

ROOT = Path(__file__).parent.parent
EXAMPLE = (ROOT / "README.md").read_text("utf-8").split("```python\n")[1].split("```")[0]


def seconds(command: list[str], tries: int = 5, **variables: str) -> float:
    times = []
    for _ in range(tries):
        began = perf_counter()
        subprocess.run(command, env=os.environ | variables, check=True, capture_output=True)
        times.append(perf_counter() - began)
    return min(times)


def main() -> None:
    example = [sys.executable, "-c", EXAMPLE]
    bare = seconds([sys.executable, "-c", "import numpy, pymunk"])

    def show(what: str, took: float) -> None:
        print(f"{what}: {took:.2f} s, {took / bare:.1f} times the import of numpy and pymunk", flush=True)

    with TemporaryDirectory() as folder:
        show("cold", seconds(example, 1, NUMBA_CACHE_DIR=folder))
        show("cached", seconds(example, NUMBA_CACHE_DIR=folder))
        show("eqs-compile", seconds([sys.executable, "-m", "physics_bridge.shipping", folder], 1))
        show("prebuilt", seconds(example, PYTHONPATH=os.pathsep.join([folder, str(ROOT)])))
    for frozen in sys.argv[1:]:
        show("frozen", seconds([frozen]))


if __name__ == "__main__":
    main()
