"""Adding our flags to the command line, reading them back, and how a command reports bad input."""

import functools
import logging
import os
import shlex
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from textattack_a2t.commands.help import arrange
from textattack_a2t.data.formats import KINDS
from textattack_a2t.errors import A2TError, naming_flags, spelled
from textattack_a2t.escapes import escape_record, visible
from textattack_a2t.keys import is_url, shown_arguments, shown_url
from textattack_a2t.options.attack import Options
from textattack_a2t.options.flags import FlagTable
from textattack_a2t.options.invocation import invoked_as

T = TypeVar("T")
Flags = dict[str, Any]  # Parsed values, by the flag's name in Python.
Run = Callable[[Any, Namespace], None]

_EVERYWHERE: FlagTable = {
    "trust_remote_code": {"action": "store_true", "default": None, "help": "Run code that comes with a model."},
    "traceback": {"action": "store_true", "default": None, "help": "Show where an error was raised."},
}
# The flags with which a command of our own names its data and draws a sample.
SAMPLED: FlagTable = {
    "dataset_from_file": {"metavar": "FILE", "help": f"{KINDS}, or a folder of splits."},
    "dataset_split": {"metavar": "SPLIT", "help": "The split to read. By default test, else validation, else train."},
    "random_seed": {"type": int, "metavar": "SEED", "help": "The seed that chooses the rows."},
}


def extend(subparsers: Any, name: str, command: object, flags: FlagTable) -> ArgumentParser:
    """Hand one of TextAttack's subcommands to `command`, with more flags. Ours replace any of the same name."""
    parser = subparsers.choices[name]
    for action in parser._actions:
        if action.dest == "dataset_from_file":
            action.metavar = "FILE"
            action.help = f"{KINDS}; a folder of splits; or a Python file that sets a TextAttack data set."
    _add(parser.add_argument_group("more flags of textattack-a2t", conflict_handler="resolve"), flags)
    parser.set_defaults(func=command)
    arrange(parser, name)
    return parser


def add_command(subparsers: Any, name: str, command: object, flags: FlagTable) -> ArgumentParser:
    """Add a subcommand of our own, which its class's docstring describes."""
    parser = subparsers.add_parser(name, help=command.__doc__, description=command.__doc__)
    _add(parser, flags)
    parser.set_defaults(func=command)
    arrange(parser, name)
    return parser


def _add(parser: Any, flags: FlagTable) -> None:
    for flag, settings in {**flags, **_EVERYWHERE}.items():
        short = ["-n"] if flag == "num_examples" else []
        parser.add_argument(spelled(flag), *short, **settings)


def take(args: Namespace, *tables: FlagTable) -> Flags:
    """Remove these flags from the parsed ones, and return them. TextAttack's argument classes would refuse ours."""
    return {name: vars(args).pop(name, None) for table in tables for name in table}


def given(args: Namespace) -> Flags:
    """Return the flags that were given, so that the rest take the defaults of the function that is called."""
    return {name: value for name, value in vars(args).items() if value is not None}


def named(specs: Sequence[str]) -> list[tuple[str, str]]:
    """Split each NAME=VALUE. A bare value, a URL or a path that exists is its own name."""
    pairs = []
    for spec in specs:
        name, equals, value = spec.partition("=")
        if not equals or is_url(spec) or os.path.exists(spec):
            name = ""
            value = spec
        pairs.append((name or shown_url(value), value))
    return pairs


def parsed(cls: Callable[..., T], args: Namespace) -> T:
    """Build one of TextAttack's argument classes, and report a value that it refuses as bad input."""
    try:
        return cls(**vars(args))
    except AssertionError as error:  # This is how TextAttack checks ranges.
        raise A2TError(str(error)) from error


def reporting(run: Run) -> Run:
    """Decorate a command's `run`, so that an `A2TError` ends in one line and exit status 1, and Ctrl-C in 130."""

    @functools.wraps(run)
    def reported(command: Any, args: Namespace) -> None:
        common = take(args, _EVERYWHERE)
        line = shlex.join(["textattack", *shown_arguments(sys.argv[1:])])
        defaults = Options.of(trust_remote_code=common["trust_remote_code"])
        logging.getLogger("transformers.modeling_utils").addFilter(escape_record)  # It quotes a model's name.
        with naming_flags(), invoked_as(line), defaults.as_defaults():
            try:
                run(command, args)
            except A2TError as error:
                if common["traceback"] or os.environ.get("TEXTATTACK_A2T_TRACEBACK"):
                    raise
                sys.exit(f"textattack: error: {visible(' '.join(str(error).splitlines()))}")
            except KeyboardInterrupt as stop:
                if common["traceback"]:
                    raise
                print(f"\ntextattack: interrupted. {stop}".rstrip(), file=sys.stderr)
                sys.exit(130)

    return reported
