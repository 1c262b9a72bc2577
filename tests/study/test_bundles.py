import hashlib
import io
import json
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.linear_model import Ridge

import foldstore
from foldstore.analysis import archives
from foldstore.analysis.kept import parse_tracks, tabulate_tracks
from foldstore.batch import track_fields
from foldstore.errors import FoldstoreError
from foldstore.store.tracks import read_tracks


@pytest.fixture(scope="module")
def packed(loaded_file, tmp_path_factory):
    """The bytes of a small bundle."""
    folder = tmp_path_factory.mktemp("bundle")
    (folder / "copy.duckdb").write_bytes(loaded_file.read_bytes())
    db = foldstore.open(folder / "copy.duckdb")
    run = db.evaluate("old", features=["aac", "ss_content"], model="lda")
    return db.bundle(run, folder / "run.zip").read_bytes()


@pytest.fixture
def edited(packed, tmp_path):
    """Write the bundle with one file changed or dropped, and by default with fitting hashes."""

    def edit(name, change, rehash=True):
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            files = {each: archive.read(each) for each in archive.namelist()}
        if change is None:
            del files[name]
        elif name.endswith(".json"):
            files[name] = json.dumps(change(json.loads(files[name]))).encode()
        else:
            sink, frame = io.BytesIO(), change(pq.read_table(io.BytesIO(files[name])).to_pandas())
            pq.write_table(frame if isinstance(frame, pa.Table) else pa.table(frame), sink)
            files[name] = sink.getvalue()
        if rehash:
            manifest = json.loads(files.pop("manifest.json"))
            manifest["sha256"] = {k: hashlib.sha256(v).hexdigest() for k, v in files.items()}
            files["manifest.json"] = json.dumps(manifest).encode()
        with zipfile.ZipFile(tmp_path / "edited.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for each, data in files.items():
                archive.writestr(each, data)
        return tmp_path / "edited.zip"

    return edit


def test_a_run_repeats_after_the_store_has_changed(loaded, replace_inputs, tmp_path):
    sets = ["aac", "ss_content", "pssm_summary", "neighbours", "tripeptide_content"]
    run = loaded.evaluate("old", features=sets, folds=3)
    fresh = foldstore.rerun(loaded.bundle(run, tmp_path / "fresh.zip"))
    assert fresh.confirmed
    assert fresh.computed == sets
    replace_inputs()
    for again in (loaded.rerun(run.run_id), foldstore.rerun(loaded.bundle(1, tmp_path / "1.zip"))):
        assert again.confirmed
        assert again.read == {"ss_content": "an input had been replaced since the run"}
        assert np.allclose(again.repeated.answers["probability"], run.answers["probability"])
    assert len(loaded.sql("from runs")) == 1


def test_a_library_from_another_dataset_travels_with_the_run(loaded, files, tmp_path):
    loaded.load(files / "new", dataset="new", workers=1)
    run = loaded.evaluate("old", features="tripeptide_content:library=new", model="lda")
    loaded.remove(dataset="new")
    again = foldstore.rerun(loaded.bundle(run, tmp_path / "run.zip"))
    assert np.allclose(again.repeated.answers["probability"], run.answers["probability"])


def test_a_bundle_repeats_in_an_empty_folder(packed, cli, tmp_path):
    (tmp_path / "run.zip").write_bytes(packed)
    output = cli("rerun", "run.zip").stdout
    assert "Confirmed: all 72 predictions" in output
    assert output.count("computed again") == 2
    assert [each.name for each in tmp_path.iterdir()] == ["run.zip"]
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        assert {name.rpartition(".")[2] for name in archive.namelist()} == {"json", "parquet"}
        assert "composition" in json.loads(archive.read("run.json"))["sets"]["aac"]["definition"]


def test_users_definitions_are_read_and_never_run(loaded, tmp_path):
    loaded.define("size", "select protein_id, length from proteins")
    run = loaded.evaluate("old", "melting", "aac,size", model=Ridge(), repeats=2)
    path = loaded.bundle("last", tmp_path / "run.zip")
    with pytest.raises(FoldstoreError, match=r"made with Ridge\(\)"):
        foldstore.rerun(path)
    again = foldstore.rerun(path, model=Ridge())
    assert again.confirmed
    assert again.to_dict()["rmse"] == pytest.approx(run.rmse)
    assert "never run" in again.read["size"]
    assert not foldstore.rerun(path, model=Ridge(alpha=50)).confirmed


def test_other_predictions_or_values_are_not_confirmed(edited, cli):
    path = edited("predictions.parquet", lambda frame: frame.assign(predicted=frame["label"]))
    assert "NOT confirmed" in cli("rerun", path, status=1).stdout
    path = edited("features/aac_v1.parquet", lambda frame: frame.assign(aac_a=frame["aac_a"] * 2))
    result = foldstore.rerun(path)
    assert result.differing_features == ["aac"]
    assert not result.confirmed


@pytest.mark.parametrize(
    ("name", "change", "rehash", "cause"),
    [
        ("proteins.parquet", lambda frame: frame.assign(label="a"), False, "not have the hash"),
        ("folds.parquet", None, False, "folds.parquet is missing"),
        ("manifest.json", None, False, "no manifest.json"),
        ("manifest.json", lambda old: {**old, "format": "2"}, False, "its format is '2'"),
        ("run.json", lambda old: [], True, "damaged"),
        ("run.json", lambda old: {**old, "features": ["aac"]}, True, "feature sets do not fit"),
        ("features/aac_v1.parquet", lambda frame: frame.head(5), True, "rows of the features"),
        ("predictions.parquet", lambda frame: frame.assign(row=99), True, "predictions do not fit"),
        ("folds.parquet", lambda frame: frame.assign(cv_fold=1), True, "folds do not fit"),
        ("proteins.parquet", lambda frame: frame.assign(sequence="MKV"), True, "inputs do not fit"),
    ],
)
def test_a_damaged_bundle_is_refused(edited, name, change, rehash, cause):
    with pytest.raises(FoldstoreError, match=cause):
        foldstore.rerun(edited(name, change, rehash))


def test_cut_or_flipped_bytes_are_refused(packed, tmp_path):
    path = tmp_path / "run.zip"
    for place in np.linspace(200, len(packed) - 2000, 12).astype(int):
        flipped = packed[:place] + bytes([packed[place] ^ 1]) + packed[place + 1 :]
        for data in (flipped, packed[:place]):
            path.write_bytes(data)
            with pytest.raises(FoldstoreError, match="damaged"):
                foldstore.rerun(path)


def test_an_oversize_bundle_is_refused_before_it_is_read(edited, monkeypatch):
    repeated = pa.DictionaryArray.from_arrays(np.zeros(200_000, np.int32), ["A" * 100_000])
    path = edited("proteins.parquet", lambda frame: pa.table({"sequence": repeated}))
    with pytest.raises(FoldstoreError, match="too large: its tables"):
        foldstore.rerun(path)
    monkeypatch.setattr(archives, "MOST_BYTES", 1000)
    with pytest.raises(FoldstoreError, match="too large: the limit"):
        foldstore.rerun(path)


def test_tracks_come_back_from_their_table_exactly(loaded):
    members = loaded.members("old").head(3)
    with loaded.store.reading() as db:
        tracks = {
            kind: [None, *(row.track for row in read_tracks(db, kind, members["protein_id"][1:]))]
            for kind in ("ss", "torsions", "backbone", "pssm")
        }
    sequences, parsed = parse_tracks(tabulate_tracks(members["sequence"].tolist(), tracks))
    assert sequences == members["sequence"].tolist()
    for kind, (_, *own) in tracks.items():
        assert parsed[kind][0] is None
        for before, after in zip(own, parsed[kind][1:], strict=True):
            for name, values in track_fields(before).items():
                np.testing.assert_array_equal(getattr(after, name), values, strict=True)
