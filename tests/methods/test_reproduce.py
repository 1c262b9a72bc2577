"""Each paper from end to end, on simulated proteins that bear the benchmarks' names."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import foldstore
from foldstore.analysis.learned.tripeptides import read_library
from foldstore.analysis.learning import learned_sets
from foldstore.analysis.papers import pbf, pbf_plots
from foldstore.analysis.papers.report import Reproduction, read_published
from foldstore.batch import Batch
from foldstore.demo.simulate import write_dataset
from foldstore.errors import FoldstoreError, UsageError
from foldstore.tracks import SecondaryStructure


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    """No download can start: the model's folder is absent, and each benchmark's file is wrong."""
    monkeypatch.setenv("FOLDSTORE_ESM2", str(tmp_path / "no-model"))
    monkeypatch.setenv("FOLDSTORE_DATA", str(tmp_path))
    for name in ("640_dataset.fasta", "1189_dataset.fasta"):
        (tmp_path / name).write_text("damaged")


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("papers")
    files = write_dataset(folder / "files")
    db = foldstore.open(folder / "papers.duckdb")
    db.load(files, dataset="all")
    members = (
        db.members("all")
        .reset_index()[["name", "sequence", "class", "fold"]]
        .rename(columns={"name": "id"})
    )
    places = members.groupby("fold").cumcount()
    tables = {
        "25pdb": members[places < 5],
        "fc699": members[places >= 4],
        "dd": members[places < 7].assign(split=np.where(places[places < 7] < 4, "train", "test")),
    }
    for name, table in tables.items():
        table.to_csv(folder / "table.csv", index=False)
        tracks = [files / "psipred" / f"{each}.ss2" for each in table["id"]]
        db.load([folder / "table.csv", *tracks], dataset=name)
    return db.store.path


@pytest.fixture
def db(prepared, tmp_path):
    return foldstore.open(shutil.copy(prepared, tmp_path / "test.duckdb"))


def stored_accuracy(db, run):
    return 100 * db.sql("select accuracy from runs where run_id = ?", [int(run)]).iloc[0, 0]


def test_pbf_gives_every_table_and_figure(db, tmp_path):
    report = db.reproduce("PBF", ["25PDB", "640"], output=tmp_path / "new" / "folder")
    final = report.tables["table5"].iloc[-1]
    assert (final["features"], final["published"]) == ("ss_cbf11,ss_position", 86.25)
    assert final["overall"] == pytest.approx(stored_accuracy(db, final["run"]))
    assert final["overall"] > 60
    assert [len(report.tables[f"table{number}"]) for number in (3, 4, 6)] == [10, 9, 6]
    assert sum(path.read_bytes().startswith(b"\x89PNG") for path in report.files) == 5
    saved = pd.read_csv(tmp_path / "new" / "folder" / "pbf-table3.csv")
    assert saved["a published"][0] == 89.39
    assert "(89.4)" in str(report)
    [missing] = report.missing
    assert "640_dataset.fasta" in missing


def test_every_published_row_of_pbf_is_run():
    methods = read_published("pbf", "dataset", "method").index.unique("method")
    assert {name for name in methods if name.startswith("ss_")} <= set(pbf.ROWS)


def test_distances_stay_within_a_protein():
    strings = ["CCHHHHEEEEECCCCCHHH", "HCH"]
    batch = Batch.of(["A" * len(each) for each in strings], [*map(SecondaryStructure, strings)])
    counts = pbf_plots.count_distances(batch, np.array(["a", "b"]))["h"]
    assert counts[counts > 0].to_dict() == {("a", 1): 5, ("a", 11): 1, ("b", 2): 1}


def test_supersecondary_counts_the_overlap(db, cli):
    result = json.loads(cli("reproduce", "supersecondary", "--dataset", "fc699", "--json").stdout)
    overlap = result["tables"]["overlap"]["rows"]
    assert [(row["n"], row["identical"]) for row in overlap] == [(72, 12), (36, 6)]
    [row] = result["tables"]["table2"]["rows"]
    assert row["14"] == pytest.approx(stored_accuracy(db, overlap[0]["run"]))
    assert row["gain"] == pytest.approx(row["14"] - row["7"])


def test_torsion_lda_runs_each_reading_under_both_protocols(db):
    report = db.reproduce("torsion-lda")
    assert not report.missing
    for name in ("paper", "clean"):
        assert len(report.tables[name].drop_duplicates(["entry", "covariance"])) == 6
    leaky, clean = (report.tables[name]["balanced"] for name in ("paper", "clean"))
    assert leaky.mean() > clean.mean()
    assert report.tables["observed"]["balanced"][0] > 80


def test_a_library_holds_no_tested_protein_or_homolog(db):
    tested = db.members("25pdb")
    ids = tested["protein_id"].to_numpy()
    kept, purged = (read_library(db.store, ids, "all", homologs=how) for how in ("keep", "omit"))
    assert set(kept.sequences) & set(tested["sequence"])
    families = db.members("all").set_index("sequence")["family"]
    assert len(purged)
    assert not set(families[purged.sequences]) & set(families[tested["sequence"]])
    with pytest.raises(FoldstoreError, match="every protein of the library"):
        read_library(db.store, db.members("all")["protein_id"].to_numpy(), "all")


def test_pfp_rfsm_runs_what_it_can_and_says_what_to_load(db, monkeypatch):
    monkeypatch.setenv("PATH", "")
    report = db.reproduce("pfp-rfsm")
    missing = " ".join(report.missing)
    assert all(text in missing for text in ("derive pssm", "apt install glam2", "rsa_mean"))
    assert "incomplete" in str(report)
    classifiers = report.tables["classifiers"].set_index("classifier")
    assert len(classifiers) == 6
    forest = classifiers.loc["random forest"]
    assert forest["mean published"] == 73.7
    assert forest["overall"] == pytest.approx(stored_accuracy(db, forest["run"]))
    assert report.tables["table3"].iloc[-1]["PFP-RFSM"] == pytest.approx(forest["mean"])
    alone = report.tables["groups"].set_index("features").loc["only neighbours"]
    again = db.evaluate("dd", "fold", ["neighbours"], recipe="pfp-rfsm", cv="split")
    assert alone["overall"] == pytest.approx(100 * again.accuracy)


def test_published_rates_are_put_back_beside_their_folds():
    rates = read_published("pfp_rfsm_rates", "fold")
    assert rates.drop("overall").mean().to_numpy() == pytest.approx(rates.loc["overall"], abs=0.01)
    # Fold g.3 has 27 test proteins, so its rates are multiples of 1/27.
    right = rates.loc["g.3"].to_numpy() * 27 / 100
    assert right == pytest.approx(right.round(), abs=0.01)


def test_refusals_come_before_any_work(tmp_path):
    db = foldstore.open(tmp_path / "absent.duckdb")
    with pytest.raises(UsageError, match="choose from"):
        db.reproduce("pdf")
    with pytest.raises(UsageError, match="dataset of pbf 'dd'"):
        db.reproduce("pbf", "dd")
    with pytest.raises(UsageError, match="torsion-lda only"):
        db.reproduce("pbf", library="mine")
    with pytest.raises(FoldstoreError, match="cannot write"):
        db.reproduce("pbf", output=tmp_path / "640_dataset.fasta" / "inside")
    with pytest.raises(FoldstoreError, match="foldstore load FOLDER"):
        db.reproduce("torsion-lda")
    assert not db.store.path.exists()


def test_without_a_paper_they_are_listed(cli):
    assert "torsion-lda" in cli("reproduce").stdout


def test_users_text_stays_text(tmp_path):
    report = Reproduction("paper", "<b>")
    report.add_table("table", "caption", [{"ss": "=1+1", "n": 2}, {"ss": "<i>", "rate": -0.25}])
    report.save(tmp_path)
    assert (tmp_path / "paper-table.csv").read_text() == "ss,n,rate\n'=1+1,2,\n<i>,,-0.25\n"
    assert not any(tag in report._repr_html_() for tag in ("<b>", "<i>"))


def test_learned_sets_explain_themselves():
    for each in learned_sets().values():
        assert "Formula:" in each.description
        assert "Source:" in each.description


def test_best_without_the_language_model_says_so(db):
    with pytest.raises(FoldstoreError, match=r"Missing fc699: .*no-model"):
        db.reproduce("best", "fc699")
