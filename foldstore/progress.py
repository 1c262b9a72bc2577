"""Progress bars, on a terminal's standard error only."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock

# Only the outermost bar shows.
_SHOWING = Lock()


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Show a bar while the block runs, and give the function that advances it by some steps."""
    if not sys.stderr.isatty() or not _SHOWING.acquire(blocking=False):
        yield lambda steps: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True)
    try:
        with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(escape(description), total=total)
            yield lambda steps: bar.advance(task, steps)
    finally:
        _SHOWING.release()
