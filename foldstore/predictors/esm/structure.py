"""The structure head's outputs, as tracks."""

from dataclasses import dataclass

import numpy as np

from foldstore.tracks import Accessibility, Floats, SecondaryStructure, Torsions

STATES = "HEC"


@dataclass(frozen=True, eq=False)
class PredictedStructure:
    ss: SecondaryStructure
    rsa: Accessibility
    torsions: Torsions

    @property
    def tracks(self) -> tuple[SecondaryStructure, Accessibility, Torsions]:
        return self.ss, self.rsa, self.torsions


def read_structure(outputs: Floats) -> PredictedStructure:
    """Read rows of three state logits, accessibility, and the sine and cosine of phi and of psi.

    The first residue has no phi and the last no psi: those are NaN.
    """
    logits, rsa, sines, cosines = outputs.T[:3], outputs.T[3], outputs.T[4::2], outputs.T[5::2]
    odds = np.exp(logits - logits.max(axis=0))
    p_h, p_e, p_c = np.ascontiguousarray(odds / odds.sum(axis=0))
    ss3 = np.frombuffer(STATES.encode(), np.uint8)[logits.argmax(axis=0)].tobytes().decode()
    phi, psi = np.ascontiguousarray(np.degrees(np.arctan2(sines, cosines)))
    phi[0] = psi[-1] = np.nan
    return PredictedStructure(
        SecondaryStructure(ss3, None, p_h, p_e, p_c),
        Accessibility(rsa.clip(0, 1)),
        Torsions(phi, psi),
    )
