"""Opening the training runs of earlier releases, so that they go on under today's rules.

A run's header has a `revision`: none or 1 for release 0.1.0, 2 for 0.2.0, and 3 since.
"""

from collections.abc import Sequence
from typing import Any

from textattack_a2t.storage import hash_of

Header = dict[str, Any]
Rows = Sequence[tuple[Sequence[str], Any]]  # Each row's texts and label.

_TRAINING, _EVALUATION, _LENGTH = "the training data", "the evaluation data", "--model-max-length"
_OLD_LENGTH_LIMIT = 512


def training_revision(header: Header) -> int:
    """Return the revision of the release that began a run."""
    return header.get("revision", 1)


def held_no_rows_out(header: Header | None) -> bool:
    """Return whether `train` began this run on all of a hub's training rows, even if there was no validation split.

    Such a run has learnt every row, so none can be held out now.
    """
    return header is not None and training_revision(header) == 1


def held_no_more_harmful_rows_out(header: Header | None) -> bool:
    """Return whether `harden` began this run with a fifth of its rows held out, however few of them were harmful."""
    return header is not None and training_revision(header) < 3


def training_identity(header: Header, today: dict[str, Any], training: Rows, evaluation: Rows) -> dict[str, Any]:
    """Return the identity in a run's header, as today's release would have written it for the same command.

    Args:
        today: The identity of the command that wants to go on with the run.
        training, evaluation: That command's rows.
    """
    identity = dict(header["identity"])
    revision = training_revision(header)
    if revision < 3:
        # Every model's length was cut to 512 tokens, and one with no limit was given that.
        if identity.get(_LENGTH) == _OLD_LENGTH_LIMIT and (today[_LENGTH] or 0) > _OLD_LENGTH_LIMIT:
            identity[_LENGTH] = today[_LENGTH]
        # `harden` chose other evaluation rows to tune on. They are not used before its last step.
        if "the starting weights" in identity:
            identity[_EVALUATION] = today[_EVALUATION]
    if revision < 2:
        if identity.get(_TRAINING) in _first_release_hashes(training):
            identity[_TRAINING] = today[_TRAINING]
        # With no evaluation rows today, those that the run had were a hub's test split.
        if not evaluation or identity.get(_EVALUATION) in _first_release_hashes(evaluation):
            identity[_EVALUATION] = today[_EVALUATION]
    return identity


def training_state(state: dict[str, Any], header: Header, today: dict[str, Any], labels: int) -> dict[str, Any]:
    """Return the content of state.pt or start.pt as today's release writes it.

    Args:
        today: The identity of the command that goes on with the run.
        labels: How many labels a multi-label model has, or 0 for any other.
    """
    if "revision" in state:
        return state
    progress = {"improved_epoch": state["progress"]["best_epoch"], **state["progress"]}
    if header["identity"].get(_EVALUATION) != today[_EVALUATION]:  # The best score was measured on other rows.
        progress["best_score"] = None
    if labels:
        progress["examples"] = [(texts, _as_set(label, labels)) for texts, label in progress["examples"]]
    return {"anchor": {}, **state, "progress": progress}


def _first_release_hashes(rows: Rows) -> set[str]:
    """Return each hash that release 0.1.0 may have had for these rows.

    It took a pair's columns in the file's order, and gave each row of a multi-label model one class number.
    """
    hashes = set()
    for order in (1, -1):
        hashes.add(hash_of([*texts[::order], label] for texts, label in rows)[:12])
        hashes.add(hash_of([*texts[::order], _as_class(label)] for texts, label in rows)[:12])
    return hashes


def _as_class(label: Any) -> Any:
    return label.index(1) if isinstance(label, tuple) and sum(label) == 1 else label


def _as_set(label: Any, labels: int) -> Any:
    return tuple(int(number == label) for number in range(labels)) if isinstance(label, int) else label
