"""Writing files safely: atomic writes, locks, journals, and a stable hash of JSON values.

A journal is a JSON Lines file that stays readable if the process is killed while it appends a line.
"""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from textattack_a2t.errors import A2TError


@contextmanager
def atomic(path: Path) -> Iterator[IO[bytes]]:
    """Open a file for writing that appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as folder:
        partial = Path(folder, path.name)
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # Or a crash of the machine could leave an empty file in the old one's place.
        partial.replace(path)


@contextmanager
def locked(path: Path, refusal: str) -> Iterator[None]:
    """Hold the lock file at `path` during the `with` block.

    If another run holds the lock, raise `A2TError` at once, with `refusal` as its message.
    """
    with ExitStack() as held:
        try:
            with suppress(NotImplementedError):  # Some network file systems have no locks.
                held.enter_context(FileLock(path, timeout=0))
        except Timeout:
            raise A2TError(refusal) from None
        yield


def write_journal(path: Path, entries: Iterable[Any]) -> None:
    """Replace a JSON Lines file with these entries, atomically."""
    with atomic(path) as file:
        file.writelines(map(_line, entries))


def append_to_journal(path: Path, entry: Any) -> None:
    """Append an entry to a JSON Lines file. Start a new line first if a killed process left the last one unfinished."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        if file.tell():
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":
                file.write(b"\n")
        file.write(_line(entry))


def read_journal(path: Path) -> Iterator[Any]:
    """Yield the entries of a JSON Lines file. Skip any line that is not JSON, such as one left unfinished."""
    with path.open("rb") as file:
        for line in file:
            try:
                entry = json.loads(line)
            except ValueError:
                continue
            yield entry


def hash_of(values: Iterable[Any]) -> str:
    """Return the SHA-256 of some JSON values. Stored files hold such hashes, so the encoding must not change."""
    digest = hashlib.sha256()
    for value in values:
        digest.update(json.dumps(value, sort_keys=True, default=str).encode() + b"\n")
    return digest.hexdigest()


def _line(entry: Any) -> bytes:
    return json.dumps(entry, default=str).encode() + b"\n"
