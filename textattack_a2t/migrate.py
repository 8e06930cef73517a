"""Opening what releases 0.1.0 and 0.2.0 stored, so that it is read and resumed under today's rules."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from textattack_a2t.storage import hash_of

# Checkpoints of `textattack attack`.

# Checkpoints are pickles, which name the module of each class. These are the names in 0.1.0 and 0.2.0, and today's.
_MOVED_PACKAGE = "textattack_a2t.components"
_MOVED_MODULES = {
    "textattack_a2t.components.diagnostics": "textattack_a2t.bridge.diagnostics",
    "textattack_a2t.components.results": "textattack_a2t.bridge.results",
    "textattack_a2t.components.span_text": "textattack_a2t.bridge.span_text",
    "textattack_a2t.data.loggers": "textattack_a2t.bridge.loggers",
}


class _MovedModuleLoader(Loader):
    """Fills a module of an old name with the classes and functions of today's."""

    def exec_module(self, module: ModuleType) -> None:
        """Copy the public names of the module that has taken this one's place."""
        if module.__name__ in _MOVED_MODULES:
            present = import_module(_MOVED_MODULES[module.__name__])
            vars(module).update({name: value for name, value in vars(present).items() if not name.startswith("_")})


def moved_module_spec(name: str) -> ModuleSpec | None:
    """Return what lets Python import a module that only old pickles name. The import hook asks for it."""
    if name != _MOVED_PACKAGE and name not in _MOVED_MODULES:
        return None
    return ModuleSpec(name, _MovedModuleLoader(), is_package=name == _MOVED_PACKAGE)


def upgraded_arguments(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments in a checkpoint of 0.1.0 or 0.2.0, with the fields that it may lack.

    A checkpoint of 0.1.0 has no hashes of its inputs, and one that TextAttack wrote alone has none of our flags.
    Its `parallel` asked for TextAttack's workers, which the command no longer uses.
    """
    return {"a2t_flags": {}, "a2t_identity": {}, **stored, "parallel": False}


def lacks_header(stored_log: Mapping[str, Any]) -> bool:
    """Tell whether a checkpoint's JSON Lines logger is one of 0.1.0, which kept no copy of the file's header."""
    return "header" not in stored_log


def with_earlier_hashes(identity: Mapping[str, Any], weights: str | None) -> dict[str, Any]:
    """Add the hash by which a checkpoint of 0.2.0 knows its model, which covers only the weights."""
    return {**identity, "the model's weights": weights}


# Recipes whose defaults have changed.

_EVASIONS_BEFORE_CASE = ("typo", "look-alike", "leet", "split", "invisible")


def edits_of_release(recipe: str | None, edits: str | Sequence[str] | None) -> str | Sequence[str] | None:
    """Return the `edits` that rebuild the attack with which release 0.2.0 began a run.

    Its a2t-evasion had no `case` among the default kinds, and the run's stored hash names the five that it had.
    """
    name = (recipe or "").partition("^")[0]
    if name == "a2t-evasion" and edits is None:
        return list(_EVASIONS_BEFORE_CASE)
    return edits


def second_opinion_of_release(recipe: str | None) -> str | None:
    """Return the `second_opinion` with which a run of release 0.2.0 goes on. Its a2t-fluent asked for none."""
    name = (recipe or "").partition("^")[0]
    return "none" if name == "a2t-fluent" else None


# Robustness reports and their progress files.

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


# Training runs. A run's header has a `revision`: none or 1 for release 0.1.0, 2 for 0.2.0, and 3 since.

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
