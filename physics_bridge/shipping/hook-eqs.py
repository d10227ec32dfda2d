"""PyInstaller's hook: bundle the kernels, prebuilt. Nothing imports numba by a statement that it could follow."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

excludedimports = ["eqs_kernels"]  # One that lies beside the game may be of other source.


def hook(api: Any) -> None:
    from PyInstaller.config import CONF

    folder = Path(CONF["workpath"], "pymunk-eqs")
    # The child must find the very copy of this library that is being bundled.
    search = os.pathsep.join([str(Path(api.__file__).parent.parent), *sys.path])
    command = [sys.executable, "-P", "-m", "physics_bridge.shipping", str(folder)]
    if subprocess.run(command, env={**os.environ, "PYTHONPATH": search}).returncode:
        raise SystemExit("pymunk-eqs could not compile its kernels, for the reason above.")
    api.add_binaries([(str(path), ".") for path in folder.glob("eqs_kernels.*")])
