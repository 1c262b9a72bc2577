import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import foldstore
from foldstore.analysis import tuning, validation
from foldstore.analysis.learning import learned_sets
from foldstore.errors import FoldstoreError, UsageError
from foldstore.store.datasets import Standing, remember_source
from foldstore.store.tracks import StoredTrack, write_tracks
from foldstore.tracks import Torsions

RESIDUES = np.array(list("ACDEFGHIKLMNPQRSTVWY"))
FAVOURED = {"a": "AELK", "b": "VITY"}


def proteins(families=60, copies=3, seed=0):
    """Families of near copies, sorted by label. `coin` is a label that is drawn for each family."""
    rng = np.random.default_rng(seed)
    rows = []
    for family, coin in enumerate(rng.permutation(np.arange(families) % 2)):
        label = "ab"[2 * family // families]
        odds = 1 + 1.0 * np.isin(RESIDUES, list(FAVOURED[label]))
        ancestor = rng.choice(RESIDUES, 70, p=odds / odds.sum())
        for copy in range(copies):
            sequence = "".join(np.where(rng.random(70) < 0.04, rng.choice(RESIDUES, 70), ancestor))
            rows.append(
                {
                    "id": f"s{seed}f{family}c{copy}",
                    "sequence": sequence,
                    "ss": "".join({"A": "H", "V": "E"}.get(each, "C") for each in sequence),
                    "class": label,
                    "coin": ("heads", "tails")[coin],
                    "charge": sequence.count("K") - sequence.count("E") + rng.normal(0, 0.5),
                    "batch": family % 3 + 1,
                    "organism": f"species {family // 2 % 10}",
                }
            )
    return pd.DataFrame(rows)


def load(db, table, dataset="mine", **options):
    path = db.store.path.with_name(f"{dataset}.csv")
    table.to_csv(path, index=False)
    db.load(path, dataset=dataset, strict=True, **options)
    return db


@pytest.fixture(scope="module")
def mine(tmp_path_factory):
    return load(foldstore.open(tmp_path_factory.mktemp("runs") / "runs.duckdb"), proteins())


def crossings(run, keys):
    return (run.predictions.groupby(np.asarray(keys))["fold"].nunique() > 1).sum()


def test_true_labels_score_well_and_near_copies_stay_together(mine):
    run = mine.evaluate("mine", "class", ["aac"])
    assert run.n == 180 and run.accuracy > 0.8 and run.baseline.accuracy == 0.5
    assert crossings(run, np.arange(180) // 3) == 0 and run.audit["near_copies"] == 0


@pytest.mark.parametrize("features", ["aac", "dpc", "ss_cbf11,ss_position", "neighbours"])
def test_random_labels_score_at_chance(mine, features):
    assert 0.3 < mine.evaluate("mine", "coin", features).accuracy < 0.7


def test_random_labels_score_at_chance_with_motifs(mine, program):
    program("glam2")
    run = mine.evaluate("mine", "coin", "motifs:runs=3:patience=50", folds=2)
    assert 0.3 < run.accuracy < 0.7


def test_angles_that_spell_the_label_help_only_as_observed_structure(db):
    table = proteins()
    ids = load(db, table).members("mine")["protein_id"].tolist()
    angles = {"heads": (-60, -45), "tails": (-120, 130)}
    tracks = [Torsions(*np.outer(angles[coin], np.ones(70))) for coin in table["coin"]]
    with db.store.writing() as connection:
        rows = zip(ids, tracks, strict=True)
        write_tracks(connection, [StoredTrack(i, "pdb", True, "", None, each) for i, each in rows])
        remember_source(connection, "mine", "torsions", "pdb", Standing.OBSERVED)
    learned = db.evaluate("mine", "coin", "tripeptide_content")
    own = db.evaluate("mine", "coin", "torsion_mean")
    assert 0.3 < learned.accuracy < 0.7 and "no prediction from sequence" not in str(learned)
    assert own.accuracy == 1 and "no prediction from sequence" in str(own)


def test_every_learned_set_is_tried_on_random_labels():
    assert set(learned_sets()) == {"neighbours", "motifs", "tripeptide_content"}


@pytest.mark.parametrize("cv", ["kfold", "jackknife"])
def test_the_audit_shows_what_other_protocols_leak(mine, cv):
    run = mine.evaluate("mine", "coin", "dpc", cv=cv)
    assert run.accuracy > 0.9 and run.audit["near_copies"] > 170
    assert "without near copies" in str(run)


def test_a_jackknife_learns_neighbours_without_the_left_out_label(db):
    run = load(db, proteins(30, 1)).evaluate("mine", "coin", "neighbours", "nb", cv="jackknife")
    assert run.n == 30 and run.accuracy < 0.7


def test_a_stored_run_reads_back_exactly_and_shows_in_sql(mine):
    run = mine.evaluate("mine", "charge", "aac", repeats=2)
    assert run.r2 > 0.9 and run.baseline.r2 == pytest.approx(0)
    again = mine.run(run.run_id)
    assert again.to_dict() == run.to_dict() and str(again) == str(run)
    assert (again.answers["predicted"] == run.answers["predicted"]).all()
    [row] = mine.sql("from runs where run_id = ?", [run.run_id]).itertuples()
    assert (row.features, row.task, row.n, row.rmse) == ("aac", "regression", 180, run.rmse)
    query = "select sqrt(avg((value - predicted_value) ** 2)) from run_predictions where run_id = ?"
    assert mine.sql(query, [run.run_id]).iloc[0, 0] == pytest.approx(run.rmse)
    with pytest.raises(FoldstoreError, match="run"):
        mine.remove(version="aac@1")


def test_groups_and_folds_come_from_attributes(mine):
    table = proteins()
    run = mine.evaluate("mine", "class", "aac", "nb", group="Organism")
    assert crossings(run, table["organism"]) == 0 and run.rows["group"].nunique() <= 10
    run = mine.evaluate("mine", "class", "aac", "nb", folds="batch")
    assert run.predictions["fold"].tolist() == table["batch"].tolist()


def test_exported_folds_load_again(db, tmp_path):
    load(db, proteins(12))
    first = db.evaluate("mine", "class", "aac", "nb", seed=4, export_folds=tmp_path / "folds.csv")
    db.load(tmp_path / "folds.csv", dataset="mine", strict=True)
    assert (db.evaluate("mine", "class", "aac", "nb", folds="cv_fold").folds == first.folds).all()


def test_whole_numbers_need_a_task_unless_the_estimator_tells(mine):
    with pytest.raises(UsageError, match="--task"):
        mine.evaluate("mine", "batch", "aac")
    run = mine.evaluate("mine", "batch", "aac", "nb", task="classification")
    assert list(run.per_class.index) == ["1", "2", "3"]
    assert mine.evaluate("mine", "batch", "aac", LinearRegression()).task == "regression"


def test_what_is_left_out_or_cannot_be_learned_is_named(db):
    table = proteins(20)
    table.loc[0, "class"] = table.loc[1, "ss"] = None
    table.loc[3:5, "class"] = "g"
    run = load(db, table).evaluate("mine", "class", "ss_content", "nb")
    assert run.n == 58 and run.unlearnable == ["g"]
    assert list(run.origin.left_out.values()) == [["s0f0c0"], ["s0f0c1"]]
    assert all(text in str(run) for text in ("s0f0c0", "s0f0c1", "cannot be learned", "ss=mine"))


def test_a_family_joins_unlike_sequences(db):
    table = proteins(24, 1)
    table["sccs"] = table.pop("class") + ".1.1." + (table.index // 3 + 1).astype(str)
    assert crossings(load(db, table).evaluate("mine", "class", "aac", "nb"), table["sccs"]) == 0


def test_a_test_dataset_is_audited_and_needs_the_same_predictor(db):
    train, test = proteins(20, 1), proteins(10, 2, seed=1)
    test.loc[:1, ["sequence", "ss"]] = train.loc[:1, ["sequence", "ss"]]
    test.loc[2, "sequence"] = "W" + train["sequence"][2][1:]
    load(load(db, train, "train", source="one"), test, "test", source="two")
    run = db.evaluate("train", "class", "aac", test_dataset="test")
    assert (run.n, run.audit["identical"], run.audit["near_copies"]) == (20, 2, 3)
    assert run.without_copies.n == 17
    with pytest.raises(FoldstoreError, match="same source"):
        db.evaluate("train", "class", "ss_content", test_dataset="test")
    load(db, proteins(10, 1, seed=2), "unnamed")
    run = db.evaluate("train", "class", "ss_content", test_dataset="unnamed")
    assert run.n == 10 and "only if one method made both" in str(run)
    assert db.rerun(run.run_id).confirmed


def test_a_protein_in_both_splits_is_on_both_sides_only_of_that_split(db):
    table = proteins(20, 1)
    load(load(db, table[:16], split="train"), table[15:], split="test")
    run = db.evaluate("mine", "class", "aac", "nb", cv="split")
    assert (run.n, run.audit["identical"]) == (5, 1)
    assert db.evaluate("mine", "class", "aac", "nb", cv="kfold").n == 20


def test_a_recipe_gives_features_and_a_model_that_options_override(mine):
    run = mine.evaluate("mine", recipe="pbf", model="nb")
    assert run.features == ("ss_cbf11", "ss_position")
    assert (run.settings.model, run.settings.scaling) == ("nb", "standard")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "con"}, "coin"),
        ({"target": "fold"}, "no protein of mine has a fold"),
        ({"features": []}, "--features"),
        ({"features": "acc_"}, "aac"),
        ({"recipe": "pfb"}, "pbf"),
        ({"model": 3}, "estimator"),
        ({"model": LinearRegression()}, "predicts a number, and class is a label"),
        ({"test_dataset": "mine"}, "--cv split"),
        ({"cv": "split"}, "needs both sides"),
        ({"cv": "kfold", "group": "organism"}, "only --cv grouped"),
        ({"labels": "a,z"}, "'z'"),
        ({"target": "charge", "balance": True}, "is a number"),
    ],
)
def test_a_wrong_request_is_explained(mine, options, message):
    with pytest.raises(FoldstoreError, match=message):
        mine.evaluate("mine", **{"features": "aac", **options})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": "split"}, "needs both sides"),
        ({"folds": "same"}, "different values"),
        ({"model": "transfer"}, "esm2"),
        ({"cv": "jackknife", "features": "motifs"}, "too slow"),
        ({"cv": "jackknife", "target": "charge", "model": "svm"}, "at most 10 proteins"),
    ],
)
def test_a_refusal_comes_before_any_alignment(db, monkeypatch, options, message):
    monkeypatch.setattr(validation, "MOST_REFITS", 10)
    load(db, proteins(10).assign(same="x"))
    with pytest.raises(FoldstoreError, match=message):
        db.evaluate("mine", **{"features": "aac", **options})
    assert db.sql("from hits").empty


def test_other_folds_are_not_advised_for_labels_with_one_protein(db):
    table = proteins(10, 2)
    load(db, table.assign(own=table["id"], kin=table["id"].str[:-2]))
    with pytest.raises(FoldstoreError, match=r"only one protein.*a broader target$"):
        db.evaluate("mine", "own", "aac")
    with pytest.raises(FoldstoreError, match="--cv kfold"):
        db.evaluate("mine", "kin", "aac")


def test_training_aligns_just_what_tuning_sees(db, monkeypatch):
    monkeypatch.setattr(tuning, "TUNING_ROWS", 40)
    table = proteins(20, 5)
    model = load(db, table).train("mine", "coin", "aac", name="m", seed=3)
    seen = model.rows.iloc[tuning.tuning_rows(100, 3)]
    families = table.set_index("id").loc[seen["name"]].index.str[:-2]
    assert len(model.rows) == 100
    assert (seen["group"].groupby(families).nunique() == 1).all()
    assert len(db.predict(dataset="mine", model="m")) == 100
    aligned = db.sql("select sequence from hits join proteins on protein_id = query_id")
    assert set(aligned["sequence"]) <= set(table["sequence"][table["id"].isin(seen["name"])])


def test_compare_ranks_combinations_models_and_stored_runs(mine):
    found = mine.compare("mine", "charge", ["aac", ["ss_content"]], models="ridge,knn:k=3")
    assert found.table[["features", "model"]].iloc[0].tolist() == ["aac", "ridge"]
    assert len(found.table) == 4 and found.table["differs"][1:].all()
    stored = mine.compare(runs=found.table["run_id"].tolist())
    assert stored.to_dict() == found.to_dict()
    assert "<table" in stored._repr_html_()


def test_leaving_out_a_set_is_measured_against_the_whole(mine):
    found = mine.compare("mine", "charge", "aac,ss_content", leave_one_out=True)
    table = found.table.set_index("features")
    assert table["difference"]["aac,ss_content"] == 0 and table["differs"]["ss_content"]
    assert len(found.pairs) == 2


def test_the_commands_print_json_and_text(mine, cli):
    store = ("--db", mine.store.path)
    result = json.loads(cli("evaluate", "--features", "aac", "--json", *store).stdout)
    assert result["n"] == 180 and set(result["per_class"]) == {"a", "b"}
    assert {"run_id", "accuracy", "balanced_accuracy", "roc_auc", "pr_auc"} <= set(result)
    search = cli("compare", "--features", "aac,ss_content", "--search", "--model", "nb", *store)
    assert "did not see" in search.stdout
