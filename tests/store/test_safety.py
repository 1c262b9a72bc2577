"""Kills, full disks and rivals for the lock, with real processes."""

import multiprocessing
import os
import random
import resource
import signal
import subprocess
import sys
import time
from functools import partial

import duckdb
import numpy as np
import pytest

import foldstore
from foldstore.errors import StoreError
from foldstore.pipeline import fill, jobs, spool

SETS = "aac,dpc"


@pytest.fixture(scope="module")
def processes():
    """Processes that start with foldstore imported, so that a kill lands in the work itself."""
    context = multiprocessing.get_context("forkserver")
    modules = ["pipeline.load", "pipeline.materialize", "features.sequence.composition", "api"]
    context.set_forkserver_preload(["pandas", "pytest", *(f"foldstore.{m}" for m in modules)])
    return context


def fasta(write, name, proteins):
    rng = random.Random(name)
    sequences = ("".join(rng.choices("ACDEFGHIKLMNPQRSTVWY", k=60)) for _ in range(proteins))
    return write(f"{name}.fa", "".join(f">{name}_{i}\n{s}\n" for i, s in enumerate(sequences)))


def work(path, file, started=None):
    """Load and materialize in many small commits."""
    spool.CHUNK_BYTES, jobs._COMMIT_BYTES, fill._TASK_RESIDUES = 80_000, 1, 6000
    db = foldstore.open(path)
    if started:
        started.set()
    assert not db.load(file).rejects
    db.materialize(SETS)


def counts(db):
    with db.store.reading() as raw:
        tables = raw.execute("select storage from _store.versions order by variant").fetchall()
        names = ["_store.memberships", *(f"_values.{table}" for (table,) in tables)]
        return [raw.execute(f"select count(*) from {name}").fetchall()[0][0] for name in names]


def assert_complete(db, files, tmp_path):
    clean = foldstore.open(tmp_path / "clean.duckdb")
    clean.load(files)
    assert db.frame(None, "aac@1,dpc@1").sort_index().equals(clean.frame(None, SETS).sort_index())
    assert db.check() == []


def test_fifty_kills_lose_nothing_that_was_committed(db, write, processes, tmp_path):
    rng, files, kills, span = random.Random(0), [fasta(write, "first", 10)], 0, 0.3
    db.load(files)
    db.materialize(SETS)
    committed = counts(db)
    while kills < 50:
        if committed[0] == committed[-1]:
            files.append(fasta(write, f"file{len(files)}", 300))
        started = processes.Event()
        process = processes.Process(target=work, args=(db.store.path, files[-1], started))
        process.start()
        assert started.wait(120)
        process.join(rng.uniform(0, span))
        process.kill()
        process.join()
        assert process.exitcode in (0, -signal.SIGKILL)
        kills += process.exitcode != 0
        # The moments keep spanning the whole job, however fast the machine is.
        span *= 0.7 if process.exitcode == 0 else 1.05
        now = counts(db)
        assert all(np.greater_equal(now, committed))
        committed = now
    db.load(files)
    db.materialize(SETS)
    assert_complete(db, files, tmp_path)


def test_four_writers_at_once_lose_nothing(db, write, processes, tmp_path):
    files = [fasta(write, f"writer{index}", 200) for index in range(4)]
    writers = [processes.Process(target=work, args=(db.store.path, file)) for file in files]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert [writer.exitcode for writer in writers] == [0] * 4
    assert counts(db) == [800] * 3
    assert_complete(db, files, tmp_path)


def test_a_full_disk_leaves_a_sound_store(db, write, tmp_path):
    files = [fasta(write, "small", 10), fasta(write, "large", 3000)]
    db.load(files)
    room = db.store.path.stat().st_size + 300_000
    result = subprocess.run(
        [sys.executable, "-m", "foldstore", "materialize", SETS, "--db", db.store.path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1 and result.stderr.startswith("error: cannot use")
    assert db.check() == []
    db.materialize(SETS)
    assert_complete(db, files, tmp_path)


def test_ctrl_c_brings_no_traceback(db, write):
    db.load(fasta(write, "small", 10))
    query = "select sum(hash(i)) from range(1e12::bigint) t(i)"
    command = [sys.executable, "-m", "foldstore", "sql", query, "--db", db.store.path]
    # A process that is started in the background inherits a SIGINT that is ignored.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=listen) as process:
        with pytest.raises(duckdb.IOException, match="lock"):
            while process.poll() is None:
                duckdb.connect(db.store.path).close()
                time.sleep(0.3)
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        try:
            assert "Traceback" not in process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == 130


def test_the_wait_for_the_lock_is_bounded_and_names_the_holder(db, write, cli):
    file = fasta(write, "small", 10)
    db.load(file)
    with duckdb.connect(db.store.path, read_only=True):
        result = cli("load", file, status=1, FOLDSTORE_LOCK_TIMEOUT="0.2")
        assert f"PID {os.getpid()}" in result.stderr
        with pytest.raises(StoreError, match="close it first"):
            db.load(file)
    cli("load", file)
