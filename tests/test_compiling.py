"""Kernels load wherever the package lies, and a cached one is used only while it matches the source."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import eqs.base
from eqs.base.tables import SPOT, _find_starts

KERNEL = """
from eqs.base.compiled import Floats, inner, kernel
from sizes import STEP

@inner
def stepped(x: float) -> float:
    return x + STEP

@kernel
def first(values: Floats) -> float:
    return stepped(values[0]) / values[1]
"""
PROGRAM = (
    "import numpy, game; print(game.first(numpy.array([1.0, 1.0])), game.first(numpy.array([1.0, 0.0])))"
)


def files(step):
    """A kernel and the package's base, without the layers that would take long to compile."""
    base = {
        f"eqs/base/{path.name}": path.read_text("utf-8")
        for path in Path(eqs.base.__file__).parent.glob("*.py")
    }
    return {**base, "eqs/__init__.py": "", "game.py": KERNEL, "sizes.py": f"STEP = {step}"}


def write(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


def run(folder, path, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    environment |= {"PYTHONPATH": str(path), "PYTHONDONTWRITEBYTECODE": "1", **variables}
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM], cwd=folder, env=environment, capture_output=True, text=True
    )
    return done.stdout.split() or done.stderr


def test_editing_a_constant_in_another_module_recompiles(tmp_path):
    write(tmp_path, files(1))
    assert run(tmp_path, tmp_path) == ["2.0", "inf"]
    assert list(tmp_path.glob("__pycache__/game.first*.nbi"))
    write(tmp_path, {"sizes.py": "STEP = 5"})
    assert run(tmp_path, tmp_path) == ["6.0", "inf"]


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
