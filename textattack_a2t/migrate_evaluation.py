"""Reading the robustness reports and progress files of releases 0.1.0 and 0.2.0."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from textattack_a2t.storage import hash_of

_OLD_VERSION = "0.1.0"  # Both releases gave this as their version.
_OLD_WRAPPERS = {"service": "Remote", "function": "Served", "estimator": "Served"}
_TOKENIZER_FILES = ("config.json", "*token*.json", "vocab.*", "merges.txt", "*.model")
_REVISED_EDITS = {"look-alike", "pad", "fluent"}


def old_model_key(
    *,
    weights_or_url: str,
    kind: str,
    wrapper_class: str,
    max_length: int | None,
    probabilities: Sequence[Sequence[float]],
    name_and_number: Sequence[str | int],
) -> str:
    """Return the hash under which the old releases stored a model's rows.

    Args:
        probabilities: The model's, on the data's first eight rows, rounded to three places.
        name_and_number: Its name in the report and its number among the seeds. Empty for a folder or a hub id.
    """
    return hash_of(
        [weights_or_url, _OLD_WRAPPERS.get(kind, wrapper_class), max_length, probabilities, *name_and_number]
    )


def is_old_progress(header: Mapping[str, Any]) -> bool:
    """Return whether an old release wrote this progress file. Those have no `title`."""
    return "title" not in header


def old_run_finished(progress_file: Path) -> bool:
    """Return whether the run that wrote an old progress file came to its end. Only its report's date shows that."""
    summary = progress_file.parent.parent / "summary.json"
    return summary.is_file() and summary.stat().st_mtime >= progress_file.stat().st_mtime


def model_changed_since(model_folder: Path, progress_file: Path) -> bool:
    """Return whether a model's config or tokenizer is newer than an old progress file, whose key covers neither."""
    written = progress_file.stat().st_mtime
    return any(file.stat().st_mtime > written for pattern in _TOKENIZER_FILES for file in model_folder.glob(pattern))


def revised_attacks(summary: Mapping[str, Any]) -> list[str]:
    """Return the attacks of an old summary that now find other examples under the same flags."""
    if summary["packages"].get("textattack-a2t") != _OLD_VERSION:
        return []
    return [
        name
        for name, attack in summary["attacks"].items()
        if attack["recipe"] == "a2t-turbo" or not _REVISED_EDITS.isdisjoint(attack.get("kinds", ()))
    ]
