"""Each kind of file, all the way into a store."""

import sample_files as samples
from sample_files import SEQUENCE, STATES, TEXTS

TRACK_FILES = [*samples.PREDICTIONS, "ss2", "horiz", "s4pred", "hhm", "pssm3", "pssm4", "spot_lm"]


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


def test_a_track_of_another_sequence_is_refused_in_every_format(db, tmp_path):
    mutant = SEQUENCE[:6] + "P" + SEQUENCE[7:]
    files = {f"{kind}/p1.txt": TEXTS[kind] for kind in TRACK_FILES}
    write(tmp_path / "in", {"z.fasta": f">p1\n{mutant}\n", **files})
    db.load(tmp_path / "in")
    reasons = db.sql("select reason from rejects").reason
    assert len(reasons) == len(files)
    assert reasons.str.contains("residue 7").all()
    assert db.sql("select sequence from proteins").sequence.tolist() == [mutant]


def test_one_prediction_serves_identical_sequences_and_labels_stay_apart(db, tmp_path):
    table = f"id,sequence,class\nx,{SEQUENCE},a\ny,{SEQUENCE},b\nx,{SEQUENCE},c\n"
    write(tmp_path / "in", {"set.csv": table, "other.ss2": samples.ss2()})
    db.load(tmp_path / "in")
    found = db.sql(
        "select name, class, ss3 from members join proteins using (protein_id) "
        "join secondary_structure using (protein_id) order by name"
    )
    assert found.to_numpy().tolist() == [["x", "a", STATES], ["y", "b", STATES]]
    assert db.sql("select record from rejects").record.tolist() == ["line 4 (x)"]


def test_all_of_psipreds_outputs_load_together(db, tmp_path):
    first_pass = samples.ss2("").replace(" E   0", " C   0", 1).encode()
    members = {
        "p.ss": first_pass,
        "p.horiz": samples.horiz().encode(),
        "p.ss2": samples.ss2().encode(),
    }
    (tmp_path / "in.tgz").write_bytes(samples.tar(members, "gz"))
    db.load(tmp_path / "in.tgz")
    assert db.sql("from rejects").empty
    found = db.sql("select source, count(p_h) from residues group by source order by source")
    assert found.to_numpy().tolist() == [["psipred", 26], ["psipred-pass1", 26]]


def test_standard_input(cli, db):
    cli("load", "-", "--dataset", "piped", input=samples.FASTA)
    assert sorted(db.sql("select name from proteins").name) == ["d1abca_", "p1"]
