import csv
import io

import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import foldstore
from foldstore.errors import FoldstoreError, UsageError
from foldstore.features import custom

SETS = ["aac", "ss_content", "pssm_summary", "neighbours", "tripeptide_content"]


def test_a_model_outlives_later_loads_and_replacements(loaded, files, replace_inputs):
    loaded.train("old", "class", SETS, name="m")
    before = loaded.predict(files / "new", model="m")
    assert list(before) == ["name", "class", "class_probability", "note"]
    loaded.load(files / "new", dataset="new", workers=1)
    assert (before["class"] == loaded.members("new")["class"].to_numpy()).mean() >= 0.5
    assert loaded.predict(dataset="new", model="M").equals(before)
    replace_inputs()
    assert loaded.predict(files / "new", model="m").equals(before)
    assert loaded.check() == []


def test_only_rows_whose_input_changed_are_predicted_again(loaded, replace_inputs):
    model = loaded.train("old", features="ss_content", name="m", model="lda")
    first = loaded.predict(dataset="old", model=model)
    assert set(first["note"]) == {"the model was trained on this sequence"}
    [[made]] = loaded.sql("select max(created) from predictions").to_numpy()
    replace_inputs()
    second = loaded.predict(dataset="old", model="m")
    saved = loaded.sql("from predictions order by protein_id")
    assert saved["class"].tolist() == second["class"].tolist()
    assert (saved["created"] > made).tolist() == [True] * 30 + [False] * 42 + [True] * 12
    assert second["class"][:30].nunique() == 1 < first["class"][:30].nunique()


def test_a_number_is_predicted_under_its_own_name(loaded, files, cli, tmp_path):
    loaded.train("old", "melting", "aac", name="m")
    fasta = tmp_path / "in.fa"
    fasta.write_text(">=x\nAALLKDEAALLKDEGSAL\n>bad\nMK1\n>=x\nKDEGSKDEGSTTAPNQVV\n")
    result = cli("predict", fasta, "--model", "m", "--format", "csv", status=1)
    rich, poor = csv.DictReader(io.StringIO(result.stdout))
    assert list(rich) == ["name", "melting", "note"]
    assert rich["name"] == poor["name"] == "'=x"
    assert float(rich["melting"]) > float(poor["melting"]) + 10
    assert "line 3 (bad)" in result.stderr
    table = tmp_path / "domains.csv"
    table.write_text("id,range\np,19-36\np,1-18\n")
    both = loaded.predict({"p": "AALLKDEAALLKDEGSALKDEGSKDEGSTTAPNQVV"}, model="m", domains=table)
    assert both["range"].tolist() == ["19-36", "1-18"]
    assert both["melting"].tolist() == pytest.approx(
        [float(each["melting"]) for each in (poor, rich)]
    )


def test_a_missing_input_is_named_and_sources_are_not_mixed(loaded, files, caplog):
    loaded.train("old", features="ss_content", name="m", model="lda")
    fasta = files / "new" / "sequences.fa"
    with pytest.raises(FoldstoreError, match=r"needs secondary structure \(ss\) from psipred"):
        loaded.predict(fasta, model="m")
    partial = loaded.predict(fasta, min((files / "new" / "psipred").iterdir()), model="m")
    assert partial["class"].notna().tolist() == [True] + [False] * 11
    assert partial["note"][1] == "ss_content: no ss from psipred"
    loaded.load(fasta, files / "new" / "psipred", dataset="new", source="spider3")
    with pytest.raises(FoldstoreError, match=r"only from spider3.*--source ss=spider3"):
        loaded.predict(dataset="new", model="m")
    assert loaded.predict(dataset="new", model="m", source="spider3")["class"].notna().all()
    assert "takes ss from spider3, and model m from psipred" in caplog.text


def test_states_are_assigned_from_new_structures(loaded, files):
    loaded.derive("dssp", "old")
    loaded.train("old", features="ss_content", name="m", source="dssp", model="lda")
    assert loaded.predict(files / "new" / "structures", model="m")["class"].nunique() > 2


def test_a_query_is_run_for_new_proteins_until_it_is_redefined(loaded, files):
    query = "select protein_id, ss_content_h - ss_content_e as {} from features.ss_content"
    loaded.define("lead", query.format("helix"))
    loaded.train("old", features="lead", name="m", model="lda")
    from_files = loaded.predict(files / "new", model="m")
    assert from_files["class"].nunique() > 2
    loaded.load(files / "new", dataset="new", workers=1)
    assert loaded.predict(dataset="new", model="m").equals(from_files)
    loaded.define("lead", query.format("other"))
    with pytest.raises(FoldstoreError, match="definition of lead has changed"):
        loaded.predict(dataset="new", model="m")
    assert loaded.predict(files / "new", model="m").equals(from_files)


def test_changed_or_absent_code_is_refused(loaded, monkeypatch):
    monkeypatch.setattr(custom, "_DECLARED", {})

    @foldstore.feature(name="mine")
    def first(sequence):
        return sequence.count("A") / len(sequence)

    loaded.train("old", features="mine", name="m", model="lda")
    assert loaded.predict({"p": "MKVAA"}, model="m")["class"].notna().all()

    @foldstore.feature(name="mine")
    def second(sequence):
        return sequence.count("V") / len(sequence)

    with pytest.raises(FoldstoreError, match="definition of mine has changed"):
        loaded.predict({"p": "MKVAA"}, model="m")
    custom._DECLARED.clear()
    with pytest.raises(FoldstoreError, match="needs mine, which cannot be computed here"):
        loaded.predict({"p": "MKVAA"}, model="m")


def test_imported_values_are_read_for_a_dataset(loaded):
    names = loaded.members("old").index
    loaded.define("given", file=pd.DataFrame({"id": names, "x": range(len(names))}), dataset="old")
    loaded.train("old", features="given", name="m", model="lda")
    assert loaded.predict(dataset="old", model="m")["class"].nunique() == 4
    with pytest.raises(FoldstoreError, match="came from a file"):
        loaded.predict({"p": "MKVAA"}, model="m")


def test_the_test_split_is_held_out_and_a_model_pins_its_data(loaded, files, cli):
    loaded.load(files / "new" / "sequences.fa", dataset="old", split="test")
    output = cli("train", "--features", "aac", "--model", "lda", "--name", "m").stdout
    assert "trained on 72 proteins" in output
    assert "Left out 12 proteins, in the test split" in output
    with pytest.raises(FoldstoreError, match="already"):
        loaded.train(features="aac", name="M")
    loaded.train(features="aac", name="M", model="lda", replace=True, include_test=True)
    assert loaded.sql("select model, n from models").to_numpy().tolist() == [["M", 84]]
    with pytest.raises(FoldstoreError, match="used by model M"):
        loaded.remove(dataset="old")
    loaded.remove(model="m")
    loaded.remove(dataset="old")
    with pytest.raises(FoldstoreError, match="unknown model 'm'"):
        loaded.predict({"p": "MKV"}, model="m")


def test_what_cannot_be_stored_is_refused(loaded):
    with pytest.raises(UsageError, match="holds no code"):
        loaded.train("old", "melting", "aac", name="m", model=Ridge())
    with pytest.raises(UsageError, match="shipped"):
        loaded.train(features="aac", name="Scope")
