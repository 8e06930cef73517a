"""Taking a folder for a run, without harm to what else it holds."""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from textattack.shared import logger

from textattack_a2t import migrate
from textattack_a2t.errors import A2TError, writing
from textattack_a2t.escapes import visible
from textattack_a2t.storage import locked
from textattack_a2t.training.identity import Identity, changes_between
from textattack_a2t.training.job import Job
from textattack_a2t.training.output import write_record
from textattack_a2t.training.rows import examples_of, label_width
from textattack_a2t.training.state import StateFolder

_MODEL = re.compile(r"(best|last)_model|checkpoint-(step|epoch)-\d+")
_OF_AN_EPOCH = re.compile(r"(?:attack-train|adversarial)-(\d+)\.jsonl|checkpoint-epoch-(\d+)")
_AT_THE_START = ("metrics.jsonl", "train_log.txt", "training_args.json")
_BEFORE_ANY_WORK = (*_AT_THE_START, "run.json", "start.pt", "attack-train-1.jsonl")


class AlreadyFinished(A2TError):
    """A run that was to be resumed has already ended."""


def check_inputs(replaced: Iterable[Path], sources: Iterable[Any]) -> None:
    """Refuse to start if any source is, or lies in, a path that would be replaced. Sources may be of any type."""
    doomed = {path.resolve() for path in replaced}
    for source in sources:
        if not source or not isinstance(source, str | Path):
            continue
        place = Path(source).expanduser().resolve()
        if doomed & {place, *place.parents}:
            raise A2TError(
                f"Training would replace {visible(str(source))}, which this run starts from. "
                "Choose another --output-dir."
            )


def check_output_dir(folder: Path, *, resume: bool, overwrite: bool) -> None:
    """Refuse a folder in which a run would replace anything that it was not told to."""
    state = StateFolder(folder)
    if overwrite or (resume and state.header()):
        return
    if state.header() and state.has_work():
        raise A2TError(f"{folder} holds an unfinished run. Add --resume to go on, or --overwrite to start again.")
    if _models_in(folder):
        raise A2TError(f"{folder} already holds a trained model. Choose another --output-dir, or add --overwrite.")
    _refuse_strangers(folder)


@contextmanager
def claimed(folder: Path, lock: str = ".lock") -> Iterator[None]:
    """Lock the folder for the block. A job that is started again while it still runs would write over itself."""
    refusal = f"Another run is writing to {folder}. Stop it, or choose another --output-dir."
    with ExitStack() as held:
        with writing(folder, "--output-dir"):
            (folder / "state").mkdir(parents=True, exist_ok=True)
            held.enter_context(locked(folder / "state" / lock, refusal))
        yield


def open_run(job: Job, identity: Identity) -> dict[str, Any] | None:
    """Return the state to go on from. If there is none, make the folder ready for a new run and return None."""
    folder = job.folder
    check_output_dir(folder, resume=job.args.resume, overwrite=job.args.overwrite)
    header = StateFolder(folder).header() if job.args.resume else None
    state = _state_to_resume(job, header, identity) if header else None
    if state:
        logger.info(f"Going on with the run in {visible(str(folder))}.")
        return state
    if not job.args.overwrite:
        _refuse_strangers(folder)
    remove(run_files(folder))
    with writing(folder, "--output-dir"):
        StateFolder(folder).start(identity)  # First, since it marks the files that follow as a run's.
        (folder / "metrics.jsonl").touch()
        write_record(folder, job.record)
    return None


def run_files(folder: Path) -> list[Path]:
    """Return what in a folder has a name that a run writes, and so would be lost or would pass for the run's."""

    def is_ours(name: str) -> bool:
        return name in (*_AT_THE_START, "README.md") or bool(_MODEL.fullmatch(name) or _OF_AN_EPOCH.fullmatch(name))

    return [*StateFolder(folder).files(), *(path for path in sorted(folder.glob("*")) if is_ours(path.name))]


def remove(paths: Iterable[Path]) -> None:
    """Delete these files and folders, in order. A link is deleted, and what it points to stays."""
    for path in paths:
        with writing(path, "--output-dir"):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()


def _state_to_resume(job: Job, header: dict[str, Any], identity: Identity) -> dict[str, Any] | None:
    """Return the saved state of the folder's run, which must be this run. Return None if it has nothing to lose."""
    folder = job.folder
    saved = StateFolder(folder)
    training = job.trainer.train_dataset
    evaluation = examples_of(job.trainer.eval_dataset) if job.trainer.eval_dataset else []
    earlier = migrate.training_identity(header, identity, examples_of(training), evaluation)
    changes = changes_between(earlier, identity)
    if changes and not (header["finished"] or saved.has_work() or _models_in(folder)):
        return None
    if changes:
        fix = "Run it as it was started, choose another --output-dir, or start again with --overwrite"
        raise A2TError(f"The run in {folder} differs from this one in {visible(', '.join(changes))}. {fix}.")
    if header["finished"]:
        raise AlreadyFinished(f"The run in {folder} is finished, so there is nothing to resume. Load its best_model.")
    state = saved.load("state") or saved.load("start")
    if not state:
        return None
    saved.verify("best")
    epoch = state["progress"]["epoch"]["number"]
    _refuse(folder, [path for path in run_files(folder) if _came_since(path, epoch)], "Move that away")
    saved.tidy()
    return migrate.training_state(state, header, identity, label_width(training))


def _came_since(path: Path, epoch: int) -> bool:
    """Return whether a run that has reached this epoch cannot have written the path."""
    numbered = _OF_AN_EPOCH.fullmatch(path.name)
    if numbered and int(numbered[1] or numbered[2]) > epoch:
        return True
    return bool(_MODEL.fullmatch(path.name)) and not (path / "training_args.json").is_file()


def _refuse_strangers(folder: Path) -> None:
    """Refuse a folder that holds any of a run's names. A run that failed before it saved any work may start again."""
    header = StateFolder(folder).header()
    own = _BEFORE_ANY_WORK if header and not header["finished"] else ()
    strangers = [path for path in run_files(folder) if path.name not in own]
    _refuse(folder, strangers, "Choose another --output-dir, or add --overwrite")


def _refuse(folder: Path, strangers: list[Path], fix: str) -> None:
    if strangers:
        names = ", ".join(path.relative_to(folder).as_posix() for path in strangers)
        raise A2TError(f"{folder} holds {names}, which this run did not write and would replace. {fix}.")


def _models_in(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*") if _MODEL.fullmatch(path.name) and path.is_dir()]
