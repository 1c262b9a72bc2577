"""Downloading the published benchmarks, and loading each as a dataset."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from foldstore.errors import FoldstoreError, UsageError, unknown_name
from foldstore.loaders.benchmarks import BENCHMARKS, BenchmarkFile, parse_benchmark
from foldstore.pipeline.account import Loaded
from foldstore.pipeline.load import load_records
from foldstore.pipeline.loading import Loading
from foldstore.store import Store


def fetch(store: Store, names: Sequence[str]) -> list[Loaded]:
    """Load these benchmarks, once all their files are there."""
    wanted = dict.fromkeys(part.strip().lower() for name in names for part in name.split(","))
    for name in wanted or [""]:
        if name not in BENCHMARKS:
            raise UsageError(unknown_name("benchmark", name, BENCHMARKS))
    data = {file: download(file) for name in wanted for file in BENCHMARKS[name].files}
    accounts = []
    for name in wanted:
        benchmark = BENCHMARKS[name]
        items = (
            (file.name, record)
            for file in benchmark.files
            for record in parse_benchmark(name, file.name, data[file])
        )
        loading = Loading(name, description=f"{benchmark.description}. {benchmark.credit}")
        accounts.append(load_records(store, items, loading))
    return accounts


def data_folder() -> Path:
    from platformdirs import user_cache_path

    named = os.environ.get("FOLDSTORE_DATA")
    return Path(named).expanduser().resolve() if named else user_cache_path("foldstore") / "data"


def download(file: BenchmarkFile) -> bytes:
    """The file's bytes, from the cache if it is there with the right checksum."""
    path = data_folder() / file.name
    try:
        if not path.is_file():
            import pooch

            pooch.retrieve(file.url, f"sha256:{file.sha256}", file.name, path.parent)
        data = path.read_bytes()
    except (OSError, ValueError) as error:
        # The errors of requests are OSErrors, and pooch's for a wrong checksum is a ValueError.
        cause = "what arrived has another checksum" if type(error) is ValueError else _cause(error)
        raise FoldstoreError(
            f"cannot fetch {file.name}: {cause}\nDownload {file.url} in some other way, and save "
            f"it as {path}, or set FOLDSTORE_DATA to a folder that has it under that name."
        ) from None
    if hashlib.sha256(data).hexdigest() != file.sha256:
        raise FoldstoreError(
            f"{path} is not the published file, whose SHA-256 is {file.sha256}; move it away, "
            f"and it will be fetched from {file.url}"
        )
    return data


def _cause(error: BaseException) -> str:
    """The error at the bottom of a chain says it most briefly."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return str(error)
