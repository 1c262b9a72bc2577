"""Simulated proteins, with backbones, predicted structure and profiles.

Each fold is a plan of helices and strands. A family varies that plan and draws a sequence that
suits it, and its members are mutants of that sequence. Families stray far enough from their folds
that no model gets them all right.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, product

import numpy as np
from numpy.typing import NDArray

from foldstore.geometry import Points

BLAST_ORDER = "ARNDCQEGHILKMFPSTWYV"
STATES = "CHE"
CLASS_NAMES = {"a": "all-alpha", "b": "all-beta", "c": "alpha/beta", "d": "alpha+beta"}
# Numbered from 901, so that no fold is mistaken for one of SCOP's.
FOLDS = {
    "a.901": ("helical bundle", "HHHH"),
    "a.902": ("helical array", "HHHHHH"),
    "a.903": ("capped helices", "HHEHH"),
    "b.901": ("sandwich", "EEEEEEE"),
    "b.902": ("barrel", "EEEEE"),
    "b.903": ("capped barrel", "EEEHEEE"),
    "c.901": ("three layers", "EHEHEHE"),
    "c.902": ("alternating barrel", "EHEHEHEH"),
    "c.903": ("open sheet", "HEHEHE"),
    "d.901": ("grasp", "EEHEE"),
    "d.902": ("sheet on helices", "HHEEEE"),
    "d.903": ("two hairpins", "EEHHEEH"),
}
_FAMILIES, _MEMBERS = 5, 2
_FAVOURED = {"H": "AELMQKR", "E": "VIYFTWC", "C": "GPNDS"}
_LENGTHS = {"H": (9, 17), "E": (4, 9)}
_ANGLES = {
    "H": [(-62, -43)],
    "E": [(-130, 128)],
    "C": [(-75, 150), (-90, 0), (60, 40), (-140, 160), (-65, -25)],
}
_HAIRPIN_TURN = [(60, -120), (-80, 0)]


@dataclass(frozen=True, eq=False)
class Protein:
    name: str
    sccs: str
    sequence: str
    states: str
    atoms: Points
    probabilities: NDArray[np.float64]
    """A noisy prediction of the states, in the order of `STATES`."""
    frequencies: NDArray[np.float64]
    """Of each residue among imagined homologues, in `BLAST_ORDER`."""


def simulate_proteins(seed: int = 0) -> Iterator[Protein]:
    random = np.random.default_rng(seed)
    for index, (fold, family) in enumerate(product(FOLDS, range(_FAMILIES))):
        states = _draw_states(random, FOLDS[fold][1])
        background = np.array([_composition(state) for state in states])
        ancestor = _draw_residues(random, background)
        frequencies = 0.55 * np.eye(20)[ancestor] + 0.45 * background
        for member in range(_MEMBERS):
            residues = _draw_residues(random, frequencies)
            yield Protein(
                # No PDB code starts with 0.
                f"d0{index * _MEMBERS + member + 1:03}a_",
                f"{fold}.{family // 3 + 1}.{family % 3 + 1}",
                "".join(BLAST_ORDER[code] for code in residues),
                states,
                build_backbone(*_draw_angles(random, states).T),
                _predict(random, states),
                0.8 * frequencies + 0.2 * np.eye(20)[residues],
            )


def build_backbone(phi: Points, psi: Points) -> Points:
    """N, CA, C and O of a chain with these angles in degrees, trans peptides and ideal bonds."""
    # A step runs along a bond, twists about it and bends towards the next one.
    steps = [_step(1.458, phi, 111.0), _step(1.525, psi, 116.2), _step(1.329, 0 * psi + 180, 121.7)]
    path = np.stack(steps, axis=1).reshape(-1, 4, 4)
    frames = np.array(list(accumulate(path[:-1], np.matmul, initial=np.eye(4))))
    oxygens = frames[1::3] @ _step(1.525, psi + 180, 120.8) @ np.array([1.231, 0, 0, 1])
    return np.concatenate([frames[:, :3, 3].reshape(-1, 3, 3), oxygens[:, None, :3]], axis=1)


def _step(length: float, torsions: Points, angle: float) -> Points:
    cos, sin = np.cos(np.radians(torsions)), np.sin(np.radians(torsions))
    twist = np.tile(np.eye(4), (len(torsions), 1, 1))
    twist[:, 0, 3] = length
    twist[:, 1, 1], twist[:, 1, 2], twist[:, 2, 1], twist[:, 2, 2] = cos, -sin, sin, cos
    x, y = -np.cos(np.radians(angle)), np.sin(np.radians(angle))
    return twist @ np.array([[x, -y, 0, 0], [y, x, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])


def _draw_states(random: np.random.Generator, plan: str) -> str:
    elements = list(plan)
    if random.random() < 0.5:
        elements.insert(random.integers(len(plan) + 1), "HE"[random.integers(2)])
    states = "C" * random.integers(1, 5)
    for element, following in zip(elements, [*elements[1:], ""], strict=True):
        loop = 2 if element == following == "E" else random.integers(3, 7)
        states += element * random.integers(*_LENGTHS[element]) + "C" * loop
    return states


def _composition(state: str) -> NDArray[np.float64]:
    weights = np.array([4.0 if letter in _FAVOURED[state] else 1.0 for letter in BLAST_ORDER])
    weights[BLAST_ORDER.index("P")] *= state == "C" or 0.05
    return weights / weights.sum()


def _draw_residues(random: np.random.Generator, frequencies: Points) -> NDArray[np.intp]:
    return random.multinomial(1, frequencies).argmax(axis=1)


def _draw_angles(random: np.random.Generator, states: str) -> Points:
    picks = random.integers(len(_ANGLES["C"]), size=len(states))
    angles = np.array([_ANGLES[s][i * (s == "C")] for s, i in zip(states, picks, strict=True)])
    for start in range(len(states)):
        if states.startswith("ECCE", start):
            angles[start + 1 : start + 3] = _HAIRPIN_TURN
    return angles + random.normal(0, 3, angles.shape)


def _predict(random: np.random.Generator, states: str) -> NDArray[np.float64]:
    truth = np.eye(3)[[STATES.index(state) for state in states]]
    noise = random.normal(size=(len(states) + 4, 3))
    # A predictor errs for several residues at a time.
    smooth = sum(noise[shift : shift + len(states)] for shift in range(5))
    odds = np.exp(2.5 * truth + 0.55 * smooth)
    return odds / odds.sum(axis=1, keepdims=True)
