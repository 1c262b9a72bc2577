"""Places in SCOP and CATH, and class names as papers spell them."""

import re
from collections.abc import Sequence
from functools import lru_cache

from foldstore.errors import FormatError
from foldstore.records import Label

_SCCS = re.compile(r"[a-l](\.\d+){0,3}")
_CATH_CODE = re.compile(r"[1-6](\.\d+){2,}")
_FILLER = re.compile(r"\b(proteins?|class|all)\b|^all|[\s_\u2010-\u2015-]")
_SPELLINGS = {
    "scop": {
        **{letter: letter for letter in "abcdefghijkl"},
        **dict.fromkeys(("a/b", "aandb(a/b)", "a/b(a/b)"), "c"),
        **dict.fromkeys(("a+b", "aplusb", "aandb(a+b)", "a+b(a+b)"), "d"),
        **dict.fromkeys(("multidomain", "multi", "multidomain(aandb)"), "e"),
        **dict.fromkeys(("membrane", "membraneandcellsurface"), "f"),
        **{"membraneandcellsurfaceandpeptides": "f", "small": "g", "coiledcoil": "h"},
        **{"lowresolutionstructures": "i", "peptides": "j", "designed": "k", "artifacts": "l"},
        **{"mainlya": "a", "mainlyb": "b"},
    },
    "cath": {
        **{"mainlya": "1", "mainlyb": "2", "ab": "3", "mixedab": "3", "aandb": "3"},
        **{"fewsecondarystructures": "4", "special": "6"},
    },
}
_EVERYDAY_WORDS = frozenset(("multi", "membrane", "small", "peptides", "designed", "special"))


@lru_cache(1 << 15)
def parse_sccs(sccs: str, source: str | None = None) -> Label | None:
    """The label of c.1.2.3 or of any start of it; None if the text is no such thing."""
    if not _SCCS.fullmatch(sccs):
        return None
    return _levels(sccs, (1, 2, 3, 4), "scop", source)


@lru_cache(1 << 15)
def parse_cath_code(code: str, source: str | None = None) -> Label | None:
    """CATH's topology stands as the fold, and its 35% cluster as the family."""
    if not _CATH_CODE.fullmatch(code):
        return None
    return _levels(code, (1, 3, 4, 5), "cath", source)


def _levels(code: str, depths: tuple[int, ...], scheme: str, source: str | None) -> Label:
    parts = code.split(".")
    class_, fold, superfamily, family = (
        ".".join(parts[:depth]) if depth <= len(parts) else None for depth in depths
    )
    return Label(class_, fold, superfamily, family, scheme, source)


def _key(spelling: str) -> str:
    text = spelling.lower().replace("α", "alpha").replace("β", "beta").replace("ß", "beta")
    return _FILLER.sub("", text.replace("_", " ")).replace("alpha", "a").replace("beta", "b")


def parse_class(spelling: str, scheme: str = "scop") -> str | None:
    """SCOP's letter, or CATH's number, for the name of a class."""
    return _SPELLINGS[scheme].get(_key(spelling))


def class_scheme(spellings: Sequence[str]) -> str:
    """Whose classes a column holds, judged as a whole: `small` beside `large` is not SCOP's."""
    keys = [_key(spelling) for spelling in spellings if spelling]
    if sum(len(key) == 1 and "l" < key <= "z" for key in set(keys)) > 2:
        return "custom"
    telling = [key for key in keys if key not in _EVERYDAY_WORDS]
    votes = {name: sum(key in _SPELLINGS[name] for key in telling) for name in ("cath", "scop")}
    scheme = max(votes, key=lambda name: votes[name])
    return scheme if votes[scheme] and 2 * votes[scheme] >= len(telling) else "custom"


@lru_cache(1 << 15)
def combine_labels(
    scheme: str, class_: str, levels: tuple[str, str, str], code: str
) -> Label | None:
    """One label from a row's class, its fold, superfamily and family, and its sccs."""
    deepest = _parse_code(code)
    if code and deepest is None:
        raise FormatError(f"{code!r} is no sccs, such as c.1.2.3, and no CATH code")
    coded = [label for text in (class_, *levels) if "." in text and (label := _parse_code(text))]
    coded += [deepest] if deepest else []
    if class_ and not ("." in class_ and _parse_code(class_)):
        class_ = _class_of(class_, scheme, coded)
        coded.append(Label(class_, scheme=scheme))
    if not coded:
        own, superfamily, family = (text or None for text in levels)
        return Label(None, own, superfamily, family, "custom") if any(levels) else None
    best = max(coded, key=lambda label: len(_path(label)))
    for label in coded:
        if _path(label) != _path(best)[: len(_path(label))]:
            raise FormatError(
                f"its labels disagree: {_path(best)[-1]} is not in {_path(label)[-1]}"
            )
    given = (best.fold, best.superfamily, best.family)
    fold, superfamily, family = (
        known or text or None for known, text in zip(given, levels, strict=True)
    )
    return Label(best.class_, fold, superfamily, family, best.scheme)


def _parse_code(text: str) -> Label | None:
    return parse_sccs(text.lower()) or parse_cath_code(text)


def _class_of(spelling: str, scheme: str, coded: Sequence[Label]) -> str:
    if scheme == "custom":
        return (parse_class(spelling, coded[0].scheme) if coded else None) or spelling
    known = parse_class(spelling, scheme)
    if known is None:
        examples = "a, all-beta, alpha/beta or a+b" if scheme == "scop" else "Mainly Alpha"
        raise FormatError(
            f"{spelling!r} is not one of {scheme.upper()}'s classes, as the column's other values "
            f"are; write it like {examples}, or rename the column to keep labels of your own"
        )
    return known


def _path(label: Label) -> list[str]:
    return [level for level in (label.class_, label.fold, label.superfamily, label.family) if level]
