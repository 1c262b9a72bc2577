"""`derive dssp` beside mkdssp."""

from collections import Counter

from harness import foldstore, measure, unpack

import foldstore as library
from foldstore.loaders.dssp import parse_dssp

LEAST_AGREEMENT = 0.97


def run(data, work):
    """Agreement on the domains that are cut from whole entries, and both times."""
    entries = unpack(data / "structures/pdb-entries.tar.xz", work)
    db = library.open(work / "dssp.duckdb")
    db.load(data / "scope/dir.cla.scope.2.07.txt.gz", entries)
    ours = foldstore(db.store.path, "derive", "dssp").seconds
    theirs, expected = 0, {}
    for path in entries.iterdir():
        theirs += measure("mkdssp", "--output-format", "dssp", path, work / "out.dssp").seconds
        [entry] = parse_dssp((work / "out.dssp").read_bytes(), path.name)
        for ids, chain in zip(entry.numberings, entry.chains, strict=True):
            states = chain.tracks[0]
            for index, number in enumerate(ids.number):
                key = entry.code, ids.chain, f"{number}{ids.insertion[index]}".strip()
                expected[key] = states.ss3[index], states.ss8[index].replace("P", "-")
    found = db.sql("""
        select name[2:5], chain, resid, ss3[position], ss8[position]
        from backbone join secondary_structure using (protein_id)
        join proteins using (protein_id)""")
    agree = Counter()
    for code, chain, resid, three, eight in found.itertuples(index=False):
        if wanted := expected.get((code, chain, resid)):
            agree.update(residues=1, three=three == wanted[0], eight=eight == wanted[1])
    three, eight = (agree[each] / agree["residues"] for each in ("three", "eight"))
    print(
        f"\nderive dssp: {three:.2%} of {agree['residues']:,} residues agree with mkdssp in three "
        f"states, {eight:.2%} in eight; {ours:.1f} s against {theirs:.1f} s, {theirs / ours:.0f}x"
    )
    return three < LEAST_AGREEMENT
