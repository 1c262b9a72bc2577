"""Real files of every format but coordinates, against values that other readers gave."""

import csv
import hashlib
from collections import Counter, defaultdict

import numpy as np
import pytest

from foldstore.loaders.benchmarks import BENCHMARKS, parse_benchmark
from foldstore.loaders.containers import walk_files
from foldstore.loaders.formats import parse_file
from foldstore.records import Entry, NodeName, Reject
from foldstore.tracks import AMINO_ACIDS, maximum_area

REFUSED = {
    "a3m/query.a3m": "a3m",
    "psipred_mtx/1guuA.mtx": ".mtx",
    "lookalikes/d1c75a_.pssm": "JPred",
    "lookalikes/d1dy5a_.dssp": "states with no residues",
    "lookalikes/d1tn3__.ent": "error message",
    "scop/biopython/dir.hie.scop.txt_test": "dir.hie",
    "scop/biopython/testDom.txt": "dir.dom",
}
FOLDERS = """psipred s4pred spider2 spider3 spinex spot1d netsurfp rcsb_ss pssm_ascii hhm fasta
    astral_fasta psipred_mtx scop scop2 cath""".split()  # noqa: SIM905
COLUMNS = {
    **dict.fromkeys(("pH", "P(H)", "P_H", "P3H"), "p_h"),
    **dict.fromkeys(("pE", "P(E)", "P_E"), "p_e"),
    **dict.fromkeys(("pC", "P(C)", "P_C", "P3C"), "p_c"),
    **{"Phi": "phi", "phi1": "phi", "Psi": "psi", "psi1": "psi", "rsa": "rsa", "ASA": "asa"},
}


def read(path):
    return [record for file in walk_files([path]) for record in parse_file(file)]


def describe(entry):
    """An entry's values, under the names that expected.tsv gives them."""
    sequence = entry.sequence
    fields = {key: value for each in entry.tracks for key, value in vars(each).items()}
    found = {"length": len(sequence), "first10": sequence[:10], "last10": sequence[-10:]}
    found["sccs"] = entry.label and entry.label.family
    if "ss3" in fields:
        found["ss"] = fields["ss8" if entry.observed else "ss3"]
        found["ss8"] = (fields["ss8"] or "").replace("-", "C")
    if "rsa" in fields:
        fields["asa"] = fields["rsa"] * maximum_area(sequence)
    for name, key in COLUMNS.items():
        if fields.get(key) is not None:
            found |= {f"pos{n}_{name}": fields[key][n - 1] for n in (1, 2)}
    for name, key in (("score", "scores"), ("percent", "percents"), ("prob", "emissions")):
        for row, cells in enumerate(fields.get(key, [])[:1000], 1):
            found |= {f"{name}_{row}_{aa}": v for aa, v in zip(AMINO_ACIDS, cells, strict=True)}
    if (scores := fields.get("scores")) is not None:
        found |= {"score_min": scores.min(), "score_max": scores.max(), "score_sum": scores.sum()}
        found["score_last_V"] = scores[-1, AMINO_ACIDS.index("V")]
        found["rows_with_all_zero_percentages"] = (~fields["percents"].any(axis=1)).sum()
    if "emissions" in fields:
        found["star_cells"] = (fields["emissions"] == 0).sum()
    return found


def describe_file(records):
    """The values of the whole file under "-", and of each record under its names."""
    entries = [each for each in records if isinstance(each, Entry)]
    found = defaultdict(dict)
    for record in records:
        if isinstance(record, Entry):
            found |= dict.fromkeys((record.name, *record.aliases), describe(record))
        elif isinstance(record, NodeName):
            found["-"][f"node_{record.node}"] = record.name
            if record.node.count(".") == 1:
                found["-"].setdefault("first_fold", str((record.node, record.name)))
        else:
            label = record.label
            found[record.name] = {"sccs": label.family, "superfamily": label.superfamily}
            found[record.name] |= {"pdb": record.code, "region": record.region}
    if len(entries) == 1:
        found["-"] = describe(entries[0])
    if entries:
        found["-"]["total_characters"] = sum(len(each.sequence) for each in entries)
        found["-"]["distinct_ids"] = len({each.name for each in entries})
    if not isinstance(records[0], NodeName):
        counted = "distinct_FA_DOMID" if records[0].name[0] == "8" else "records"
        found["-"] |= {counted: len(records), "chains": len(records)}
    return found


@pytest.mark.parametrize("folder", FOLDERS)
def test_expected_values(shared, folder):
    expected = defaultdict(list)
    with (shared / "formats/expected.tsv").open() as table:
        for file, *row in csv.reader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
            if file.startswith(folder + "/") and file not in REFUSED:
                expected[file].append(row)
    assert expected
    for file, rows in expected.items():
        records = read(shared / "formats" / file)
        assert not [each for each in records if isinstance(each, Reject)]
        found, checked = describe_file(records), 0
        for record, key, value, _ in rows:
            ours = found[record.lstrip(">").split()[0]].get(key)
            assert ours is not None or key not in ("length", "ss", "first10"), (file, record)
            if isinstance(ours, str):
                assert ours.upper() == value.upper(), (file, record, key)
            elif ours is not None:
                assert np.isclose(ours, float(value), rtol=1e-4), (file, record, key)
            checked += ours is not None
        assert checked, file


@pytest.mark.parametrize(("file", "kind"), REFUSED.items())
def test_refusals_name_what_the_file_is(shared, file, kind):
    [refused] = read(shared / "formats" / file)
    assert kind in refused.reason


@pytest.mark.parametrize(
    ("name", "level", "counts"),
    [
        ("25pdb", "class", {"a": 443, "b": 443, "c": 346, "d": 441}),
        ("fc699", "class", {"a": 130, "b": 269, "c": 377, "d": 82}),
        ("1189", "class", {"a": 223, "b": 294, "c": 334, "d": 241}),
        ("640", "class", {"a": 138, "b": 154, "c": 177, "d": 171}),
        ("dd", "split", {"train": 311, "test": 383}),
        ("edd", "split", {None: 3416}),
    ],
)
def test_benchmarks(shared, name, level, counts):
    entries = []
    for file in BENCHMARKS[name].files:
        data = (shared / "data/benchmarks" / file.name).read_bytes()
        assert hashlib.sha256(data).hexdigest() == file.sha256
        records = parse_benchmark(name, file.name, data)
        entries += [each for each in records if not isinstance(each, NodeName)]
    assert Counter(e.label.class_ if level == "class" else e.split for e in entries) == counts
    assert len({each.label.fold for each in entries}) == (1 if level == "class" else 27)


@pytest.mark.parametrize(
    ("file", "kind", "count"),
    [
        ("profiles/dd-profiles.tar.xz", "Entry", 1388),
        ("profiles/jpred4-pssms.tar.xz", "Entry", 1117),
        ("scope/scope-2.08-40.fa.gz", "Entry", 14777),
        ("scope/dir.cla.scope.2.07.txt.gz", "Domain", 323443),
    ],
)
def test_whole_collections(shared, file, kind, count):
    assert Counter(type(each).__name__ for each in read(shared / "data" / file)) == {kind: count}
