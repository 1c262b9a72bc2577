"""A zip of Parquet and JSON files, with a manifest of their hashes. Nothing is unpacked to disk."""

import hashlib
import json
import lzma
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from foldstore.analysis.kept import as_parquet
from foldstore.errors import FoldstoreError
from foldstore.files import replacing
from foldstore.loaders.limits import EXPANSION, FREE_EXPANSION, MEGABYTE
from foldstore.text import printable

MANIFEST = "manifest.json"
FORMAT = "foldstore bundle 1"

MOST_BYTES = 10_000 * MEGABYTE
"""Of all the files, and of all the tables once they are read."""
MOST_JSON_BYTES = 64 * MEGABYTE
MOST_ROWS = 100_000_000

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, pa.ArrowException, EOFError, OSError),
    *(ValueError, LookupError, TypeError, AttributeError, RuntimeError),
)


def write_archive(path: Path, files: Iterable[tuple[str, Any]]) -> None:
    """Write tables as Parquet and anything else as JSON. The same files give the same bytes."""
    hashes = {}
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, content in files:
            data = as_parquet(content) if isinstance(content, pa.Table) else _as_json(content)
            hashes[name] = hashlib.sha256(data).hexdigest()
            archive.writestr(_entry(name), data)
        archive.writestr(_entry(MANIFEST), _as_json({"format": FORMAT, "sha256": hashes}))


def _as_json(content: Any) -> bytes:
    return json.dumps(content, indent=1).encode()


def _entry(name: str) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(name)
    entry.external_attr = 0o644 << 16
    return entry


class Archive:
    """An open bundle whose sizes and hashes have been checked."""

    def __init__(self, archive: zipfile.ZipFile, size: int) -> None:
        self._archive, self._size, self._held = archive, size, 0
        entries = [each for each in archive.infolist() if not each.is_dir()]
        if (total := sum(each.file_size for each in entries)) > MOST_BYTES:
            raise _too_large(f"the limit is {MOST_BYTES // MEGABYTE:,} MB")
        if total > max(FREE_EXPANSION, EXPANSION * size):
            raise _too_large(f"it unpacks to more than {EXPANSION} times its size")
        names = [each.filename for each in entries]
        if MANIFEST not in names:
            raise FoldstoreError(f"it has no {MANIFEST}, so it is damaged, or is no bundle")
        manifest = self.json(MANIFEST)
        if manifest["format"] != FORMAT:
            raise FoldstoreError(f"its format is {manifest['format']!r}; this reads {FORMAT!r}")
        if strays := {*names} ^ {*manifest["sha256"], MANIFEST}:
            name = min(strays)
            raise ValueError(f"{name} is {'not in its manifest' if name in names else 'missing'}")
        if len({*names}) < len(names):
            raise ValueError("it has two files of one name")
        for name, recorded in manifest["sha256"].items():
            with archive.open(name) as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != recorded:  # type: ignore[call-overload]
                    raise ValueError(f"{name} does not have the hash in its manifest")

    def json(self, name: str) -> Any:
        if self._archive.getinfo(name).file_size > MOST_JSON_BYTES:
            raise _too_large(f"the limit for {name} is {MOST_JSON_BYTES // MEGABYTE} MB")
        return json.loads(self._archive.read(name))

    def table(self, name: str) -> pa.Table:
        """A few bytes of Parquet can stand for any amount of data, so that is counted first."""
        data = pa.BufferReader(self._archive.read(name))
        file = pq.ParquetFile(data)
        groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
        chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
        self._hold(sum(max(4 * each.num_values, each.total_uncompressed_size) for each in chunks))
        if file.metadata.num_rows > MOST_ROWS:
            raise _too_large(f"the limit for {name} is {MOST_ROWS:,} rows")
        # Text that is stored once and repeated by reference does not show in those sizes.
        for path in {each.path_in_schema for each in chunks if _repeats_text(each)}:
            column = pq.ParquetFile(data, read_dictionary=[path]).read([path])[0]
            for part in column.chunks:
                while not pa.types.is_dictionary(part.type):
                    part = part.values
                self._hold(
                    pc.sum(pc.binary_length(part.dictionary).take(part.indices)).as_py() or 0
                )
        return file.read()

    def _hold(self, size: int) -> None:
        self._held += size
        # Wide features are mostly zeros, and pack far better than text.
        if self._held > min(MOST_BYTES, max(8 * FREE_EXPANSION, 8 * EXPANSION * self._size)):
            raise _too_large(f"its tables would take over {self._held // MEGABYTE:,} MB of memory")


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    """Whatever goes wrong in the block is put down to the file."""
    path = path.expanduser()
    if not path.is_file():
        raise FoldstoreError(f"there is no bundle {path}; give a file, a run's number, or last")
    try:
        with zipfile.ZipFile(path) as archive:
            yield Archive(archive, path.stat().st_size)
    except FoldstoreError as error:
        raise FoldstoreError(printable(f"{path} is refused: {error}")) from None
    except _DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:300]
        raise FoldstoreError(printable(f"{path} is damaged, or is no bundle: {cause}")) from None


def _repeats_text(chunk: Any) -> bool:
    return chunk.has_dictionary_page and chunk.physical_type == "BYTE_ARRAY"


def _too_large(why: str) -> FoldstoreError:
    return FoldstoreError(f"it is too large: {why}")
