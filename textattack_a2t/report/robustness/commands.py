"""The `harden` command that suits a report's model, its data and its goal."""

import shlex
from pathlib import PurePath

from textattack_a2t.report.summary import RunSummary, Summary

TRAINING_ROWS = "TRAINING_ROWS"  # The reader puts a file of their own in its place.
UNSEEN_ROWS_WANTED = 300  # With fewer, `harden` tunes nothing.
_FILE_SUFFIXES = (".py", ".joblib", ".pkl")
_FOLDER_KINDS = ("folder", "setfit", "onnx")
# The flags that say how to read the data and the model. They carry over from the report's own command.
_CARRIED = (
    "--input-columns",
    "--label-column",
    "--label-names",
    "--label-threshold",
    "--data-format",
    "--encoding",
    "--quote-char",
    "--attack-columns",
    "--max-characters",
    "--multi-label",
    "--scores",
    "--trust-remote-code",
    "--assets",
)


def harden_command(summary: Summary, run: RunSummary, *, train: bool) -> str:
    """Return the command that hardens a model, or a line of Python if the model was given as an object.

    Without `train`, it makes only a shield.
    """
    folder = "hardened" if train else "shielded"
    while folder in PurePath(run.source).parts:  # harden refuses to write over the model that it starts from.
        folder += "-again"
    model = _model_flag(run)
    no_training = run.can_train and not train
    if model is None:
        keywords = {"output_dir": folder, **_goal(summary)}
        if no_training:
            keywords["no_training"] = True
        written = ", ".join(f"{name}={value!r}" for name, value in keywords.items())
        return f'textattack_a2t.harden(model, "{TRAINING_ROWS}", {written})'

    words = ["textattack", "harden", *model, "--dataset-from-file", TRAINING_ROWS]
    given = _flags_of(summary.command or "")
    is_robustness = "--models" in given
    unseen_rows = given.get("--dataset-from-file" if is_robustness else "--eval-dataset-from-file")
    if unseen_rows and not unseen_rows[0].endswith(".py"):
        words += ["--eval-dataset-from-file", *unseen_rows]
    for name, value in _goal(summary).items():
        words += ["--" + name.replace("_", "-"), *map(str, value if isinstance(value, list) else [value])]
    for flag in _CARRIED:
        if flag in given:
            words += [flag, *given[flag]]
    if no_training:
        words.append("--no-training")
    return shlex.join([*words, "--output-dir", folder])


def what_to_fill_in(summary: Summary, run: RunSummary) -> str:
    """Tell the reader which words of `harden_command` to replace, and which rows it needs."""
    sentences = [f"In place of {TRAINING_ROWS}, name a file of labelled rows other than those tested here."]
    if run.kind == "service":
        sentences.append("Give the service's URL, with the same request flags as before.")
    where = "--eval-dataset-from-file" if _model_flag(run) else "eval_data"
    sentences.append(
        f"To tune its settings, harden needs at least {UNSEEN_ROWS_WANTED} rows that the model has never seen, "
        f"in {where}."
    )
    if summary.data.rows < UNSEEN_ROWS_WANTED:
        sentences.append(f"The data tested here has only {summary.data.rows}.")
    return " ".join(sentences)


def _model_flag(run: RunSummary) -> list[str] | None:
    """Return the flag and the value that name a model, or None if only Python can."""
    if run.kind == "service":
        return ["--model-from-url", "URL"]  # A report knows only the host, since the rest may hold a key.
    if run.source.endswith(_FILE_SUFFIXES):
        return ["--model-from-file", run.source]
    if run.kind in _FOLDER_KINDS:
        return ["--model-from-huggingface", run.source]
    return None


def _goal(summary: Summary) -> dict[str, object]:
    """Return the keywords of the goal that were given."""
    goal = summary.settings.aim
    values = {"evade": goal.evade, "threshold": goal.threshold, "false_positive_rate": goal.false_positive_rate}
    return {name: value for name, value in values.items() if value is not None}


def _flags_of(command: str) -> dict[str, list[str]]:
    """Return each flag of a command line, with the values that follow it."""
    flags: dict[str, list[str]] = {}
    values: list[str] = []
    for word in shlex.split(command):
        if word.startswith("--") or word == "-n":
            flag, has_value, value = word.partition("=")
            values = [value] if has_value else []
            flags[flag] = values
        else:
            values.append(word)
    return flags
