"""One self-contained HTML page on a dataset and its runs."""

import os
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from foldstore import __version__
from foldstore.analysis.parameters import Names
from foldstore.analysis.report import proteins, results
from foldstore.analysis.report.drawing import plain_style
from foldstore.analysis.report.page import Page
from foldstore.analysis.report.topics import find_topics
from foldstore.analysis.run import Run
from foldstore.errors import FoldstoreError, UsageError
from foldstore.files import replacing
from foldstore.store import Store


def write_report(
    store: Store,
    runs: Sequence[int | str | Run],
    dataset: str | None,
    output: str | os.PathLike[str],
    *,
    svg: str | os.PathLike[str] | None = None,
    target: str | None = None,
    features: Names = None,
) -> Path:
    """Write the page, and each of its plots into the folder `svg`, if that is named."""
    path = Path(output).expanduser()
    if path.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"a report is written as an .html file, not as {path}")
    page = Page()
    with replacing(path) as draft, plain_style():
        for topic in find_topics(store, runs, dataset, target, features):
            results.add_overview(page, topic)
            if topic.boards:
                results.add_leaderboards(page, topic)
                results.add_scores(page, topic)
            proteins.add_features(page, topic)
            proteins.add_proteins(page, store, topic)
            results.add_audit(page, store, topic)
            results.add_provenance(page, store, topic)
            proteins.add_listing(page, topic)
        footer = f"Made by foldstore {__version__} on {datetime.now():%Y-%m-%d at %H:%M}."
        draft.write_text(page.render(footer), encoding="utf-8")
        if svg is not None:
            _write_plots(page, Path(svg).expanduser())
    return path


def _write_plots(page: Page, folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FoldstoreError(f"cannot make the folder {folder}: {error.strerror}") from error
    for name, drawing in page.drawings.items():
        with replacing(folder / name) as draft:
            draft.write_text(drawing, encoding="utf-8")
