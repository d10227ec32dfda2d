"""Small programs with kernels of their own, run in a fresh Python."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
KERNELS = '''
from eqs.base.compiled import Floats, inner, kernel, threaded_kernel
from sizes import STEP

@inner
def stepped(x: float) -> float:
    """A docstring, which a packager may strip."""
    return x + STEP * 1.0

@kernel
def first(values: Floats) -> float:
    return stepped(values[0]) / values[1]
'''
PROGRAM = (
    "import numpy, game; print(game.first(numpy.array([1.0, 1.0])), game.first(numpy.array([1.0, 0.0])))"
)


def files(step):
    """A kernel and the package's base, without the layers that would take long to compile."""
    base = {
        path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
        for path in (ROOT / "eqs/base").rglob("*.py")
    }
    return {**base, "eqs/__init__.py": "", "game.py": KERNELS, "sizes.py": f"STEP = {step}"}


def write(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


def run(folder, path, program=PROGRAM, **variables):
    """The words that it prints, or else its error."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    environment |= {"PYTHONPATH": str(path), "PYTHONDONTWRITEBYTECODE": "1", **variables}
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=folder, env=environment, capture_output=True, text=True
    )
    return done.stdout.split() or done.stderr
