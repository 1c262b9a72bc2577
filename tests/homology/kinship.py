"""Made-up proteins of known kinship."""

import random

from foldstore.tracks import AMINO_ACIDS


def protein(seed, length=120):
    return "".join(random.Random(seed).choices(AMINO_ACIDS, k=length))


def mutant(sequence, identity, seed=0):
    """A copy with just this share of its residues unchanged."""
    chance, residues = random.Random(seed), list(sequence)
    for place in chance.sample(range(len(residues)), round(len(residues) * (1 - identity))):
        residues[place] = chance.choice(AMINO_ACIDS.replace(residues[place], ""))
    return "".join(residues)


def families(number, size, identity=0.8):
    """The sequences of several families, one after the other."""
    return [
        mutant(protein(family, 80 + family % 50), identity, family * size + member)
        for family in range(number)
        for member in range(size)
    ]


def as_dict(hits):
    measures = zip(hits.bits, hits.evalue, hits.identity, hits.coverage, strict=True)
    found = dict(zip(zip(hits.query, hits.target, strict=True), measures, strict=True))
    assert len(found) == len(hits)
    return found


def load_table(db, folder, rows, dataset="mine", header="id,sequence"):
    path = folder / f"{dataset}.csv"
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
    assert not db.load(path, dataset=dataset).rejects
