"""The flags that we add to TextAttack's commands, and how a command reports bad input."""

import functools
import logging
import os
import shlex
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from textattack_a2t.bridge.results import inert
from textattack_a2t.data.sources import FORMATS, KINDS, Hints
from textattack_a2t.errors import A2TError, naming_flags, spelled
from textattack_a2t.escapes import escape_record
from textattack_a2t.keys import is_url, shown_arguments, shown_url
from textattack_a2t.options.attack import FLAGS, Options
from textattack_a2t.options.goal import AIM
from textattack_a2t.options.serving import SERVING

T = TypeVar("T")
Flags = dict[str, Any]
Table = dict[str, dict[str, Any]]

SWITCH: dict[str, Any] = {"action": "store_true", "default": None}
DATA: Table = {
    "input_columns": {"nargs": "+", "metavar": "COLUMN", "help": "The text's column, or a pair's two."},
    "label_column": {"metavar": "COLUMN", "help": "The label's column."},
    "label_names": {"nargs": "+", "metavar": "NAME", "help": "The data's classes, from class 0 up."},
    "encoding": {"metavar": "NAME", "help": "Of a data file that is in neither Unicode nor Windows-1252."},
    "data_format": {"metavar": "FORMAT", "help": f"Of a file whose name does not say it: {FORMATS}."},
    "quote_char": {"metavar": "MARK", "help": 'What a CSV file puts around a cell, or none. Left out: ".'},
    "labels_from_file": {"metavar": "FILE", "help": "A label on each line, for the data file's texts."},
}
FILE_ONLY = ("data_format", "quote_char", "labels_from_file")
ATTACK: Table = FLAGS
VICTIM: Table = {**AIM, **SERVING}
_EVERYWHERE: Table = {
    "trust_remote_code": {**SWITCH, "help": "Run code that comes with a model."},
    "traceback": {**SWITCH, "help": "Show where an error was raised."},
}
SAMPLED: Table = {
    "dataset_from_file": {"metavar": "FILE", "help": f"{KINDS}, or a folder of splits."},
    "dataset_split": {"metavar": "SPLIT", "help": "Left out: test, else validation, else train."},
    "random_seed": {"type": int, "metavar": "SEED", "help": "Chooses the rows."},
}


def extend(subparsers: Any, name: str, command: object, flags: Table) -> ArgumentParser:
    """Hand one of TextAttack's subcommands to `command`, with more flags."""
    parser = subparsers.choices[name]
    for action in parser._actions:
        if action.dest == "dataset_from_file":
            action.help = f"{KINDS}, or a folder of splits. Or a Python file: {action.help}"
    _add(parser.add_argument_group("textattack-a2t"), flags)
    parser.set_defaults(func=command)
    return parser


def add_command(subparsers: Any, name: str, command: object, flags: Table) -> ArgumentParser:
    """A subcommand of our own, which its class's docstring describes."""
    parser = subparsers.add_parser(name, prog=f"textattack {name}", help=command.__doc__, description=command.__doc__)
    _add(parser, flags)
    parser.set_defaults(func=command)
    return parser


def _add(parser: Any, flags: Table) -> None:
    for flag, options in {**flags, **_EVERYWHERE}.items():
        short = ["-n"] if flag == "num_examples" else []
        parser.add_argument(spelled(flag), *short, **options)


def take(args: Namespace, *tables: dict[str, Any]) -> Flags:
    """Remove our flags, which TextAttack's argument classes would refuse."""
    return {name: vars(args).pop(name, None) for table in tables for name in table}


def hints(flags: Flags) -> Hints:
    later = {name: flags.get(name) for name in FILE_ONLY}  # Old checkpoints lack them.
    return Hints.of(flags["encoding"], flags["input_columns"], flags["label_column"], **later)


def given(args: Namespace) -> Flags:
    """What is left out takes the default of the function that is called."""
    return {name: value for name, value in vars(args).items() if value is not None}


def named(specs: Sequence[str]) -> list[tuple[str, str]]:
    """NAME=VALUE, or a value that is its own name."""
    alone = (is_url(spec) or "=" not in spec or os.path.exists(spec) for spec in specs)
    split = (("", spec) if is_alone else spec.split("=", 1) for spec, is_alone in zip(specs, alone, strict=True))
    return [(name or shown_url(value), value) for name, value in split]


def parsed(cls: Callable[..., T], args: Namespace) -> T:
    try:
        return cls(**vars(args))
    except AssertionError as error:  # This is how TextAttack checks ranges.
        raise A2TError(str(error)) from error


def reporting(run: Callable[[Any, Namespace], None]) -> Callable[[Any, Namespace], None]:
    """Turn an `A2TError` into one line and exit status 1."""

    @functools.wraps(run)
    def reported(command: Any, args: Namespace) -> None:
        common = {**take(args, _EVERYWHERE), "command": shlex.join(["textattack", *shown_arguments(sys.argv[1:])])}
        logging.getLogger("transformers.modeling_utils").addFilter(escape_record)  # It quotes a model's name.
        try:
            with naming_flags(), Options.among(common).as_defaults():
                run(command, args)
        except A2TError as error:
            if common["traceback"] or os.environ.get("TEXTATTACK_A2T_TRACEBACK"):
                raise
            sys.exit(f"textattack: error: {inert(' '.join(str(error.args[0]).splitlines()), 'ansi')}")
        except KeyboardInterrupt as stop:
            if common["traceback"]:
                raise
            print(f"\ntextattack: interrupted. {stop}".rstrip(), file=sys.stderr)
            sys.exit(130)

    return reported
