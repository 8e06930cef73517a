"""A report's folder, which one run writes to at a time, and whose files change together."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from textattack_a2t.errors import A2TError, writing
from textattack_a2t.storage import atomic, locked

SUMMARY = "summary.json"
_FILES = (SUMMARY, "report.html", "report.md", "examples.jsonl", "failures.jsonl", "scores.jsonl")
# For each kind of report, the files of rows whose header shows that the folder is ours.
_ROWS = {"textattack-a2t/robustness": ("examples.jsonl", "progress/*.jsonl"), "textattack-a2t/audit": ("scores.jsonl",)}


@contextmanager
def claimed(folder: Path | None, kind: str) -> Iterator[None]:
    """Check that a report can be written to the folder, and keep other runs out until the block ends.

    `kind` is the `format` of the report's summary. With no folder, this does nothing.
    """
    with ExitStack() as held:
        if folder:
            with writing(folder, "--output-dir"):
                _refuse_others_files(folder, kind)
                folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()
                refusal = f"{folder} is in use by another run. Wait, or choose another --output-dir."
                held.enter_context(locked(folder / ".report.lock", refusal))
        yield


def replace_all(folder: Path, files: dict[str, str]) -> None:
    """Write these files, by name, in place of the folder's old ones. An error brings the old ones back.

    Every old file leaves before a new one comes, so not even a kill mixes two reports.
    """
    # The summary tells whose the others are, so it leaves last and comes first.
    names = sorted(files, key=lambda name: name != SUMMARY)
    with (
        writing(folder, "--output-dir"),
        tempfile.TemporaryDirectory(dir=folder, prefix=".partial-") as aside,
        ExitStack() as undo,
    ):
        for name in names:
            with atomic(Path(aside, name)) as file:
                file.write(files[name].encode(errors="backslashreplace"))
        leaving = [(folder / name, Path(aside, f"old-{name}")) for name in reversed(names) if (folder / name).is_file()]
        coming = [(Path(aside, name), folder / name) for name in names]
        for source, target in [*leaving, *coming]:
            undo.callback(_put_back, source, target)
            source.replace(target)
        undo.pop_all()


def _put_back(source: Path, target: Path) -> None:
    """Undo a move, if it was made."""
    if not source.exists():
        target.replace(source)


def _refuse_others_files(folder: Path, kind: str) -> None:
    """Raise if the report would replace a file that no report of this kind wrote."""
    found = [name for name in _FILES if _head(folder / name)]
    if found and not _holds_our_report(folder, kind):
        raise A2TError(
            f"{folder / found[0]} is another kind of file, and may be replaced. Choose another --output-dir."
        )


def _holds_our_report(folder: Path, kind: str) -> bool:
    """Tell from the summary, or from the files of rows if the summary is missing, empty or cut short."""
    head = _head(folder / SUMMARY)
    whole_head = f'{{\n "format": "{kind}'.encode()
    if not whole_head.startswith(head):
        return kind.encode() in head
    rows = (path for pattern in _ROWS[kind] for path in folder.glob(pattern))
    return any(_head(path).startswith(b'{"format": "textattack-a2t/') for path in rows)


def _head(path: Path) -> bytes:
    """Return a file's first bytes. A missing file has none, nor has one that a crash filled with zeros."""
    if not path.exists():
        return b""
    with path.open("rb") as file:
        return file.read(200).rstrip(b"\0")
