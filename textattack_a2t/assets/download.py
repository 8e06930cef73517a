"""The cache folder, and downloads that put nothing bad into it."""

import hashlib
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

import requests
from tqdm.auto import tqdm

from textattack_a2t.errors import A2TError, brief

SILENCE_SECONDS = 20.0
TOTAL_SECONDS = 1800.0


class RemoteFile(NamedTuple):
    """A file to download, with the hash that git gives its content."""

    url: str
    git_sha1: str
    flag: str  # What a user gives to use a local file instead.


def textattack_cache() -> Path:
    """Return TextAttack's cache folder, which `TA_CACHE_DIR` moves."""
    return Path(os.environ.get("TA_CACHE_DIR") or Path.home() / ".cache" / "textattack")


def cache_dir() -> Path:
    """Return our own folder inside TextAttack's cache."""
    return textattack_cache() / "a2t"


@contextmanager
def fetched(remote: RemoteFile) -> Iterator[IO[bytes]]:
    """Download a file, check its hash, and yield it as a temporary file."""
    with tempfile.TemporaryFile() as file:
        try:
            _download(remote.url, file)
            if _git_sha1(file) != remote.git_sha1:
                raise OSError("its checksum is wrong, so it was cut short or is an error page")
        except OSError as error:
            reason = "no connection" if isinstance(error, requests.ConnectionError) else brief(error)
            raise A2TError(
                f"Could not download {remote.url}: {reason}. Try again, or pass a local copy with {remote.flag}."
            ) from error
        file.seek(0)
        yield file


def _download(url: str, file: IO[bytes]) -> None:
    """Write what a URL gives to a file, and raise `OSError` if it falls silent or takes too long."""
    deadline = time.monotonic() + TOTAL_SECONDS
    with requests.get(url, stream=True, timeout=SILENCE_SECONDS) as response:
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0)) or None
        with tqdm(desc=url.rpartition("/")[2], total=size, unit="B", unit_scale=True, delay=1) as progress:
            for block in response.iter_content(2**14):
                if time.monotonic() > deadline:
                    raise TimeoutError(f"it took more than {TOTAL_SECONDS:.0f} seconds")
                progress.update(file.write(block))


def _git_sha1(file: IO[bytes]) -> str:
    """Return git's hash of a file that has just been written, and whose position is therefore its size."""
    digest = hashlib.sha1(b"blob %d\0" % file.tell())
    file.seek(0)
    while block := file.read(2**20):
        digest.update(block)
    return digest.hexdigest()
