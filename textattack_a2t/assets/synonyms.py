"""Synonym tables: the embedded one, the paper's, and users' tables and vectors."""

import csv
import gzip
import hashlib
import io
import json
import pickle
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from filelock import FileLock
from textattack.shared import logger

from textattack_a2t.assets.download import Remote, atomic, cache_dir, fetched, textattack_cache
from textattack_a2t.engine.synonyms import Table, neighbour_table
from textattack_a2t.engine.text import fold
from textattack_a2t.errors import A2TError, brief

FORMAT, VERSION = "textattack-a2t/synonyms", 1
EMBEDDED = Path(__file__).with_name("wordnet-synonyms.json.gz")
COUNTER_FITTED = Remote(
    "https://raw.githubusercontent.com/nmrksic/counter-fitting/8cf3cf4db1074f2f80ecf728e6af68347c3b3d02"
    "/word_vectors/counter-fitted-vectors.txt.zip",
    git_sha1="c3b88f0b560b1a695780a8d6090cdbf36e6a7f04",
    flag="--synonyms",
)
_SHAPE = 'a JSON table such as {"good": ["fine", "nice"]}, or word vectors as text, one word and its numbers a line'
_UNREADABLE = (OSError, EOFError, ValueError, zlib.error, zipfile.BadZipFile)


def load_table(source: str | Path | Mapping[str, list[str]]) -> Table:
    """From "wordnet", "counter-fitted", a file or a mapping. Keys are folded for look-up."""
    if isinstance(source, Mapping):
        table = _checked(source, "The synonym table")
    elif source == "counter-fitted":
        table = _cached("counter-fitted", _build_counter_fitted)
    else:
        table = _read_file(EMBEDDED if source == "wordnet" else Path(source).expanduser())
    folded: Table = {}
    for word, neighbours in table.items():
        folded.setdefault(fold(word), []).extend(neighbours)
    return folded


def has_counter_fitted() -> bool:
    """Whether the paper's table can be made without the network."""
    return _cache_path("counter-fitted").is_file() or (_paragram() / "paragram.npy").is_file()


def write_table(path: Path, table: Table, *, source: str) -> None:
    document = {"format": FORMAT, "version": VERSION, "source": source, "table": table}
    with atomic(path) as file:
        file.write(gzip.compress(json.dumps(document, separators=(",", ":")).encode(), mtime=0))


def _read_file(path: Path) -> Table:
    if not path.is_file():
        raise A2TError(f"There is no synonym file {path}. Give --synonyms {_SHAPE}.")
    try:
        content = _unpacked(path.read_bytes())
        if ".json" in map(str.lower, path.suffixes) or content.lstrip(b"\xef\xbb\xbf \r\n").startswith(b'{"'):
            return _from_json(json.loads(content), path)
        return _cached(f"vectors-{hashlib.sha256(content).hexdigest()[:24]}", lambda: _from_vectors(content))
    except A2TError:
        raise
    except _UNREADABLE as error:
        raise A2TError(f"Cannot read {path}: {brief(error)}. --synonyms takes {_SHAPE}.") from error


def _unpacked(content: bytes) -> bytes:
    if content.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return archive.read(max(archive.infolist(), key=lambda member: member.file_size))
    return gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content


def _from_json(document: Any, path: Path) -> Table:
    if isinstance(document, dict) and document.get("format") == FORMAT:
        if document.get("version") != VERSION:
            raise A2TError(f"{path} has format version {document.get('version')}. Upgrade textattack-a2t to read it.")
        document = document.get("table")
    return _checked(document, str(path))


def _checked(table: Any, name: str) -> Table:
    if not isinstance(table, Mapping) or not table:
        raise A2TError(f"{name} holds no words. It must be {_SHAPE}.")
    for word, neighbours in table.items():
        if not isinstance(neighbours, list | tuple) or not all(isinstance(n, str) for n in (word, *neighbours)):
            raise A2TError(f"{name}: the entry for {word!r} is not a list of words. It must be {_SHAPE}.")
    return dict(table)


def _from_vectors(content: bytes) -> Table:
    first = content[:200].split(b"\n")[0].split()
    header = len(first) == 2 and all(map(bytes.isdigit, first))  # word2vec's "count width"
    frame = pd.read_csv(
        io.BytesIO(content),
        sep=r"\s+",
        header=None,
        skiprows=int(header),
        index_col=0,
        dtype={0: str},
        quoting=csv.QUOTE_NONE,
        na_filter=False,
    )
    vectors = frame.to_numpy(dtype=np.float32)
    if vectors.shape[1] < 2 or not np.isfinite(vectors).all():
        raise ValueError("its lines are not all a word and finite numbers")
    if not (table := neighbour_table(list(frame.index), vectors)):
        raise ValueError("no two of its words have a cosine of 0.8 or more")
    return table


def _cache_path(name: str) -> Path:
    return cache_dir() / f"{name}.v{VERSION}.json.gz"


def _cached(name: str, build: Callable[[], Table]) -> Table:
    path = _cache_path(name)

    def stored() -> Table | None:
        try:
            return _from_json(json.loads(gzip.decompress(path.read_bytes())), path)
        except _UNREADABLE:
            return None

    if table := stored():
        return table
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            if not (table := stored()):  # Another process may have made it while we waited.
                logger.info("Making a synonym table from word vectors. This happens once.")
                table = build()
                write_table(path, table, source=name)
    except OSError as error:
        raise A2TError(f"Cannot write {path}: {brief(error)}. Free some space, or set TA_CACHE_DIR.") from error
    return table


def _paragram() -> Path:
    return textattack_cache() / "word_embeddings" / "paragramcf"


class _DataOnly(pickle.Unpickler):
    """TextAttack's word list is a pickled dictionary, which needs no class or function to load."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it refers to {module}.{name}")


def _build_counter_fitted() -> Table:
    if (_paragram() / "paragram.npy").is_file():
        try:
            with (_paragram() / "wordlist.pickle").open("rb") as file:
                rows = _DataOnly(file, encoding="utf-8").load()
            return neighbour_table(list(rows), np.load(_paragram() / "paragram.npy")[list(rows.values())])
        except (*_UNREADABLE, pickle.UnpicklingError) as error:
            logger.warning(f"Cannot use TextAttack's copy in {_paragram()}: {brief(error)}.")
    with fetched(COUNTER_FITTED) as file:
        return _from_vectors(_unpacked(file.read()))
