"""Which package may know which, and when kernels are compiled."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
THEIRS = ("eqs", "physics_bridge", "behavior", "pymunk", "pygame", "demos", "tests", "benchmarks")


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


def allowed(path):
    if path.parts[:2] == ("eqs", "view"):
        return {"eqs", "pygame"}
    if path.parts[0] == "behavior":
        knows_eqs = path.parts[1] in ("movement", "run_query.py")
        return {"behavior", "eqs"} if knows_eqs else {"behavior"}
    return {"eqs"} if path.parts[0] == "eqs" else {"eqs", "physics_bridge", "pymunk"}


@pytest.mark.parametrize("package", ["eqs", "physics_bridge", "behavior"])
def test_imports_run_one_way(package):
    wrong = []
    for path in (each.relative_to(ROOT) for each in (ROOT / package).rglob("*.py")):
        for name in imports(ROOT / path):
            top = name.partition(".")[0]
            reaches_view = name.startswith("eqs.view") and path.parts[1] != "view"
            if reaches_view or (top in THEIRS and top not in allowed(path)):
                wrong.append((str(path), name))
    assert wrong == []


def test_once_a_world_is_made_no_frame_compiles_or_loads_a_kernel():
    program = """
from numba.core import event
import behavior, pymunk, physics_bridge
physics_bridge.PymunkWorld(pymunk.Space())
with event.install_recorder("numba:compiler_lock") as recorder:
    from demos.crowd.game import Game, level_for
    game = Game(level_for(20, 0), 20)
    for _ in range(300):
        game.step(1 / 60)
print(len(recorder.buffer), game.world.stats["cover"].runs > 0)
"""
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert done.stdout.split() == ["0", "True"]
