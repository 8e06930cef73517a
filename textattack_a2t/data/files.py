"""From a path to bytes, and from bytes to text."""

import codecs
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from textattack.shared import logger

from textattack_a2t import limits
from textattack_a2t.errors import A2TError

UNREADABLE = (OSError, EOFError, ValueError, zlib.error, zipfile.BadZipFile)
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_FOREIGN_RUN = re.compile(r"[À-ÿ]{4}")  # Western words have none. Cyrillic or Greek read as Western do.


@contextmanager
def unpacked(file: IO[bytes], *, zipped: bool = False) -> Iterator[Any]:
    """The content of a gzip file or, if `zipped`, of a zip's largest member. Nothing is written to disk."""
    start = file.read(4)
    file.seek(0)
    if zipped and start == b"PK\x03\x04":
        with zipfile.ZipFile(file) as archive, archive.open(max(archive.infolist(), key=lambda m: m.file_size)) as one:
            yield one
    elif start.startswith(b"\x1f\x8b"):
        with gzip.open(file) as stream:
            yield stream
    else:
        yield file


def read_bytes(path: Path) -> bytes:
    with path.open("rb") as file, unpacked(file) as stream:
        # Counted first and kept second, so that a refusal takes no memory.
        size = path.stat().st_size if stream is file else 0
        while stream is not file and size <= limits.TABLE_BYTES and (block := stream.read(2**22)):
            size += len(block)
        check_size(str(path), size)
        stream.seek(0)
        return stream.read()


class TextFile:
    """Its lines, streamed from the start each time that they are asked for."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path, self.name = path, str(path)
        self._encoding = encoding or _marked(read_start(path)) or "utf-8"
        try:
            self._check()
        except (UnicodeDecodeError, LookupError):
            decode(self.name, read_bytes(path), encoding)  # Refuses all but Windows-1252, of which it warns.
            self._encoding = "cp1252"
            self._check()

    def __iter__(self) -> Iterator[str]:
        with self._opened() as text:
            if first := text.readline().lstrip("\ufeff"):
                yield first
            yield from text

    def read(self) -> str:
        with self._opened() as text:
            return text.read().lstrip("\ufeff")

    def _check(self) -> None:
        with self._opened() as text:
            while block := text.read(2**16):
                check_size(self.name, text.buffer.tell())
                if "\0" in block:
                    raise A2TError(f"{self.name} holds a NUL character, so it is not plain text. Save it in UTF-8.")

    @contextmanager
    def _opened(self) -> Iterator["io.TextIOWrapper[Any]"]:
        with self.path.open("rb") as file, unpacked(file) as stream:
            text = io.TextIOWrapper(stream, self._encoding, newline="")
            with text:
                yield text


def read_start(path: Path) -> bytes:
    with path.open("rb") as file, unpacked(file) as stream:
        return stream.read(4)


def check_size(name: str, size: int) -> None:
    if size > limits.TABLE_BYTES:
        raise A2TError(f"{name} is over the limit of {limits.TABLE_BYTES:,} bytes, unpacked. Use a sample of its rows.")


def decode(name: str, content: bytes, encoding: str | None = None) -> str:
    """UTF-8, -16 or -32 where the bytes show it, else Windows' Western encoding where that is believable."""
    encoding = encoding or _marked(content)
    try:
        return content.decode(encoding or "utf-8").lstrip("\ufeff")
    except LookupError as error:
        raise A2TError(f"There is no encoding {encoding!r}. Give --encoding a name such as cp1251.") from error
    except UnicodeDecodeError as error:
        western = content.decode("cp1252", "replace")
        partly_utf8 = not content.decode("utf-8", "ignore").isascii()
        if encoding or partly_utf8 or "\ufffd" in western or _FOREIGN_RUN.search(western):
            line = content.count(b"\n", 0, error.start) + 1
            raise A2TError(
                f"{name}, line {line} is not {(encoding or 'utf-8').removesuffix('-sig').upper()}. "
                "Save the file as UTF-8, or name a data file's encoding with --encoding."
            ) from error
        logger.warning(f"{name} is not UTF-8, so it is read as Windows-1252. Save it as UTF-8 if that is wrong.")
        return western


def _marked(start: bytes) -> str | None:
    unmarked = None if b"\0" not in start[:2] else "utf-16-le" if start[0] else "utf-16-be"
    return next((codec for mark, codec in _MARKS.items() if start.startswith(mark)), unmarked)
