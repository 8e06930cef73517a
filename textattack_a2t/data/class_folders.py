"""A folder in which each class has a subfolder with a text in each file, or one file with a text on each line."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from textattack_a2t.data import files
from textattack_a2t.data.folders import visible_entries, words_of
from textattack_a2t.data.formats import is_table_file, suffix_of
from textattack_a2t.data.lines import is_fasttext
from textattack_a2t.data.split_names import TEST, Split, choose_split
from textattack_a2t.data.table import Table, check_shape
from textattack_a2t.errors import A2TError, brief
from textattack_a2t.options.data import DataOptions

_NOTES = ("readme", "license", "licence", "notes", "citation")
_UNLABELLED_NAMES = ("unsup", "unlabelled", "unlabeled")
_SAMPLE_LINES = 100
_TABLE_ROW = re.compile(rb"\t|^\w+[,;|]\S|[,;|]\w+\s*$")  # A tab, or one word that is set apart with no space.


def read_class_folder(folder: Path, split: Split, options: DataOptions) -> Table | None:
    """Read a folder of classes, or one that has such a folder for each split. Return None for any other layout."""
    names_other_columns = not set(options.named_columns) <= {"text", "label"}
    if options.labels_from_file or names_other_columns or options.format not in (None, "lines"):
        return None
    entries = _contents(folder)
    if any(is_table_file(entry) and _names_a_split(entry) for entry in entries):
        return None
    named = (split.lower(),) if isinstance(split, str) else ()
    splits = {entry.name: entry for entry in entries if entry.is_dir() and entry.name.lower() in (*TEST, *named)}
    if not splits and any(entry.name.partition(".")[0].lower() in named for entry in entries):
        return None
    parts = splits or {folder.name or "data": folder}
    try:
        if not all(_class_folders(part) or _class_files(part) for part in parts.values()):
            return None
        chosen = choose_split(str(folder), parts, split)
        subfolders = _class_folders(chosen)
        rows = _documents(subfolders, options) if subfolders else _lines(_class_files(chosen), options)
        return _table_of(str(chosen), rows)
    except A2TError:
        raise
    except files.UNREADABLE as error:
        raise A2TError(f"Cannot read {folder}: {brief(error)}. Repair or delete the file that is at fault.") from error


def _contents(folder: Path) -> list[Path]:
    """Return what a folder holds, but for its notes."""
    return [entry for entry in visible_entries(folder) if entry.is_dir() or words_of(entry.name)[0] not in _NOTES]


def _names_a_split(path: Path) -> bool:
    return any(word in TEST for word in words_of(path.name))


def _class_folders(folder: Path) -> dict[str, list[Path]]:
    """Return each subfolder's name with its files, if there are several subfolders and they hold only documents."""
    classes = {}
    for subfolder in filter(Path.is_dir, _contents(folder)):
        documents = [file for file in visible_entries(subfolder) if file.is_file()]
        if any(is_table_file(file) or file.name.partition(".")[0].lower() in TEST for file in documents):
            return {}
        if documents:
            classes[subfolder.name] = documents
    return classes if len(classes) > 1 else {}


def _class_files(folder: Path) -> dict[str, Path]:
    """Return each class's file, as in ham.txt and spam.txt, or reviews.neg and reviews.pos. Return {} for others."""
    found = [entry for entry in _contents(folder) if entry.is_file()]
    if len(found) < 2 or any(is_table_file(file) or _names_a_split(file) for file in found):
        return {}
    stems = [file.name.removesuffix(".gz").rpartition(".")[0] for file in found]
    suffixes = [suffix_of(file) for file in found]
    if set(suffixes) == {"txt"}:
        names = stems
    elif len(set(stems)) == 1 and "txt" not in suffixes and all(suffixes):
        names = suffixes
    else:
        return {}
    if not all(map(_holds_plain_texts, found)):
        return {}
    return dict(zip(names, found, strict=True))


def _holds_plain_texts(file: Path) -> bool:
    """Return whether a file's first lines are texts alone: not a table's rows, and not labels or other single words."""
    start = files.read_start(file, 2**16).replace(b"\0", b"").splitlines()
    lines = list(islice(filter(bytes.strip, start), _SAMPLE_LINES))
    is_table = 2 * sum(bool(_TABLE_ROW.search(line)) for line in lines) > len(lines)
    is_labels = 2 * len(set(lines)) <= len(lines) and not any(b" " in line.strip() for line in lines)
    return not (is_table or is_labels or is_fasttext(file))


def _documents(classes: dict[str, list[Path]], options: DataOptions) -> Iterator[tuple[str, str, str]]:
    """Yield each file's path, its whole text but for a last line ending, and its class."""
    guessed = []
    size = 0
    for name, documents in classes.items():
        for file in documents:
            content = files.read_bytes(file)
            size += len(content)
            files.check_size(str(file.parents[1]), size)
            encoding = options.encoding or files.encoding_of(str(file), content)
            if not options.encoding and encoding == files.WINDOWS_1252:
                guessed.append(str(file))
            yield str(file), files.decode(str(file), content, encoding).removesuffix("\n").removesuffix("\r"), name
    if guessed:
        files.warn_of_windows_1252(f"{guessed[0]} (one of {len(guessed):,} such files)")


def _lines(classes: dict[str, Path], options: DataOptions) -> Iterator[tuple[str, str, str]]:
    """Yield each filled line's file and number, its text, and its class."""
    for name, file in classes.items():
        for number, line in enumerate(files.TextFile(file, options.encoding), 1):
            if line.strip():
                yield f"{file}, line {number}", line.rstrip("\r\n"), name


def _table_of(name: str, rows: Iterator[tuple[str, str, str]]) -> Table:
    origins = []
    texts = []
    labels = []
    for origin, text, label in rows:
        origins.append(origin)
        texts.append(text)
        labels.append(None if label.lower() in _UNLABELLED_NAMES else label)
        check_shape(name, len(texts), 2)
    return Table(name, {"text": texts, "label": labels}, origins=origins)
