import pytest

from foldstore.features import custom


@pytest.fixture(autouse=True)
def no_own_sets(monkeypatch):
    """Keep the sets that one test declares from the next."""
    monkeypatch.setattr(custom, "_DECLARED", {})


@pytest.fixture
def load(db, tmp_path):
    """Load rows of id, sequence, secondary structure and class."""

    def run(*rows, dataset="mine", **options):
        path = tmp_path / "proteins.csv"
        path.write_text("\n".join(["id,sequence,ss,class", *rows]))
        return db.load(path, dataset=dataset, **options)

    return run
