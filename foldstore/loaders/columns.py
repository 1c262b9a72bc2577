"""The usual names of the columns in a table of proteins."""

import re
from collections.abc import Sequence
from functools import lru_cache

from foldstore.errors import FormatError

# For each role, the names that say it most plainly come first.
_NAMES = {
    "id": """id sid scopid scopsid scopeid domainid proteinid sequenceid seqid identifier
        accession accessionnumber accessionid uniprotid uniprotaccession uniprotac uniprot entry
        entryid name proteinname protein domain domainname pdbchain pdbid pdbcode pdb
        structureid entryname seqname sequencename header chainid chain""",
    "sequence": """sequence seq sequences aminoacidsequence proteinsequence aasequence aaseq
        proteinseq aminoacids primarysequence primarystructure primary seqres residues aa input
        peptide""",
    "ss": """ss ss3 secondarystructure secstr secstruct sst3 q3 predictedss sspred ss3pred
        predictedsecondarystructure psipred psipredprediction psipredss psipredss3 sspsipred
        dssp3 dsspss3 dssp dsspss ssdssp observedss observedsecondarystructure""",
    "ss8": "ss8 sst8 q8 dssp8 dsspss8",
    "class": """class structuralclass actualstructuralclass scopclass scopeclass structureclass
        proteinclass classlabel classname cathclass""",
    "fold": "fold scopfold scopefold actualfold foldid foldlabel foldname",
    "superfamily": "superfamily scopsuperfamily scopesuperfamily",
    "family": "family scopfamily scopefamily",
    "sccs": "sccs scopsccs scopesccs scopcode cathcode",
    "split": "split traintest datasplit partition",
    # These are taken for a class, an sccs or a split only if their values say so.
    "label": "label target category type scop scope classification cath",
    "set": "set subset dataset",
}
_ROLES = {
    name: (role, rank) for role, names in _NAMES.items() for rank, name in enumerate(names.split())
}
_REMARK = re.compile(r"(?<=\w)\s*[(\[].*[)\]]$")
_PUNCTUATION = re.compile(r"[\W_]")


@lru_cache(4096)
def column_key(name: str) -> str:
    """`PDB ID`, `pdb_id` and `PDB-ID (4 letters)` are one name."""
    return _PUNCTUATION.sub("", _REMARK.sub("", name).lower())


def is_known_column(name: str) -> bool:
    return column_key(name) in _ROLES


def find_roles(header: Sequence[str]) -> dict[str, int]:
    """The column that fills each role. Of two with different names, the plainer name wins."""
    named = [name.lower() for name in header if name]
    if len(set(named)) < len(named) and any(map(is_known_column, named)):
        repeated = next(name for name in named if named.count(name) > 1)
        raise FormatError(f"two columns are named {repeated!r}; rename or remove one")
    known = [
        (_ROLES[key], index) for index, key in enumerate(map(column_key, header)) if key in _ROLES
    ]
    roles = {role: index for (role, _), index in sorted(known, reverse=True)}
    # pandas and R leave the header of the row names empty.
    if "id" not in roles and header and not header[0] and roles:
        roles["id"] = 0
    return roles
