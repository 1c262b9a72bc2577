"""The peers' side of descriptors.py, which runs it in their environment. It imports no foldstore.

Usage: descriptor_peers.py FOLDER. The folder holds job.json and the PSSM files that it names, and
gets results.json and an array of values for each result.
"""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import protlearn.features as protlearn
import pssmpro.features as pssmpro
from Bio.SeqUtils.ProtParam import ProteinAnalysis
from iFeatureOmegaCLI import iProtein
from propy import CTD, AAComposition, PseudoAAC, QuasiSequenceOrder

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
BLAST_ORDER = [AMINO_ACIDS.index(residue) for residue in "ARNDCQEGHILKMFPSTWYV"]

IFEATURE = [
    *("AAC", "DPC", "TPC", "DDE", "CKSAAP", "ASDC", "DistancePair", "GAAC", "GDPC", "GTPC"),
    *("CKSAAGP", "CTriad", "KSCTriad", "CTDC", "CTDT", "CTDD", "NMBroto", "Moran", "Geary"),
    *("AC", "CC", "ACC", "SOCNumber", "QSOrder", "PAAC", "APAAC"),
    *(f"PseKRAAC type {kind}" for kind in (1, 2, "3A", "3B", 4, 5, "6A", "6B", "6C")),
    *(f"PseKRAAC type {kind}" for kind in range(7, 17)),
]

# Other settings than the defaults: iFeatureOmega's name and parameters, then ours.
IFEATURE_SETTINGS = [
    ("CKSAAP", {"kspace": 5}, "gap=5"),
    ("KSCTriad", {"kspace": 1}, "gap=1"),
    *(
        ("DistancePair", {"distance": 2, "cp": f"cp({groups})"}, f"distance=2:groups={groups}")
        for groups in (19, 14, 13)
    ),
    ("ACC", {"nlag": 7, "aaindex": "KYTJ820101;HOPT810101"}, "lag=7:aaindex=KYTJ820101+HOPT810101"),
    ("QSOrder", {"nlag": 12, "weight": 0.1}, "lag=12:weight=0.1"),
    ("APAAC", {"lambdaValue": 12, "weight": 0.2}, "lag=12:weight=0.2"),
    ("PseKRAAC type 7", {"RAAC_clust": 9, "k-tuple": 3, "g-gap": 1}, "groups=9:k=3:gap=1"),
    (
        "PseKRAAC type 12",
        {"RAAC_clust": 11, "PseKRAAC_model": "lambda-correlation", "lambdaValue": 4},
        "groups=11:gap=0:lag=4",
    ),
]

PROTLEARN_SCALES = (
    "CIDH920105+BHAR880101+CHAM820101+CHAM820102+CHOC760101+BIGC670101+CHAM810101+DAYM780201"
)


@dataclass(frozen=True)
class Case:
    """One way in which a peer computes one of our sets."""

    spec: str
    peer: str
    prepare: Callable[[list[Any]], Callable[[], Any]]
    """Given the proteins, do what is not computation, and return the call to time."""
    arrange: Callable[[Any], Any] | None = np.asarray
    """From the call's result to our columns; None if the peer computes a variant of the set."""


def ifeature(folder: Path, name: str, parameters: dict[str, Any], sequences: list[str]) -> Any:
    fasta, settings = folder / "input.fasta", folder / "parameters.json"
    fasta.write_text("".join(f">p{index}\n{each}\n" for index, each in enumerate(sequences)))
    proteins = iProtein(str(fasta))
    if parameters:
        settings.write_text(json.dumps({name: parameters}))
        proteins.import_parameters(str(settings))

    def compute() -> Any:
        proteins.get_descriptor(name)
        if proteins.encodings is None:
            raise RuntimeError(f"iFeatureOmega gave no values for {name}: {proteins.error_msg}")
        return proteins.encodings

    return compute


def on_all(function: Callable[..., Any], **parameters: Any) -> Any:
    """Only iFeatureOmega takes unknown residues out by itself."""
    return lambda sequences: partial(
        function, [re.sub(f"[^{AMINO_ACIDS}]", "", each) for each in sequences], **parameters
    )


def on_each(function: Callable[..., Any], **parameters: Any) -> Any:
    return on_all(lambda sequences: [function(each, **parameters) for each in sequences])


def on_profiles(function: Callable[..., Any]) -> Any:
    return lambda profiles: lambda: [function(each) for each in profiles]


def protparam(sequence: str) -> list[float]:
    """Our columns, in which the aliphatic index is the one that Biopython lacks."""
    protein = ProteinAnalysis(sequence)
    return [
        *(protein.length, protein.molecular_weight(), protein.isoelectric_point()),
        *(protein.charge_at_pH(7), protein.gravy(), protein.instability_index()),
        *protein.molar_extinction_coefficient(),
        *(protein.aromaticity(), *protein.secondary_structure_fraction()),
    ]


def sequence_cases(folder: Path) -> Iterator[Case]:
    defaults = [(name, {}, "") for name in IFEATURE]
    for name, parameters, ours in defaults + IFEATURE_SETTINGS:
        spec = f"{name.lower().replace(' ', '_')}:{ours}".rstrip(":")
        yield Case(spec, "iFeatureOmega", partial(ifeature, folder, name, parameters))
    yield from protlearn_cases()
    yield Case("protparam", "Biopython", on_each(protparam))
    yield Case(
        "aac",
        "Biopython",
        on_each(lambda sequence: ProteinAnalysis(sequence).amino_acids_percent),
        lambda rows: np.array([list(row.values()) for row in rows]) / 100,
    )
    # propy rounds its values to two or three places, and has seven of the thirteen CTD properties.
    for spec, prepare in {
        "aac": on_each(AAComposition.CalculateAAComposition),
        "dpc": on_each(AAComposition.CalculateDipeptideComposition),
        "ctdc": on_each(CTD.CalculateC),
        "ctdt": on_each(CTD.CalculateT),
        "ctdd": on_each(CTD.CalculateD),
        "socnumber": on_each(QuasiSequenceOrder.GetSequenceOrderCouplingNumberTotal, maxlag=3),
        "qsorder": on_each(QuasiSequenceOrder.GetQuasiSequenceOrder, maxlag=3),
        "apaac": on_each(PseudoAAC.GetAPseudoAAC, lamda=3),
    }.items():
        yield Case(spec, "propy3", prepare, None)


def protlearn_cases() -> Iterator[Case]:
    def case(
        spec: str, function: Any, arrange: Any = lambda both: both[0], **parameters: Any
    ) -> Case:
        return Case(spec, "protlearn", on_all(function, **parameters), arrange)

    yield case("aac", protlearn.aac)
    yield case("dpc", protlearn.ngram)
    yield case("tpc", protlearn.ngram, n=3)
    # protlearn has the seven hydrophobicities in alphabetical order.
    ctd_order = np.arange(39).reshape(13, 3)[[5, 0, 6, 4, 1, 2, 3, *range(7, 13)]].ravel()
    yield case("ctdc", protlearn.ctdc, lambda r: r[0][:, ctd_order])
    yield case("ctdt", protlearn.ctdt, lambda r: r[0][:, ctd_order])
    yield case("aaindex1", protlearn.aaindex1)
    yield case("atc", protlearn.atc, np.hstack)
    yield case("entropy", protlearn.entropy, np.asarray)
    yield case("paac", protlearn.paac, lambda r: r[0][:, [*BLAST_ORDER, 20, 21, 22]], lambda_=3)
    apaac_order = [*BLAST_ORDER, *range(20, 26)]
    yield case("apaac", protlearn.apaac, lambda r: r[0][:, apaac_order], lambda_=3)
    yield case(
        "qsorder",
        protlearn.qso,
        lambda r: np.hstack(
            [r[0][:, BLAST_ORDER], r[1][:, BLAST_ORDER], r[0][:, 20:], r[1][:, 20:]]
        ),
        d=3,
        w=0.05,
    )
    yield case("cksaap:gap=0", protlearn.cksaap, lambda r: r[0] / r[0].sum(1, keepdims=True), k=0)
    for spec, function in {
        "nmbroto": protlearn.moreau_broto,
        "moran": protlearn.moran,
        "geary": protlearn.geary,
    }.items():
        yield case(f"{spec}:lag=1:aaindex={PROTLEARN_SCALES}", function, np.asarray)
    # These differ from iFeatureOmega's values, as docs/peers.md explains, so they are only timed.
    yield case("ctdd", protlearn.ctdd, None)
    yield case("ctriad", protlearn.ctd, None)
    yield case("socnumber", protlearn.socn, None, d=3)


def measure(
    case: Case, proteins: list[Any], checked: int, seconds: float
) -> tuple[Any, int, float]:
    """The values for the first proteins; and a count and its time, for as many as time allows."""

    def run(count: int) -> tuple[Any, float]:
        compute = case.prepare(proteins[:count])
        start = time.process_time()
        return compute(), time.process_time() - start

    count = min(checked if case.arrange else 5, len(proteins))
    result, elapsed = run(count)
    affordable = min(len(proteins), int(count * seconds / elapsed))
    if affordable > 2 * count or count < affordable == len(proteins):
        count, elapsed = affordable, run(affordable)[1]
    return result, count, elapsed


def main(folder: Path) -> None:
    job = json.loads((folder / "job.json").read_text())
    profiles = [pssmpro.read_pssm_matrix(folder / name) for name in job["pssms"]]
    work = [(case, job["sequences"]) for case in sequence_cases(folder)]
    for name in pssmpro.all_encoders:
        work.append((Case(name, "pssmpro", on_profiles(getattr(pssmpro, name))), profiles))
    results = []
    for case, proteins in work:
        if re.fullmatch(job["sets"], case.spec.split(":")[0]):
            print(case.peer, case.spec, file=sys.stderr)
            result, count, elapsed = measure(case, proteins, job["checked"], job["seconds"])
            if case.arrange:
                np.save(folder / f"{len(results)}.npy", np.array(case.arrange(result), float))
            residues = sum(map(len, proteins[:count]))
            results.append([case.spec, case.peer, count, elapsed / residues])
    (folder / "results.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
