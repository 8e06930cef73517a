"""A report's folder, which one run writes to at a time, and whose files change together."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from textattack_a2t.errors import A2TError, writing
from textattack_a2t.storage import atomic

SUMMARY = "summary.json"
_FILES = (SUMMARY, "report.html", "report.md", "examples.jsonl", "scores.jsonl")
_ROWS = {"textattack-a2t/robustness": ("examples.jsonl", "progress/*.jsonl"), "textattack-a2t/audit": ("scores.jsonl",)}


@contextmanager
def claimed(folder: Path | None, kind: str) -> Iterator[None]:
    """Find out now whether the report can be written, and keep other runs out until the block ends."""
    with ExitStack() as held:
        if folder:
            with writing(folder, "--output-dir"):
                _refuse_others_files(folder, kind)
                folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()
                try:
                    with suppress(NotImplementedError):  # Some network file systems have no locks.
                        held.enter_context(FileLock(folder / ".report.lock", timeout=0))
                except Timeout:
                    raise A2TError(
                        f"{folder} is in use by another run. Wait, or choose another --output-dir."
                    ) from None
        yield


def replace_all(folder: Path, files: dict[str, str]) -> None:
    """Every old file leaves before a new one comes, so not even a kill mixes them. An error brings the old back."""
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
        leaving = [(folder / name, Path(aside, f"old-{name}")) for name in names[::-1] if (folder / name).is_file()]
        for source, target in [*leaving, *((Path(aside, name), folder / name) for name in names)]:
            undo.callback(_put_back, source, target)
            source.replace(target)
        undo.pop_all()


def _put_back(source: Path, target: Path) -> None:
    if not source.exists():
        target.replace(source)


def _refuse_others_files(folder: Path, kind: str) -> None:
    found, head = [name for name in _FILES if _head(folder / name)], _head(folder / SUMMARY)
    ours = kind.encode() in head
    if f'{{\n "format": "{kind}'.encode().startswith(head):  # Missing, empty or cut short: the rows' files can tell.
        rows = (path for pattern in _ROWS[kind] for path in folder.glob(pattern))
        ours = any(_head(path).startswith(b'{"format": "textattack-a2t/') for path in rows)
    if found and not ours:
        raise A2TError(
            f"{folder / found[0]} is another kind of file, and may be replaced. Choose another --output-dir."
        )


def _head(path: Path) -> bytes:
    """A crash of the machine can leave a file of zeros, which is as good as empty."""
    if not path.exists():
        return b""
    with path.open("rb") as file:
        return file.read(200).rstrip(b"\0")
