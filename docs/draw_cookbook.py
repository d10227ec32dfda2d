"""Draws the cookbook's pictures: `python -m docs.draw_cookbook`. Each shows the `result` of the code above it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PAGE = Path(__file__).with_name("cookbook.md")
CODE_OR_PICTURE = re.compile(r"^```python\n(.*?)^```$|^!\[[^]]*\]\((.*?)\)$", re.DOTALL | re.MULTILINE)


def recipes() -> Iterator[tuple[Path, dict[str, Any]]]:
    """Run the page. At each picture, give its path and the names that the code has defined so far."""
    names: dict[str, Any] = {}
    for code, picture in CODE_OR_PICTURE.findall(PAGE.read_text("utf-8")):
        exec(code, names)
        if picture.startswith("images/cookbook/"):
            yield PAGE.parent / picture, names


def main() -> None:
    from eqs.view import save_png

    for path, names in recipes():
        rows = names["yard"].draw().splitlines()
        region = (-0.5, -0.5), (len(rows[0]) + 0.5, len(rows) + 0.5)
        save_png(names["result"], path, size=(860, 420), region=region)


if __name__ == "__main__":
    main()
