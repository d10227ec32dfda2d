"""Writing the moment that is shown as a pytest file, with a recording of that one moment beside it.

Names and other words may come from a recording, so they enter the file only as `repr` writes them.
"""

import ast
import itertools
import os
import re
import sys
from pathlib import Path
from string import Template

import eqs
from eqs.base.checks import Point
from eqs.engine.result import Result
from eqs.query import EnvQuery

_TEST = Template('''\
"""A moment of play, and what the query should pick in it."""

${standard}from pathlib import Path

import pytest

${ours}from physics_bridge import Recording

HERE = Path(__file__).parent


def ${name}_picks_the_pinned_place(${fixture}):
    ${query}
    (run,) = Recording(HERE / ${data}).runs()
    pinned = ${place}

    result = run.replay(query)  # Pass gait= or a param here if it holds your own code.

    assert result.position == pytest.approx(pinned), f"{result.explain()}\\n{result.explain(pinned)}"
''')
_PLAIN_NODES = (
    ast.Expression,
    ast.Call,
    ast.keyword,
    ast.Constant,
    ast.Tuple,
    ast.Dict,
    ast.UnaryOp,
    ast.USub,
    ast.Load,
)


def write_test(
    shown: Result, query: EnvQuery, place: Point, folder: Path, script: tuple[Path, str] | None
) -> Path:
    """`query` is as the game has it, and `script` the file that defines it, with its name there."""
    word = re.sub("[^a-z0-9]+", "_", (query.name or "").lower())[:40].strip("_") or "query"
    stems = (folder / f"test_{word}_{number}" for number in itertools.count(1))
    test, data = next(
        pair
        for stem in stems
        if not any(map(Path.exists, pair := (stem.with_suffix(".py"), stem.with_suffix(".eqs"))))
    )
    parts = {"standard": "", "ours": "", "fixture": "", **_fetching(query, folder, script)}
    text = _TEST.substitute(parts, name=f"test_{word}", data=repr(data.name), place=repr(place))
    with shown.agent.world.record(data) as recorder:
        recorder.keep(shown)
        if recorder.closed:
            raise OSError(f"cannot write {data}")
    test.write_text(text, "utf-8")
    return test


def _fetching(query: EnvQuery, folder: Path, script: tuple[Path, str] | None) -> dict[str, str]:
    """The test takes the game's own query if it can, so that mending that makes it pass."""
    if script is not None:
        path, name = Path(os.path.relpath(script[0].resolve(), folder.resolve())), script[1]
        lines = [
            f"script = HERE / {path.as_posix()!r}",
            "monkeypatch.syspath_prepend(script.parent)",
            f"query = runpy.run_path(str(script))[{name!r}]",
        ]
        return {"standard": "import runpy\n", "fixture": "monkeypatch", "query": "\n    ".join(lines)}
    for module_name, module in list(sys.modules.items()):  # A module comes before those that import it.
        for name, value in getattr(module, "__dict__", {}).items() if not module_name.startswith("_") else ():
            if value is query and all(map(str.isidentifier, [name, *module_name.split(".")])):
                return {"ours": f"from {module_name} import {name}\n", "query": f"query = {name}"}
    if (names := _names_in(code := query.source())) is None:
        return {"query": f"query = pytest.fail({f'Put your own query here: {query!r}'!r})"}
    return {
        "standard": "import math\n" * ("math" in names),
        "ours": f"from eqs import {', '.join(sorted(names - {'math'}))}\n",
        "query": "# Import the game's own query in place of this copy.\n    query = "
        + code.replace("\n", "\n    "),
    }


def _names_in(code: str) -> set[str] | None:
    """None unless the code does no more than build the library's own parts."""
    try:
        nodes = list(ast.walk(ast.parse(code, mode="eval")))
    except (SyntaxError, ValueError):
        return None
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    members = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    known = {"inf", *(name for kind in map(eqs.__dict__.get, names) for name in dir(kind) if name[0] != "_")}
    plain = all(isinstance(node, (*_PLAIN_NODES, ast.Name, ast.Attribute)) for node in nodes)
    return names if plain and names <= {*eqs.__all__, "math"} and members <= known else None
