"""The names of proteins, as files and headers give them."""

import re

_COMPRESSION = re.compile(r"(?<=.)\.(gz|bgz|bz2|xz)$", re.IGNORECASE)
_SUFFIXES = re.compile(
    r"""(?<=.)(\.(
        gz|bgz|bz2|xz|txt|out|csv|tsv|fasta|fas|faa|fsa|fa|seq|pep|aa|a3m
        |pdb\d*|ent|cif|mmcif|atm|dssp|ss|ss2|horiz|psipred|s4pred|spd3|spd33|i[0-3]c?|spxout
        |spot1d[\w-]*|netsurfp|rsa|pssm|ascii|ascii_pssm|asciipssm|mat|matrix|blast|hhm
    ))+$""",
    re.IGNORECASE | re.VERBOSE,
)
_GENETIC_DOMAIN = re.compile(r"g\d[a-z0-9]{3}\.[a-z0-9]")
_DATABASES = frozenset(("sp", "tr", "gi", "ref", "gb", "emb", "dbj", "pir", "prf", "lcl", "gnl"))


def without_compression(name: str) -> str:
    """`1abc.pdb.gz` gives `1abc.pdb`."""
    return _COMPRESSION.sub("", name)


def file_stem(name: str) -> str:
    """Strip a file's base name of its known suffixes, and of no others.

    `1AIU.fasta.ss2` gives `1AIU`, but `d1qd6.1.ent` gives `d1qd6.1`.
    """
    return _SUFFIXES.sub("", name)


def protein_names(identifier: str) -> tuple[str, tuple[str, ...]]:
    """The name that an identifier gives a protein, and its aliases, the likeliest first."""
    if "|" not in identifier:
        if "." in identifier and _GENETIC_DOMAIN.fullmatch(identifier):
            return "d" + identifier[1:], (identifier,)
        return identifier, ()
    first, *rest = identifier.split("|")
    if first == "pdb" and len(rest) == 2:
        return identifier, ("_".join(rest), "".join(rest))
    if first in _DATABASES:
        return identifier, tuple(part for part in rest if part and part not in _DATABASES)
    return identifier, (first,) if first else ()
