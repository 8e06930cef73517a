"""The flags that we add to TextAttack's commands, and how a command reports bad input."""

import functools
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any, TypeVar

from textattack_a2t.data.tables import KINDS
from textattack_a2t.errors import A2TError

T = TypeVar("T")
Flags = dict[str, Any]

DATA: dict[str, dict[str, Any]] = {
    "input_columns": {"nargs": "+", "metavar": "COLUMN", "help": "The text's column, or a pair's two."},
    "label_column": {"metavar": "COLUMN", "help": "The label's column."},
    "label_names": {"nargs": "+", "metavar": "NAME", "help": "The data's classes, from class 0 up."},
}
ATTACK: dict[str, dict[str, Any]] = {
    "attack_columns": {"nargs": "+", "metavar": "COLUMN", "help": "The columns to edit. Left out: the last."},
    "assets": {
        "choices": ["auto", "paper", "portable"],
        "help": "Which synonyms, encoder and tagger to use. Left out: TEXTATTACK_A2T_ASSETS, else auto.",
    },
    "synonyms": {"metavar": "FILE", "help": "A JSON table {word: [neighbours]}, or word vectors as text."},
    "sentence_encoder": {"metavar": "MODEL", "help": "A sentence-transformers model: a hub id or a folder."},
    "min_similarity": {"type": float, "metavar": "COSINE", "help": "To the original text. Left out: 0.9."},
    "pos_tagger": {"metavar": "TAGGER", "help": "portable, nltk, flair, or a Flair model's hub id or file."},
    "masked_lm": {"metavar": "MODEL", "help": "For a2t-mlm: a hub id or a folder."},
    "max_modification_rate": {"type": float, "metavar": "SHARE", "help": "Of a text's words. Left out: 0.1."},
}


def spelled(name: str) -> str:
    return "--" + name.replace("_", "-")


def extend(subparsers: Any, name: str, command: object, flags: dict[str, dict[str, Any]]) -> ArgumentParser:
    """Hand one of TextAttack's subcommands to `command`, with more flags."""
    parser = subparsers.choices[name]
    parser.set_defaults(func=command)
    group = parser.add_argument_group("textattack-a2t")
    for flag, options in flags.items():
        group.add_argument(spelled(flag), **options)
    for action in parser._actions:
        if action.dest == "dataset_from_file":
            action.help = f"{KINDS}. Or a Python file: {action.help}"
    return parser


def take(args: Namespace, *tables: dict[str, Any]) -> Flags:
    """Remove our flags, which TextAttack's argument classes would refuse."""
    return {name: vars(args).pop(name, None) for table in tables for name in table}


def parsed(cls: Callable[..., T], args: Namespace) -> T:
    try:
        return cls(**vars(args))
    except AssertionError as error:  # This is how TextAttack checks ranges.
        raise A2TError(str(error)) from error


def reporting(run: Callable[[Any, Namespace], None]) -> Callable[[Any, Namespace], None]:
    """Turn an `A2TError` into one line and exit status 1."""

    @functools.wraps(run)
    def reported(command: Any, args: Namespace) -> None:
        try:
            run(command, args)
        except A2TError as error:
            if os.environ.get("TEXTATTACK_A2T_TRACEBACK"):
                raise
            sys.exit(f"textattack: error: {error}")

    return reported
