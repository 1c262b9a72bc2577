"""From paths to files: through folders and archives, with nothing unpacked to disk."""

import io
import os
import re
import sys
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from stat import S_ISREG
from typing import Self

from foldstore.errors import FoldstoreError, FormatError
from foldstore.loaders import limits, streams
from foldstore.loaders.streams import Expansion, Stream
from foldstore.records import Reject, Skipped

_SMALL_MEMBER = 8 * limits.MEGABYTE
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_HIDDEN = re.compile(r"(^|/)(\.[^./]|__MACOSX(/|$)|__pycache__(/|$)|~\$)")
_NOT_DATA = re.compile(
    r"""(^|/)(readme|licen[cs]e|copying|changelog|makefile|md5sums?|sha\d+sums?)([._-][^/]*)?$
    |(^|/)(thumbs\.db|desktop\.ini)$
    |\.(md|rst|log|err|sh|py|ipynb|duckdb|wal|lock)$""",
    re.IGNORECASE | re.VERBOSE,
)
# These come by the thousand, so they are not opened a second time to see if they are archives.
_NO_ARCHIVE = re.compile(r"\.(pssm|ss2|hhm|pdb|ent|cif|dssp)(\.gz)?$")
# PSIPRED's lesser outputs go after its .ss2, since a dataset keeps the first source it is given.
_LESSER = re.compile(r"\.(ss|horiz)(\.gz)?$")


@dataclass(frozen=True, slots=True)
class File:
    """One file to parse. With a `size` it can be pickled and read any number of times.

    Without one it is a stream, to be read once and before the next file is asked for.
    """

    name: str
    size: int | None
    """In bytes as stored, which may be compressed."""
    content: Path | bytes | Stream = b""
    named: bool = False
    """Whether the user named this very file, and so expects it to hold data."""
    outcome: Reject | Skipped | None = None
    """Set if it is already known that there is nothing to parse."""

    @contextmanager
    def open(self, expansion: Expansion | None = None) -> Iterator[Stream]:
        """Its bytes, decompressed. A fault in reading them raises `FormatError`."""
        with streams.explaining_damage(), self._stored() as stream:
            yield streams.unpack(stream, expansion or Expansion())

    def _stored(self) -> AbstractContextManager[Stream]:
        if isinstance(self.content, Path):
            return self.content.open("rb")
        return nullcontext(
            io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content
        )


def walk_files(paths: Iterable[str | os.PathLike[str]]) -> Iterator[File]:
    """Every file under these paths, in a fixed order. The path - is standard input."""
    names = [os.fspath(path) for path in paths]
    for name in names:
        if name != "-" and not os.path.exists(_path(name) if name else ""):  # noqa: PTH110
            raise FoldstoreError(f"cannot read {name!r}: there is no such file or folder")
    return (file for name in names for file in _walk_named(name))


def _path(name: str) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111  (pathlib raises for "~$book.xlsx")


def _shown(name: object) -> str:
    """A file's name need not be UTF-8, but what is stored and printed must."""
    return os.fsencode(str(name)).decode(errors="replace")


def _walk_named(name: str) -> Iterator[File]:
    path = _path(name)
    if name == "-":
        yield from _walk_file(File("stdin", None, sys.stdin.buffer, named=True))
    elif path.is_dir():
        yield from _walk_folder(path, set())
    elif path.is_file():
        file = File(_shown(path), path.stat().st_size, path.absolute(), named=True)
        yield from _walk_file(file)
    else:
        yield from _walk_file(File(_shown(path), None, path, named=True))


def _walk_folder(folder: Path, seen: set[Path]) -> Iterator[File]:
    if (real := folder.resolve()) in seen:
        return
    seen.add(real)
    try:
        with streams.explaining_damage(), os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: _reading_order(entry.name))
    except FormatError as error:
        yield _refused(_shown(folder), error)
        return
    for entry in entries:
        name = _shown(entry.path).removeprefix("./")
        try:
            if _HIDDEN.search(entry.name):
                yield _skipped(name, "a hidden file or folder")
            elif entry.is_dir():
                yield from _walk_folder(folder / entry.name, seen)
            elif S_ISREG((status := entry.stat()).st_mode):
                yield from _walk_found(File(name, status.st_size, real / entry.name), entry.name)
            else:
                yield _skipped(name, "not a regular file")
        except OSError as error:
            reason = f"it cannot be read, or is a broken link: {error.strerror}"
            yield from _walk_found(_refused(name, FormatError(reason)), entry.name)


def _reading_order(name: str) -> tuple[bool, str]:
    return bool(_LESSER.search(name)), name


def _walk_found(
    file: File, inner_name: str, expansion: Expansion | None = None, depth: int = 0
) -> Iterator[File]:
    if _HIDDEN.search(inner_name):
        yield _skipped(file.name, "a hidden file or folder")
    elif _NOT_DATA.search(inner_name):
        yield _skipped(file.name, "not a data file")
    elif file.outcome or _NO_ARCHIVE.search(inner_name):
        yield file
    else:
        yield from _walk_file(file, expansion, depth)


def _walk_file(file: File, expansion: Expansion | None = None, depth: int = 0) -> Iterator[File]:
    """The file itself, or its members if it is an archive."""
    expansion = expansion or Expansion()
    try:
        with file.open(expansion) as stream:
            head, stream = streams.peek(stream, 512)
            is_zip, is_tar = head.startswith(_ZIP), head[257:262] == b"ustar"
            if (is_zip or is_tar) and depth >= limits.NESTING:
                raise streams.too_deep()
            if is_zip:
                yield from _walk_zip(file, stream, expansion, depth + 1)
            elif is_tar:
                yield from _walk_tar(file, stream, expansion, depth + 1)
            else:
                yield replace(file, content=stream) if file.size is None else file
    except FormatError as error:
        yield _refused(file.name, error)


class _CheckedHeader(tarfile.TarInfo):
    """Left alone, tarfile takes a missing or damaged header for the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.EOFHeaderError:  # type: ignore[attr-defined]
            raise
        except (tarfile.HeaderError, ValueError) as error:
            raise tarfile.ReadError(f"tar: {error}") from None


def _walk_tar(file: File, stream: Stream, expansion: Expansion, depth: int) -> Iterator[File]:
    with tarfile.open(fileobj=stream, mode="r|", tarinfo=_CheckedHeader) as archive:
        while (member := archive.next()) is not None:
            # Before Python 3.13, tarfile remembers every member even of a stream.
            archive.members.clear()  # type: ignore[attr-defined]
            name = _shown(f"{file.name}/{member.name.removeprefix('./')}")
            if member.isfile() and (content := archive.extractfile(member)):
                found = _member(name, member.size, content)
                yield from _walk_found(found, member.name, expansion, depth)
            elif member.islnk() or member.issym():
                cause = f"it is a link to {_shown(member.linkname)}; pack it as a file"
                link = _refused(name, FormatError(f"{cause} (tar -h --hard-dereference)"))
                yield from _walk_found(link, member.name)
    # A compressed file's checksum is at its very end.
    while stream.read(limits.MEGABYTE):
        pass


def _walk_zip(file: File, stream: Stream, expansion: Expansion, depth: int) -> Iterator[File]:
    if not stream.seekable():
        data = streams.read_whole(stream)
        file, stream = replace(file, size=len(data), content=data), io.BytesIO(data)
    with _zip_errors():
        archive = zipfile.ZipFile(stream)
    expansion.packed = expansion.packed or stream.seek(0, io.SEEK_END)
    expansion.add(sum(member.file_size for member in archive.infolist()))
    if "[Content_Types].xml" in archive.namelist():
        stream.seek(0)
        data = streams.read_whole(stream)
        yield replace(file, size=len(data), content=data)
        return
    for member in sorted(archive.infolist(), key=lambda each: _reading_order(each.filename)):
        if member.filename.endswith("/"):
            continue
        name = f"{file.name}/{member.filename}"
        try:
            with _zip_errors():
                found = _member(name, member.file_size, archive.open(member))
        except FormatError as error:
            found = _refused(name, error)
        yield from _walk_found(found, member.filename, expansion, depth)


@contextmanager
def _zip_errors() -> Iterator[None]:
    with streams.explaining_damage():
        try:
            yield
        except (RuntimeError, ValueError) as error:
            cause = "it is encrypted" if "password" in str(error) else error
            raise FormatError(f"the zip archive cannot be unpacked: {cause}") from None


def _member(name: str, size: int, content: Stream) -> File:
    if size <= _SMALL_MEMBER:
        return File(name, size, content.read(size + 1))
    return File(name, None, streams.forward_only(content))


def _refused(name: str, error: FormatError) -> File:
    return File(name, 0, outcome=Reject(error.place, str(error)))


def _skipped(name: str, reason: str) -> File:
    return File(name, 0, outcome=Skipped(reason))
