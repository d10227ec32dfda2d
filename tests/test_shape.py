"""The shape of the source: which layer may know which, and what `help()` shows."""

import ast
import graphlib
import inspect
import re
from enum import Enum
from importlib import import_module
from pathlib import Path

import pytest

import behavior
import eqs

ROOT = Path(__file__).parent.parent
LAYERS = [
    *("eqs.base", "eqs.geometry", "eqs.navigation", "eqs.things", "eqs.senses", "eqs.parts", "eqs.engine"),
    *("eqs.query", "eqs.scheduling", "eqs.steering", "eqs.saving", "eqs.world", "eqs", "eqs.view"),
    *("behavior", "physics_bridge", "physics_bridge.testing", "physics_bridge.cli"),
]
ARROWS_BACK = {("eqs.world", "World"), ("eqs.query", "EnvQuery")}
"""Documented members hold these, so their annotations may name them."""
ONLY_IN = {"numba": "eqs.base.compiled", "pygame": "eqs.view", "pymunk": "physics_bridge"}
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("eqs", "physics_bridge", "behavior")
    for path in (ROOT / package).rglob("*.py")
}


def imports(module):
    """Every module that one imports, in a function or for annotations too."""
    tree = ast.parse(MODULES[module].read_text("utf-8"))
    guards = [
        node for node in tree.body if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    ]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for name in (alias.name for alias in node.names):
                if (node.module, name) not in ARROWS_BACK or not any(node in guard.body for guard in guards):
                    yield f"{node.module}.{name}" if f"{node.module}.{name}" in MODULES else node.module


def within(module, package):
    return f"{module}.".startswith(f"{package}.")


def layer(module):
    place = max((each for each in LAYERS if within(module, each)), key=len)
    assert place != "eqs" or module == "eqs", f"{module} has no place among the layers"
    return LAYERS.index(place)


def test_each_layer_imports_only_from_those_before_it():
    pairs = [(module, other) for module in MODULES for other in imports(module) if other in MODULES]
    assert [(module, other) for module, other in pairs if layer(other) > layer(module)] == []


def test_no_modules_import_each_other_in_a_circle():
    graph = {module: set(imports(module)) & MODULES.keys() for module in MODULES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)


@pytest.mark.parametrize(("library", "place"), ONLY_IN.items())
def test_a_library_is_known_in_one_place(library, place):
    users = [module for module in MODULES if any(within(other, library) for other in imports(module))]
    assert users
    assert [module for module in users if not within(module, place)] == []


def test_the_source_needs_nothing_beside_it():
    beside = {"demos", "tests", "benchmarks", "docs"}
    assert [module for module in MODULES if beside & {name.split(".")[0] for name in imports(module)}] == []


PUBLIC = {
    f"{package}.{name}": getattr(import_module(package), name)
    for package in ("eqs", "eqs.view", "physics_bridge", "physics_bridge.testing", "behavior")
    for name in import_module(package).__all__
}
PARTS = (eqs.Anchor, eqs.Generator, eqs.Measure, eqs.Sense, eqs.Filter, eqs.Score, eqs.Pick, eqs.EnvQuery)


def test_no_two_packages_export_the_same_name():
    names = [name.rpartition(".")[2] for name in PUBLIC]
    assert sorted(names) == sorted(set(names))


def members(value):
    """The value, and the methods and properties that a class of ours gives it."""
    yield value
    for kind in getattr(value, "__mro__", ()):
        for name, member in vars(kind).items() if kind.__module__ in MODULES else ():
            method = inspect.isfunction(getattr(value, name, None)) or isinstance(member, property)
            if method and not name.startswith("_"):
                yield getattr(value, name)


@pytest.mark.parametrize("name", PUBLIC)
def test_help_tells_of_every_public_name_and_its_parameters(name):
    for member in members(PUBLIC[name]):
        told = inspect.getdoc(member)
        assert told, member
        built_by_users = inspect.isclass(member) and "Made by" not in told and not issubclass(member, Enum)
        if inspect.isfunction(member) or built_by_users:
            wanted = inspect.signature(member).parameters.keys() - {"self"}
            assert [each for each in wanted if not re.search(rf"\b{each}\b", told)] == [], member


def test_every_part_and_node_has_an_example():
    kinds = [each for each in PUBLIC.values() if inspect.isclass(each) and each is not behavior.Node]
    parts = [kind for kind in kinds if issubclass(kind, (*PARTS, behavior.Node))]
    assert [part for part in parts if ">>>" not in part.__doc__] == []
