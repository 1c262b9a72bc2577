"""What `foldstore.open` returns: a method for each command.

Methods import what they need when they are called, so that a command loads only its own libraries.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from foldstore.errors import UsageError, unknown_name
from foldstore.store import Store

if TYPE_CHECKING:
    from concurrent.futures import Executor

    import pandas as pd

    from foldstore.analysis.papers.report import Reproduction
    from foldstore.analysis.prediction import Input
    from foldstore.analysis.ranking import Comparison
    from foldstore.analysis.rerun import Rerun
    from foldstore.analysis.run import Run
    from foldstore.analysis.subsets import Subset
    from foldstore.analysis.training import Model
    from foldstore.pipeline.account import Loaded
    from foldstore.pipeline.defined import Defined
    from foldstore.pipeline.derive import Derived
    from foldstore.pipeline.export import Exported
    from foldstore.pipeline.materialize import Materialized
    from foldstore.pipeline.sets import Sets
    from foldstore.store.datasets import SourceChoice
    from foldstore.store.query import Parameters
    from foldstore.store.upkeep import Status

PathLike: TypeAlias = str | os.PathLike[str]


class Database:
    """A store. `dataset` may be left out wherever the store has only one."""

    def __init__(self, path: PathLike | None = None) -> None:
        self.store = Store(path)

    def __repr__(self) -> str:
        return f"foldstore.open({str(self.store.path)!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Do nothing: the file is never held between calls."""

    def fetch(self, *names: str | Iterable[str]) -> list[Loaded]:
        """Download published benchmarks, and load each as a dataset of its name."""
        from foldstore.pipeline.fetch import fetch

        return fetch(self.store, _flat(names))

    def load(
        self,
        *paths: PathLike | Iterable[PathLike],
        dataset: str | None = None,
        source: str | None = None,
        split: str | None = None,
        replace: bool = False,
        strict: bool = False,
        workers: int | None = None,
    ) -> Loaded:
        """Load files, folders and archives into a dataset, which is `default` unless named.

        Records that are bad, or contradict the store, are in the result's `rejects`, and the rest
        are loaded. `replace` takes the new value; `strict` loads nothing and raises instead.
        """
        from foldstore.pipeline.load import load

        options: dict[str, Any] = {"replace": replace, "strict": strict, "workers": workers}
        return load(
            self.store, _flat(paths), dataset=dataset, source=source, split=split, **options
        )

    def create_dataset(self, name: str, parent: str | None = None, **options: Any) -> Subset:
        """Make a dataset from another. The view `dropped` says why each protein was left out.

        The options are `where` (SQL), `max_identity` (percent), `min_per_label`, `target`,
        `test_fraction`, `seed`, `source` and `workers`. `from_` is another name for `parent`.
        """
        from foldstore.analysis.subsets import create_dataset

        return create_dataset(self.store, name, options.pop("from_", parent), **options)

    dataset_create = create_dataset

    def derive(
        self,
        what: str,
        dataset: str | None = None,
        *,
        workers: int | None = None,
        executor: Executor | None = None,
        scheduler: str | None = None,
        **options: Any,
    ) -> Derived | int:
        """Derive `ss` with ESM-2, `dssp` from coordinates, `pssm` with PSI-BLAST, or `hits`.

        `dssp` takes `source`, and `pssm` takes `database`, `iterations` and `evalue`. Both take
        `name` and `replace`. `hits` returns the number of similar pairs.
        """
        from importlib import import_module

        from foldstore.pipeline.cluster import connect

        modules = {"ss": "embedding", "dssp": "dssp", "pssm": "pssm", "hits": "hits"}
        if what.lower() not in modules:
            raise UsageError(unknown_name("thing to derive", what, modules))
        module = import_module(f"foldstore.pipeline.{modules[what.lower()]}")
        with connect(scheduler, workers, executor) as (workers, executor):
            derive = getattr(module, f"derive_{what.lower()}")
            return derive(self.store, dataset, workers=workers, executor=executor, **options)

    def features(self, name: str | None = None) -> pd.DataFrame:
        """The catalogue: each set's inputs, parameters, width and description, or one set's."""
        import pandas as pd

        from foldstore.analysis.listing import list_sets

        return pd.DataFrame(list_sets(self.store, name)).set_index("name")

    def materialize(
        self,
        *what: Sets,
        dataset: str | None = None,
        features: Sets | None = None,
        source: SourceChoice = None,
        workers: int | None = None,
        executor: Executor | None = None,
        scheduler: str | None = None,
    ) -> list[Materialized]:
        """Compute the rows that a dataset lacks of some feature sets, and return their versions.

        Write it as the command, `materialize(["aac"], dataset="mine")`, or as `frame`,
        `materialize("mine", ["aac"])`. It runs on threads, `executor`, or Dask's `scheduler`.
        """
        from foldstore.pipeline.cluster import connect
        from foldstore.pipeline.materialize import materialize

        given = [*what, *([] if features is None else [features])]
        if dataset is None and len(given) == 2:
            dataset, *given = sorted(given, key=lambda each: not isinstance(each, str))  # type: ignore[assignment]
        with connect(scheduler, workers, executor) as (workers, executor):
            return materialize(
                self.store, dataset, _flat(given), source=source, workers=workers, executor=executor
            )

    def define(
        self,
        name: str,
        sql: str | None = None,
        *,
        file: PathLike | pd.DataFrame | None = None,
        dataset: str | None = None,
    ) -> Defined:
        """Make a versioned feature set from a query, or from a matrix keyed by name.

        The query gives `protein_id` and columns of numbers, and may not read labels. The matrix is
        a CSV, TSV, xlsx or Parquet file, or a DataFrame. The result's `notes` say what is left out.
        """
        from foldstore.pipeline.own import define_set

        return define_set(self.store, name, sql, file, dataset)

    def frame(
        self, dataset: str | None = None, features: Sets = (), *, source: SourceChoice = None
    ) -> pd.DataFrame:
        """Features, with a row for each member, indexed by name. What is missing is materialized.

        What cannot be computed is NaN, and `.attrs["reasons"]` says why.
        `members` has the same rows, with the labels.
        """
        from foldstore.pipeline.frames import read_frame

        return read_frame(self.store, dataset, features, source)

    def members(self, dataset: str | None = None, *, source: SourceChoice = None) -> pd.DataFrame:
        """Each member's split, labels, sequence and attributes, indexed by name."""
        from foldstore.pipeline.frames import read_members

        return read_members(self.store, dataset, source)

    def sql(
        self, query: str, parameters: Parameters = None, *, source: SourceChoice = None
    ) -> pd.DataFrame:
        """Run one SELECT statement. `parameters` fill its `?` or `$name` placeholders.

        With `source`, the views and the short names of feature sets show that source alone.
        """
        from foldstore.store.query import run_query

        with run_query(self.store, query, parameters, source) as cursor:
            return cursor.df()

    def export(
        self,
        dataset: str | None = None,
        features: Sets | None = None,
        *,
        output: PathLike,
        source: SourceChoice = None,
        missing: str | None = None,
    ) -> Exported:
        """Write members and features as .parquet, .csv or .npz, or sequences as .fasta.

        `missing` keeps only the members that lack a kind of input, such as `pssm`.
        """
        from foldstore.pipeline.export import export

        return export(self.store, dataset, output, features, source=source, missing=missing)

    def evaluate(
        self,
        dataset: str | None = None,
        target: str = "class",
        features: str | Sequence[str] | None = None,
        model: Any = None,
        **options: Any,
    ) -> Run:
        """Score a model, which is a name or any scikit-learn estimator, and store the run.

        The options are `recipe`, `cv`, `test_dataset`, `folds`, `repeats`, `group`, `labels`,
        `task`, `scaling`, `balance`, `seed`, `source` and `export_folds`, as in the command.
        """
        from foldstore.analysis.evaluation import evaluate

        return evaluate(self.store, dataset, target, features, model=model, **options)

    def compare(
        self,
        dataset: str | None = None,
        target: str = "class",
        features: str | Sequence[str | Sequence[str]] | None = None,
        **options: Any,
    ) -> Comparison:
        """Rank on the same folds. Each item of `features` is one combination of sets.

        It takes `models`, `recipes`, stored `runs`, `leave_one_out`, `search`, `metric`, `level`,
        and the options of `evaluate`. The result's `table` is a DataFrame.
        """
        from foldstore.analysis.comparison import compare

        return compare(self.store, dataset, target, features, **options)

    def run(self, run_id: int | str = "last") -> Run:
        """A stored run. The view `runs` lists them."""
        from foldstore.analysis.evaluation import read_run

        return read_run(self.store, run_id)

    def train(
        self,
        dataset: str | None = None,
        target: str = "class",
        features: str | Iterable[str] | None = None,
        *,
        name: str,
        **options: Any,
    ) -> Model:
        """Train a model under a name, on all but the test split unless `include_test` is set.

        It takes `replace`, and the options of `evaluate` that do not concern folds.
        """
        from foldstore.analysis.training import train

        return train(self.store, dataset, target, _flat([features or ()]), name=name, **options)

    def predict(
        self,
        *inputs: Input,
        dataset: str | None = None,
        model: str | Model | None = None,
        domains: PathLike | None = None,
        source: SourceChoice = None,
        workers: int | None = None,
    ) -> pd.DataFrame:
        """A row for each protein of some files, a mapping from name to sequence, or a dataset.

        The shipped model is the default. A dataset's rows are also saved in `predictions`.
        `.attrs["rejects"]` lists the records that could not be read.
        """
        from foldstore.analysis.prediction import stream_predictions

        name = model if isinstance(model, str | None) else model.name
        options: dict[str, Any] = {"domains": domains, "source": source, "workers": workers}
        return stream_predictions(
            inputs, path=self.store.path, dataset=dataset, model=name, **options
        ).to_frame()

    def rerun(self, run: int | Run | PathLike = "last", *, model: Any = None) -> Rerun:
        """Repeat a run or a bundle. `.confirmed` tells whether all came out the same.

        A run that was made with your own estimator needs it again, as `model`.
        """
        from foldstore.analysis.rerun import rerun

        return rerun(run, db=self.store.path, model=model)

    def bundle(self, run: int | str | Run = "last", output: PathLike | None = None) -> Path:
        """Write a run, with all that is needed to repeat it, as a zip of Parquet and JSON."""
        from foldstore.analysis.bundles import bundle

        return bundle(self.store, run, output)

    def report(
        self,
        *runs: int | str | Run | Iterable[int | str | Run],
        dataset: str | None = None,
        output: PathLike = "report.html",
        **options: Any,
    ) -> Path:
        """Write one HTML page on some runs, or on a dataset and all its runs.

        `svg` names a folder for the plots. `target` and `features` serve a dataset without runs.
        """
        from foldstore.analysis.report import write_report

        chosen = _flat([*runs, options.pop("runs", ())])
        return write_report(self.store, chosen, dataset, output, **options)

    def reproduce(
        self,
        paper: str,
        datasets: str | Sequence[str] | None = None,
        *,
        output: PathLike | None = None,
        library: str | None = None,
        source: SourceChoice = None,
    ) -> Reproduction:
        """Run pbf, supersecondary, torsion-lda, pfp-rfsm or best, beside the published figures.

        The result prints as the command does, and has `tables`, `figures` and `missing`. They are
        also written to the folder `output`, if one is named. `library` is the dataset of
        structures for torsion-lda.
        """
        from foldstore.analysis.papers import reproduce

        return reproduce(self.store, paper, datasets, output, library, source)

    def status(self) -> Status:
        """The datasets, their coverage by each source, the feature versions and the size."""
        from foldstore.store.upkeep import read_status

        return read_status(self.store)

    def check(self) -> list[str]:
        """What is wrong with the store: nothing, if it is sound."""
        from foldstore.store.upkeep import find_faults

        return find_faults(self.store)

    def compact(self) -> tuple[int, int]:
        """Compress the file and drop its free space. Return its bytes before and after."""
        return self.store.compact()

    def remove(
        self, *, dataset: str | None = None, version: str | None = None, model: str | None = None
    ) -> None:
        """Remove a model, or a dataset or a version such as `aac@1` that no run or model uses."""
        from foldstore.store.removal import remove

        remove(self.store, dataset, version, model)


def _flat(arguments: Iterable[Any]) -> list[Any]:
    """Arguments may be given one by one, or in lists."""
    return [
        each
        for argument in arguments
        for each in (
            argument
            if isinstance(argument, Iterable) and not isinstance(argument, str)
            else [argument]
        )
    ]
