"""Worker processes, for work that holds Python's lock."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager


def can_fork() -> bool:
    """A fork is ready far sooner than a new Python, but may copy another thread's lock."""
    return sys.platform == "linux" and threading.active_count() == 1


@contextmanager
def process_pool(size: int) -> Iterator[Executor]:
    """Processes with one thread of computation each, which do not outlive this one for long."""
    if not can_fork():
        from loky import get_reusable_executor

        one_thread = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        yield get_reusable_executor(size, timeout=5, env=one_thread)
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context
    from warnings import catch_warnings

    from threadpoolctl import threadpool_limits

    with threadpool_limits(1), ProcessPoolExecutor(size, get_context("fork"), _follow) as pool:
        # The first task forks. Python 3.12 warns of DuckDB's idle threads, which no worker uses.
        with catch_warnings(action="ignore", category=DeprecationWarning):
            pool.submit(int)
        yield pool


def _follow() -> None:
    """Leave Ctrl-C to the parent, and end with it, even if it is killed."""
    from multiprocessing import parent_process

    def wait() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
