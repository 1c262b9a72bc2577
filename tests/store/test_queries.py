"""`sql`, `export` and the housekeeping commands."""

import csv
import json
import os
import subprocess
import sys
from itertools import islice

import duckdb
import numpy as np
import pandas as pd
import pytest

from foldstore import text
from foldstore.errors import FoldstoreError, UsageError
from foldstore.pipeline import export

NAMES = ["=1+1", "x');drop--", "short"]


@pytest.fixture
def db(db, write, ss2):
    rows = [f"{NAMES[0]},MKVLAAGIWDE,a,-1.5", f'"{NAMES[1]}",GSHMTEY,b,@x', "short,M,b,"]
    table = "\n".join(["id,sequence,class,tm", *rows, ""])
    db.load(write("all.csv", table), ss2("short.ss2", "M", "C"))
    return db


@pytest.mark.parametrize(
    "query",
    [
        "delete from _store.proteins",
        "select 1; drop table _store.proteins",
        "copy (select 1) to '{store}'",
        "copy (select 1) to '{folder}/out.csv'",
        "attach '{folder}/out.duckdb'",
        "set enable_external_access = true",
        "from read_text('{folder}/all.csv')",
        "from '{folder}/all.csv'",
        "from query('delete from _store.proteins')",
        "select nonsense",
        "",
    ],
)
def test_a_query_can_only_read_the_store(db, tmp_path, query):
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(FoldstoreError):
        db.sql(query.format(store=db.store.path, folder=tmp_path))
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "query", ["describe members", "summarize proteins", "pivot members on class using count(*)"]
)
def test_other_reading_statements_run(db, query):
    assert len(db.sql(query))


def test_output_formats(db, cli):
    query = "select name, length / 2 as half, null as nothing from proteins order by protein_id"
    rows = json.loads(cli("sql", query, "--format", "json").stdout)
    assert rows[0] == {"name": "=1+1", "half": 5.5, "nothing": None}
    lines = list(csv.reader(cli("sql", query, "--format", "CSV").stdout.splitlines()))
    assert [line[0] for line in lines] == ["name", "'=1+1", *NAMES[1:]]
    assert NAMES[1] in cli("--db", db.store.path, "sql", query, FOLDSTORE_DB="absent").stdout
    assert len(db.sql("from proteins where name = ?", [NAMES[1]])) == 1


@pytest.mark.parametrize("ending", ["parquet", "csv", "npz"])
def test_an_export_has_the_frames_values(db, tmp_path, monkeypatch, ending):
    monkeypatch.setattr(export, "_BLOCK_ROWS", 2)
    path = tmp_path / f"out.{ending}"
    assert db.export(None, "aac,dpc", output=path).incomplete == 1
    frame = db.frame(None, "aac,dpc")
    if ending == "npz":
        with np.load(path) as arrays:
            found = pd.DataFrame(arrays["X"], columns=arrays["columns"])
            found = found.assign(**{n: arrays[n] for n in ("name", "class", "tm", "null_reason")})
    else:
        found = pd.read_csv(path) if ending == "csv" else pd.read_parquet(path)
    np.testing.assert_allclose(found[frame.columns], frame, rtol=1e-6)
    guard = "'" * (ending == "csv")
    assert list(found.name) == [guard + NAMES[0], *NAMES[1:]]
    assert list(found.tm[:2]) == ["-1.5", guard + "@x"]
    assert list(found["class"]) == ["a", "b", "b"]
    assert "shorter than 2" in found.null_reason[2]


def test_members_that_lack_an_input_are_exported_as_fasta(db, tmp_path):
    db.export(output=tmp_path / "out.fasta", missing="ss")
    assert (
        tmp_path / "out.fasta"
    ).read_text() == f">{NAMES[0]}\nMKVLAAGIWDE\n>{NAMES[1]}\nGSHMTEY\n"
    assert db.export(output=tmp_path / "out.fasta", missing="pssm").rows == 3
    assert db.export(output=tmp_path / "out.csv", missing="labels").rows == 0


def test_a_failed_export_leaves_the_old_file(db, write, monkeypatch, tmp_path):
    path = write("out/kept.csv", "old")

    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(export, "read_matrix", fail)
    with pytest.raises(FoldstoreError, match="No space"):
        db.export(None, "aac", output=path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]
    with pytest.raises(UsageError, match="parquet"):
        db.export(output=tmp_path / "out.docx")


def test_status_shows_coverage(db, cli):
    coverage = json.loads(cli("status", "--json").stdout)["coverage"]
    assert [(row["kind"], row["proteins"], row["missing"]) for row in coverage] == [
        ("labels", 3, 0),
        ("ss", 1, 2),
    ]


def test_compact_keeps_everything(db, cli):
    frame = db.frame(None, "aac,dpc")
    before, after = db.compact()
    assert after <= before
    assert db.frame(None, "aac@1,dpc@1").equals(frame)
    assert len(db.sql("from features.dpc join members using (protein_id)")) == 3
    assert "sound" in cli("check").stdout


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        ("update _store.ss set ss3 = 'CC'", "do not fit"),
        ("delete from _store.proteins where name = 'short'", "without their protein"),
        ("insert into _store.labels from _store.labels", "repeated rows"),
    ],
)
def test_check_finds_damage(db, damage, fault):
    with duckdb.connect(db.store.path) as raw:
        raw.execute(damage)
    assert fault in "".join(db.check())


def test_check_finds_a_damaged_block(db, cli):
    db.compact()
    data = bytearray(db.store.path.read_bytes())
    data[data.index(b"MKVLAAGIWDE")] ^= 1
    db.store.path.write_bytes(data)
    result = cli("check", status=1)
    assert "checksum" in result.stdout + result.stderr


def test_a_query_can_choose_its_sources(db, cli, write):
    db.materialize("ss_content,ss_position")
    db.load(write("b.csv", "id,ss,class\nshort,H,c\n"), source="lab")
    db.materialize("ss_content", source="lab")
    query = """select class, ss3, ss_content_h from members join residues using (protein_id)
        join features.ss_content using (protein_id)"""
    assert cli("sql", query, "--source", "LAB", "--format", "csv").stdout.split()[1:] == ["c,H,1.0"]
    assert db.sql(query, source="ss=psipred").to_numpy().tolist() == [["b", "C", 0]]
    assert db.sql("from features.ss_content__psipred", source="lab").ss_content_h.tolist() == [0]
    assert len(db.sql(query)) == 2
    with pytest.raises(FoldstoreError, match="materialize ss_position --source ss=lab"):
        db.sql("select count(*) from features.ss_position", source="lab")
    with pytest.raises(FoldstoreError, match="psipred"):
        db.sql(query, source="psipre")


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("arguments", [["--help"], ["reproduce"], ["sql", "from range(99999)"]])
def test_a_closed_pipe_ends_a_command_quietly(db, arguments, unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "foldstore", "--db", db.store.path, *arguments]
    variables = {**os.environ, "PYTHONUNBUFFERED": unbuffered}
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, env=variables)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


def test_results_are_utf8_in_any_locale(db, cli):
    assert "α" in cli("sql", "select chr(945)", PYTHONIOENCODING="cp1252").stdout


def test_a_long_table_is_printed_before_its_last_row_is_known(monkeypatch):
    monkeypatch.setattr(text, "_MEASURED_ROWS", 2)
    rows = iter([("a", 1), ("{b}", 22), ("longer", None), ("d", 4)])
    lines = text.table_lines(["name", "n"], rows)
    assert [*islice(lines, 5)] == ["name   n", "----  --", "a      1", "{b}   22", "longer"]
    assert [*rows] == [("d", 4)]
