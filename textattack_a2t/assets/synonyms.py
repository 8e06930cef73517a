"""Synonym tables: the embedded one, the paper's, and users' tables and vectors."""

import gzip
import hashlib
import json
import pickle
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NoReturn

import numpy as np
from filelock import FileLock
from textattack.shared import logger

from textattack_a2t.assets import synonym_files as files
from textattack_a2t.assets.download import RemoteFile, cache_dir, fetched, textattack_cache
from textattack_a2t.assets.synonym_files import FORMAT, SHAPE, VERSION
from textattack_a2t.data.files import UNREADABLE, read_bytes
from textattack_a2t.data.workbooks import data_sheets, read_sheets
from textattack_a2t.engine.edits.synonyms import Table, neighbour_table
from textattack_a2t.engine.text import fold
from textattack_a2t.errors import A2TError, brief
from textattack_a2t.storage import atomic

EMBEDDED = Path(__file__).with_name("wordnet-synonyms.json.gz")
ANTONYMS = EMBEDDED.with_name("wordnet-antonyms.json.gz")
SYNSETS = EMBEDDED.with_name("wordnet-synsets.json.gz")  # WordNet's plain synonyms, which no encoder has filtered.
COUNTER_FITTED = RemoteFile(
    "https://raw.githubusercontent.com/nmrksic/counter-fitting/8cf3cf4db1074f2f80ecf728e6af68347c3b3d02"
    "/word_vectors/counter-fitted-vectors.txt.zip",
    git_sha1="c3b88f0b560b1a695780a8d6090cdbf36e6a7f04",
    flag="--synonyms",
)


def load_table(source: str | Path | Mapping[str, list[str]]) -> Table:
    """Return the table of "wordnet", "counter-fitted", a file or a mapping, with its keys folded for look-up."""
    if isinstance(source, Mapping):
        table = files.checked(source, "The synonym table")
    elif source == "counter-fitted":
        table = _cached("counter-fitted", _build_counter_fitted)
    else:
        table = _read_file(EMBEDDED if source == "wordnet" else Path(source).expanduser())
    folded: Table = {}
    for word, neighbours in table.items():
        folded.setdefault(fold(word.strip()), []).extend(map(str.strip, neighbours))
    return folded


def counter_fitted_path() -> Path | None:
    """Return a local file from which the paper's table can be had, or None if it must be downloaded."""
    return next(filter(Path.is_file, (_cache_path("counter-fitted"), _paragram() / "paragram.npy")), None)


def write_table(path: Path, table: Table, *, source: str) -> None:
    """Write a table as gzipped JSON. The same table always gives the same bytes."""
    document = {"format": FORMAT, "version": VERSION, "source": source, "table": table}
    with atomic(path) as file:
        file.write(gzip.compress(json.dumps(document, separators=(",", ":")).encode(), mtime=0))


def _read_file(path: Path) -> Table:
    """Read a user's table or word vectors. The table that is made from vectors is cached."""
    name = str(path)
    if not path.is_file():
        raise A2TError(f"There is no synonym file {path}. Give --synonyms {SHAPE}.")
    try:
        if path.suffix.lower() == ".xlsx":
            sheets = read_sheets(name, read_bytes(path))
            titles = data_sheets(sheets) or list(sheets)
            return files.from_rows(sheets[titles[0]] if titles else [], name)
        with path.open("rb") as file:
            text = files.read_text(name, file)
        if not files.are_vectors(text):
            return files.from_text(text, name)
        digest = hashlib.sha256(text.encode()).hexdigest()
        return _cached(f"vectors-{digest[:24]}", lambda: files.from_vectors(text, name))
    except A2TError:
        raise
    except (*UNREADABLE, RecursionError) as error:
        raise A2TError(f"Cannot read {path}: {brief(error)}. --synonyms takes {SHAPE}.") from error


def _cache_path(name: str) -> Path:
    return cache_dir() / f"{name}.v{VERSION}.json.gz"


def _cached(name: str, build: Callable[[], Table]) -> Table:
    """Return the table of this name from the cache. If it is missing, only one process builds it."""
    path = _cache_path(name)

    def stored() -> Table | None:
        try:
            return files.from_json(json.loads(gzip.decompress(path.read_bytes())), str(path))
        except UNREADABLE:
            return None

    table = stored()
    if table:
        return table
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            table = stored()  # Another process may have made it while we waited.
            if not table:
                logger.info("Making a synonym table from word vectors. This happens once.")
                table = build()
                write_table(path, table, source=name)
    except OSError as error:
        raise A2TError(f"Cannot write {path}: {brief(error)}. Free some space, or set TA_CACHE_DIR.") from error
    return table


def _paragram() -> Path:
    """Return the folder in which TextAttack caches the counter-fitted vectors."""
    return textattack_cache() / "word_embeddings" / "paragramcf"


class _DataOnly(pickle.Unpickler):
    """Reads TextAttack's word list, a pickled dictionary, and refuses any pickle that would run code."""

    def find_class(self, module: str, name: str) -> NoReturn:
        """Refuse every class and function."""
        raise pickle.UnpicklingError(f"it refers to {module}.{name}")


def _build_counter_fitted() -> Table:
    """Make the paper's table from TextAttack's copy of the vectors, or else from a download."""
    if (_paragram() / "paragram.npy").is_file():
        try:
            with (_paragram() / "wordlist.pickle").open("rb") as file:
                rows = _DataOnly(file, encoding="utf-8").load()
            return neighbour_table(list(rows), np.load(_paragram() / "paragram.npy")[list(rows.values())])
        except (*UNREADABLE, pickle.UnpicklingError) as error:
            logger.warning(f"Cannot use TextAttack's copy in {_paragram()}: {brief(error)}.")
    with fetched(COUNTER_FITTED) as file:
        return files.from_vectors(files.read_text(COUNTER_FITTED.url, file), COUNTER_FITTED.url)
