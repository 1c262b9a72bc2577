"""The order of helices and strands, read from the reduced string: a letter for each, no coil."""

import numpy as np

from foldstore.batch import Batch
from foldstore.errors import UsageError, unknown_name
from foldstore.features.contract import feature_set
from foldstore.features.secondary import Table, first_moments, mean_lengths, per_residue
from foldstore.features.segments import COIL, HELIX, STRAND, Segments, ratio

_APPA = ("alternation", "parallel", "antiparallel")
_SHAPE = ("content_h", "content_e", "cmv_h", "cmv_e", "nmaxseg_h", "nmaxseg_e")


def _alternation(reduced: Segments, batch: Batch) -> Table:
    return per_residue(reduced.total(~reduced.is_first).sum(axis=1, keepdims=True), batch)


def _appa(reduced: Segments, batch: Batch) -> Table:
    """Strands in one run of the reduced string are antiparallel; facing ends of runs, parallel."""
    runs = reduced.where(reduced.states == STRAND)
    facing = (~runs.is_first).astype(np.int64) + ~runs.is_last
    parallel = runs.total(np.minimum(facing, runs.lengths))[:, STRAND]
    antiparallel = runs.total(runs.lengths * (runs.lengths > 1))[:, STRAND]
    pairing = np.column_stack([parallel, antiparallel])
    shares = ratio(pairing, pairing.sum(axis=1, keepdims=True))
    return np.hstack([_alternation(reduced, batch), shares])


def _shape(segments: Segments, batch: Batch) -> Table:
    content = per_residue(segments.total(segments.lengths), batch)
    tables = content, first_moments(segments, batch), per_residue(segments.longest(), batch)
    return np.hstack([table[:, :COIL] for table in tables])


@feature_set(_APPA, inputs=["ss"])
def ss_appa(batch: Batch) -> Table:
    """Alternation of helices and strands, and the shares of parallel and antiparallel strands.

    Formula: write a letter for each helix and each strand. Alternation is the changes of letter
    / N, for a chain of N residues. A strand and the next are a parallel pair if there is a helix
    between them, else an antiparallel one. With P strands in some parallel pair and A in some
    antiparallel pair, the shares are P / (P + A) and A / (P + A), or 0 with under two strands.
    Source: APPA in Dai et al., BMC Bioinformatics 14:152 (2013), after Liu and Jia.
    Departure: the paper gives no formula for the two shares.
    Unknown residues count by their state. Any length is defined.
    """
    return _appa(Segments.of(batch).reduced(), batch)


@feature_set(("hh", "he", "eh", "ee"), inputs=["ss"])
def ss_tpm(batch: Batch) -> Table:
    """The chances that a helix or a strand is followed by a helix or a strand.

    Formula: write a letter for each helix and each strand. Column xy is the times that y comes
    right after x / the times that anything does, or 0 if nothing does.
    Source: Dai et al., BMC Bioinformatics 14:152 (2013), equation 8.
    Unknown residues count by their state. Any length is defined.
    """
    reduced = Segments.of(batch).reduced()
    stays, leaves = reduced.total(reduced.lengths - 1), reduced.total(~reduced.is_last)
    stay, leave = ratio(stays, stays + leaves), ratio(leaves, stays + leaves)
    return np.column_stack([stay[:, HELIX], leave[:, HELIX], leave[:, STRAND], stay[:, STRAND]])


@feature_set((*_SHAPE, "navgseg_h", "navgseg_e", *_APPA), inputs=["ss"])
def ss_cbf11(batch: Batch) -> Table:
    """Eleven content features of secondary structure; with ss_position, the pbf method.

    Formula: the helix and strand columns of ss_content, the first order of ss_cmv, ss_nmaxseg and
    ss_navgseg, then the three of ss_appa.
    Source: Dai et al., BMC Bioinformatics 14:152 (2013).
    Departure: the paper does not list its eleven, so the choice is a reading of it.
    Unknown residues count by their state. Any length is defined.
    """
    segments = Segments.of(batch)
    navgseg = per_residue(mean_lengths(segments), batch)[:, :COIL]
    return np.hstack([_shape(segments, batch), navgseg, _appa(segments.reduced(), batch)])


@feature_set((*_SHAPE, "alternation"), inputs=["ss"])
def ss_base7(batch: Batch) -> Table:
    """Seven content features of secondary structure; with ss_motifs, the supersecondary method.

    Formula: the helix and strand columns of ss_content, the first order of ss_cmv and ss_nmaxseg,
    then the alternation of ss_appa.
    Source: "A Novel Prediction Method of Protein Structural Classes Based on Protein
    Super-Secondary Structure" (scirp.org, paper 72314).
    Departure: read from the paper's prose, as its formulas were not available.
    Unknown residues count by their state. Any length is defined.
    """
    segments = Segments.of(batch)
    return np.hstack([_shape(segments, batch), _alternation(segments.reduced(), batch)])


def _motif_columns(position: str) -> tuple[str, ...]:
    if position not in ("rank", "residue"):
        raise UsageError(unknown_name("ss_motifs:position", position, ("rank", "residue")))
    return ("ee", "hh", "ehe", "run_h", "run_e", "position_h", "position_e")


@feature_set(_motif_columns, inputs=["ss"])
def ss_motifs(batch: Batch, position: str = "rank") -> Table:
    """Hairpins, helix pairs and strand-helix-strand units, and where helices and strands lie.

    Formula: write a letter for each of the n helices and strands. The columns are the counts of
    EE, HH and EHE, overlaps included, / n; the longest runs of H and of E / n; and for each
    letter, the sum of its ranks / (n (n + 1) / 2). With position=residue, each segment's first
    residue stands for its rank, and the divisor is the sum of those over all n.
    Source: "A Novel Prediction Method of Protein Structural Classes Based on Protein
    Super-Secondary Structure" (scirp.org, paper 72314).
    Departure: read from the paper's prose, as its formulas were not available.
    Unknown residues count by their state. A chain that is all coil gives 0.
    """
    segments = Segments.of(batch)
    reduced = segments.reduced()
    pairs = reduced.total(reduced.lengths - 1)
    enclosed = reduced.total((reduced.lengths == 1) & ~reduced.is_first & ~reduced.is_last)
    counts = np.column_stack(
        [pairs[:, STRAND], pairs[:, HELIX], enclosed[:, HELIX], reduced.longest()[:, :COIL]]
    )
    letters = reduced.total(reduced.lengths).sum(axis=1, keepdims=True)
    sums = reduced.position_sums() if position == "rank" else segments.total(segments.starts)
    places = sums[:, :COIL]
    return np.hstack([ratio(counts, letters), ratio(places, places.sum(axis=1, keepdims=True))])
