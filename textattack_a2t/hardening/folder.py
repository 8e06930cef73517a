"""The output folder of `harden`. Its model, shield and report always belong together."""

import json
from pathlib import Path
from typing import Any

from textattack_a2t.errors import A2TError, writing
from textattack_a2t.escapes import visible
from textattack_a2t.shield.building import FILES as SHIELD_FILES
from textattack_a2t.storage import atomic
from textattack_a2t.training import folder as run_folder
from textattack_a2t.training.identity import changes_between
from textattack_a2t.training.state import StateFolder

NATURAL = "natural"  # The run that fine-tunes a bare encoder.
MODEL = "best_model"
SHIELD = "shield"
REPORT = "report"
_REPORT_FILES = ("report.html", "report.md", "examples.jsonl", "failures.jsonl", "summary.json")
_SHIELD_STATE = Path("state", "shield.json")  # What a shield was made for, if no model was trained.
_SHIELD_FORMAT = {"format": "textattack-a2t/shield-state", "version": 1}
_FIX = "Choose another --output-dir, or add --overwrite"


def outputs(folder: Path, *, trains: bool, fine_tunes: bool) -> list[Path]:
    """Return what --overwrite deletes, in an order that never leaves a report or a shield without its model."""
    paths = _results(folder)
    if trains or StateFolder(folder).header():
        paths += run_folder.run_files(folder)
    if fine_tunes or StateFolder(folder / NATURAL).header():
        paths += run_folder.run_files(folder / NATURAL)
    return paths


def check_for_training(folder: Path, *, fine_tunes: bool) -> None:
    """Refuse a folder whose content a run that trains would replace, unless that run is the folder's own."""
    run_folder.check_output_dir(folder, resume=True, overwrite=False)
    if fine_tunes:
        run_folder.check_output_dir(folder / NATURAL, resume=True, overwrite=False)
    if _results(folder) and not StateFolder(folder).header():
        raise A2TError(f"{folder} holds the shield or report of another model. {_FIX}.")


def check_for_shield(folder: Path, identity: dict[str, Any]) -> None:
    """Refuse a folder that holds a trained model, or the results of another run than the one with this identity."""
    if StateFolder(folder).header() or (folder / MODEL).exists():
        raise A2TError(f"{folder} holds a trained model, and this shield is for another. {_FIX}.")
    try:
        earlier = json.loads((folder / _SHIELD_STATE).read_bytes())["identity"]
    except (OSError, ValueError, KeyError):
        if _results(folder):
            raise A2TError(f"{folder} holds the shield or report of another model. {_FIX}.") from None
        return
    changes = changes_between(earlier, identity)
    if changes and has_shield(folder):
        raise A2TError(f"The run in {folder} differs from this one in {visible(', '.join(changes))}. {_FIX}.")


def mark_for_shield(folder: Path, identity: dict[str, Any]) -> None:
    """Note what the folder's shield is made for, so that the same command can go on and another is refused."""
    with writing(folder, "--output-dir"), atomic(folder / _SHIELD_STATE) as file:
        file.write(json.dumps({**_SHIELD_FORMAT, "identity": identity}).encode())


def has_shield(folder: Path) -> bool:
    """Return whether a whole shield has been written."""
    return all((folder / SHIELD / name).is_file() for name in SHIELD_FILES)


def report_files(folder: Path) -> list[Path]:
    """Return the files of a finished report. Its saved rows are kept by model, and so can always stay."""
    return [path for path in (folder / REPORT / name for name in _REPORT_FILES) if path.exists()]


def _results(folder: Path) -> list[Path]:
    shield = [*(folder / SHIELD / name for name in (*SHIELD_FILES, "README.md")), folder / _SHIELD_STATE]
    return [*report_files(folder), *(path for path in shield if path.exists())]
