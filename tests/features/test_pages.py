"""The examples in the docs run, and the pages that describe the catalogue and views are current."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from foldstore.cli.app import build_app
from foldstore.demo.simulate import write_dataset
from foldstore.features.catalogue import builtin_sets

DOCS = Path(__file__).parents[2] / "docs"


def read(page):
    return (DOCS / page).read_text(encoding="utf-8")


def blocks(text):
    return re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def run(text, db):
    """Run the examples in order. As in real use, commands do not know the Python examples' sets."""
    names = {"__name__": "__main__"}
    for language, code in blocks(text):
        if language == "python":
            exec(code, names)
        elif language == "sql":
            assert len(db.sql(code)), code
        elif language == "sh":
            for line in re.split(r"\n(?=\S)", code):
                run_command(*shlex.split(line))


def run_command(program, *arguments):
    if program == "python":
        exec(arguments[1], {})
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("foldstore.features.custom._DECLARED", {})
        result = CliRunner().invoke(build_app(arguments), arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output


@pytest.fixture
def folder(db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FOLDSTORE_DB", str(db.store.path))
    return tmp_path


def test_the_tutorial(db, folder):
    run(read("tutorial.md"), db)
    compared = set(db.sql("select features from runs")["features"])
    assert {"ss_content,crossovers", "ss_content,segregation"} <= compared
    assert "segregation" in (folder / "report.html").read_text(encoding="utf-8")


def test_an_idea_reaches_compare_in_ten_lines():
    ideas = [code for _, code in blocks(read("tutorial.md")) if re.search("define|def ", code)]
    assert [("compare" in code, len(code.splitlines()) <= 10) for code in ideas] == [(1, 1)] * 2


def test_own_features_and_the_cookbook(db, folder):
    db.load(write_dataset(folder / "data"), dataset="demo", workers=1)
    run(read("own-features.md"), db)
    db.evaluate("demo", "class", "charge,longest_repeat")
    cookbook, definitions = read("sql.md").split("\n## Features from SQL")
    run(cookbook, db)
    for _, query in blocks(definitions):
        assert db.define("idea", query).rows == 120


def test_the_table_of_views_is_current(db, load):
    load("p1,ACDK,HHHC,a")
    listed = dict(re.findall(r"^\| `(\w+)` \|.*\| `(.*)` \|$", read("sql.md"), re.MULTILINE))
    columns = db.sql(
        "select table_name, string_agg(column_name, ', ' order by column_index) "
        "from duckdb_columns() where (database_name, schema_name) = ('foldstore', 'main') "
        "group by 1"
    )
    assert listed == {
        view: re.sub(r"(\w+)_a, .*\1_y", r"\1_a ... \1_y", names)
        for view, names in columns.to_numpy()
    }


def test_the_reference_page_is_current():
    page = runpy.run_path(str(DOCS / "make_features.py"))["page"]()
    assert read("features.md") == page, "run: python docs/make_features.py"


def test_the_sets_in_the_table_of_peers_exist():
    names = read("peers.md").split("\n## ")[1]
    ours = re.findall(r"^\|.*\| (`.*`) \|$", names, re.MULTILINE)
    found = {name for cell in ours for name in re.findall(r"`([a-z0-9_]+)[:`]", cell)}
    assert len(found) > 30 and found <= set(builtin_sets())


def test_the_command_explains_every_set(folder):
    arguments = ["features", ",".join(builtin_sets())]
    printed = CliRunner().invoke(build_app(arguments), arguments).output
    assert all(each.description in printed for each in builtin_sets().values())
