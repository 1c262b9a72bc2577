"""Byte streams: looking ahead, unpacking within the limits, and reading as text."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import IO, Any, TypeAlias

from foldstore.errors import FormatError
from foldstore.loaders import limits

Stream: TypeAlias = IO[bytes]

SAVE_AS_UTF8 = 'save the file as UTF-8 (in Excel, as "CSV UTF-8" or xlsx)'
NOT_UTF8 = f"is not UTF-8 text, but perhaps Windows-1252; {SAVE_AS_UTF8}"

_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
_MAGIC = tuple(_DECOMPRESSORS)
_BLOCK = 4 * limits.MEGABYTE
_SIP = 4096
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)


class Expansion:
    """How much one file has unpacked to, against how much of it has been read."""

    def __init__(self) -> None:
        self.packed = 0
        self.unpacked = 0

    def add(self, size: int) -> bool:
        """Count unpacked bytes. True if they grow too fast but are still too few to refuse."""
        self.unpacked += size
        excessive = self.unpacked > limits.EXPANSION * self.packed
        if excessive and self.unpacked > limits.FREE_EXPANSION:
            raise FormatError(
                f"it unpacks to more than {limits.EXPANSION} times its size, which is the limit "
                "on expansion; if the data are real, unpack them first"
            )
        return excessive


class _Blocks(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self._left = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._left:
            self._left = memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(self._left))
        buffer[:size], self._left = self._left[:size], self._left[size:]
        return size


class _Sipped:
    """Hands a decompressor little at a time, so that what it has used is known closely."""

    def __init__(self, stream: Stream, expansion: Expansion | None) -> None:
        self._stream, self._expansion = stream, expansion

    def read(self, size: int) -> bytes:
        data = self._stream.read(min(size, _SIP))
        if self._expansion:
            self._expansion.packed += len(data)
        return data


def peek(stream: Stream, size: int) -> tuple[bytes, Stream]:
    """The first bytes of a stream, and a stream that still starts with them."""
    head = stream.read(size)
    if len(head) < size:
        return head, io.BytesIO(head)
    if stream.seekable():
        stream.seek(-size, io.SEEK_CUR)
        return head, stream
    return head, forward_only(stream, head)


def forward_only(stream: Stream, head: bytes = b"") -> Stream:
    """`head` and then the stream, which is never asked to seek, and is left open."""
    rest = iter(partial(stream.read1, limits.MEGABYTE), b"")  # type: ignore[attr-defined]
    return io.BufferedReader(_Blocks(chain([head] if head else [], rest)))


def unpack(stream: Stream, expansion: Expansion) -> Stream:
    """Undo gzip, bzip2 and xz compression, if there is any."""
    for _ in range(limits.NESTING):
        head, stream = peek(stream, 10)
        if not head.startswith(_MAGIC):
            return stream
        decompressor = next(each for key, each in _DECOMPRESSORS.items() if head.startswith(key))
        outermost = None if expansion.packed else expansion
        stream = metered(decompressor(_Sipped(stream, outermost)), expansion)
    raise too_deep()


def metered(stream: Stream, expansion: Expansion) -> Stream:
    """Count what is read from an unpacking stream against the limit on expansion."""

    def blocks() -> Iterator[bytes]:
        held: deque[bytes] = deque()
        # The first block is small, since often only the start of a file is wanted.
        size = _SIP
        while block := stream.read(size):
            held.append(block)
            size = _BLOCK
            # Suspect data are held back, so that a refusal comes before any of them is parsed.
            if not expansion.add(len(block)):
                while held:
                    yield held.popleft()
        yield from held

    return io.BufferedReader(_Blocks(blocks()))


def too_deep() -> FormatError:
    return FormatError(f"archives are nested more than {limits.NESTING} deep; unpack it first")


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise FormatError(
            f"it is larger than {limit // limits.MEGABYTE:,} MB, which is the limit for a file "
            "of its kind; split it"
        )


def read_whole(stream: Stream, limit: int = limits.FILE_SIZE) -> bytes:
    whole = io.BytesIO()
    while block := stream.read(limits.MEGABYTE):
        whole.write(block)
        check_size(whole.tell(), limit)
    return whole.getvalue()


def as_text(stream: Stream) -> IO[str]:
    """UTF-8 with any kind of line end. A byte that is not UTF-8 becomes U+FFFD."""
    return io.TextIOWrapper(stream, "utf-8-sig", "replace")


def decode(data: bytes) -> str:
    return as_text(io.BytesIO(data)).read()


def unix_lines(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def read_lines(stream: Stream) -> Iterator[str]:
    """Lines with their ends, in bounded memory."""
    with as_text(stream) as text:
        for line in iter(partial(text.readline, limits.RECORD_SIZE), ""):
            if len(line) == limits.RECORD_SIZE:
                raise oversize_record("a line", "file")
            yield line


def oversize_record(what: str, place: str) -> FormatError:
    return FormatError(
        f"{what} is longer than the limit of {limits.RECORD_SIZE // limits.MEGABYTE} MB (a protein "
        f"may have {limits.SEQUENCE_LENGTH:,} residues), so the rest of the file was not read",
        place,
    )


@contextmanager
def explaining_damage() -> Iterator[None]:
    """Turn what the system and the decompressors raise into a `FormatError`."""
    try:
        yield
    except (OSError, *_DAMAGE) as error:
        if isinstance(error, OSError) and error.strerror:
            raise FormatError(f"it cannot be read: {error.strerror.lower()}") from None
        raise FormatError(
            f"the compressed data are cut short or damaged ({error}); get the file again"
        ) from None
