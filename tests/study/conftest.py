import shutil

import numpy as np
import pytest

import foldstore
from foldstore.demo.simulate import write_dataset


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """The simulated dataset, as `old` and `new` families with the same kinds of file."""
    root = tmp_path_factory.mktemp("files")
    whole = write_dataset(root / "whole")
    records = (whole / "sequences.fa").read_text().split(">")[1:]
    for side, wanted in (("old", (0, 1, 2, 3, 4, 5)), ("new", (8,))):
        own = [record for number, record in enumerate(records) if number % 10 in wanted]
        (root / side).mkdir()
        (root / side / "sequences.fa").write_text("".join(f">{record}" for record in own))
        for folder in ("psipred", "pssm", "structures"):
            (root / side / folder).mkdir()
            for record in own:
                [file] = (whole / folder).glob(f"{record.split()[0]}*")
                shutil.copy(file, root / side / folder)
    return root


@pytest.fixture(scope="session")
def loaded_file(files, tmp_path_factory):
    db = foldstore.open(tmp_path_factory.mktemp("store") / "loaded.duckdb")
    db.load(files / "old", dataset="old", workers=1)
    members = db.members("old")
    noise = np.random.default_rng(0).normal(0, 0.2, len(members))
    table = db.store.path.with_name("numbers.csv")
    share = members["sequence"].str.count("[AL]") / members["length"]
    (40.5 + 100 * share + noise).rename("melting").to_csv(table, index_label="id")
    db.load(table, dataset="old")
    db.materialize("old", ["aac", "ss_content"])
    db.derive("hits", "old")
    return db.store.path


@pytest.fixture
def loaded(db, loaded_file):
    """A store with the dataset `old`: 72 proteins, their labels, tracks and a number."""
    shutil.copy(loaded_file, db.store.path)
    return db


@pytest.fixture
def replace_inputs(loaded, files, tmp_path):
    """Load more proteins into `old`, and give some of its own other states and other angles."""

    def change():
        loaded.load(files / "new", dataset="old", workers=1)
        members = loaded.members("old").head(30)
        table = tmp_path / "states.csv"
        members.assign(ss=["E" * n for n in members["length"]])[["sequence", "ss"]].to_csv(table)
        assert not loaded.load(table, dataset="old", source="psipred", replace=True).rejects
        mirrored = tmp_path / "mirrored"
        mirrored.mkdir()
        for file in sorted((files / "old" / "structures").iterdir())[::3]:
            lines = (
                f"{line[:30]}{-float(line[30:38]):8.3f}{line[38:]}" if line[:4] == "ATOM" else line
                for line in file.read_text().splitlines(keepends=True)
            )
            (mirrored / file.name).write_text("".join(lines))
        account = loaded.load(mirrored, dataset="old", replace=True, workers=1)
        assert any("torsions" in what and how == "replaced" for what, how in account.counts)

    return change
