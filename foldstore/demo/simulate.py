"""A small simulated dataset, in the formats of real ones."""

import os
from pathlib import Path

from foldstore.demo.formats import format_files
from foldstore.demo.proteins import simulate_proteins


def write_dataset(folder: str | os.PathLike[str], *, seed: int = 0) -> Path:
    """Write 120 proteins in 4 classes, 12 folds and 60 families, and return the folder.

    It then holds sequences.fa, dir.cla.txt, dir.des.txt, and a file per protein in each of
    structures/, psipred/ and pssm/.
    """
    root = Path(folder)
    for name, text in format_files(list(simulate_proteins(seed))):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="ascii")
    return root
