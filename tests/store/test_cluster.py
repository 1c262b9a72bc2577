"""A Dask cluster of worker processes, on loopback."""

import os
import random
import signal

import pytest

import foldstore
from foldstore.errors import FoldstoreError
from foldstore.features.contract import feature_set
from foldstore.pipeline import fill, jobs
from foldstore.pipeline.cluster import connect
from foldstore.pipeline.jobs import Job
from foldstore.pipeline.workers import Workers
from foldstore.store.datasets import member_ids

distributed = pytest.importorskip("distributed")

# Dask leaves sockets to the garbage collector.
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")

SETS = "aac,dpc,ctdd,paac,moran"


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def fasta(write, db, monkeypatch):
    rng = random.Random(0)
    sequences = ("".join(rng.choices("ACDEFGHIKLMNPQRSTVWYX", k=80)) for _ in range(60))
    path = write("all.fa", "".join(f">p{i}\n{each}\n" for i, each in enumerate(sequences)))
    db.load(path)
    monkeypatch.setattr(fill, "_TASK_RESIDUES", 400)
    return path


def test_an_interrupted_job_resumes_with_exactly_the_local_values(
    db, fasta, client, cli, tmp_path, monkeypatch
):
    write, commits = fill._write, iter(range(3))

    def interrupted(*arguments):
        if next(commits, None) is None:
            raise KeyboardInterrupt
        write(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(jobs, "_COMMIT_BYTES", 1)
        patch.setattr(fill, "_write", interrupted)
        db.materialize(SETS, scheduler=client.scheduler.address)
    left = 60 - len(db.sql("from features.aac"))
    assert 0 < left < 60
    result = cli("materialize", SETS, "--scheduler", client.scheduler.address)
    assert result.stdout.count(f"60 rows, {left} computed") == 5
    local = foldstore.open(tmp_path / "local.duckdb")
    local.load(fasta)
    assert db.frame(None, SETS).equals(local.frame(None, SETS))


def test_a_worker_of_another_version_is_refused(db, fasta, client):
    worker, address = next(iter(client.nthreads())), client.scheduler.address

    def claim(version):
        import foldstore

        foldstore.__version__ = version

    client.run(claim, "0.0.1", workers=[worker])
    try:
        with pytest.raises(FoldstoreError, match=r"is 0\.0\.1"):
            db.materialize("aac", scheduler=address)
        with pytest.raises(FoldstoreError, match=r"is 0\.0\.1"):
            db.materialize("aac", executor=client.get_executor(workers=[worker]))
    finally:
        client.run(claim, foldstore.__version__)


def test_a_killed_worker_loses_nothing(db, fasta, client, tmp_path):
    fuse = tmp_path / "fuse"
    fuse.touch()

    @feature_set(["length"])
    def deadly(batch):
        try:
            fuse.unlink()
        except FileNotFoundError:
            return batch.lengths
        os.kill(os.getpid(), signal.SIGKILL)

    with db.store.reading() as raw:
        ids = member_ids(raw, "default")
    with connect(client.scheduler.address, None, None) as (workers, executor):
        assert fill.fill(db.store, [Job(deadly)], ids, Workers(workers, executor)) == [60]
    assert not fuse.exists()
    assert db.sql("from features.deadly").deadly_length.tolist() == [80] * 60


def test_a_client_stands_for_its_scheduler(client):
    with connect(client, None, None) as (workers, executor):
        assert workers and executor.submit(abs, -2).result() == 2
