"""The steps of the demo, each shown with the command that does the same."""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import foldstore
from foldstore.demo.simulate import write_dataset
from foldstore.errors import FoldstoreError
from foldstore.text import format_table

_DATASET = "demo"
_FEATURES = "aac,ss_content,torsion_content,pssm_summary"
_QUERY = """select class, count(*) as proteins,
    round(avg(ss_content_h), 2) as predicted_helix,
    round(avg(ss_content_e), 2) as predicted_strand,
    round(avg(torsion_content_helix), 2) as helical_angles
  from members
  join features.ss_content using (protein_id)
  join features.torsion_content using (protein_id)
  group by class order by class"""


def run_demo(folder: str | os.PathLike[str] | None = None) -> None:
    """Simulate a dataset, then load, materialize, query and evaluate it, and print each step.

    The files and their store go into `folder`, which must be new or empty, or else into a
    temporary one. No other store is opened.
    """
    with _workplace(folder) as root:
        print(
            "These data are SIMULATED: no protein is real, and no score says how good a method is."
        )
        data = write_dataset(root / "data")
        print("data/ holds FASTA, SCOP-style labels, PDB files, PSIPRED files and PSSMs.")
        # The store has the default name, so the commands shown work as they are in its folder.
        db = foldstore.open(root / "foldstore.duckdb")

        _announce(
            "Load them all; each format is told by its content", f"load data --dataset {_DATASET}"
        )
        print(db.load(data, dataset=_DATASET, strict=True, workers=1))

        _announce(
            "Compute features from each kind of input",
            f"materialize {_FEATURES} --dataset {_DATASET}",
        )
        print(*db.materialize(_FEATURES, dataset=_DATASET), sep="\n")

        _announce("Join them with the labels", f'sql "{_QUERY}"')
        table = db.sql(_QUERY)
        print(format_table(list(table), table.itertuples(index=False)))

        _announce(
            "Predict the class of families that the model has not seen",
            f"evaluate --dataset {_DATASET} --target class --features {_FEATURES}",
        )
        print(db.evaluate(_DATASET, target="class", features=_FEATURES))

    if folder is None:
        print("\nNothing was kept. To try these commands yourself: foldstore demo --keep FOLDER")
    else:
        print(f"\nThe files and the store are kept. To go on: cd {shlex.quote(str(root))}")
    print("For real data, start with: foldstore fetch 25pdb")


def _announce(step: str, command: str) -> None:
    print(f"\n# {step}\n$ foldstore {command}", flush=True)


@contextmanager
def _workplace(folder: str | os.PathLike[str] | None) -> Iterator[Path]:
    if folder is None:
        with TemporaryDirectory(prefix="foldstore-demo-") as temporary:
            yield Path(temporary)
        return
    root = Path(folder).expanduser()
    try:
        root.mkdir(parents=True, exist_ok=True)
        if any(root.iterdir()):
            raise FoldstoreError(f"{root} is not empty; give the demo a new folder")
        (root / "data").mkdir()
    except OSError as error:
        raise FoldstoreError(f"cannot make the folder {root}: {error.strerror}") from None
    yield root
