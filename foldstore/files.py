"""Writing files so that none is ever left half written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from foldstore.errors import FoldstoreError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a path to write to, which takes the place of `path` only if the block succeeds."""
    target = Path(path).expanduser().resolve()
    try:
        with TemporaryDirectory(prefix=".foldstore-", dir=target.parent) as folder:
            draft = Path(folder, target.name)
            yield draft
            draft.replace(target)
    except OSError as error:
        raise FoldstoreError(f"cannot write {path}: {error.strerror or error}") from error
