"""Opening the store: briefly, under DuckDB's file lock, and only if it is one of ours."""

import os
import random
import re
import sys
import tempfile
import threading
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import duckdb

from foldstore import migrations
from foldstore.errors import StoreError, UsageError
from foldstore.files import replacing

Connection: TypeAlias = duckdb.DuckDBPyConnection
T = TypeVar("T")

CATALOG = "foldstore"
"""The file is attached under this name, so that its own name cannot shadow a schema."""

SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "allow_persistent_secrets": False,
}

# A commit may rewrite a table's last row group, so small groups keep small writes cheap.
# One group's column of DOUBLEs just fills a block.
FILE_OPTIONS = "storage_version 'v1.5.0', row_group_size 30720"

# The file lock does not keep two threads of one process apart.
_THREAD_LOCKS: defaultdict[Path, threading.RLock] = defaultdict(threading.RLock)


class Store:
    """The path of a store. It holds the file only inside `reading` and `writing`."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        chosen = path or os.environ.get("FOLDSTORE_DB") or "foldstore.duckdb"
        self.path = Path(chosen).expanduser().resolve()
        self._verified = False

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A read-only connection. Do not nest connections, or compute while holding one."""
        self._prepare()
        with self._attached(read_only=True) as db:
            yield db

    @contextmanager
    def writing(self, *, create: bool = False) -> Iterator[Connection]:
        """One transaction, which commits only if the block succeeds."""
        if create and not self.path.exists():
            self._create()
        self._prepare()
        with self._attached(read_only=False) as db:
            # Compressing takes most of a write's time, and is left to `compact`.
            db.execute("set force_compression = 'uncompressed'")
            # Closing checkpoints anyway, so more than a little is not written to the log first.
            db.execute("set checkpoint_threshold = '1 MB'; begin")
            yield db
            db.commit()

    def compact(self) -> tuple[int, int]:
        """Replace the file with a compressed copy that has no free space. Return both sizes."""
        self._prepare()
        before = self.path.stat().st_size
        with self._attached(read_only=False) as db, replacing(self.path) as draft:
            db.execute(f"checkpoint; attach {literal(str(draft))} as copy ({FILE_OPTIONS})")
            db.execute(f"copy from database {CATALOG} to copy; checkpoint copy; detach copy")
            draft.chmod(self.path.stat().st_mode)
        return before, self.path.stat().st_size

    def _prepare(self) -> None:
        if not self.path.exists():
            raise StoreError(
                f"there is no store at {self.path}; make one with `foldstore load` or "
                "`foldstore fetch`, or name another with --db or FOLDSTORE_DB"
            )
        if self._verified:
            return
        # Read-only, since even an idle writer would fold a stranger's log into their file.
        with self._attached(read_only=True) as db:
            revision = self._revision(db)
        if revision != migrations.REVISIONS[-1]:
            from foldstore.store.migration import migrate

            with _THREAD_LOCKS[self.path], self._explained():
                self._patiently(lambda: migrate(self.path))
        self._verified = True

    def _revision(self, db: Connection) -> str:
        try:
            [(revision,)] = db.execute("select version_num from _store.alembic_version").fetchall()
        except (duckdb.CatalogException, duckdb.BinderException, ValueError):
            raise StoreError(f"{self.path} is a DuckDB file, but not a foldstore store") from None
        if revision not in migrations.REVISIONS:
            raise StoreError(
                f"{self.path} has format {revision}, which a newer foldstore wrote; this one reads "
                f"up to {migrations.REVISIONS[-1]}: upgrade foldstore"
            )
        return revision

    def _create(self) -> None:
        from filelock import FileLock

        if not self.path.parent.is_dir():
            raise StoreError(f"cannot create {self.path}: its folder does not exist")
        lock = Path(tempfile.gettempdir(), f"foldstore-{zlib.crc32(bytes(self.path)):08x}.lock")
        with FileLock(lock), self._explained():
            if self.path.exists():
                return
            # The log of a deleted store would be replayed into the new one.
            Path(f"{self.path}.wal").unlink(missing_ok=True)
            with replacing(self.path) as draft, _connect(draft, FILE_OPTIONS) as db:
                db.execute(f"begin; {migrations.BASELINE.read_text(encoding='utf-8')}")
                db.execute(
                    "create table _store.alembic_version (version_num varchar primary key);"
                    f"insert into _store.alembic_version values ('{migrations.REVISIONS[0]}');"
                )
                if len(migrations.REVISIONS) == 1:
                    db.execute(view_definitions())
                db.execute("commit; checkpoint")
            self._verified = len(migrations.REVISIONS) == 1

    @contextmanager
    def _attached(self, *, read_only: bool) -> Iterator[Connection]:
        options = "read_only" if read_only else FILE_OPTIONS
        with (
            _THREAD_LOCKS[self.path],
            self._explained(),
            self._patiently(lambda: self._connect_current(options)) as db,
        ):
            try:
                yield db
            except BaseException:
                # After Ctrl-C a query runs on in DuckDB's threads, and closing would wait for it.
                with suppress(duckdb.Error):
                    db.interrupt()
                raise

    def _connect_current(self, options: str) -> Connection:
        """Connect, and try again if `compact` swapped the file while the lock was being taken."""
        while True:
            inode = self.path.stat().st_ino
            db = _connect(self.path, options)
            if self.path.stat().st_ino == inode:
                return db
            db.close()

    def _patiently(self, attempt: Callable[[], T]) -> T:
        patience, started, told = _patience(), time.monotonic(), False
        while True:
            try:
                return attempt()
            except duckdb.IOException as error:
                if not re.search("Could not set lock|already open in", str(error)):
                    raise
                found = re.search(r"(?:held|open) in\s+(.*?\(PID \d+\))", str(error))
                holder = found[1] if found else "another process"
            waited = time.monotonic() - started
            if waited >= patience:
                raise StoreError(
                    f"{self.path} is still locked by {holder} after {patience:g} s; close that "
                    "connection, or set FOLDSTORE_LOCK_TIMEOUT to wait longer"
                )
            if waited > 3 and not told:
                print(f"waiting for {holder} to release {self.path}", file=sys.stderr)
                told = True
            time.sleep(random.uniform(0.01, 0.06))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn failures of the file, as opposed to bugs in our SQL, into plain messages."""
        try:
            yield
        except RuntimeError as error:
            # DuckDB reports Ctrl-C during a query as an error of its own.
            if "Query interrupted" not in str(error):
                raise
            raise KeyboardInterrupt from None
        except duckdb.BinderException as error:
            if "file handle conflict" not in str(error):
                raise
            raise StoreError(
                f"this process has another connection to {self.path}; close it first"
            ) from None
        except (
            duckdb.IOException,
            duckdb.FatalException,
            duckdb.TransactionException,
            duckdb.SerializationException,
            duckdb.OutOfMemoryException,
        ) as error:
            if "not a valid DuckDB database" in str(error) or self.path.is_dir():
                raise StoreError(f"{self.path} is not a foldstore store") from None
            raise StoreError(f"cannot use {self.path}: {error}") from error


def in_parallel(
    db: Connection,
    read: Callable[[Connection, T], None],
    items: Sequence[T],
    threads: int,
    memory: int,
) -> None:
    """Call `read` for each item, on threads that have a cursor and `memory` bytes each."""
    from concurrent.futures import ThreadPoolExecutor

    def run(item: T) -> None:
        with db.cursor() as own:
            read(own.execute(f"use {CATALOG}"), item)

    [(limit,)] = db.execute("select current_setting('memory_limit')").fetchall()
    # DuckDB's threads spin while a streamed result waits for its reader. Without a limit it keeps
    # every block that it has read, and touching new memory takes longer than the reading.
    db.execute(f"set threads = 1; set memory_limit = '{threads * memory} bytes'")
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(run, items))
    db.execute(f"reset threads; set memory_limit = '{limit}'")


def literal(text: str) -> str:
    """Text as a SQL constant, for the statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"


def view_definitions() -> str:
    """The SQL that creates or replaces the public views."""
    files = sorted(Path(__file__).with_name("views").glob("*.sql"))
    return "\n".join(file.read_text(encoding="utf-8") for file in files)


def _connect(path: Path, options: str) -> Connection:
    spill = Path(tempfile.gettempdir(), f"foldstore-spill-{os.getpid()}-{threading.get_ident()}")
    db = duckdb.connect(config={**SETTINGS, "temp_directory": str(spill)})
    try:
        db.execute("set enable_progress_bar = false; set python_enable_replacements = false")
        db.execute(f"attach {literal(str(path))} as {CATALOG} (type duckdb, {options})")
        db.execute(f"use {CATALOG}")
    except BaseException:
        db.close()
        raise
    return db


def _patience() -> float:
    text = os.environ.get("FOLDSTORE_LOCK_TIMEOUT", "60")
    if not re.fullmatch(r"\d+(\.\d*)?", text):
        raise UsageError(f"FOLDSTORE_LOCK_TIMEOUT must be a number of seconds, not {text!r}")
    return float(text)
