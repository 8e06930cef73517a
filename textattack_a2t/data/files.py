"""From a path to bytes, and from bytes to text."""

import codecs
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import charset_normalizer
from textattack.shared import logger

from textattack_a2t import limits
from textattack_a2t.errors import A2TError

# What reading a damaged file can raise.
UNREADABLE = (OSError, EOFError, ValueError, zlib.error, zipfile.BadZipFile)
ZIP_START = b"PK\x03\x04"
BYTE_ORDER_MARK = "\ufeff"
WINDOWS_1252 = "cp1252"

_GZIP_START = b"\x1f\x8b"
# Given every encoding to choose from, charset-normalizer garbles short files.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", WINDOWS_1252]
_BLOCK_BYTES = 2**16


@contextmanager
def unpacked(file: Any, *, zipped: bool = False) -> Iterator[Any]:
    """Open the content of a gzip file or, if `zipped`, of a zip's largest member. Any other file is left as it is."""
    start = file.read(len(ZIP_START))
    file.seek(0)
    if zipped and start == ZIP_START:
        with zipfile.ZipFile(file) as archive:
            largest = max(archive.infolist(), key=lambda member: member.file_size)
            with archive.open(largest) as stream:
                yield stream
    elif start.startswith(_GZIP_START):
        with gzip.open(file) as stream:
            yield stream
    else:
        yield file


def read_bytes(path: Path) -> bytes:
    """Return a file's content, unpacked. It is measured first, so that refusing a huge one takes no memory."""
    with path.open("rb") as file, unpacked(file) as stream:
        if stream is file:
            check_size(str(path), path.stat().st_size)
        else:
            while stream.read(_BLOCK_BYTES):
                check_size(str(path), stream.tell())
            stream.seek(0)
        return stream.read()


def read_start(path: Path, size: int) -> bytes:
    """Return the first `size` bytes of a file, unpacked."""
    with path.open("rb") as file, unpacked(file) as stream:
        return stream.read(size)


def check_size(name: str, size: int) -> None:
    """Refuse a file that holds more bytes than the limit."""
    if size > limits.TABLE_BYTES:
        raise A2TError(f"{name} is over the limit of {limits.TABLE_BYTES:,} bytes, unpacked. Use a sample of its rows.")


def encoding_of(name: str, content: bytes) -> str:
    """Return the encoding of some bytes that the user has named none for: one of Unicode's, or Windows-1252."""
    # charset-normalizer goes by how tidy the text looks, and takes some valid UTF-8, such as tweets, for Windows-1252.
    if _is_utf8(io.BytesIO(content), name):
        return "utf_8"
    match = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if match is None:
        raise A2TError(
            f"{name} is in neither Unicode nor Windows-1252. Save it as UTF-8, or name a data file's encoding with "
            "--encoding."
        )
    return match.encoding


def _is_utf8(stream: Any, name: str) -> bool:
    """Return whether a stream of bytes is text in UTF-8. Text holds no NUL."""
    blocks = iter(partial(stream.read, _BLOCK_BYTES), b"")
    try:
        for text in codecs.iterdecode(blocks, "utf_8"):
            check_size(name, stream.tell())
            if "\0" in text:
                return False
    except UnicodeDecodeError:
        return False
    return True


def warn_of_windows_1252(name: str) -> None:
    """Say that a file is read as Windows-1252, which is a guess."""
    logger.warning(f"{name} is not UTF-8, so it is read as Windows-1252. Save it as UTF-8 if that is wrong.")


def decode(name: str, content: bytes, encoding: str | None = None) -> str:
    """Return the text of a file's bytes, in the given encoding or else the one that is found."""
    if encoding is None:
        encoding = encoding_of(name, content)
        if encoding == WINDOWS_1252:
            warn_of_windows_1252(name)
    try:
        text = content.decode(encoding)
    except LookupError as error:
        raise A2TError(f"There is no encoding {encoding!r}. Give --encoding a name such as cp1251.") from error
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise A2TError(
            f"{name}, line {line} is not {encoding.upper()}. Save the file as UTF-8, or give --encoding another name."
        ) from error
    if "\0" in text:
        raise A2TError(f"{name} holds a NUL character, so it is not plain text. Save it in UTF-8.")
    return text.lstrip(BYTE_ORDER_MARK)


class TextFile:
    """A text file whose lines are streamed from the start each time that they are asked for."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.name = str(path)
        self._path = path
        with path.open("rb") as file, unpacked(file) as stream:
            is_utf8 = encoding is None and _is_utf8(stream, self.name)
        if is_utf8:
            self._encoding = "utf_8"
            return
        content = read_bytes(path)
        self._encoding = encoding or encoding_of(self.name, content)
        decode(self.name, content, self._encoding)  # A fault is reported now, with its line.
        if encoding is None and self._encoding == WINDOWS_1252:
            warn_of_windows_1252(self.name)

    def __iter__(self) -> Iterator[str]:
        """Yield the lines, each with its own line ending."""
        with self._opened() as text:
            first = text.readline().lstrip(BYTE_ORDER_MARK)
            if first:
                yield first
            yield from text

    def read(self) -> str:
        """Return the whole text."""
        with self._opened() as text:
            return text.read().lstrip(BYTE_ORDER_MARK)

    @contextmanager
    def _opened(self) -> Iterator["io.TextIOWrapper[Any]"]:
        with (
            self._path.open("rb") as file,
            unpacked(file) as stream,
            io.TextIOWrapper(stream, self._encoding, newline="") as text,
        ):
            yield text
