import gc
import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from foldstore.errors import FoldstoreError, UsageError
from foldstore.loaders.benchmarks import BENCHMARKS, BenchmarkFile

# pooch 1.8 leaves the response of a failed download open.
pytestmark = pytest.mark.filterwarnings("ignore:unclosed <socket:ResourceWarning")

DATA = b"id,sequence,class\nx,MKVLAAGIWDE,a\n"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = {"/good": DATA, "/wrong": DATA.lower(), "/cut": DATA[:20]}.get(self.path, DATA)
        self.send_response(404 if self.path == "/absent" else 200)
        self.send_header("Content-Length", str(len(DATA)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()
    gc.collect()


@pytest.fixture
def serve(server, monkeypatch, tmp_path):
    """Point the benchmark 25pdb at a path of the server, and give its place in the cache."""
    monkeypatch.setenv("FOLDSTORE_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def serve(path):
        url = f"http://127.0.0.1:{server.server_port}/{path}"
        file = BenchmarkFile("own.csv", url, hashlib.sha256(DATA).hexdigest())
        monkeypatch.setitem(BENCHMARKS, "25pdb", replace(BENCHMARKS["25pdb"], files=(file,)))
        return tmp_path / "cache" / "own.csv"

    return serve


def test_a_good_file_is_loaded_credited_and_cached(db, serve):
    assert not serve("good").exists()
    [account] = db.fetch("25PDB")
    assert "Kurgan" in str(account)
    assert list(db.members("25pdb").index) == ["x"]
    assert serve("absent").read_bytes() == DATA
    assert not db.fetch(["25pdb"])[0].rejects


@pytest.mark.parametrize(
    ("path", "cause"), [("wrong", "checksum"), ("cut", "IncompleteRead"), ("absent", "404")]
)
def test_a_failed_download_says_which_file_to_put_where(db, serve, path, cause):
    place = serve(path)
    with pytest.raises(FoldstoreError, match=cause) as caught:
        db.fetch("25pdb")
    assert str(place) in str(caught.value) and f"/{path}" in str(caught.value)
    assert list(place.parent.iterdir()) == []
    assert not db.store.path.exists()


def test_a_different_file_in_the_cache_is_not_overwritten(db, serve, write):
    place = serve("good")
    write("cache/own.csv", "mine")
    with pytest.raises(FoldstoreError, match="not the published file"):
        db.fetch("25pdb")
    assert place.read_text() == "mine"


def test_an_unknown_benchmark_lists_the_known(db):
    with pytest.raises(UsageError, match="fc699"):
        db.fetch("26pdb")
