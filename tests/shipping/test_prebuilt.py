"""Prebuilt kernels need no numba, and are used only while they match the source."""

import re
import shutil
import sys

import pytest

from tests.shipping.programs import PROGRAM, ROOT, files, run, write

WITHOUT_NUMBA = "import sys; sys.modules['numba'] = None\n"
WAITING = """
@threaded_kernel
def wait(flags: Floats, tries: int) -> bool:
    for i in range(tries):
        flags[1 + i % 7] = flags[i % 5 * 8] + 1
        if flags[i % 5 * 8]:
            return True
    return False
"""
BUILD = """
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
import game
from eqs.base.compiled import ahead
try:
    ahead.build([game.first, game.wait], Path.cwd() / f"eqs_kernels{EXTENSION_SUFFIXES[0]}")
    print("built")
except ahead.NoToolchain:
    print("cannot")
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder, contents = tmp_path_factory.mktemp("built"), files(1)
    write(folder, {**contents, "game.py": contents["game.py"] + WAITING})
    said = run(folder, folder, BUILD, CFLAGS="-O0")
    if said == ["cannot"]:
        pytest.skip("there is no C compiler, or no setuptools")
    assert said == ["built"]
    return folder


@pytest.fixture
def game(built, tmp_path):
    return shutil.copytree(built, tmp_path / "game")


@pytest.mark.parametrize("optimisation", ["0", "2"])
def test_prebuilt_kernels_run_without_numba_with_or_without_docstrings(game, optimisation):
    assert run(game, game, WITHOUT_NUMBA + PROGRAM, PYTHONOPTIMIZE=optimisation) == ["2.0", "inf"]


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("sizes.py", "1", "5"), ("game.py", "* 1.0", "* 3.0"), ("game.py", "x + ", "x - ")],
)
def test_a_prebuilt_kernel_of_other_source_is_not_used(game, file, old, new):
    write(game, {file: (game / file).read_text("utf-8").replace(old, new)})
    assert "were built from other source: run eqs-compile" in run(game, game, WITHOUT_NUMBA + PROGRAM)


def test_numba_compiles_what_is_not_prebuilt(game):
    write(game, {"sizes.py": "STEP = 5"})
    assert run(game, game) == ["6.0", "inf"]


def test_other_threads_run_while_a_threaded_kernel_does(game):
    program = """
import numpy, threading, game
flags = numpy.zeros(40)
def raise_flag():
    while not flags[1]:
        pass
    flags[0] = 1
threading.Thread(target=raise_flag).start()
print(game.wait(flags, 10**10))
"""
    assert run(game, game, WITHOUT_NUMBA + program) == ["True"]


@pytest.mark.skipif(sys.platform != "linux", reason="the advice is for each system")
def test_without_a_compiler_the_command_says_what_to_install(tmp_path):
    program = "from physics_bridge.shipping.__main__ import main; main([])"
    said = run(tmp_path, ROOT, program, CC="false", CXX="false")
    assert "apt install build-essential python3-dev" in said
    assert "Traceback" not in said
    assert not list(tmp_path.iterdir())


def test_the_command_finds_every_kernel_in_the_source(tmp_path):
    sources = [
        path for package in ("eqs", "behavior", "physics_bridge") for path in (ROOT / package).rglob("*.py")
    ]
    written = sum(len(re.findall(r"^@\w*kernel$", path.read_text("utf-8"), re.MULTILINE)) for path in sources)
    program = "from physics_bridge.shipping.__main__ import KERNELS; print(len(KERNELS))"
    assert run(tmp_path, ROOT, program) == [str(written)]
