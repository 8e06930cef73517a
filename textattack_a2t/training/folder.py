"""Taking a folder for a run, without harm to what else it holds."""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from textattack.shared import logger

from textattack_a2t.errors import A2TError, writing
from textattack_a2t.escapes import visible
from textattack_a2t.training.output import write_record
from textattack_a2t.training.state import Saved

_MODEL = re.compile(r"(best|last)_model|checkpoint-(step|epoch)-\d+")
_OF_AN_EPOCH = re.compile(r"(?:attack-train|adversarial)-(\d+)\.jsonl|checkpoint-epoch-(\d+)")
_AT_THE_START = ("metrics.jsonl", "train_log.txt", "training_args.json")
_BEFORE_ANY_WORK = (*_AT_THE_START, "run.json", "start.pt", "attack-train-1.jsonl")


class AlreadyFinished(A2TError):
    pass


def check_inputs(args: Any, sources: Iterable[Any]) -> None:
    """Not even --overwrite takes away what a run starts from."""
    doomed = {path.resolve() for path in _replaced(Path(args.output_dir))}
    for source in sources:
        place = Path(source).expanduser().resolve() if source and isinstance(source, str | Path) else None
        if place and doomed & {place, *place.parents}:
            raise A2TError(
                f"Training would replace {visible(str(source))}, which this run starts from. "
                "Choose another --output-dir."
            )


def check_output_dir(args: Any) -> None:
    folder, saved = Path(args.output_dir), Saved(Path(args.output_dir))
    if args.overwrite or (saved.header() and args.resume):
        return
    if saved.header() and saved.has_work():
        raise A2TError(f"{folder} holds an unfinished run. Add --resume to go on, or --overwrite to start again.")
    if _models_in(folder):
        raise A2TError(f"{folder} already holds a trained model. Choose another --output-dir, or add --overwrite.")
    _refuse_strangers(folder)


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """A job that is started again while it still runs would otherwise write over itself."""
    lock = FileLock(folder / "state" / ".lock", timeout=0)
    with writing(folder, "--output-dir"):
        (folder / "state").mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout as error:
            raise A2TError(f"Another run is writing to {folder}. Stop it, or choose another --output-dir.") from error
        except NotImplementedError:
            pass  # Some network file systems have no locks.
    try:
        yield
    finally:
        lock.release()


def open_run(args: Any, identity: dict[str, Any], record: dict[str, Any], revision: int) -> dict[str, Any] | None:
    """The state to go on from, if there is one."""
    folder, saved = Path(args.output_dir), Saved(Path(args.output_dir))
    check_output_dir(args)
    header = saved.header() if args.resume else None
    if header and (not saved.changes(identity) or header["finished"] or saved.has_work() or _models_in(folder)):
        saved.check(identity)
        if header["finished"]:
            raise AlreadyFinished(
                f"The run in {folder} is finished, so there is nothing to resume. Load its best_model."
            )
        if state := saved.load("state") or saved.load("start"):
            saved.verify("best")
            epoch = state["progress"]["epoch"]["number"]
            _refuse(folder, [path for path in _replaced(folder) if _came_since(path, epoch)], "Move that away")
            saved.tidy()
            logger.info(f"Going on with the run in {visible(str(folder))}.")
            return state
    if not args.overwrite:
        _refuse_strangers(folder)
    clear(folder)
    with writing(folder, "--output-dir"):
        saved.start(identity, revision)  # First, since it marks the files that follow as a run's.
        (folder / "metrics.jsonl").touch()
        write_record(folder, record)
    return None


def clear(folder: Path) -> None:
    with writing(folder, "--output-dir"):
        for path in _replaced(folder):
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()


def _replaced(folder: Path) -> list[Path]:
    """What has a name that a run writes, and so would be lost or would pass for the run's."""
    named = (
        path
        for path in sorted(folder.glob("*"))
        if path.name in (*_AT_THE_START, "README.md")
        or _MODEL.fullmatch(path.name)
        or _OF_AN_EPOCH.fullmatch(path.name)
    )
    return [*Saved(folder).files(), *named]


def _came_since(path: Path, epoch: int) -> bool:
    """Whether a run that has reached this epoch cannot have written it."""
    if (found := _OF_AN_EPOCH.fullmatch(path.name)) and int(found[1] or found[2]) > epoch:
        return True
    return bool(_MODEL.fullmatch(path.name)) and not (path / "training_args.json").is_file()


def _refuse_strangers(folder: Path) -> None:
    """A run that failed before it had saved any work may be started again."""
    header = Saved(folder).header()
    own = _BEFORE_ANY_WORK if header and not header["finished"] else ()
    strangers = [path for path in _replaced(folder) if path.name not in own]
    _refuse(folder, strangers, "Choose another --output-dir, or add --overwrite")


def _refuse(folder: Path, strangers: list[Path], fix: str) -> None:
    if strangers:
        names = ", ".join(path.relative_to(folder).as_posix() for path in strangers)
        raise A2TError(f"{folder} holds {names}, which this run did not write and would replace. {fix}.")


def _models_in(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*") if _MODEL.fullmatch(path.name) and path.is_dir()]
