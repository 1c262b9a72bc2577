"""Whole entries, domains and bare backbones, from their archives into a store."""

import gzip
import re
import tarfile

import gemmi


def residues_in(entry, region):
    """The ids of the residues with a CA that a region covers, by their numbers alone."""
    for chain, first, last in re.findall(r"(\w):(?:(-?\d+)-(-?\d+))?", region):
        for residue in entry[0][chain].get_polymer().first_conformer():
            inside = not first or int(first) <= residue.seqid.num <= int(last)
            if inside and residue.find_atom("CA", "*"):
                yield f"{chain}:{residue.seqid}"


def test_each_domain_has_the_residues_of_its_ranges(db, shared, tmp_path):
    archive = shared / "data/structures/pdb-entries.tar.xz"
    with tarfile.open(archive) as files:
        entries = {
            each.name[-8:-4].lower(): gemmi.read_pdb_string(files.extractfile(each).read())
            for each in files
            if each.isfile()
        }
    with gzip.open(shared / "data/scope/dir.cla.scope.2.07.txt.gz", "rt") as file:
        lines = [line for line in file if line[1:5] in entries]
    (tmp_path / "dir.cla").write_text("".join(lines))
    assert not db.load(archive, tmp_path / "dir.cla").rejects

    found = db.sql("""
        select name, family, list(chain || ':' || resid order by position)
        from backbone join proteins using (protein_id) join members using (protein_id)
        where family is not null group by all""")
    expected = {
        name: (sccs, list(residues_in(entries[code], region)))
        for name, code, region, sccs, *_ in map(str.split, lines)
        if not sccs.startswith("l.")
    }
    assert len(expected) == 110
    assert {name: (sccs, list(ids)) for name, sccs, ids in found.values} == expected


def test_bare_backbones_load_in_full_and_count_as_observed(db, shared):
    account = db.load(shared / "data/structures/homstrad-backbones.tar.xz", workers=1)
    assert (account.files, account.rejects) == (951, [])
    assert db.sql(
        "select count(*), bool_and(observed) from tracks where kind = 'backbone'"
    ).values.tolist() == [[963, True]]
