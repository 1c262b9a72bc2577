"""Per-residue data: a table per kind, and a row per protein and source.

Numbers are packed as big-endian arrays, which the views unpack. DuckDB writes these about seven
times as fast as its own lists.
"""

import sqlalchemy as sa

from foldstore.store.schema.base import metadata, protein_id, text


def _packed(*names: str, nullable: bool = False) -> list[sa.Column[bytes]]:
    return [sa.Column(name, sa.LargeBinary, nullable=nullable) for name in names]


def _track(kind: str, *columns: sa.Column) -> sa.Table:
    return sa.Table(
        kind,
        metadata,
        protein_id(),
        text("source"),
        sa.Column("observed", sa.Boolean, nullable=False),
        # The structure that it is part of, else the name under which it was loaded.
        text("origin"),
        # How foldstore derived it: program, input and settings. NULL if it was loaded.
        text("method", nullable=True),
        *columns,
        info={"key": ["protein_id", "source"]},
    )


ss = _track(
    "ss", text("ss3"), text("ss8", nullable=True), *_packed("p_h", "p_e", "p_c", nullable=True)
)
rsa = _track("rsa", *_packed("rsa"))
torsions = _track("torsions", *_packed("phi", "psi"))
backbone = _track(
    "backbone",
    text("chain"),
    text("insertion"),
    *_packed("atoms", "number", "phi", "psi", "omega"),
    *_packed("plddt", nullable=True),
)
pssm = _track("pssm", *_packed("scores", "percents"))
hmm = _track("hmm", *_packed("emissions"))
