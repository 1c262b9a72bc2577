import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from foldstore.errors import FoldstoreError
from foldstore.pipeline.workers import Workers

KILLED = """
import os, signal
from foldstore.pipeline.processes import can_fork, process_pool
assert can_fork()
with process_pool(3) as pool:
    print(pool.submit(os.getpid).result() != os.getpid(), flush=True)
    os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_forked_workers_end_with_a_killed_parent():
    # The output closes only when the last worker has ended.
    done = subprocess.run([sys.executable, "-c", KILLED], capture_output=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (-9, b"True\n", b"")


def test_a_worker_that_dies_gives_a_message():
    pool = ProcessPoolExecutor(1, get_context("spawn"))
    with pool, pytest.raises(FoldstoreError, match="a worker died"):
        list(Workers(1, pool).map(os._exit, [1]))
