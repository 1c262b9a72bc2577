import pytest

from foldstore.features import custom


@pytest.fixture(autouse=True)
def no_own_sets(monkeypatch):
    """Keep the sets that one test declares from the next."""
    monkeypatch.setattr(custom, "_DECLARED", {})
