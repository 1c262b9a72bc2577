"""Imports run one way, and light commands load no heavy library."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import foldstore

PACKAGE = Path(foldstore.__file__).parent
# A part may import those of later layers, and the single modules that all parts share.
LAYERS = [
    {"__main__"},
    {"cli"},
    {"demo"},
    {"__init__"},
    {"api", "transformer"},
    {"analysis"},
    {"pipeline"},
    {"store"},
    {"migrations"},
    {"loaders", "features", "predictors"},
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}


def imports():
    """Each part of the package, with each module that it imports."""
    for file in PACKAGE.rglob("*.py"):
        part = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((part, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{file} has a relative import"
                yield from ((part, f"{node.module}.{alias.name}") for alias in node.names)
            elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "foldstore":
                yield part, f"foldstore.{node.attr}"


def part_of(module):
    """The names that `foldstore` itself exports stand above the API."""
    name = module.split(".")[1]
    return "__init__" if name in dir(foldstore) else name


def test_imports_run_down_the_layers():
    assert {each.parent.name for each in PACKAGE.glob("*/__init__.py")} <= DEPTH.keys()
    upwards = {
        (part, module)
        for part, module in imports()
        if module.startswith("foldstore.")
        and (other := part_of(module)) in DEPTH
        and other != part
        and DEPTH[other] <= DEPTH.get(part, len(LAYERS))
    }
    assert upwards == set()


def test_only_the_store_opens_the_database():
    libraries = {"duckdb", "sqlalchemy", "alembic"}
    users = {part for part, module in imports() if module.split(".")[0] in libraries}
    assert users <= {"store", "migrations"}


def test_only_the_store_speaks_sql():
    speaking = re.compile(r"\.execute\(|\bfetch_(arrow|ids|value)\(")
    files = [file for file in PACKAGE.rglob("*.py") if speaking.search(file.read_text("utf-8"))]
    assert {file.relative_to(PACKAGE).parts[0] for file in files} <= {"store", "migrations"}


@pytest.mark.parametrize("arguments", [["--help"], ["sql", "select 1"]])
def test_light_commands_stay_light(db, write, arguments):
    db.load(write("a.fa", ">a\nMKV\n"))
    command = [sys.executable, "-X", "importtime", "-m", "foldstore", "--db", db.store.path]
    result = subprocess.run([*command, *arguments], capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "pandas", "pyarrow", "sqlalchemy", "alembic", "sklearn", "rich"}


def test_a_plugin_may_use_pandas_in_a_command_that_otherwise_goes_without(db, write, tmp_path):
    db.load(write("a.fa", ">a\nMKV\n"))
    (tmp_path / "lab-1.0.dist-info").mkdir()
    write("lab-1.0.dist-info/METADATA", "Name: lab\nVersion: 1.0\n")
    write("lab-1.0.dist-info/entry_points.txt", "[foldstore.features]\nkinds = lab:kinds\n")
    write(
        "lab.py",
        "import foldstore, pandas\n"
        "@foldstore.feature\n"
        "def kinds(sequence): return pandas.Series(list(sequence)).nunique()\n",
    )
    command = [sys.executable, "-m", "foldstore", "--db", db.store.path, "materialize", "kinds"]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    assert db.sql("select kinds_value from features.kinds").squeeze() == 3
