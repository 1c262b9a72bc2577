"""A shortcut for the plainest PDB files, whose backbone lines already are a table of residues.

Most files of single domains and predicted models are such, and come by the thousand. This reads
them several times as fast as gemmi, which gets every other file.
"""

import numpy as np
from numpy.typing import NDArray

from foldstore.geometry import CA
from foldstore.loaders.pdb_lines import LINE
from foldstore.loaders.residues import Residues, chain_bounds, standard_letters

_STARTS = b"ATOM N   ATOM CA  ATOM C   ATOM O   "
_RECORD_AND_NAME = np.r_[0:4, 12:17]
_DIGITS = bytes(byte - 48 if 48 <= byte <= 57 else 0 for byte in range(256))


def read_plain(lines: bytes) -> Residues | None:
    """Read standard residues with N, CA, C and O in that order. Give None if there are others."""
    if len(lines) % LINE:
        return None
    table = np.frombuffer(lines, np.uint8).reshape(-1, LINE)
    table = table.compress(table[:, 0] != ord("T"), axis=0)
    size = len(table) // 4
    if not size or table.take(_RECORD_AND_NAME, axis=1).tobytes() != _STARTS * size:
        return None
    ids = _column(table, 17, 27).reshape(-1, 4)
    alphas = table[CA::4]
    sequence = standard_letters(_column(alphas, 17, 21).tolist())
    if sequence is None or ids.tobytes() != ids[:, CA].repeat(4).tobytes():
        return None
    xyz, b_factors = (
        _decimals(_column(table, 30, 54), 8, 3),
        _decimals(_column(table, 60, 66), 6, 2),
    )
    number = _decimals(_column(alphas, 22, 26), 4, 0)
    if xyz is None or b_factors is None or number is None:
        return None
    chain = alphas[:, 21]
    keys = number.astype(np.int64) * 256 + alphas[:, 26]
    bounds = chain_bounds(chain, keys)
    if len(set(chain[bounds[:-1]].tolist())) < len(bounds) - 1 or (keys[1:] == keys[:-1]).any():
        return None
    return Residues(
        sequence,
        np.frombuffer(chain.tobytes().replace(b" ", b"\0"), "S1"),
        number.astype(np.int32),
        alphas[:, 26].tobytes().decode("ascii"),
        xyz.reshape(-1, 4, 3),
        b_factors.astype(np.float32).reshape(-1, 4),
        bounds,
        merged=False,
    )


def _column(table: NDArray[np.uint8], start: int, stop: int) -> NDArray[np.void]:
    return table[:, start:stop].view(f"V{stop - start}")[:, 0]


def _decimals(column: NDArray[np.void], width: int, places: int) -> NDArray[np.float64] | None:
    """Fields as %8.3f and its like write them, or None if any is written otherwise."""
    text = column.tobytes()
    point = width - places - 1
    if text.translate(None, b" 0123456789.-") or not text[width - 1 :: width].isdigit():
        return None
    weights = [10**power for power in range(width - bool(places))][::-1]
    if places:
        weights.insert(point, 0)
        if text[point::width].strip(b"."):
            return None
    digits = np.frombuffer(text.translate(_DIGITS), np.uint8).reshape(-1, width)
    # Whole numbers of seven digits are exact in single precision.
    values = (digits @ np.array(weights, np.float32)).astype(np.float64) / 10**places
    values[np.flatnonzero(np.frombuffer(text, np.uint8) == ord("-")) // width] *= -1
    return values
