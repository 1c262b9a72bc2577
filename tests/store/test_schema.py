import shutil
import subprocess
import sys

import duckdb
import pytest
from alembic.script import ScriptDirectory

import foldstore
from foldstore import migrations
from foldstore.errors import StoreError
from foldstore.store.migration import engine, migrate
from foldstore.store.schema import metadata

COLUMNS = """select table_schema, table_name, column_name, data_type, is_nullable
    from information_schema.columns where table_name <> 'alembic_version' order by all"""

VIEWS = {
    "proteins": "protein_id name sequence length",
    "members": "dataset protein_id split class fold superfamily family",
    "labels": "protein_id source scheme class fold fold_name superfamily family",
    "attributes": "dataset protein_id name value",
    "secondary_structure": "protein_id source observed ss3 ss8",
    "residues": "protein_id source position aa ss3 p_h p_e p_c rsa phi psi",
    "backbone": "protein_id source position chain resid ca_x ca_y ca_z phi psi omega plddt",
    "rejects": "file record reason",
}


@pytest.fixture
def loaded(db, tmp_path):
    (tmp_path / "a.fa").write_text(">a\nMKVLAAGIW\n")
    db.load(tmp_path / "a.fa")
    return db


def test_migrations_build_exactly_the_declared_schema(tmp_path):
    def tables(path):
        fixed = "table_oid in (select table_oid from duckdb_tables()) and table_name !~ 'alem.*'"
        queries = [
            f"select schema_name, table_name, {what} where {fixed} order by all"
            for what in (
                "column_index, column_name, data_type, is_nullable, column_default "
                "from duckdb_columns()",
                "constraint_type, constraint_column_names from duckdb_constraints()",
            )
        ]
        with duckdb.connect(path) as db:
            return [db.execute(query).fetchall() for query in queries]

    migrate(tmp_path / "migrated.duckdb")
    with engine(tmp_path / "declared.duckdb").begin() as connection:
        connection.exec_driver_sql("create schema _store")
        metadata.create_all(connection, checkfirst=False)
    columns, constraints = tables(tmp_path / "declared.duckdb")
    assert len(columns) == sum(len(table.columns) for table in metadata.tables.values())
    assert tables(tmp_path / "migrated.duckdb") == [columns, constraints]


def test_a_new_store_equals_a_migrated_one(loaded, tmp_path):
    migrate(tmp_path / "migrated.duckdb")
    with duckdb.connect(tmp_path / "migrated.duckdb") as migrated:
        expected = migrated.execute(COLUMNS).fetchall()
    with loaded.store.reading() as db:
        assert db.execute(COLUMNS).fetchall() == expected


def test_the_list_of_revisions_is_alembics():
    found = ScriptDirectory(str(migrations.FOLDER)).walk_revisions()
    assert [each.revision for each in found][::-1] == list(migrations.REVISIONS)


@pytest.mark.parametrize("view", VIEWS)
def test_public_views_have_their_columns(loaded, view):
    assert list(loaded.sql(f"from {view}").columns) == VIEWS[view].split()


def test_an_older_store_is_migrated_whole_even_after_an_interruption(loaded, tmp_path):
    folder = shutil.copytree(migrations.FOLDER, tmp_path / "later")
    (folder / "versions" / "later.py").write_text(
        "import os\nfrom alembic import op\n"
        f"revision, down_revision = 'later', {migrations.REVISIONS[-1]!r}\n"
        "def upgrade():\n"
        "    op.execute('create table _store.added as select 1 as one')\n"
        "    if os.environ.get('DIE'): os._exit(9)\n"
    )
    script = (
        "import sys, pathlib, foldstore\nfrom foldstore import migrations as m\n"
        "m.FOLDER, m.REVISIONS = pathlib.Path(sys.argv[1]), (*m.REVISIONS, 'later')\n"
        "print(foldstore.open(sys.argv[2]).sql('select name from proteins, _store.added').name[0])"
    )
    command = [sys.executable, "-c", script, folder, loaded.store.path]
    assert subprocess.run(["env", "DIE=1", *command]).returncode == 9
    assert foldstore.open(loaded.store.path).check() == []
    assert subprocess.run(command, capture_output=True, text=True).stdout == "a\n"


def spoil_revision(path):
    with duckdb.connect(path) as db:
        db.execute("update _store.alembic_version set version_num = '9999'")


def other_database(path):
    path.unlink()
    with duckdb.connect(path) as db:
        db.execute("create table proteins as select 1")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (spoil_revision, "newer foldstore"),
        (other_database, "not a foldstore store"),
        (lambda path: path.write_text("id,sequence\na,MKV\n"), "not a foldstore store"),
        (lambda path: path.write_bytes(b""), "not a foldstore store"),
    ],
)
def test_a_file_that_is_not_ours_is_refused_untouched(loaded, tmp_path, spoil, message):
    path = loaded.store.path
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=message):
        foldstore.open(path).load(tmp_path / "a.fa")
    assert path.read_bytes() == before


@pytest.mark.parametrize("command", ["status", "check", "compact", "sql from(proteins)"])
def test_a_reading_command_creates_no_store(cli, tmp_path, command):
    assert "there is no store" in cli(*command.split(), status=1).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_store_may_be_named_like_a_schema(tmp_path):
    (tmp_path / "a.fa").write_text(">a\nAAAA\n")
    db = foldstore.open(tmp_path / "features.duckdb")
    db.load(tmp_path / "a.fa")
    db.materialize("aac")
    assert db.sql("select aac_a from features.aac").aac_a[0] == 1
