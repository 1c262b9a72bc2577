import pytest

import foldstore
from foldstore.demo import run_demo
from foldstore.demo.simulate import write_dataset
from foldstore.errors import FoldstoreError


def contents(folder):
    return {path.relative_to(folder): path.read_text() for path in folder.rglob("*.*")}


def test_the_dataset_is_seeded_and_says_that_it_is_simulated(tmp_path):
    files = contents(write_dataset(tmp_path / "one"))
    assert files == contents(write_dataset(tmp_path / "two"))
    marked = {path.suffix for path, text in files.items() if "simulated" in text[:80].lower()}
    assert marked == {".fa", ".txt", ".pdb", ".ss2"}


def test_the_command_leaves_the_users_store_and_folder_alone(cli, tmp_path):
    (tmp_path / "test.duckdb").write_text("mine")
    output = cli("demo").stdout
    assert "SIMULATED" in output.splitlines()[0]
    assert "$ foldstore evaluate" in output
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        ("test.duckdb", "mine")
    ]


def test_a_kept_demo_has_all_four_inputs_and_an_imperfect_run(tmp_path):
    run_demo(tmp_path / "kept")
    db = foldstore.open(tmp_path / "kept" / "foldstore.duckdb")
    for view in ("labels", "secondary_structure", "backbone", "pssm"):
        assert db.sql(f"select count(distinct protein_id) from {view}").iloc[0, 0] == 120
    assert db.sql("select count(distinct fold_name) from labels").iloc[0, 0] == 12
    assert 0.5 < db.sql("select accuracy from runs").iloc[0, 0] < 0.98
    with pytest.raises(FoldstoreError, match="not empty"):
        run_demo(tmp_path / "kept")
