"""What `--help` shows: a short usage line, the flags that most people need, the recipes, and then the rest."""

from argparse import SUPPRESS, Action, ArgumentParser, RawDescriptionHelpFormatter
from typing import Any, NamedTuple

from textattack_a2t.attacks.catalog import RECIPES


class _Page(NamedTuple):
    """The contents of one command's help: its usage line, its main flags, and whether it lists the recipes."""

    usage: str
    first: tuple[str, ...]  # The flags that most people need.
    lists_recipes: bool = False


_MODEL = ("--model-from-huggingface", "--model-from-file", "--model-from-url")
_DATA = ("--dataset-from-file", "--input-columns", "--label-column")
_GOAL = ("--evade", "--false-positive-rate")
_PAGES = {
    "attack": _Page(
        "--recipe NAME --model-from-huggingface MODEL --dataset-from-file FILE",
        ("--recipe", *_MODEL, *_DATA, "-n", "--shuffle", *_GOAL, "--edits", "--shield", "--log-to-jsonl", "--parallel"),
        lists_recipes=True,
    ),
    "attack-resume": _Page("-f CHECKPOINT", ("-f", "--parallel")),
    "robustness": _Page(
        "--models MODEL [MODEL ...] --dataset-from-file FILE",
        ("--models", *_DATA, "--attacks", "-n", *_GOAL, "--shield", "--output-dir", "--against", "--parallel"),
        lists_recipes=True,
    ),
    "harden": _Page(
        "--model-from-huggingface MODEL --dataset-from-file FILE --output-dir FOLDER",
        (
            *_MODEL,
            *_DATA,
            "--eval-dataset-from-file",
            *_GOAL,
            "--max-clean-cost",
            "--no-training",
            "--output-dir",
        ),
    ),
    "train": _Page(
        "--attack NAME --model MODEL --dataset-from-file FILE",
        (
            "--attack",
            "--model",
            *_DATA,
            "--eval-dataset-from-file",
            "--gamma",
            "--num-epochs",
            "--learning-rate",
            "--output-dir",
            "--resume",
        ),
        lists_recipes=True,
    ),
    "eval": _Page("--model-from-huggingface MODEL --dataset-from-file FILE", (*_MODEL, *_DATA, "-n")),
    "peek-dataset": _Page("--dataset-from-file FILE", _DATA),
}
# Plain words for those of TextAttack's flags that come first: the metavar and the help.
_REWORDED = {
    "--recipe": ("NAME", "The attack to run. The recipes are listed below."),
    "-n": ("N", "How many rows to take, or -1 for all. The default is 10, or under `eval` 5."),
    "--shuffle": (None, "Draw the rows at random, and not from the top."),
    "--model-from-huggingface": ("MODEL", "A classifier's hub id or folder."),
    "--model-from-file": ("FILE", "A Python file that sets `model`, or a saved scikit-learn estimator."),
}


class _Formatter(RawDescriptionHelpFormatter):
    """Keeps the lines of the list of recipes, and adds a flag's default only where that says something."""

    def _get_help_string(self, action: Action) -> str:
        about = action.help or ""
        if isinstance(action.default, bool) or action.default == SUPPRESS or "default" in about.lower():
            return about
        if not isinstance(action.default, str | int | float | list):
            return about
        return f"{about} (default: %(default)s)"


def arrange(parser: ArgumentParser, command: str) -> None:
    """Lay out the help of a command whose flags have all been added. A command with few flags needs no page here."""
    parser.formatter_class = _Formatter
    parser.prog = f"textattack {command}"
    if command not in _PAGES:
        return
    page = _PAGES[command]
    parser.usage = f"%(prog)s {page.usage} [flags]"
    # argparse has no public way to reorder its groups, or to move a flag from one to another.
    rest = list(parser._action_groups)
    first = parser.add_argument_group("the flags that most people need")
    for name in page.first:
        if action := parser._option_string_actions.get(name):
            _move(action, rest, first)
            if name in _REWORDED and command in ("attack", "eval"):
                action.metavar, action.help = _REWORDED[name]
    recipes = [parser.add_argument_group("recipes", _recipes())] if page.lists_recipes else []
    parser._action_groups[:] = [first, *recipes, *reversed(rest)]  # Our other flags come before TextAttack's.


def _move(action: Action, groups: list[Any], target: Any) -> None:
    for group in groups:
        if action in group._group_actions:
            group._group_actions.remove(action)
            target._group_actions.append(action)


def _recipes() -> str:
    lines = [f"{name:<15}{about}" for name, about in RECIPES.items()]
    lines.append(f"{'a2t-stock':<15}TextAttack's own a2t, untouched.")
    lines.append("`textattack list attack-recipes` names TextAttack's others.")
    return "\n".join(lines)
