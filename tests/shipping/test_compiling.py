"""Kernels are compiled when a game builds what needs them, and cached while they match the source."""

import re
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from demos.__main__ import DEMOS
from eqs.base.compiled.kernels import KERNELS
from eqs.base.compiled.needs import _WAITS_FOR
from eqs.base.compiled.workers import _spare_cores
from eqs.base.tables import SPOT, _find_starts
from tests.shipping.programs import ROOT, files, run, write


def test_editing_a_constant_in_another_module_recompiles_and_leaves_no_stale_files(tmp_path):
    write(tmp_path, files(1))
    assert run(tmp_path, tmp_path) == ["2.0", "inf"]
    before = set(tmp_path.glob("__pycache__/*.nb?"))
    for path in before:
        shutil.copy(path, path.with_name(path.name.replace("game.", "deleted_module.")))
        shutil.copy(path, path.with_name(path.name.replace(".first_", ".deleted_kernel_")))
    write(tmp_path, {"sizes.py": "STEP = 5"})
    assert run(tmp_path, tmp_path) == ["6.0", "inf"]
    after = set(tmp_path.glob("__pycache__/*.nb?"))
    assert len(after) == len(before) == 2
    assert not after & before


def test_kernels_work_with_numbas_jit_disabled(tmp_path):
    write(tmp_path, files(1))
    assert run(tmp_path, tmp_path, NUMBA_DISABLE_JIT="1") == ["2.0", "inf"]


@pytest.mark.parametrize("zipped", [False, True])
def test_kernels_work_with_nowhere_to_cache_them(tmp_path, zipped):
    home = tmp_path / "home"  # A file in a folder's place stops even the superuser.
    write(
        tmp_path,
        {
            "home": "",
            "install/__pycache__": "",
            **{f"install/{name}": text for name, text in files(1).items()},
        },
    )
    with zipfile.ZipFile(tmp_path / "game.zip", "w") as archive:
        for name, text in files(1).items():
            archive.writestr(name, text)
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"], str(home))
    assert run(tmp_path, tmp_path / ("game.zip" if zipped else "install"), **homes) == ["2.0", "inf"]


def test_a_kernel_refuses_a_table_of_narrower_numbers():
    with pytest.raises(TypeError):
        _find_starts(np.zeros(3, SPOT), np.zeros(4, np.int32))


@pytest.mark.parametrize("starts", [None, [0, 0], b"text"])
def test_a_kernel_refuses_what_is_no_array(starts):
    with pytest.raises(TypeError):
        _find_starts(np.zeros(3, SPOT), starts)


def test_a_step_is_translated_once_for_constants_and_narrow_columns(tmp_path):
    game = """
from eqs.base.compiled import inner, kernel, translation
from eqs.base.tables import SPOT, SpotTable, np

@inner
def times(number: int, by: int = 2) -> int:
    return number * by

@kernel
def total(table: SpotTable, wide: int) -> int:
    return times(1) + times(table[0].owner) + times(wide) + times(wide, by=3) + times(1, 4)

print(total(np.ones(1, SPOT), 5), translation.translated.cache_info().currsize)
"""
    write(tmp_path, {**files(1), "game.py": game})
    assert run(tmp_path, tmp_path, "import game") == ["33", "2"]


AS_ON_A_FIRST_START = """
from eqs.base.compiled import kernels
prepare = kernels._prepare
kernels._prepare = lambda wanted, also_load=(): prepare(wanted)
def ready():
    return {kernel.name for kernel in kernels.KERNELS if kernel.ready}
"""


def first_start(program):
    """What a program prints, if cached kernels are loaded only when they would otherwise be compiled."""
    command = [sys.executable, "-c", AS_ON_A_FIRST_START + program]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()[-1]


def test_the_readmes_example_needs_no_kernel_of_paths_or_walks():
    example = (ROOT / "README.md").read_text("utf-8").split("```python\n")[1].split("```")[0]
    compiled = first_start(example + "print(ready())")
    assert "rays.any_sees" in compiled
    assert not re.search("navigation|steering|cover_candidates|floors|exposures|company", compiled)


@pytest.mark.parametrize("name", [name for name in DEMOS if name != "map"])
def test_no_frame_of_a_demo_waits_for_a_kernel(name):
    program = f"""
import argparse, importlib
package, parser = importlib.import_module("demos.{name}"), argparse.ArgumentParser()
getattr(package, "add_arguments", id)(parser)
demo = package.make(parser.parse_args({["--agents", "20"] if name == "crowd" else []}, argparse.Namespace(seed=0)))
before = ready()
for _ in range(120):
    demo.step(1 / 60)
print(sorted(ready() - before))
"""
    assert first_start(program) == "[]"


def test_a_call_that_nothing_announced_waits_once_for_its_whole_kind():
    program = """
from physics_bridge.testing import scene
room = scene("A.#.a")
before = ready()
room.world.path(room.agent, room["a"])
print(any("above" in name for name in before), sum("above" in name for name in ready()))
"""
    above = sum("navigation.above" in kernel.function.__module__ for kernel in KERNELS)
    assert first_start(program) == f"False {above}"


def test_compiling_shows_its_progress_and_loading_is_silent(tmp_path):
    write(tmp_path, files(1))
    program = "import game; from eqs.base.compiled import compile_kernels; compile_kernels()"
    assert re.fullmatch(r"pymunk-eqs: compiling .* 100%\n", run(tmp_path, tmp_path, program))
    assert run(tmp_path, tmp_path, program) == ""


def test_all_that_is_said_to_wait_exists():
    assert [start for start in _WAITS_FOR if not any(each.name.startswith(start) for each in KERNELS)] == []


def test_each_part_readies_the_kernels_that_wait_for_it():
    program = """
from eqs import *
from physics_bridge.testing import scene
room = scene("A.#E")
room.agent.senses = [*room.agent.senses, Hits()]
for build in (
    lambda: Exposure(Hostiles.active(), 1), lambda: Count(Agent, 1), lambda: InLineOfFire(Agent, (3, 3), 1),
    Perceives, Age, Harm, SinceSeen, lambda: PathExposure(Hostiles.active()), PathDistance,
):
    kernels._built = kernels.Need.TOP_DOWN
    for kernel in kernels.KERNELS:
        if kernel.needs not in kernels._built:
            kernel.ready, kernel.__call__ = False, None
    build().values(room.agent, [(1.5, 0.5), room.enemies[0]])
print("ready")
"""
    assert first_start(program) == "ready"


@pytest.mark.skipif(_spare_cores() < 1, reason="there is one core")
def test_workers_compile_into_the_cache(tmp_path):
    kernels = "".join(f"@kernel\ndef add{i}(x: int) -> int:\n    return x + {i}\n" for i in range(3))
    write(tmp_path, {**files(1), "eqs/sums.py": "from eqs.base.compiled import kernel\n" + kernels})
    program = """
import pathlib, time
from eqs.base.compiled.workers import helping_with
with helping_with([f"eqs.sums.add{i}" for i in range(3)]):
    for _ in range(3000):
        if not list(pathlib.Path().rglob("sums.add0*.nbc")):
            time.sleep(0.1)
from eqs.sums import add0, add1, add2
for kernel in (add0, add1, add2):
    kernel.load()
    print(kernel.ready and kernel(10))
"""
    assert run(tmp_path, tmp_path, program) == ["10", "11", "12"]
