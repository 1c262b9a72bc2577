"""Progress bars, on a terminal's standard error only."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock
from time import monotonic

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
    # Without a thread to redraw it, the process may fork.
    bar = Progress(
        *columns, console=console, transient=True, redirect_stdout=False, auto_refresh=False
    )
    task, drawn = bar.add_task(escape(description), total=total), 0.0

    def advance(steps: int) -> None:
        nonlocal drawn
        bar.advance(task, steps)
        if monotonic() - drawn > 0.1:
            drawn = monotonic()
            bar.refresh()

    try:
        with bar:
            yield advance
    finally:
        _SHOWING.release()
