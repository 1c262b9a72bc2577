"""What the header of a coordinate file says: its PDB code, its maker and its place in SCOP."""

import re

import gemmi

from foldstore.loaders.chains import Header, pdb_code
from foldstore.loaders.labels import parse_sccs
from foldstore.loaders.models import NO_CONFIDENCE, predictor_named

_ASTRAL = re.compile(r"^REMARK  99 ASTRAL (?:SCOPe?-|ASTRAL-)?([\w-]+): *(\S+)", re.MULTILINE)
_EXPERIMENTS = re.compile(r"DIFFRACTION|NMR|MICROSCOPY|CRYSTALLOGRAPHY|SCATTERING")


def parse_pdb_header(head: bytes) -> tuple[Header, bool]:
    """Also tell whether the header shows the structure to be experimental."""
    text = "\n" + head.decode("latin-1")
    method = _record(text, "EXPDTA")
    code = pdb_code(_record(text, "HEADER")[62:66])
    if "\nREMARK  99 ASTRAL" in text:
        return _astral(dict(_ASTRAL.findall(text))), True
    if _EXPERIMENTS.search(method) or (code and not method):
        return Header(code), True
    predictor = predictor_named(text)
    if predictor is None and ("THEORETICAL" in method or "MODELLER" in text):
        predictor = NO_CONFIDENCE
    elif predictor is None and "\nPARENT " in text:
        # The record of templates, as OpenFold and ESMFold write it.
        predictor = "predicted"
    return Header(code, predictor), False


def parse_mmcif_header(block: gemmi.cif.Block) -> tuple[Header, bool]:
    """Also tell whether the header shows the structure to be experimental."""
    method = _values(block, "_exptl.method").upper()
    code = pdb_code(_values(block, "_entry.id"))
    if _EXPERIMENTS.search(method):
        return Header(code), True
    naming = ("_software.name", "_ma_model_list.model_group_name", "_struct.title")
    predictor = predictor_named(" ".join(_values(block, tag) for tag in naming))
    if predictor is None and "plddt" in _values(block, "_ma_qa_metric.type").lower():
        predictor = "predicted"
    elif predictor is None and (
        "THEORETICAL" in method or _values(block, "_ma_model_list.ordinal_id")
    ):
        predictor = NO_CONFIDENCE
    # Programs that convert a file put its name here, so this is no more than the name says.
    return Header(None, predictor), False


def _record(text: str, name: str) -> str:
    start = text.find("\n" + name) + 1
    return text[start : start + 80].partition("\n")[0] if start else ""


def _values(block: gemmi.cif.Block, tag: str) -> str:
    return " ".join(map(gemmi.cif.as_string, block.find_values(tag)))


def _astral(remarks: dict[str, str]) -> Header:
    version = remarks.get("version")
    release = version and f"{'scop' if version.startswith('1.') else 'scope'}-{version}"
    label = parse_sccs(remarks["sccs"], release) if "sccs" in remarks else None
    order = tuple(re.findall(r"(\w+):", remarks.get("Region", "").upper()))
    return Header(sid=remarks.get("sid"), label=label, chain_order=order)
