"""Levels in the format of the Moving AI pathfinding benchmarks."""

import re
from os import PathLike
from pathlib import Path

_CELLS = {".": ".", "G": ".", "S": ".", "W": "W"}
"""Ground, swamp and water. Trees and all else block."""
_HEADER = {
    "type octile": r"type\s+\w+",
    "height 49": r"height\s+([1-9]\d*)",
    "width 49": r"width\s+([1-9]\d*)",
    "map": "map",
}
"""An example of each line, and its pattern."""


def read_map(path: str | PathLike[str]) -> list[str]:
    """A `.map` file's rows from y = 0, with `#` for a blocked cell, `W` for water and `.` for a free one."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not a Moving AI map: it is not ASCII or UTF-8 text") from None
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    height, width = _size(path, lines[:4])
    rows = lines[4:]
    if len(rows) != height:
        raise ValueError(f"{path} has {len(rows)} rows, but its header says height {height}")
    for number, row in rows:
        if len(row) != width:
            raise ValueError(f"{path}, line {number}: {len(row)} cells, but the header says width {width}")
    return ["".join(_CELLS.get(cell, "#") for cell in row) for _, row in rows]


def _size(path: str | PathLike[str], header: list[tuple[int, str]]) -> list[int]:
    """The height and the width."""
    if len(header) < len(_HEADER):
        raise ValueError(f"{path} is not a Moving AI map: it lacks the header's four lines")
    size: list[int] = []
    for (number, line), (example, pattern) in zip(header, _HEADER.items(), strict=True):
        match = re.fullmatch(pattern, line, re.IGNORECASE)
        if not match:
            raise ValueError(
                f"{path} is not a Moving AI map: line {number} should be like {example!r}, not {line[:40]!r}"
            )
        size += map(int, match.groups())
    return size
