"""Every Python block of the README and the manual runs, and prints what the text after it shows."""

import re
import sys
import types
from importlib import import_module
from pathlib import Path

import pytest
from pymunk import Space

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLE = re.compile(r"^```py(?:thon)?\n(.*?)^```\n(?:\s*^```text\n(.*?)^```$)?", re.DOTALL | re.MULTILINE)


def trimmed(text):
    return [line.rstrip() for line in text.strip("\n").splitlines()]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_a_pages_examples_run_and_print_what_it_shows(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    module = types.ModuleType("example")
    monkeypatch.setitem(sys.modules, "example", module)
    for code, shown in EXAMPLE.findall(page.read_text("utf-8")):
        if "import arcade" in code:  # It pins an older pymunk, so only some environments have it.
            pytest.importorskip("arcade")
        if ".on_collision(" in code and not hasattr(Space, "on_collision"):  # It came with pymunk 7.
            continue
        exec(compile(code, page.name, "exec"), vars(module))
        printed = capsys.readouterr().out
        if shown:
            assert trimmed(printed) == trimmed(shown)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "package", ["eqs", "eqs.view", "physics_bridge", "physics_bridge.testing", "behavior"]
)
def test_the_manual_names_every_public_name(package):
    code = " ".join(re.findall(r"`[^`\n]+`", "".join(page.read_text("utf-8") for page in PAGES)))
    assert [name for name in import_module(package).__all__ if not re.search(rf"\b{name}\b", code)] == []
