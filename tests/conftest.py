import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# Tests run side by side, so each keeps to one thread of arithmetic.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party data and format samples beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the third-party data in ../shared")
    return folder


@pytest.fixture(scope="session")
def program():
    """Find an outside program, or skip the test."""
    return lambda name: shutil.which(name) or pytest.skip(f"needs the program {name}")


@pytest.fixture
def db(tmp_path):
    """A store that is not yet created."""
    import foldstore

    return foldstore.open(tmp_path / "test.duckdb")


@pytest.fixture
def cli(tmp_path):
    """Run the command in a real process, on the same store as `db`, and check its exit status."""

    def run(*arguments, status=0, input=None, **variables):
        result = subprocess.run(
            [sys.executable, "-m", "foldstore", *map(str, arguments)],
            cwd=tmp_path,
            env={**os.environ, "FOLDSTORE_DB": str(tmp_path / "test.duckdb"), **variables},
            input=input,
            capture_output=True,
            text=True,
        )
        assert result.returncode == status, result.stdout + result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run


@pytest.fixture
def write(tmp_path):
    """Write text to a file in the test's folder, and give its path."""

    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def ss2(write):
    """Write a prediction in PSIPRED's format."""

    def ss2(name, sequence, states):
        odds = {"C": "0.800  0.100  0.100", "H": "0.100  0.800  0.100", "E": "0.100  0.100  0.800"}
        pairs = enumerate(zip(sequence, states, strict=True), 1)
        rows = "".join(f"{i:4} {aa} {state}   {odds[state]}\n" for i, (aa, state) in pairs)
        return write(name, f"# PSIPRED VFORMAT (PSIPRED V4.0)\n\n{rows}")

    return ss2
