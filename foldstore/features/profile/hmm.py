"""Descriptors of the match states of an HMM profile."""

from foldstore.batch import Batch
from foldstore.features.labels import lags, suffixed, words
from foldstore.features.profile import hmm_set
from foldstore.features.profile.kernels import Reals, auto_covariances, pair_products
from foldstore.tracks import AMINO_ACIDS


@hmm_set(words(AMINO_ACIDS, 2), shortest=2)
def hmm_bigram(batch: Batch) -> Reals:
    """Bigrams of the HMM profile.

    Column ab is the sum of E(i, a) E(i + 1, b): the expected number of times that a precedes b.

    Source: Sharma et al., J Theor Biol 320:41 (2013), applied to HMM profiles by Lyons et al., IEEE
    Trans Nanobioscience 14:761 (2015).
    """
    return pair_products(batch, batch.hmm.emissions, [1]).reshape(len(batch), -1)


@hmm_set(lambda lag: suffixed(words(AMINO_ACIDS, 1), lags(lag)), shortest=lambda lag: lag + 1)
def hmm_ac(batch: Batch, lag: int = 10) -> Reals:
    """Auto-covariance of the HMM profile.

    With m(a) the mean of E(i, a), and for each d from 1 to `lag`, the mean of
    (E(i, a) - m(a)) (E(i + d, a) - m(a)) over the L - d pairs.

    Source: Dong, Zhou and Guan, Bioinformatics 25:2655 (2009), who define it for PSSMs.
    """
    return auto_covariances(batch, batch.hmm.emissions, lag)
