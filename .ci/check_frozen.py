"""Hold the README's example, frozen on Linux, to its promises: small, quick to start, and fit for any processor."""

import platform
import re
import subprocess
import sys
from pathlib import Path
from timeit import repeat


def seconds(*command: str) -> float:
    return min(repeat(lambda: subprocess.run(command, check=True, capture_output=True), number=1, repeat=7))


game = Path(sys.argv[1])
files = [path for path in game.parent.rglob("*") if path.is_file() and not path.is_symlink()]
megabytes = sum(path.stat().st_size for path in files) / 1e6
ratio = seconds(str(game)) / seconds(sys.executable, "-c", "import numpy, pymunk")
print(f"{megabytes:.0f} MB; the first result takes {ratio:.1f} times as long as importing numpy and pymunk")
assert megabytes < 130
assert ratio < 5
assert not [path for path in files if re.search("numba|llvmlite", str(path.relative_to(game.parent)))]

if platform.machine() == "x86_64":
    (kernels,) = game.parent.rglob("eqs_kernels*")
    code = subprocess.check_output(["objdump", "--disassemble", "--no-show-raw-insn", kernels], text=True)
    assert not re.findall(r"\t(?:v[a-z]+[sp]d|roundsd|popcnt|shlx)\b|%[yz]mm", code), "newer than SSE2"
