"""Content, segments and positions in a string of helix (H), strand (E) and coil (C)."""

import numpy as np
from numpy.typing import NDArray

from foldstore.batch import Batch
from foldstore.errors import UsageError
from foldstore.features.contract import feature_set
from foldstore.features.segments import STATES, Segments, ratio

Table = NDArray[np.float64]


def per_residue(values: NDArray[np.number], batch: Batch) -> Table:
    """Each protein's row divided by its length."""
    return ratio(values, batch.lengths[:, None])


def first_moments(segments: Segments, batch: Batch) -> Table:
    return ratio(segments.position_sums(), (batch.lengths * (batch.lengths - 1))[:, None])


def mean_lengths(segments: Segments) -> Table:
    return ratio(segments.total(segments.lengths), segments.total())


@feature_set(STATES, inputs=["ss"])
def ss_content(batch: Batch) -> Table:
    """The shares of helix, strand and coil.

    Formula: the residues in a state / N, for a chain of N residues.
    Source: Dai et al., BMC Bioinformatics 14:152 (2013), equation 1.
    Unknown residues count by their state. Any length is defined.
    """
    segments = Segments.of(batch)
    return per_residue(segments.total(segments.lengths), batch)


@feature_set([f"{state}{order}" for order in (1, 2) for state in STATES], inputs=["ss"])
def ss_cmv(batch: Batch) -> Table:
    """Composition moments: how far along the chain each state lies.

    Formula: with positions from 1, the sum of a state's positions / (N (N-1)) in columns h1, e1
    and c1, and the sum of their squares / (N (N-1) (N-2)) in h2, e2 and c2.
    Source: Dai et al., BMC Bioinformatics 14:152 (2013), equation 2.
    Departure: the printed divisor starts at N-1, which would let the value grow with length.
    Unknown residues count by their state. A chain so short that the divisor is 0 gives 0.
    """

    def squares_up_to(last: NDArray[np.int64]) -> Table:
        return last * (last + 1.0) * (2 * last + 1.0) / 6

    segments, n = Segments.of(batch), batch.lengths[:, None]
    before = segments.starts - 1
    squares = segments.total(squares_up_to(before + segments.lengths) - squares_up_to(before))
    return np.hstack([first_moments(segments, batch), ratio(squares, n * (n - 1.0) * (n - 2.0))])


@feature_set(STATES, inputs=["ss"])
def ss_maxseg(batch: Batch) -> NDArray[np.int64]:
    """The length of the longest helix, strand and coil.

    Formula: the residues in the longest unbroken run of a state, or 0 if the state is absent.
    Source: Dai et al., BMC Bioinformatics 14:152 (2013), equation 3.
    Unknown residues count by their state. Any length is defined.
    """
    return Segments.of(batch).longest()


@feature_set(STATES, inputs=["ss"])
def ss_nmaxseg(batch: Batch) -> Table:
    """The longest helix, strand and coil, as shares of the chain.

    Formula: ss_maxseg / N, for a chain of N residues.
    Source: Dai et al., BMC Bioinformatics 14:152 (2013), equation 4.
    Unknown residues count by their state. Any length is defined.
    """
    return per_residue(Segments.of(batch).longest(), batch)


@feature_set(STATES, inputs=["ss"])
def ss_avgseg(batch: Batch) -> Table:
    """The mean length of helices, strands and coils.

    Formula: the residues in a state / its unbroken runs, or 0 if the state is absent.
    Source: Dai et al., BMC Bioinformatics 14:152 (2013), equation 5.
    Unknown residues count by their state. Any length is defined.
    """
    return mean_lengths(Segments.of(batch))


@feature_set(STATES, inputs=["ss"])
def ss_navgseg(batch: Batch) -> Table:
    """The mean helix, strand and coil, as shares of the chain.

    Formula: ss_avgseg / N, for a chain of N residues.
    Source: Dai et al., BMC Bioinformatics 14:152 (2013), equation 6.
    Departure: as printed, the equation is a copy of the one before, without the division by N.
    Unknown residues count by their state. Any length is defined.
    """
    return per_residue(mean_lengths(Segments.of(batch)), batch)


@feature_set(STATES, inputs=["ss"])
def ss_ncount(batch: Batch) -> Table:
    """The number of helices, strands and coils per residue.

    Formula: the unbroken runs of a state / N, for a chain of N residues.
    Source: named, but not tested, by Dai et al., BMC Bioinformatics 14:152 (2013).
    Unknown residues count by their state. Any length is defined.
    """
    return per_residue(Segments.of(batch).total(), batch)


@feature_set(
    [f"{state}_{sides}" for state in STATES for sides in ("both", "left", "right", "neither")],
    inputs=["ss"],
)
def ss_pattern(batch: Batch) -> Table:
    """Whether residues lie inside a segment, at its end, at its start or alone.

    Formula: for each state, the residues whose own state is shared by both neighbours, by the
    left one only, by the right one only or by neither, / N. The chain's two ends are not counted.
    Source: 3PATTERN in Dai et al., BMC Bioinformatics 14:152 (2013).
    Departure: the paper does not say how the counts are normalised.
    Unknown residues count by their state. A chain of one or two residues gives 0.
    """
    segments = Segments.of(batch)
    long, preceded, followed = segments.lengths > 1, ~segments.is_first, ~segments.is_last
    counts = [
        np.maximum(segments.lengths - 2, 0),
        long & followed,
        long & preceded,
        ~long & preceded & followed,
    ]
    by_state = np.stack([segments.total(count) for count in counts], axis=2)
    return per_residue(by_state.reshape(len(batch), -1), batch)


def _position_columns(k: int) -> tuple[str, ...]:
    if k < 0:
        raise UsageError(f"ss_position:k must be a distance from 1, or 0 for no limit, not {k}")
    return STATES


@feature_set(_position_columns, inputs=["ss"])
def ss_position(batch: Batch, k: int = 0) -> Table:
    """How regularly each state recurs along the chain.

    Formula: take the distances from each residue in a state to the next one in it, and let p(d)
    be the share of all these distances that equal d. Summing over d up to k (0: no limit),
    E = sum of d p(d) and D = sum of d^2 p(d) - E^2. The value is E / sqrt(D), or 0 where D is 0,
    as for a state that is absent or has one segment.
    Source: Dai et al., BMC Bioinformatics 14:152 (2013), equations 9 to 11. The gain that the
    paper reports from this set does not reproduce: see `foldstore reproduce pbf`.
    Unknown residues count by their state. Any length is defined.
    """
    segments = Segments.of(batch)
    gaps = segments.gaps()
    counted = gaps * (gaps <= k) if k else gaps
    steps = segments.lengths - 1
    count = segments.total(steps + (gaps > 0))
    first, second = segments.total(steps + counted), segments.total(steps + counted**2)
    # Both E and sqrt(D) are multiplied by the count: whole numbers make a D of 0 exactly 0.
    return ratio(first, np.sqrt(np.maximum(count * second - first**2, 0)))
