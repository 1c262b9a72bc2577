"""Connecting to a Dask cluster."""

import logging
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from foldstore.errors import FoldstoreError, UsageError
from foldstore.pipeline.workers import check_version

_PATIENCE_SECONDS = 20


@contextmanager
def connect(
    scheduler: str | None, workers: int | None, executor: Executor | None
) -> Iterator[tuple[int | None, Executor | None]]:
    """How many tasks to run at once, and on what: the scheduler's cluster, if one is named."""
    if scheduler is None:
        yield workers, executor
        return
    if executor:
        raise UsageError("give a scheduler or an executor, not both")
    try:
        import distributed
    except ImportError:
        raise FoldstoreError("--scheduler needs Dask: pip install 'foldstore[cluster]'") from None
    if isinstance(scheduler, distributed.Client):
        scheduler = scheduler.scheduler.address
    try:
        client = distributed.Client(scheduler, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FoldstoreError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        if not client.nthreads():
            logging.getLogger("foldstore").warning(f"waiting for a worker to join {scheduler}")
            client.wait_for_workers(1)
        # Given as text, so that it runs on a worker whose foldstore is old or absent.
        versions = client.run(eval, "__import__('foldstore').__version__", on_error="return")
        for worker, version in versions.items():
            check_version(worker, "none" if isinstance(version, Exception) else version)
        try:
            yield (
                workers or sum(client.nthreads().values()) or None,
                client.get_executor(pure=False),
            )
        except distributed.KilledWorker as error:
            raise FoldstoreError(
                f"workers kept dying, perhaps for lack of memory ({error.last_worker.address} was "
                "the last); what was done is stored, and the same command will go on from there"
            ) from None
