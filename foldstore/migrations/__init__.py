"""Alembic revisions, and the facts about them that can be had without importing Alembic."""

from pathlib import Path

FOLDER = Path(__file__).parent

REVISIONS = tuple(sorted(path.name[:4] for path in (FOLDER / "versions").glob("[0-9]*.py")))
"""A revision is the four digits that start its file's name."""

BASELINE = FOLDER / "versions" / "0001_baseline.sql"
"""The first revision. It is plain SQL so that a new store does not wait for Alembic's import."""
